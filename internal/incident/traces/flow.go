package traces

import (
	"fmt"
	"slices"
	"strings"

	"github.com/casebook/casebook/internal/incident/anomaly"
	"github.com/casebook/casebook/internal/incident/anomaly/onset"
)

// flowSeverity is the strength of a step that every request took and none now
// takes. It is less than that of an error, since a step can go on purpose.
const flowSeverity = 7.0

// A breach is a step that an operation has stopped taking.
type breach struct {
	onset.Change
	operation
	missing step
	// visits are those that Change counts.
	visits []*visit
}

func (b breach) strength() float64 {
	return flowSeverity * b.Loss() * b.Confidence()
}

// brokenFlows finds the operations that leave out a usual step. A caller that
// stops short because its callee did is not named.
func (g *graph) brokenFlows(w onset.Window) []anomaly.Anomaly {
	var breaches []breach
	above := map[int32]bool{}
	for key, visits := range g.visits {
		b, ok := g.findBreach(w, key, visits)
		if !ok {
			continue
		}
		breaches = append(breaches, b)
		if b.strength() < anomaly.Convincing {
			continue
		}
		for _, i := range b.Hits {
			for p := g.parent[b.visits[i].entry]; p != none && !above[p]; p = g.parent[p] {
				above[p] = true
			}
		}
	}
	var found []anomaly.Anomaly
	for _, b := range breaches {
		own := slices.DeleteFunc(slices.Clone(b.Hits), func(i int) bool { return above[b.visits[i].entry] })
		if 2*len(own) <= len(b.Hits) {
			continue
		}
		a := g.cite(&g.spans[b.visits[own[0]].entry], g.spans[b.visits[b.Start].entry].start)
		a.Service, a.Kind, a.Strength = g.name(b.service), anomaly.BrokenFlow, b.strength()
		missing := "step " + g.name(b.missing.op)
		if b.missing.callee != 0 {
			missing = "call to " + g.name(b.missing.callee)
		}
		a.What = fmt.Sprintf("%s left out its usual %s in %s", g.name(b.op), missing, shares(b.Change))
		found = append(found, a)
	}
	return found
}

// findBreach returns the operation's most clearly missing step, and of equals
// the earliest. A visit that did as many other things in its place went another
// way, or is of a version that names its steps differently.
func (g *graph) findBreach(w onset.Window, key operation, visits []*visit) (breach, bool) {
	visits = slices.DeleteFunc(slices.Clone(visits), g.wentWrong)
	var usual visit
	// longest has the most steps of any visit that took each.
	longest := map[step]int{}
	for _, v := range visits {
		for _, s := range v.steps {
			usual.did(s)
			longest[s] = max(longest[s], len(v.steps))
		}
	}
	times := g.visitTimes(visits)
	var best breach
	for _, s := range usual.steps {
		var hits []int
		for i, v := range visits {
			if len(v.steps) < longest[s] && !slices.Contains(v.steps, s) {
				hits = append(hits, i)
			}
		}
		c, ok := w.Find(times, hits)
		if b := (breach{c, key, s, visits}); ok && b.strength() > 0 && (best.visits == nil || b.strength() > best.strength()) {
			best = b
		}
	}
	return best, best.visits != nil
}

// wentWrong reports whether an error explains whatever a visit left out. A span
// that has no status may still have run a framework's error handler.
func (g *graph) wentWrong(v *visit) bool {
	return v.letDown || g.spans[v.entry].failed || slices.ContainsFunc(v.steps, func(s step) bool {
		op := g.name(s.op)
		return strings.HasSuffix(op, "error") || strings.HasSuffix(op, "Error") || strings.HasSuffix(op, "Exception")
	})
}
