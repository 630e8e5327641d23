package detect

import (
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/casebook/casebook/internal/alert/detect/digest"
	"github.com/casebook/casebook/internal/alert/sigma"
	"github.com/casebook/casebook/internal/base/text"
)

const (
	correlatorMemory = 32 << 20
	maxBursts        = 8192 // actors whose correlation hits are held at once
)

// A burst is the hits of one correlation for one actor, before they are quoted.
type burst struct {
	digest.Group
	rule  int
	cited []sigma.Ref // the first event, the one that met the condition, and the last
}

type burstKey struct {
	rule  int
	actor string
}

// correlate runs the correlation rules, and returns the groups of each, ranked.
func (s *scan) correlate(ctx context.Context) [][]*digest.Group {
	bursts := make(map[burstKey]*burst)
	c := s.engine.NewCorrelator(correlatorMemory, func(hit sigma.Hit) { s.addHit(bursts, hit) })
	observations := s.observations.Cursor()
	_, s.counted = observations.Peek()
	var o sigma.Observation
	for record, ok := observations.Next(); ok && ctx.Err() == nil; record, ok = observations.Next() {
		decodeObservation(record, &o)
		if err := c.Add(o); err != nil {
			s.gap("correlation stopped: %v", err)
			break
		}
	}
	for _, gap := range c.Close() {
		s.correlationGap(gap)
	}

	ranked := rankBursts(bursts)
	byRule := make([][]*digest.Group, len(s.rules))
	for _, b := range ranked {
		s.quoteBurst(b)
		byRule[b.rule] = append(byRule[b.rule], &b.Group)
	}
	return byRule
}

func (s *scan) correlationGap(gap sigma.Gap) {
	r := &s.rules[gap.Rule.Index]
	if gap.Evicted > 0 {
		s.gap("%q had too many actors at once, and dropped the least active %s; a slow one may be missed", r.Title, text.Count(gap.Evicted, "time"))
	}
	if gap.Untimed > 0 {
		s.gap("%q could not use %s with no time", r.Title, text.Count(gap.Untimed, "event"))
	}
	if gap.Incomplete > 0 && !r.BuiltIn {
		s.gap("%q could not use %s without a field that it groups by or measures", r.Title, text.Count(gap.Incomplete, "event"))
	}
}

func (s *scan) addHit(bursts map[burstKey]*burst, hit sigma.Hit) {
	var values []string
	for _, g := range hit.Group {
		if g.Field != "casebook.ip" {
			g.Value = strings.TrimPrefix(g.Field, "casebook.") + "=" + g.Value
		}
		values = append(values, g.Value)
	}
	key := burstKey{hit.Rule.Index, clip(strings.Join(values, " "), 0, quoteBytes)}
	b := bursts[key]
	if b == nil {
		if len(bursts) == maxBursts {
			for _, slight := range rankBursts(bursts)[maxBursts/2:] {
				s.omit(&slight.Group)
				delete(bursts, burstKey{slight.rule, slight.Actor})
			}
		}
		b = &burst{rule: key.rule, cited: []sigma.Ref{hit.Trigger, hit.Trigger, hit.LastRef}}
		b.Group = digest.Group{Rule: s.rules[key.rule].Rule, Actor: key.actor, First: loggedTime(hit.First)}
		if bursts[key] = b; len(hit.Refs) > 0 {
			b.cited[0] = hit.Refs[0]
		}
	}
	b.Count, b.Last, b.cited[2] = b.Count+hit.Count, loggedTime(hit.Last), hit.LastRef
	b.Outcomes.Add(tally(hit.ByLabel).outcomes())
}

func rankBursts(bursts map[burstKey]*burst) []*burst {
	return slices.SortedFunc(maps.Values(bursts), func(a, b *burst) int { return digest.Compare(&a.Group, &b.Group) })
}

// quoteBurst fetches the lines that a burst cites. Its entities are those that they share.
func (s *scan) quoteBurst(b *burst) {
	shared := s.cited(b.cited[0])
	for _, ref := range slices.Compact(b.cited) {
		e := s.cited(ref)
		shared.keepShared(&e)
		if b.Quotes = append(b.Quotes, s.quote(&e)); e.outcome == succeeded && b.Success == "" {
			b.Success = s.quote(&e).Source
		}
	}
	b.Entities = shared.entities()
}
