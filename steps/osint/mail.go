package osint

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/casebook/casebook/internal/lookup/osint/record"
	"github.com/casebook/casebook/sessions/artifacts"
)

// mail judges whether others can send mail as the domain. It goes only by answers:
// a query that failed shows no missing record.
func (j *judge) mail() {
	own := j.records.about(j.domain)
	if len(own.of(record.NoName)) > 0 {
		return
	}
	j.spf(own)
	j.dmarc(own)
}

func isSPF(r record.Record) bool { return r.Kind == record.TXT && record.IsSPF(r.Data) }

func (j *judge) spf(own records) {
	policies, answered := own.where(isSPF), slices.Concat(own.of(record.TXT), own.lacking(record.TXT))
	switch {
	case len(answered) == 0:
	case len(policies) == 0:
		j.find("spf_missing", artifacts.Low, j.domain, answered, "%s has no SPF record, so receivers cannot tell which servers send its mail.", j.domain)
	case len(policies) > 1:
		j.find("spf_invalid", artifacts.Low, j.domain, policies, "%s has more than one SPF record, which receivers treat as an error.", j.domain)
	default:
		j.spfPolicy(policies)
	}
}

// spfPolicy judges the domain's one policy, with those that it leads to.
func (j *judge) spfPolicy(own records) {
	delegated := j.records.of(record.DelegatedSPF)
	for _, r := range slices.Concat(own, delegated) {
		if all := record.ParseSPF(r.Data).All; all == "+all" || all == "all" {
			cited, where := own, "has "+all
			if r.Subject != j.domain {
				cited, where = slices.Concat(own, delegated), "leads to that of "+r.Subject+", which has "+all
			}
			j.find("spf_allows_anyone", artifacts.High, j.domain, cited,
				"The SPF record of %s %s, so mail from any server on the internet passes as its own.", j.domain, where)
			return
		}
	}
	cited, policy := own, record.ParseSPF(own[0].Data)
	for range delegated { // which bounds a loop of redirects
		if next := delegated.about(policy.Redirect); policy.Redirect != "" && len(next) > 0 {
			cited, policy = slices.Concat(cited, next), record.ParseSPF(next[0].Data)
		}
	}
	if policy.Redirect == "" && (policy.All == "" || policy.All == "?all") {
		j.find("spf_neutral", artifacts.Low, j.domain, cited, "The SPF record of %s takes no view of servers that it does not list.", j.domain)
	}
}

// dmarc is what protects the From line that a person sees. SPF alone does not.
func (j *judge) dmarc(own records) {
	spoofable := func(cited records, why string) {
		j.find("mail_spoofable", artifacts.Medium, j.domain, cited, "Mail can be forged in the name of %s: %s.", j.domain, why)
	}
	policies := j.policies()
	if len(policies) == 0 {
		if absent := own.lacking(record.DMARC); len(absent) > 0 {
			spoofable(absent, "it has no DMARC policy")
		}
		return
	}
	switch policy, share := enforced(policies[0], j.domain); {
	case len(policies) > 1:
		spoofable(policies, "it has more than one DMARC record, so receivers apply none")
	case policy != "quarantine" && policy != "reject", policy == "quarantine" && share == 0:
		spoofable(policies, "its DMARC policy asks receivers to do nothing")
	case share < 100:
		j.find("dmarc_partial", artifacts.Low, j.domain, policies, "The DMARC policy of %s applies to only %d%% of forged mail.", j.domain, share)
	default:
		j.notes = append(j.notes, policies.say(fmt.Sprintf("Its DMARC policy asks receivers to %s forged mail.", policy)))
	}
}

// policies returns the DMARC records that govern the domain: its own or a parent's.
func (j *judge) policies() records {
	return j.records.of(record.DMARC).where(func(r record.Record) bool {
		return within(j.domain, r.Subject)
	})
}

// enforced returns what a DMARC record asks for a domain, and for what percentage of mail.
func enforced(r record.Record, domain string) (policy string, share int) {
	tags := map[string]string{}
	for tag := range strings.SplitSeq(strings.ToLower(r.Data), ";") {
		name, value, _ := strings.Cut(tag, "=")
		tags[strings.TrimSpace(name)] = strings.TrimSpace(value)
	}
	if policy = tags["p"]; r.Subject != domain {
		policy = cmp.Or(tags["sp"], policy)
	}
	share, err := strconv.Atoi(tags["pct"])
	if err != nil || share < 0 { // receivers pass over a tag that they cannot read
		share = 100
	}
	return policy, share
}
