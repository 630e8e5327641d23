package osint

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/miekg/dns"

	"github.com/casebook/casebook/internal/base/text"
	"github.com/casebook/casebook/internal/client/fetch"
	"github.com/casebook/casebook/internal/lookup/osint/record"
	"github.com/casebook/casebook/internal/threat/indicator"
)

const (
	maxNames    = 2000
	namesAtOnce = 32
	maxNameGaps = 10
	// surveyTimeouts is the time for all the names, in time-outs of one question.
	surveyTimeouts = 12
)

// Resolve finds the addresses and aliases of names at or below domain. Put the
// most wanted first. A name may be typed as for [Target], or be a bare label.
//
// A name that answers only as a wildcard does gives no record but that
// [record.Wildcard]. Omitted counts the names left unchecked: those outside the
// domain, past a limit, or for which the server failed.
func (r *Resolver) Resolve(ctx context.Context, domain string, names []string) (record.Result, error) {
	if err := checkSubject("dns", domain, false); err != nil {
		return record.Result{}, err
	}
	names, unchecked := inScope(domain, names)
	if len(names) == 0 {
		return record.Result{Omitted: unchecked}, nil
	}
	parts := r.survey(ctx, domain, names)
	if err := ctx.Err(); err != nil {
		return record.Result{}, err
	}
	var found sheet
	if err := found.merge(parts...); err != nil {
		return record.Result{}, err
	}
	unchecked += len(found.gaps)
	if more := len(found.gaps) - maxNameGaps; more > 0 {
		found.gaps = append(found.gaps[:maxNameGaps], fmt.Sprintf("names: %s went unchecked too", text.Count(more, "other")))
	}
	result := found.result()
	result.Omitted = unchecked
	return result, nil
}

// inScope returns the names to ask about, once each, and counts the rest.
func inScope(domain string, typed []string) (names []string, left int) {
	seen := map[string]bool{"": true}
	for _, name := range typed {
		name = strings.TrimPrefix(strings.TrimSpace(name), "*.")
		found, err := indicator.Parse(name)
		if err != nil && name != "" && !strings.ContainsAny(name, ".:/") {
			found, err = indicator.Parse(name + "." + domain)
		}
		if name = cmp.Or(found.Host(), name); seen[name] {
			continue
		}
		seen[name] = true
		if err == nil && len(names) < maxNames && strings.HasSuffix("."+name, "."+domain) {
			names = append(names, name)
		} else {
			left++
		}
	}
	return names, left
}

// A survey is one call of Resolve.
type survey struct {
	resolver  *Resolver
	domain    string
	heard     atomic.Bool // the server has said something
	wildcards sync.Map    // by parent, a func() wildcard that probes once
}

func (r *Resolver) survey(ctx context.Context, domain string, names []string) []part {
	limit := surveyTimeouts * cmp.Or(r.Timeout, defaultDNSTimeout)
	ctx, cancel := context.WithTimeoutCause(ctx, limit, dnsError(fetch.Timeout, "the names took longer than %s", limit))
	defer cancel()
	ctx, giveUp := context.WithCancelCause(ctx)
	defer giveUp(nil)

	s := &survey{resolver: r, domain: domain}
	parts := make([]part, len(names))
	var next atomic.Int32
	var wg sync.WaitGroup
	wg.Go(func() { s.wildcard(ctx, domain) }) // nearly every name needs it
	for range min(namesAtOnce, len(names)) {
		wg.Go(func() {
			for i := int(next.Add(1)) - 1; i < len(names); i = int(next.Add(1)) - 1 {
				p := &parts[i]
				p.name = names[i]
				if p.err = ctx.Err(); p.err == nil {
					p.err = s.check(ctx, p.name, &p.sheet)
				}
				if p.err != nil && ctx.Err() != nil {
					p.err = context.Cause(ctx)
				} else if fetch.CodeOf(p.err) == fetch.Timeout && !s.heard.Load() {
					giveUp(p.err) // a dead server costs one time-out
				}
			}
		})
	}
	wg.Wait()
	return parts
}

// A host is the answers for both families of address.
type host struct{ v4, v6 answer }

func (s *survey) host(ctx context.Context, name string) (h host) {
	var wg sync.WaitGroup
	wg.Go(func() { h.v6 = s.resolver.ask(ctx, name, dns.TypeAAAA) })
	h.v4 = s.resolver.ask(ctx, name, dns.TypeA)
	if fetch.CodeOf(h.v4.err) != fetch.Timeout {
		s.heard.Store(true)
	}
	wg.Wait()
	return h
}

func (h host) err() error { return cmp.Or(h.v4.err, h.v6.err) }

func (h host) noName() bool { return h.v4.noName() && len(h.v6.data) == 0 }

// marks are what tells one host from another: its alias, or else its addresses.
func (h host) marks() []string {
	if len(h.v4.aliases) > 0 {
		return h.v4.aliases[:1]
	}
	return slices.Concat(h.v4.data, h.v6.data)
}

var errShifting = errors.New("it cannot be told from a wildcard whose answers vary")

func (s *survey) check(ctx context.Context, name string, found *sheet) error {
	h := s.host(ctx, name)
	found.source = h.v4.source()
	if h.noName() {
		found.add(record.NoName, name, "")
		return nil
	}
	if h.err() != nil && len(h.marks()) == 0 {
		return h.err()
	}
	if name != s.domain {
		switch w := s.beside(ctx, name, h); {
		case w.err != nil:
			return w.err
		case w.explains(h):
			w.addTo(found)
			return nil
		case w.mayExplain(h):
			w.addTo(found)
			return errShifting
		default:
			w.addTo(found)
		}
	}
	h.v4.addTo(found, record.A, name)
	h.v6.addTo(found, record.AAAA, name)
	if len(h.marks()) == 0 {
		found.source = h.v4.source()
		found.add(record.NoRecord, name, string(record.A))
	}
	return h.err()
}
