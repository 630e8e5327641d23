package intel

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"slices"
	"strings"
	"time"
	"unicode"

	"github.com/casebook/casebook/internal/client/fetch"
	"github.com/casebook/casebook/internal/threat/indicator"
)

// A Registration is a registry's record of a domain or of a block of addresses.
// It holds no contacts. A zero field is one that the registry did not give.
type Registration struct {
	Protocol   string    `json:"protocol"`   // "rdap" or "whois"
	Registered bool      `json:"registered"` // false if the registry has no record
	Created    time.Time `json:"created,omitzero"`
	Updated    time.Time `json:"updated,omitzero"`
	Expires    time.Time `json:"expires,omitzero"`
	// Status is sorted, and in RDAP's words whichever protocol answered:
	// "client transfer prohibited".
	Status []string `json:"status,omitempty"`

	Registrar   string   `json:"registrar,omitempty"`
	NameServers []string `json:"name_servers,omitempty"` // sorted, in lower case

	Range   string `json:"range,omitempty"` // "192.0.2.0 - 192.0.2.255"
	Network string `json:"network,omitempty"`
	Org     string `json:"org,omitempty"`
	Country string `json:"country,omitempty"`
}

// A registry asks by RDAP and by WHOIS. One of the two is nil if only the other
// is on loopback.
type registry struct{ rdap, whois *fetch.Service }

const (
	rdapVar  = "CASEBOOK_RDAP_URL"
	whoisVar = "CASEBOOK_WHOIS_ADDR"
)

func registration(e env) Source {
	r := registry{
		rdap: e.service(fetch.Config{
			Name: "rdap", BaseURL: "https://data.iana.org/rdap",
			Every: time.Second, Burst: 5, TTL: 24 * time.Hour,
			Answers: []int{http.StatusNotFound}, Roams: true,
		}),
		whois: e.service(fetch.Config{
			Name: "whois", BaseURL: "whois://" + cmp.Or(e.get(whoisVar), "whois.iana.org"), URLVar: whoisVar,
			Every: 2 * time.Second, Burst: 3, TTL: 24 * time.Hour,
			MaxBytes: 256 << 10, Roams: true, Throttled: whoisThrottled,
		}),
	}
	endpoint := r.rdap.Endpoint()
	switch rdapHere, whoisHere := fetch.IsLoopback(endpoint), fetch.IsLoopback(r.whois.Endpoint()); {
	case rdapHere && !whoisHere:
		r.whois = nil
	case whoisHere && !rdapHere:
		r.rdap, endpoint = nil, r.whois.Endpoint()
	}
	return &source{name: "registration", endpoint: endpoint, types: []indicator.Type{indicator.IP, indicator.Domain}, lookup: r.lookup}
}

// errUnserved is a subject for which a protocol has no server. That does not
// make it unregistered.
var errUnserved = errors.New("no server")

func (r registry) lookup(ctx context.Context, subject indicator.Indicator) (Answer, error) {
	if subject.Type == indicator.Domain {
		subject.Value = indicator.Registered(subject.Value)
	}
	answer, err := Answer{}, errUnserved
	if r.rdap != nil {
		answer, err = askRDAP(ctx, r.rdap, subject)
	}
	// After a time-out the caller has waited long enough, and a rate limit is
	// the same registry's wish.
	broken := slices.Contains([]fetch.Code{fetch.ServerError, fetch.Unreachable, fetch.MalformedReply}, fetch.CodeOf(err))
	if r.whois != nil && (broken || errors.Is(err, errUnserved)) {
		if second, failure := askWHOIS(ctx, r.whois, subject); failure == nil || !broken || ctx.Err() != nil {
			answer, err = second, failure
		}
	}
	if errors.Is(err, errUnserved) {
		return Answer{}, &fetch.Error{Service: "registration", Code: fetch.Refused, Problem: "no RDAP or WHOIS server is listed for " + subject.Value, Fix: "look it up on its registry's site"}
	}
	if err != nil {
		return Answer{}, err
	}
	answer.Asked = subject.Value
	answer.Registration.normalise()
	answer.describe()
	return answer, nil
}

func (r *Registration) normalise() {
	for _, field := range []*string{&r.Registrar, &r.Network, &r.Org, &r.Country} {
		*field = clean(*field)
	}
	r.Status = tidy(r.Status, statusWords)
	r.NameServers = tidy(r.NameServers, func(s string) string {
		if host, err := indicator.Parse(s); err == nil && host.Type == indicator.Domain {
			return host.Value
		}
		return ""
	})
}

// tidy returns a bounded, sorted set of the spellings that are not empty.
func tidy(items []string, spell func(string) string) []string {
	var set []string
	for _, item := range items[:min(len(items), 64)] {
		if s := spell(item); s != "" {
			set = append(set, s)
		}
	}
	slices.Sort(set)
	return slices.Compact(set)
}

// statusWords turns EPP's "clientHold" into RDAP's "client hold".
func statusWords(s string) string {
	var b strings.Builder
	last := ' '
	for _, r := range strings.ReplaceAll(strings.TrimLeft(s, " 0123456789"), "_", " ") {
		if unicode.IsUpper(r) && unicode.IsLower(last) {
			b.WriteByte(' ')
		}
		b.WriteRune(unicode.ToLower(r))
		last = r
	}
	if s = clean(b.String()); s == "ok" {
		return "active"
	}
	return s
}

// describe states the answer's registration as facts.
func (a *Answer) describe() {
	r := a.Registration
	a.Known = r.Registered
	if !r.Registered {
		a.note("not_registered", "the registry has no record of %s", a.Asked)
	}
	for _, fact := range [...][3]string{
		{"created", "was registered on", day(r.Created)},
		{"updated", "was last changed on", day(r.Updated)},
		{"expires", "expires on", day(r.Expires)},
		{"registrar", "has the registrar", r.Registrar},
		{"name_servers", "has the name servers", strings.Join(r.NameServers, ", ")},
		{"network", "is in the block", details(r.Range, r.Network, r.Org, r.Country)},
		{"status", "has the status", strings.Join(r.Status, ", ")},
	} {
		if kind, verb, value := fact[0], fact[1], fact[2]; value != "" {
			a.note(kind, "%s %s %s", a.Asked, verb, value)
		}
	}
}
