package traces

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/casebook/casebook/internal/base/text"
	"github.com/casebook/casebook/internal/incident/anomaly"
	"github.com/casebook/casebook/internal/incident/anomaly/onset"
)

// A slowLink is a link on which calls lose more time than they did.
type slowLink struct {
	link
	slowdown
	began int64
	shown call
}

// other returns the end of the link that is not service.
func (l link) other(service name) name {
	if l.caller == service {
		return l.callee
	}
	return l.caller
}

// slowLinks finds the links whose gap rose, and blames the end that explains
// most of them.
func (g *graph) slowLinks(w onset.Window) []anomaly.Anomaly {
	var slow []slowLink
	active, touching := map[name]int{}, map[name][]slowLink{}
	for l, calls := range g.links {
		timed, times, gaps := g.gaps(l, calls)
		if !slices.ContainsFunc(times, w.Holds) {
			continue
		}
		active[l.caller]++
		if s, ok := g.findSlowdown(w, times, gaps); ok && s.Confidence() > 0 {
			slow = append(slow, slowLink{l, s, times[s.Start], timed[s.typical]})
		}
	}
	slices.SortFunc(slow, func(a, b slowLink) int {
		return cmp.Or(cmp.Compare(b.strength(), a.strength()),
			cmp.Compare(g.name(a.caller), g.name(b.caller)), cmp.Compare(g.name(a.callee), g.name(b.callee)))
	})
	for _, s := range slow {
		touching[s.caller] = append(touching[s.caller], s)
		if s.callee != s.caller {
			touching[s.callee] = append(touching[s.callee], s)
		}
	}

	var found []anomaly.Anomaly
	explained := map[link]bool{}
	for _, s := range slow {
		if explained[s.link] {
			continue
		}
		alike := func(service name) []slowLink {
			return slices.DeleteFunc(slices.Clone(touching[service]), func(o slowLink) bool {
				return explained[o.link] || o.severity < s.severity/2
			})
		}
		blamed, group := s.callee, alike(s.callee)
		// A slow caller is slow to most of its callees, not to one or two of many.
		if near := alike(s.caller); len(near) > len(group) && 2*outgoing(near, s.caller) > active[s.caller] {
			blamed, group = s.caller, near
		}
		for _, o := range group {
			explained[o.link] = true
		}
		found = append(found, g.blameLinks(blamed, group))
	}
	return found
}

// gaps returns the calls that can be timed, with the time that each spent in
// neither service. Only durations are compared, so clocks need not agree. All
// of a call to something that sends no spans is a gap.
func (g *graph) gaps(l link, calls []call) (timed []call, times, gaps []int64) {
	for _, c := range calls {
		if c.near == none || c.far == none && g.traced[l.callee] {
			continue
		}
		gap := g.spans[c.near].duration
		if c.far != none {
			gap = max(0, gap-g.spans[c.far].duration)
		}
		timed, times, gaps = append(timed, c), append(times, g.spans[c.near].start), append(gaps, gap)
	}
	return timed, times, gaps
}

func outgoing(links []slowLink, from name) (n int) {
	for _, l := range links {
		if l.caller == from {
			n++
		}
	}
	return n
}

// blameLinks makes one anomaly of a service's slow links, the strongest of
// which is first. Each is a witness of its own, so their evidence adds up.
func (g *graph) blameLinks(service name, group []slowLink) anomaly.Anomaly {
	lead := group[0]
	joint, began := lead.slowdown, lead.began
	var others []string
	for _, o := range group[1:] {
		joint.Evidence += o.Evidence
		joint.Seconds += o.Seconds
		began = min(began, o.began)
		others = append(others, g.name(o.other(service)))
	}
	a := g.cite(&g.spans[lead.shown.near], began)
	a.Service, a.Kind, a.Strength, a.Caller = g.name(service), anomaly.SlowLink, joint.strength(), g.name(lead.caller)
	switch {
	case service != lead.callee:
		a.What = "the time that its calls to " + g.name(lead.callee) + " lose on the way "
	case lead.shown.far == none:
		a.What = "the time that calls to it from " + a.Caller + " take "
	default:
		a.What = "the time that calls to it from " + a.Caller + " lose on the way "
	}
	a.What += lead.figures()
	if len(others) > 0 {
		a.What += ", and calls between it and " + text.Some(others, 3) + " slowed too"
	}
	if far := lead.shown.far; far != none {
		a.Quote += fmt.Sprintf("; %s answered in %s", g.name(lead.callee), duration(g.spans[far].duration))
	}
	return a
}
