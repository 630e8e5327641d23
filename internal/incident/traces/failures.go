package traces

import (
	"fmt"
	"math"
	"slices"

	"github.com/casebook/casebook/internal/incident/anomaly"
	"github.com/casebook/casebook/internal/incident/anomaly/onset"
)

const (
	// outage is the rise in the share of failures from which more is no worse.
	outage = 0.25
	// unproven is the most strength that failures have if nothing shows a time
	// without them.
	unproven = 2.5
)

// failures finds errors that began in a service, and calls that it never
// answered. A service that only passes on a callee's error is not named.
func (g *graph) failures(w onset.Window) []anomaly.Anomaly {
	var found []anomaly.Anomaly
	for key, visits := range g.visits {
		spans := make([]int32, len(visits))
		var hits []int
		for i, v := range visits {
			spans[i] = v.entry
			if g.spans[v.entry].failed && !v.letDown {
				hits = append(hits, i)
			}
		}
		if a, figures, ok := g.failing(w, spans, hits); ok {
			a.Service = g.name(key.service)
			a.What = fmt.Sprintf("%s failed by itself in %s", g.name(key.op), figures)
			found = append(found, a)
		}
	}
	for l, calls := range g.links {
		spans := make([]int32, len(calls))
		var hits []int
		for i, c := range calls {
			spans[i] = c.span()
			if c.far == none && g.spans[c.near].failed {
				hits = append(hits, i)
			}
		}
		if a, figures, ok := g.failing(w, spans, hits); ok {
			a.Service, a.Caller = g.name(l.callee), g.name(l.caller)
			a.What = fmt.Sprintf("calls to it from %s failed, unanswered, in %s", a.Caller, figures)
			found = append(found, a)
		}
	}
	return found
}

// failing judges a series of spans, of which those at hits failed.
func (g *graph) failing(w onset.Window, spans []int32, hits []int) (a anomaly.Anomaly, figures string, ok bool) {
	if len(hits) == 0 {
		return a, "", false
	}
	times := make([]int64, len(spans))
	for i, s := range spans {
		times[i] = g.spans[s].start
	}
	if c, changed := w.Find(times, hits); changed && c.Confidence() > 0 {
		a = g.cite(&g.spans[spans[c.Start]], times[c.Start])
		novelty := 1 - c.Before()/c.After()
		a.Strength = anomaly.MaxStrength * c.Confidence() * novelty * math.Sqrt(min(1, (c.After()-c.Before())/outage))
		figures = shares(c)
	}
	if !slices.ContainsFunc(times, func(t int64) bool { return !w.Holds(t) }) {
		n := float64(len(hits))
		if strength := unproven * n / (n + 2) * min(1, n/float64(len(spans))/outage); strength > a.Strength {
			a = g.cite(&g.spans[spans[hits[0]]], 0)
			a.Strength = strength
			figures = fmt.Sprintf("%d of %d calls, with too little from before to compare", len(hits), len(spans))
		}
	}
	a.Kind = anomaly.Errors
	return a, figures, a.Strength > 0
}
