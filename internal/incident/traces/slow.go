package traces

import (
	"fmt"
	"math"
	"time"

	"github.com/casebook/casebook/internal/incident/anomaly"
	"github.com/casebook/casebook/internal/incident/anomaly/onset"
)

const (
	// A delay is slight below this share of a quick request, or below leastSlight.
	slightShare = 4
	leastSlight = int64(time.Millisecond)
	// perDoubling is the strength that each doubling of a time adds.
	perDoubling = 1.6
	// widespread is the share of slow calls from which more are no worse.
	widespread = 0.6
)

// A slowdown is a rise in a series of durations.
type slowdown struct {
	onset.Change
	// from is the median before it, and to that of the slow ones since.
	from, to int64
	// severity is its strength, were there no doubt of it.
	severity float64
	// typical is the position of a slow one that took to.
	typical int
}

func (s slowdown) strength() float64 { return s.severity * s.Confidence() }

func (s slowdown) figures() string {
	return fmt.Sprintf("rose from %s to %s in %d of %d calls", duration(s.from), duration(s.to), len(s.Hits), s.Events())
}

// findSlowdown tries each doubling as the line between fast and slow, and keeps
// the one that divides the series most clearly in time. It assumes nothing of
// how durations are distributed, and a lone outlier is one hit like any other.
func (g *graph) findSlowdown(w onset.Window, times, durations []int64) (slowdown, bool) {
	var best slowdown
	hits := make([]int, len(durations))
	for i := range hits {
		hits[i] = i
	}
	for line := 2*quantile(durations, 0) + g.slight; len(hits) > 0; line *= 2 {
		var slower []int
		for _, i := range hits {
			if durations[i] > line {
				slower = append(slower, i)
			}
		}
		hits = slower
		if c, ok := w.Find(times, hits); ok && c.Evidence > best.Evidence {
			best.Change = c
		}
	}
	if best.Evidence == 0 {
		return best, false
	}
	slow := make([]int64, len(best.Hits))
	for n, i := range best.Hits {
		slow[n] = durations[i]
	}
	best.from, best.to = quantile(durations[:best.Start], 0.5), quantile(slow, 0.5)
	for _, i := range best.Hits {
		if durations[i] == best.to {
			best.typical = i
		}
	}
	doublings := math.Log2(float64(best.to+g.slight) / float64(best.from+g.slight))
	best.severity = min(perDoubling*doublings, anomaly.MaxStrength) * min(1, (best.After()-best.Before())/widespread)
	return best, best.severity > 0
}

// slowVisits finds the operations whose own time rose.
func (g *graph) slowVisits(w onset.Window) []anomaly.Anomaly {
	var found []anomaly.Anomaly
	for key, visits := range g.visits {
		own := make([]int64, len(visits))
		for i, v := range visits {
			own[i] = v.own
		}
		times := g.visitTimes(visits)
		s, ok := g.findSlowdown(w, times, own)
		if !ok {
			continue
		}
		a := g.cite(g.busiest(visits[s.typical]), times[s.Start])
		a.Service, a.Kind, a.Strength = g.name(key.service), anomaly.SlowSelf, s.strength()
		a.What = fmt.Sprintf("its own time in %s %s", g.name(key.op), s.figures())
		found = append(found, a)
	}
	return found
}

func (g *graph) visitTimes(visits []*visit) []int64 {
	times := make([]int64, len(visits))
	for i, v := range visits {
		times[i] = g.spans[v.entry].start
	}
	return times
}
