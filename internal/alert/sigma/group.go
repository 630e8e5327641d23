package sigma

import (
	"container/list"
	"time"
)

// A sample is an event in a window.
type sample struct {
	at     int64 // Unix nanoseconds
	ref    Ref
	weight int     // how many times it counts in a measure
	count  int     // how many events it has yet to add to a hit
	text   string  // the measured value, where it is compared
	number float64 // the measured value, where it is a number
	member uint8
	label  uint8
}

func (s *sample) time() time.Time { return time.Unix(0, s.at).UTC() }

// A group is the state of one correlation for one set of group-by values.
type group struct {
	key     string
	place   *list.Element
	seen    int64    // the time of its last event
	window  []sample // those within the timespan of the last
	pending int      // how many at the window's end no hit includes
	meter   meter
	burst   *burst

	dropped            int // samples gone from the front of the window's array
	textBytes, charged int
}

// A burst is a hit that may still grow.
type burst struct {
	Hit
	// The last event's way onwards, for a hit that is judged at its end.
	next   []feed
	values []string
}

// size estimates the bytes that g holds, with its entries in the tracker. A
// sample is counted twice over, as slices and maps grow ahead of their use.
func (g *group) size() int {
	const groupBytes, sampleBytes, burstBytes = 288, 2 * 80, 384
	size := groupBytes + len(g.key) + len(g.window)*sampleBytes + g.textBytes + g.meter.size()
	if g.burst != nil {
		size += burstBytes + len(g.key)
		for _, v := range g.burst.values {
			size += len(v)
		}
	}
	return size
}

// update slides g's window on to s, and opens, extends or ends its burst.
func (c *Correlator) update(t *tracker, g *group, s sample, f *feed, values []string) {
	since := s.at - int64(t.span)
	if g.burst != nil && g.burst.Last.UnixNano() < since {
		c.finish(t, g)
	}
	for len(g.window) > 0 && g.window[0].at < since {
		g.dropOldest()
	}
	if !g.push(t.correlation, s) || !g.meter.meets() {
		return
	}

	opened := 0
	if g.burst == nil {
		opened = 1
		g.burst = &burst{Hit: Hit{Rule: t.gap.Rule, Trigger: s.ref, Value: g.meter.read(g.window)}}
		for i, place := range f.group {
			g.burst.Group = append(g.burst.Group, GroupValue{t.groupBy[i], values[place]})
		}
	} else if t.accumulates() {
		g.burst.Value = max(g.burst.Value, g.meter.read(g.window))
	}
	fresh := g.window[len(g.window)-g.pending:]
	if t.measuresShare() {
		fresh = []sample{s} // the rest of the window is only what it is rare among
	}
	for i := range fresh {
		// A sequence starts with its first step, whatever came before.
		if t.kind != temporalOrdered || len(g.burst.Refs) > 0 || fresh[i].member == 0 {
			g.burst.include(&fresh[i])
		}
	}
	g.pending, g.burst.Last, g.burst.LastRef = 0, s.time(), s.ref

	if t.judgedAtEnd() {
		g.burst.next, g.burst.values = f.next, append(g.burst.values[:0], values...)
	} else {
		c.deliver(f.next, values, s.ref, opened, 0)
	}
}

// push adds s to the window, and reports whether that changed anything.
func (g *group) push(c *correlation, s sample) bool {
	var last *sample
	if len(g.window) > 0 {
		last = &g.window[len(g.window)-1]
	}
	// An event that matches two of the rules is still one event.
	if last != nil && last.ref == s.ref && last.at == s.at && last.member != s.member && last.text == s.text {
		if !c.isTemporal() {
			return false
		}
		s.count = 0
	}
	g.meter.add(&s)
	// A flood takes no more samples for one instant than a hit can cite.
	if n := len(g.window); n >= MaxRefs && g.window[n-MaxRefs].at == s.at &&
		last.member == s.member && last.label == s.label && last.text == s.text && last.number == s.number {
		last.weight, last.count, g.pending = last.weight+s.weight, last.count+s.count, max(g.pending, 1)
		return true
	}
	if len(g.window) == cap(g.window) { // append grows a long slice by a quarter, which a sliding window soon uses up
		g.window, g.dropped = append(make([]sample, 0, 2*len(g.window)+1), g.window...), 0
	}
	g.window, g.textBytes = append(g.window, s), g.textBytes+len(s.text)
	g.pending++
	return true
}

func (g *group) dropOldest() {
	s := &g.window[0]
	g.meter.remove(s)
	g.textBytes -= len(s.text)
	*s = sample{}
	g.window = g.window[1:]
	g.pending = min(g.pending, len(g.window))
	if g.dropped++; g.dropped > len(g.window) {
		g.window, g.dropped = append([]sample(nil), g.window...), 0
	}
}

// finish ends g's burst, if it has one.
func (c *Correlator) finish(t *tracker, g *group) {
	b := g.burst
	g.burst = nil
	if b == nil || t.judgedAtEnd() && !t.holds(b.Value) {
		return
	}
	if b.Rule.Alerts {
		c.emit(b.Hit)
	}
	c.deliver(b.next, b.values, b.LastRef, 1, 0)
}
