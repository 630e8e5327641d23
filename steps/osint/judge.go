package osint

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/casebook/casebook/internal/base/text"
	"github.com/casebook/casebook/internal/lookup/osint/record"
	"github.com/casebook/casebook/internal/threat/indicator"
	"github.com/casebook/casebook/runtime"
	"github.com/casebook/casebook/sessions/artifacts"
)

// soon is how near a registration or its expiry must be to matter.
const soon = 30 * 24 * time.Hour

// judge turns records into what an analyst would report.
type judge struct {
	domain     string
	now        time.Time
	records    records
	suppressor *runtime.Suppressor

	findings []artifacts.Finding
	// notes are what is in good order.
	notes []artifacts.Claim
}

func (j *judge) all() {
	j.registration()
	j.mail()
	j.hosts()
	j.services()
	j.traces()
	slices.SortStableFunc(j.findings, func(a, b artifacts.Finding) int { return cmp.Compare(b.Severity.Rank(), a.Severity.Rank()) })
}

// find reports a signal about a name or an address, unless the operator has suppressed it.
func (j *judge) find(signal string, severity artifacts.Severity, subject string, cited records, format string, args ...any) {
	if j.suppressor.Suppresses(signal, subject, j.domain) {
		return
	}
	entities, said := map[string]string{"domain": subject}, cited.say(fmt.Sprintf(format, args...))
	if !within(subject, j.domain) {
		entities = map[string]string{"ip": subject}
	}
	j.findings = append(j.findings, artifacts.Finding{Signal: signal, Severity: severity, Summary: said.Text, Evidence: said.Evidence, Entities: entities})
}

func (j *judge) registration() {
	if hosted(j.domain) {
		return
	}
	for _, r := range j.records.of(record.Unregistered) {
		j.find("unregistered", artifacts.Info, j.domain, records{r}, "%s is not registered, so anyone could register it.", r.Subject)
	}
	for _, r := range j.records.of(record.Created) {
		if j.now.Sub(r.Time) < soon {
			j.find("young_domain", artifacts.Medium, j.domain, records{r}, "%s is new: it was registered on %s.", r.Subject, r.Data)
		}
	}
	for _, r := range j.records.of(record.Expires) {
		switch left := r.Time.Sub(j.now); {
		case left < 0:
			j.find("domain_expired", artifacts.High, j.domain, records{r}, "The registration of %s ran out on %s.", r.Subject, r.Data)
		case left < soon:
			j.find("domain_expiring", artifacts.Medium, j.domain, records{r}, "The registration of %s runs out soon, on %s.", r.Subject, r.Data)
		}
	}
	statuses := j.records.of(record.Status)
	with := func(words ...string) records {
		return statuses.where(func(r record.Record) bool {
			return slices.ContainsFunc(words, func(word string) bool { return strings.Contains(r.Data, word) })
		})
	}
	if held := with(" hold", "redemption", "pending delete"); len(held) > 0 {
		j.find("domain_suspended", artifacts.Medium, j.domain, held, "The registry lists %s as %s.", held[0].Subject, text.List(held.data()))
	}
	if len(statuses) > 0 && len(with("transfer prohibited", "locked")) == 0 {
		j.find("domain_unlocked", artifacts.Low, j.domain, statuses, "The registry shows no lock against a transfer of %s.", statuses[0].Subject)
	}
}

func (j *judge) hosts() {
	for _, host := range j.records.of(record.Dangling).subjects() {
		alias := j.records.of(record.Dangling).about(host)
		if within(alias[0].Data, indicator.Registrable(j.domain)) { // nobody else can claim that name
			j.find("broken_alias", artifacts.Low, host, alias, "%s is an alias of %s, which does not exist.", host, alias[0].Data)
			continue
		}
		j.find("dangling_cname", artifacts.High, host, alias,
			"%s is an alias of %s, which does not exist, so whoever can claim that name would control it.", host, alias[0].Data)
	}
	live := j.records.of(record.A, record.AAAA)
	if inside := live.where(func(r record.Record) bool { return private(r.Data) }); len(inside) > 0 {
		j.find("private_address_published", artifacts.Low, j.domain, inside, "The resolver gives a private address for %s.", text.Some(inside.subjects(), 5))
	}
	if left := live.where(func(r record.Record) bool { return forgotten(r.Subject, j.domain) && !private(r.Data) }); len(left) > 0 {
		j.find("forgotten_host", artifacts.Low, j.domain, left, "Names that suggest an old or test system still resolve: %s.", text.Some(left.subjects(), 5))
	}
}

// traces reports what records, archives and public code give away.
func (j *judge) traces() {
	if names, shown := j.records.about(j.domain).providers(); len(names) > 0 {
		j.find("providers", artifacts.Info, j.domain, shown, "Its MX and TXT records give away that it uses %s.", text.Some(names, maxCited))
	}
	if paths := j.records.of(record.ArchivedPath); len(paths) > 0 {
		j.find("archived_path", artifacts.Low, j.domain, paths, "The Wayback Machine holds copies of telling paths: %s.", text.Some(paths.data(), 5))
	}
	if leaks := j.records.of(record.CodeSecret); len(leaks) > 0 {
		j.find("code_secret", artifacts.Medium, j.domain, leaks, "Public code has what looks like a credential beside the domain's name, in %s.", text.Some(leaks.data(), 3))
	}
	if code := j.records.of(record.CodeMention); len(code) > 0 {
		j.find("code_mention", artifacts.Info, j.domain, code, "Public code names the domain in %s.", text.Some(code.data(), 3))
	}
}
