package sigma

import (
	"cmp"
	"math"
	"slices"
)

// A meter keeps a correlation's measure of one window as samples come and go,
// in constant time for each.
type meter interface {
	add(s *sample)
	remove(s *sample)
	// meets reports whether the sample just added opens or extends a burst.
	meets() bool
	read(window []sample) float64
	size() int // the bytes that it holds beyond a few words
}

func (c *correlation) newMeter() meter {
	switch {
	case c.kind == valueCount, c.kind == temporal, c.measuresShare():
		return &tally{c: c}
	case c.kind == temporalOrdered:
		return &sequence{c: c, steps: slices.Repeat([]step{{start: never, before: never}}, len(c.members))}
	case c.kind == valuePercentile:
		return &ranking{c: c, sides: make([]sides, len(c.bounds))}
	}
	return &total{c: c}
}

// measuresShare is true of value_percentile as the specification's example has
// it: the percentage of a window's events that have the newest one's value.
func (c *correlation) measuresShare() bool { return c.kind == valuePercentile && c.percentile == 0 }

// accumulates is true of a measure that climbs as a burst goes on.
func (c *correlation) accumulates() bool { return c.kind != valueAvg && c.kind != valuePercentile }

// judgedAtEnd is true where a climbing measure has a ceiling. Every burst passes
// through "fewer than 5" on its way up, so only its peak can be judged.
func (c *correlation) judgedAtEnd() bool {
	return c.accumulates() && slices.ContainsFunc(c.bounds, func(b bound) bool { return b.accepts&^equal != greater })
}

func (c *correlation) holds(x float64) bool {
	return !slices.ContainsFunc(c.bounds, func(b bound) bool { return !b.holds(x) })
}

// reaches reports whether a climbing measure has passed the condition's floor.
func (c *correlation) reaches(x float64) bool {
	return !slices.ContainsFunc(c.bounds, func(b bound) bool { return b.accepts&less == 0 && x <= b.limit && !b.holds(x) })
}

// measure fills in the value that s is measured by, if the event has it.
func (c *correlation) measure(s *sample, values []string, places []int) (ok bool) {
	switch {
	case c.kind == eventCount:
		s.number = 1
		return true
	case c.isTemporal():
		return true
	case len(places) > 1:
		key, complete := appendKey(nil, values, places)
		s.text = string(key)
		return complete
	case c.kind == valueCount || c.measuresShare():
		s.text = values[places[0]]
		return s.text != ""
	}
	s.number, ok = parseNumber(values[places[0]])
	return ok && math.Abs(s.number) <= 1<<53 // past this a running sum loses whole units
}

// A total measures event_count, value_sum and value_avg.
type total struct {
	c      *correlation
	sum    float64
	weight int
}

func (t *total) add(s *sample)    { t.change(s.number, s.weight) }
func (t *total) remove(s *sample) { t.change(s.number, -s.weight) }
func (t *total) size() int        { return 0 }

func (t *total) change(x float64, weight int) {
	// The conversion forbids a fused multiply-add, which rounds differently.
	t.sum, t.weight = t.sum+float64(x*float64(weight)), t.weight+weight
}

func (t *total) read([]sample) float64 {
	if t.c.kind == valueAvg {
		return t.sum / float64(t.weight)
	}
	return t.sum
}

func (t *total) meets() bool {
	if t.c.kind == valueAvg {
		return t.c.holds(t.read(nil))
	}
	return t.c.reaches(t.sum)
}

// A tally counts distinct values, or for temporal distinct rules.
type tally struct {
	c      *correlation
	counts map[string]int
	most   int // the largest that counts has been, since a map does not shrink
	weight int
	newest string
}

func (t *tally) key(s *sample) string {
	if t.c.kind == temporal {
		return t.c.names[s.member]
	}
	return s.text
}

func (t *tally) add(s *sample) {
	if t.counts == nil {
		t.counts = make(map[string]int)
	}
	t.newest, t.weight = t.key(s), t.weight+s.weight
	t.counts[t.newest] += s.weight
	t.most = max(t.most, len(t.counts))
}

func (t *tally) remove(s *sample) {
	key := t.key(s)
	t.weight -= s.weight
	if t.counts[key] -= s.weight; t.counts[key] == 0 {
		delete(t.counts, key)
	}
}

func (t *tally) size() int { return 256 + 48*t.most }

func (t *tally) read([]sample) float64 {
	if t.c.measuresShare() {
		return 100 * float64(t.counts[t.newest]) / float64(t.weight)
	}
	return float64(len(t.counts))
}

func (t *tally) meets() bool {
	if t.c.measuresShare() {
		return t.c.holds(t.read(nil))
	}
	return t.c.reaches(t.read(nil))
}

// A sequence measures temporal_ordered: how many of the rules, from the first
// on, have matched in order up to the newest sample.
type sequence struct {
	c       *correlation
	steps   []step
	reached int
}

// A step holds the latest start of a run that got this far, which is the one
// with the most time left.
type step struct {
	start  int64
	ref    Ref   // the event that set start
	before int64 // start until then: one event cannot be two steps of a run
}

const never = math.MinInt64

func (q *sequence) add(s *sample) {
	start := s.at
	if s.member > 0 {
		previous := q.steps[s.member-1]
		if start = previous.start; previous.ref == s.ref {
			start = previous.before
		}
	}
	if q.reached = 0; start < s.at-int64(q.c.span) {
		return
	}
	q.reached = int(s.member) + 1
	own := &q.steps[s.member]
	if own.ref != s.ref {
		own.before = own.start
	}
	own.start, own.ref = start, s.ref
}

func (q *sequence) remove(*sample)        {}
func (q *sequence) size() int             { return 32 * len(q.steps) }
func (q *sequence) read([]sample) float64 { return float64(q.reached) }
func (q *sequence) meets() bool           { return q.reached > 0 && q.c.reaches(float64(q.reached)) }

// A ranking measures a percentile by nearest rank. To compare it with a limit
// takes no sorting, only a count of the samples on either side.
type ranking struct {
	c      *correlation
	sides  []sides // for each bound
	weight int
}

type sides struct{ below, atMost int }

func (r *ranking) add(s *sample)    { r.change(s.number, s.weight) }
func (r *ranking) remove(s *sample) { r.change(s.number, -s.weight) }
func (r *ranking) size() int        { return 16 * len(r.sides) }

func (r *ranking) change(x float64, weight int) {
	r.weight += weight
	for i, b := range r.c.bounds {
		if x < b.limit {
			r.sides[i].below += weight
		}
		if x <= b.limit {
			r.sides[i].atMost += weight
		}
	}
}

func (r *ranking) rank() int { return int(math.Ceil(r.c.percentile * float64(r.weight) / 100)) }

func (r *ranking) meets() bool {
	for i, b := range r.c.bounds {
		outcome := equal
		if r.sides[i].below >= r.rank() {
			outcome = less
		} else if r.sides[i].atMost < r.rank() {
			outcome = greater
		}
		if b.accepts&outcome == 0 {
			return false
		}
	}
	return true
}

// read does sort, but only as a burst opens.
func (r *ranking) read(window []sample) float64 {
	sorted := slices.SortedFunc(slices.Values(window), func(a, b sample) int { return cmp.Compare(a.number, b.number) })
	i := 0
	for left := r.rank(); left > sorted[i].weight; i++ {
		left -= sorted[i].weight
	}
	return sorted[i].number
}
