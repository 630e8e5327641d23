package osint

import (
	"context"
	"slices"
	"strings"
	"sync"

	"github.com/miekg/dns"

	"github.com/casebook/casebook/internal/lookup/osint/record"
	"github.com/casebook/casebook/internal/threat/indicator"
)

// Records asks at once for a domain's A, AAAA, CNAME, MX, NS, TXT, SOA, CAA, DS
// and DMARC records. Each kind ends as records, as a [record.NoRecord], or as a
// gap. A name that does not exist has one [record.NoName] instead.
func (r *Resolver) Records(ctx context.Context, domain string) (record.Result, error) {
	if err := checkSubject("dns", domain, false); err != nil {
		return record.Result{}, err
	}
	kinds := []record.Kind{record.A, record.AAAA, record.CNAME, record.MX, record.NS, record.TXT, record.SOA, record.DS, record.CAA, record.DMARC}
	answers := make([]answer, len(kinds))
	var wg sync.WaitGroup
	for i, kind := range kinds {
		wg.Go(func() { answers[i] = r.askFor(ctx, domain, kind) })
	}
	wg.Wait()
	if err := ctx.Err(); err != nil {
		return record.Result{}, err
	}

	// Some servers deny the name when they lack only the type, so one sign of
	// life outweighs any denial.
	own := slices.DeleteFunc(slices.Clone(answers), func(a answer) bool { return a.err != nil || a.name != domain })
	absent := len(own) > 0 && !slices.ContainsFunc(own, func(a answer) bool { return !a.noName() })
	var found sheet
	if absent {
		found.source = own[0].source()
		found.add(record.NoName, domain, "")
	}
	parts := make([]part, len(kinds))
	for i, a := range answers {
		p := part{name: string(kinds[i]), err: a.err}
		subject := a.name
		if kinds[i] == record.DMARC {
			subject = parent(subject)
		}
		a.addTo(&p.sheet, kinds[i], subject)
		if aliased := kinds[i] == record.CNAME && len(a.aliases) > 0; a.err == nil && len(a.data) == 0 && !aliased && !absent {
			p.add(record.NoRecord, domain, string(kinds[i]))
		}
		parts[i] = p
	}
	if txt := answers[slices.Index(kinds, record.TXT)]; slices.ContainsFunc(txt.data, record.IsSPF) {
		parts = append(parts, r.delegatedSPF(ctx, txt))
	}
	if err := found.merge(parts...); err != nil {
		return record.Result{}, err
	}
	return found.result(), nil
}

// maxSPFLookups is the most that a receiver makes, by RFC 7208.
const maxSPFLookups = 10

// delegatedSPF finds the policies that a domain's own includes or redirects to.
func (r *Resolver) delegatedSPF(ctx context.Context, own answer) part {
	p, asked := part{name: "spf"}, []string{own.name}
	for policies := slices.Clone(own.data); len(policies) > 0; policies = policies[1:] {
		for _, name := range record.ParseSPF(policies[0]).Delegates() {
			if slices.Contains(asked, name) || len(asked) > maxSPFLookups {
				continue
			}
			a := r.ask(ctx, name, dns.TypeTXT)
			if a.err != nil { // which is another's zone, so the domain's own answers stand
				p.source = a.source()
				p.add(record.UnreadSPF, own.name, name)
				return p
			}
			a.data = slices.DeleteFunc(a.data, func(txt string) bool { return !record.IsSPF(txt) })
			a.addTo(&p.sheet, record.DelegatedSPF, name)
			asked, policies = append(asked, name), append(policies, a.data...)
		}
	}
	return p
}

func (r *Resolver) askFor(ctx context.Context, domain string, kind record.Kind) answer {
	switch kind {
	case record.CAA:
		return inherited(domain, func(name string) answer { return r.ask(ctx, name, dns.TypeCAA) })
	case record.DMARC:
		return inherited(domain, func(name string) answer {
			if _, ok := dns.IsDomainName("_dmarc." + name); !ok { // too long to exist
				return answer{name: "_dmarc." + name, qtype: dns.TypeTXT, missing: true}
			}
			a := r.ask(ctx, "_dmarc."+name, dns.TypeTXT)
			a.data = slices.DeleteFunc(a.data, func(txt string) bool { return !isDMARC(txt) })
			return a
		})
	}
	return r.ask(ctx, domain, dns.StringToType[strings.ToUpper(string(kind))])
}

// isDMARC tells a policy from the other text that a wildcard puts at its name.
func isDMARC(txt string) bool {
	version, _, _ := strings.Cut(txt, ";")
	return strings.EqualFold(strings.Join(strings.Fields(version), ""), "v=DMARC1")
}

// inherited asks about a domain and, at the same time, about its parents with
// the same owner. The nearest that has data, or that failed, decides.
func inherited(domain string, ask func(name string) answer) answer {
	answers := make([]answer, 1+strings.Count(strings.TrimSuffix(domain, indicator.Registrable(domain)), "."))
	var wg sync.WaitGroup
	for i := range answers {
		name := domain
		wg.Go(func() { answers[i] = ask(name) })
		domain = parent(domain)
	}
	wg.Wait()
	return answers[max(0, slices.IndexFunc(answers, func(a answer) bool { return a.err != nil || len(a.data) > 0 }))]
}
