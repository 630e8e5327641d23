package sigma

import (
	"cmp"
	"container/list"
	"encoding/binary"
	"fmt"
	"maps"
	"math"
	"slices"
	"time"
)

// DefaultMemory is the number of bytes that a Correlator keeps to by default.
const DefaultMemory = 48 << 20

// maxRepeat keeps a forged "message repeated" line from overflowing a count.
const maxRepeat = 1_000_000_000

// A Correlator runs an engine's correlation rules over observations in time
// order. It forgets a group once its timespan has passed in silence. When the
// live groups outgrow its memory it forgets those that have been silent longest,
// and says so in a [Gap]. It is for one goroutine.
type Correlator struct {
	engine   *Engine
	emit     func(Hit)
	memory   int
	used     int
	trackers []*tracker // as Engine.correlations
	last     Observation
	now      int64
	key      []byte
}

// A tracker holds the groups of one correlation.
type tracker struct {
	*correlation
	gap    Gap
	groups map[string]*group
	most   int       // the largest that groups has been
	idle   list.List // of *group, silent longest first
	used   int
}

// NewCorrelator returns a Correlator that passes emit each hit of a rule that
// Alerts, once its burst is over. Memory is roughly the most bytes to hold, or 0
// for [DefaultMemory].
func (e *Engine) NewCorrelator(memory int, emit func(Hit)) *Correlator {
	c := &Correlator{engine: e, emit: emit, memory: cmp.Or(memory, DefaultMemory)}
	for _, r := range e.correlations {
		c.trackers = append(c.trackers, &tracker{correlation: r.correlation, gap: Gap{Rule: r}, groups: make(map[string]*group)})
	}
	return c
}

// Add takes the next observation, and may keep the strings in its Values. It refuses one that
// is out of order or does not fit the engine. One with no time is only counted.
func (c *Correlator) Add(o Observation) error {
	if o.Rule < 0 || o.Rule >= len(c.engine.rules) || len(o.Values) != len(c.engine.rules[o.Rule].observed) {
		return fmt.Errorf("correlate line %d: the observation was made with other rules", o.Ref.Line)
	}
	feeds := c.engine.rules[o.Rule].feeds
	// These years leave room to add timespans to a count of nanoseconds.
	if year := o.Time.UTC().Year(); year < 1970 || year > 2150 {
		for _, f := range feeds {
			c.trackers[f.correlation].gap.Untimed++
		}
		return nil
	}
	if o.Compare(c.last) < 0 {
		return fmt.Errorf("correlate line %d: %s comes too late; sort observations with Compare", o.Ref.Line, o.Time.UTC().Format(time.RFC3339Nano))
	}
	c.last = o
	c.advance(o.Time.UnixNano())
	c.deliver(feeds, o.Values, o.Ref, min(max(o.Count, 1), maxRepeat), o.Label%Labels)
	for c.used > c.memory {
		t := slices.MaxFunc(c.trackers, func(a, b *tracker) int { return cmp.Compare(a.used, b.used) })
		t.gap.Evicted++
		c.forget(t, t.oldest())
	}
	return nil
}

// Close emits the hits that are still open. It returns a Gap for each rule that
// has one, in the order of the rules.
func (c *Correlator) Close() []Gap {
	c.advance(math.MaxInt64)
	var gaps []Gap
	for _, t := range c.trackers {
		if t.gap != (Gap{Rule: t.gap.Rule}) {
			gaps = append(gaps, t.gap)
		}
	}
	slices.SortFunc(gaps, func(a, b Gap) int { return cmp.Compare(a.Rule.Index, b.Rule.Index) })
	return gaps
}

// advance moves the clock to now, forgetting groups in the order that they
// lapse: the end of one may be an event for another correlation.
func (c *Correlator) advance(now int64) {
	for {
		var due *tracker
		c.now = now
		for _, t := range c.trackers {
			if g := t.oldest(); g != nil && g.seen+int64(t.span) < c.now {
				due, c.now = t, g.seen+int64(t.span)
			}
		}
		if due == nil {
			return
		}
		c.forget(due, due.oldest())
	}
}

func (t *tracker) oldest() *group {
	if e := t.idle.Front(); e != nil {
		return e.Value.(*group)
	}
	return nil
}

func (c *Correlator) forget(t *tracker, g *group) {
	t.idle.Remove(g.place)
	delete(t.groups, g.key)
	// A map keeps its room, which the other correlations may now need.
	if t.most = max(t.most, len(t.groups)); t.most > 1024 && len(t.groups) < t.most/4 {
		t.groups, t.most = maps.Collect(maps.All(t.groups)), 0
	}
	c.charge(t, -g.charged)
	c.finish(t, g)
}

func (c *Correlator) charge(t *tracker, bytes int) {
	t.used += bytes
	c.used += bytes
}

// deliver takes an event to each correlation in feeds. A count of 0 says that a
// hit which has been counted is still going on.
func (c *Correlator) deliver(feeds []feed, values []string, ref Ref, count int, label uint8) {
	for i := range feeds {
		f := &feeds[i]
		t := c.trackers[f.correlation]
		if count == 0 && !t.isTemporal() && t.kind != valueCount {
			continue
		}
		s := sample{at: c.now, ref: ref, weight: max(count, 1), count: count, member: uint8(f.member), label: label}
		var complete bool
		if c.key, complete = appendKey(c.key[:0], values, f.group); !complete || !t.measure(&s, values, f.measured) {
			t.gap.Incomplete += count
			continue
		}
		g := t.groups[string(c.key)]
		if g == nil {
			g = &group{key: string(c.key), meter: t.newMeter()}
			t.groups[g.key], g.place = g, t.idle.PushBack(g)
		}
		g.seen = c.now
		t.idle.MoveToBack(g.place)
		c.update(t, g, s, f, values)
		size := g.size()
		c.charge(t, size-g.charged)
		g.charged = size
	}
}

// appendKey joins the values at the given places, so that different lists give
// different keys. It reports whether all of them are there.
func appendKey(key []byte, values []string, places []int) ([]byte, bool) {
	for _, i := range places {
		if values[i] == "" {
			return key, false
		}
		key = append(binary.AppendUvarint(key, uint64(len(values[i]))), values[i]...)
	}
	return key, true
}
