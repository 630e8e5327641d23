package detect

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"sync"

	"github.com/casebook/casebook/internal/alert/detect/digest"
	"github.com/casebook/casebook/internal/alert/detect/spill"
	"github.com/casebook/casebook/internal/base/text"
)

// What a digest has room for. The bytes are those of JSON.
const (
	maxGroups     = 200
	groupBytes    = 250 << 10
	groupsPerRule = 3 // these are kept before any rule's further groups

	maxClients    = 200 // of each kind
	accusedBytes  = 350 << 10
	innocentBytes = 100 << 10 // of each kind
)

// digest folds the sorted events.
func (s *scan) digest(ctx context.Context) digest.Digest {
	s.omitted = make(map[digest.Omitted]digest.Omitted)
	d := digest.Digest{Streams: s.describeStreams()}
	var folding sync.WaitGroup
	var matched []digest.Group
	folding.Go(func() { matched = s.chooseGroups(ctx) })
	lostLogins := s.foldSignIns(ctx, &d)
	folding.Wait()
	if lostLogins > 0 {
		s.gap("%s after brute force, from addresses already accused of one, went unlisted", text.Count(lostLogins, "further login"))
	}
	d.Groups = append(matched, d.Groups...)
	digest.Sort(d.Groups)
	d.Omitted = digest.SumOmitted(slices.Collect(maps.Values(s.omitted)))
	maskDigest(&d)
	d.Indicators, d.Allowlisted = s.indicators(d.Groups), s.allowlisted()
	d.Gaps, d.Counted = s.gaps, s.counted
	return d
}

func (s *scan) gap(format string, args ...any) {
	s.gaps = append(s.gaps, s.name+": "+fmt.Sprintf(format, args...))
}

func (s *scan) omit(g *digest.Group) {
	s.omitting.Lock()
	defer s.omitting.Unlock()
	key := digest.Omitted{Signal: g.Rule.Signal, Level: g.Rule.Level}
	o := cmp.Or(s.omitted[key], key)
	o.Groups, o.Matches = o.Groups+1, o.Matches+g.Count
	s.omitted[key] = o
}

// A candidate is a group that a digest may have room for.
type candidate struct {
	digest.Group
	Spare bool `json:"-"` // its rule has graver groups
}

// chooseGroups keeps the gravest, but lets no noisy rule crowd out the others.
func (s *scan) chooseGroups(ctx context.Context) []digest.Group {
	chosen := best[candidate]{limit: maxGroups, drop: func(c *candidate) { s.omit(&c.Group) }}
	chosen.compare = func(a, b *candidate) int {
		return cmp.Or(compareBool(a.Spare, b.Spare), digest.Compare(&a.Group, &b.Group))
	}
	offer := func(ranked []*digest.Group) {
		for i, g := range ranked {
			chosen.add(&candidate{*g, i >= groupsPerRule})
		}
	}
	matches := s.matches.Cursor()
	for ctx.Err() == nil {
		record, ok := matches.Peek()
		if !ok {
			break
		}
		offer(s.foldRule(ctx, matches, keyOf(record)[:ruleKeyBytes]))
	}
	for _, ranked := range s.correlate(ctx) {
		offer(ranked)
	}
	for _, c := range chosen.all() {
		trimQuotes([]digest.Group{c.Group}, nil)
	}
	var groups []digest.Group
	for _, c := range chosen.within(groupBytes) {
		if c.Blocklisted != nil {
			c.Blocklisted = listing(s.block, c.Blocklisted.Value)
		}
		groups = append(groups, c.Group)
	}
	return groups
}

// compareBool puts false first.
func compareBool(a, b bool) int {
	switch {
	case a == b:
		return 0
	case b:
		return -1
	}
	return 1
}

// foldRule returns the gravest groups of the rule that the cursor has reached.
func (s *scan) foldRule(ctx context.Context, matches *spill.Cursor, ruleKey string) []*digest.Group {
	groups := best[digest.Group]{limit: maxGroups, compare: digest.Compare, drop: s.omit}
	for ctx.Err() == nil {
		record, ok := matches.Peek()
		if !ok || keyOf(record)[:ruleKeyBytes] != ruleKey {
			break
		}
		groups.add(s.foldGroup(matches))
	}
	return groups.all()
}

// foldGroup reads the matches of one rule and actor.
func (s *scan) foldGroup(matches *spill.Cursor) *digest.Group {
	record, _ := matches.Next()
	first := decodeEvent(record)
	r := &s.rules[first.rule]
	g := &digest.Group{Rule: r.Rule, Actor: first.key[ruleKeyBytes:], Direction: r.direction}
	var outcomes tally
	var answers replies
	detail := first.values[0]
	shared, e, cited := first, first, []event{first}
	for {
		if e.outcome == succeeded && outcomes[succeeded] == 0 {
			cited, g.Success, detail = append(cited, e), s.quote(&e).Source, e.values[0]
		}
		if outcomes[e.outcome] += e.count; e.outcome == succeeded {
			answers.add(&e)
		}
		g.Count, g.First = g.Count+e.count, cmp.Or(g.First, e.time)
		shared.keepShared(&e)
		if record, ok := matches.Peek(); !ok || keyOf(record) != first.key {
			break
		}
		record, _ = matches.Next()
		e = decodeEvent(record)
	}
	g.Last, g.Outcomes, g.Entities = e.time, outcomes.outcomes(), s.entities(&shared)
	if answers.samePage() {
		g.Outcomes.SamePage, g.Outcomes.Succeeded, g.Success = g.Outcomes.Succeeded, 0, ""
	}
	g.Activity = maskActivity(shared.activity)
	for _, c := range slices.CompactFunc(append(cited, e), func(a, b event) bool { return a.ref == b.ref }) {
		g.Quotes = append(g.Quotes, s.quote(&c))
	}
	if r.direction != "" {
		g.Blocklisted = &digest.Listing{Value: first.values[0]}
	} else {
		g.Detail = detail
	}
	return g
}

// keepShared forgets the entities in which other differs.
func (e *event) keepShared(other *event) {
	e.src, e.dst = shared(e.src, other.src), shared(e.dst, other.dst)
	e.user, e.host = shared(e.user, other.user), shared(e.host, other.host)
	e.forwarded, e.activity = cmp.Or(e.forwarded, other.forwarded), e.activity.Shared(other.activity)
}

func maskActivity(a digest.Activity) digest.Activity {
	return digest.Activity{Kind: a.Kind, Actor: masked(a.Actor), Target: masked(a.Target)}
}

func shared[T comparable](a, b T) (both T) {
	if a == b {
		return a
	}
	return both
}

func (s *scan) entities(match *event) digest.Entities {
	if direction := s.rules[match.rule].direction; direction != "" {
		return contactEntities(match, direction)
	}
	return match.entities()
}
