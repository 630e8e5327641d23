package traces

import (
	"cmp"
	"slices"
)

// A visit is a request's stay in one service: the span at which it came in,
// and the service's spans below that one. Judging these together makes the
// result the same however finely a service is instrumented.
type visit struct {
	entry int32
	// own is the time in which it was waiting for no other service.
	own int64
	// steps are the different things that it did, in the order first done.
	steps []step
	// letDown is set if one of its calls failed.
	letDown bool
}

// A step is an operation inside a service or, if callee is set, a call.
type step struct{ op, callee name }

// A call is one request from a service to another.
type call struct {
	// near is the caller's span for the call alone, and far the callee's. One of
	// them may be none.
	near, far int32
}

// span returns the span to cite.
func (c call) span() int32 {
	if c.near != none {
		return c.near
	}
	return c.far
}

// maxSteps is the most different steps that are noted of one visit.
const maxSteps = 64

type interval struct{ from, to int64 }

// visit walks the visit that begins at entry, and records its calls in links.
func (g *graph) visit(entry int32) *visit {
	v := &visit{entry: entry}
	var waits []interval
	for _, i := range g.local(entry) {
		sp := &g.spans[i]
		calling := g.isCall(i)
		if calling {
			waits = append(waits, interval{sp.start, sp.end()})
			v.letDown = v.letDown || sp.failed
		} else if i != entry {
			v.did(step{op: sp.op})
		}
		if calling && g.child[i] == none {
			g.called(v, g.calleeOf(sp), call{i, none})
		}
		for c := g.child[i]; c != none; c = g.sibling[c] {
			switch far := &g.spans[c]; {
			case !g.enters(c):
			case far.role == consumer || sp.role == producer:
				g.called(v, far.service, call{none, c})
			case calling:
				g.called(v, far.service, call{i, c})
			default:
				g.called(v, far.service, call{none, c})
				// The callee's clock may be off, so trust only its duration.
				from := max(sp.start, min(far.start, sp.end()-far.duration))
				waits = append(waits, interval{from, from + far.duration})
				v.letDown = v.letDown || far.failed
			}
		}
	}
	sp := &g.spans[entry]
	v.own = uncovered(interval{sp.start, sp.end()}, waits)
	return v
}

// local returns the spans of the visit that begins at entry, in order of time.
func (g *graph) local(entry int32) []int32 {
	spans := []int32{entry}
	for next := 0; next < len(spans); next++ {
		for c := g.child[spans[next]]; c != none; c = g.sibling[c] {
			if !g.enters(c) {
				spans = append(spans, c)
			}
		}
	}
	slices.SortFunc(spans, g.byTime)
	return spans
}

// isCall reports whether span i does nothing but wait for another service. If
// it has no kind, its place in the tree decides.
func (g *graph) isCall(i int32) bool {
	sp, c := &g.spans[i], g.child[i]
	_, reaches := g.callees[operation{sp.service, sp.op}]
	switch {
	case sp.role == client || sp.role == producer:
		return c != none || reaches || sp.peer != 0
	case sp.role != unstated || g.enters(i):
		return false
	case c == none:
		return reaches
	}
	return g.sibling[c] == none && g.enters(c)
}

func (g *graph) called(v *visit, callee name, c call) {
	if callee != 0 {
		v.did(step{callee: callee})
		l := link{g.spans[v.entry].service, callee}
		g.links[l] = append(g.links[l], c)
	}
}

func (v *visit) did(s step) {
	if len(v.steps) < maxSteps && !slices.Contains(v.steps, s) {
		v.steps = append(v.steps, s)
	}
}

// uncovered returns how much of whole lies in none of parts, which it sorts.
func uncovered(whole interval, parts []interval) int64 {
	slices.SortFunc(parts, func(a, b interval) int { return cmp.Compare(a.from, b.from) })
	left, at := whole.to-whole.from, whole.from
	for _, p := range parts {
		if from, to := max(p.from, at), min(p.to, whole.to); to > from {
			left, at = left-(to-from), to
		}
	}
	return left
}

// busiest returns the span of a visit in which most of its own time went.
func (g *graph) busiest(v *visit) *span {
	best, most := v.entry, int64(0)
	for _, i := range g.local(v.entry) {
		if g.isCall(i) {
			continue
		}
		var below []interval
		for c := g.child[i]; c != none; c = g.sibling[c] {
			below = append(below, interval{g.spans[c].start, g.spans[c].end()})
		}
		if own := uncovered(interval{g.spans[i].start, g.spans[i].end()}, below); own > most {
			best, most = i, own
		}
	}
	return &g.spans[best]
}
