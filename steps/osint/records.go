package osint

import (
	"cmp"
	"slices"
	"strings"

	"github.com/casebook/casebook/internal/lookup/osint/record"
	"github.com/casebook/casebook/internal/threat/indicator"
	"github.com/casebook/casebook/internal/threat/netscope"
	"github.com/casebook/casebook/sessions/artifacts"
)

// maxCited is the most records that one sentence cites. The table has them all.
const maxCited = 8

// records are what the sources said, with ways to sift them.
type records []record.Record

func (rs records) where(keep func(record.Record) bool) (kept records) {
	for _, r := range rs {
		if keep(r) {
			kept = append(kept, r)
		}
	}
	return kept
}

func (rs records) of(kinds ...record.Kind) records {
	return rs.where(func(r record.Record) bool { return slices.Contains(kinds, r.Kind) })
}

func (rs records) about(subject string) records {
	return rs.where(func(r record.Record) bool { return r.Subject == subject })
}

// lacking returns the records which say that a name has none of some kind.
func (rs records) lacking(kind record.Kind) records {
	return rs.of(record.NoRecord).where(func(r record.Record) bool { return r.Data == string(kind) })
}

func (rs records) data() []string { return rs.each(func(r record.Record) string { return r.Data }) }

func (rs records) subjects() []string {
	return rs.each(func(r record.Record) string { return r.Subject })
}

func (rs records) each(part func(record.Record) string) (values []string) {
	for _, r := range rs {
		values = append(values, part(r))
	}
	return unique(values)
}

// say makes a sentence that cites the records.
func (rs records) say(sentence string) artifacts.Claim {
	claim := artifacts.Cited(sentence)
	for _, r := range rs[:min(len(rs), maxCited)] {
		claim.Evidence = append(claim.Evidence, r.Evidence)
	}
	return claim
}

// claims repeats the first few records as sentences.
func (rs records) claims() (claims []artifacts.Claim) {
	for _, r := range rs[:min(len(rs), maxCited)] {
		claims = append(claims, artifacts.Cited(r.Value+".", r.Evidence))
	}
	return claims
}

// hosts lists the names that are in use or that dangle. A wildcard is no host.
func (rs records) hosts() []string {
	return rs.of(record.A, record.AAAA, record.Dangling).where(func(r record.Record) bool { return !strings.HasPrefix(r.Subject, "*.") }).subjects()
}

// addresses lists the public addresses in use, the most telling first: the
// domain's own and those of hosts that seem forgotten, and IPv4 before IPv6.
func (rs records) addresses(domain string) []string {
	current := rs.of(record.A, record.AAAA).where(func(r record.Record) bool { return !private(r.Data) })
	rank := func(r record.Record) int {
		switch {
		case r.Subject == domain:
			return 0
		case forgotten(r.Subject, domain):
			return 1
		}
		return 2
	}
	slices.SortStableFunc(current, func(a, b record.Record) int {
		return cmp.Or(cmp.Compare(a.Kind, b.Kind), cmp.Compare(rank(a), rank(b)))
	})
	return current.data()
}

// within reports whether a name is the domain, or below it.
func within(name, domain string) bool { return strings.HasSuffix("."+name, "."+domain) }

// hosted reports whether the domain is a tenant's name on a platform, such as
// demo.github.io. What the registry holds is then the platform's.
func hosted(domain string) bool { return indicator.Registered(domain) != indicator.Registrable(domain) }

func private(address string) bool {
	class, _ := netscope.Classify(address, netscope.Own{})
	return class == netscope.Private
}

// forgotten reports whether a host is named as those are that outlive their use.
func forgotten(host, domain string) bool {
	const telling = " alpha backup bak beta debug demo dev devel legacy old preprod qa sandbox stage staging stg temp test testing tmp uat "
	words := strings.FieldsFunc(strings.TrimSuffix(host, domain), func(r rune) bool { return r < 'a' || r > 'z' })
	return slices.ContainsFunc(words, func(word string) bool { return strings.Contains(telling, " "+word+" ") })
}

// alternate takes from two lists in turn, so that a limit cuts only the longer.
func alternate(a, b []string) (both []string) {
	n := min(len(a), len(b))
	for i := range n {
		both = append(both, a[i], b[i])
	}
	return slices.Concat(both, a[n:], b[n:])
}

// unique drops repeats and empty values, and keeps the order.
func unique(values []string) (once []string) {
	seen := map[string]bool{"": true}
	for _, value := range values {
		if !seen[value] {
			seen[value], once = true, append(once, value)
		}
	}
	return once
}
