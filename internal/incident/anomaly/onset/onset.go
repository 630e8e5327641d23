// Package onset finds the moment at which something became more common: slow
// calls among all calls, or one sort of line among all lines.
//
// Whatever precedes a moment counts as normal, however old it is. The time of
// the page only bounds the search, so a late page finds the same moment.
package onset

import (
	"math"
	"slices"
	"time"
)

const (
	// lookBack and lookAhead bound the onset, either side of the page.
	lookBack  = 30 * time.Minute
	lookAhead = 5 * time.Minute
	// lateness is how long an alert may take to fire, with its rates and its waiting.
	lateness = 90 * time.Second

	// chance is the evidence that the best of many moments reaches by luck, and
	// halfSure the further evidence that makes the confidence one half.
	chance   = 4.0
	halfSure = 6.0

	// spread is in how many different seconds a change must show before it is
	// more than one stall, however many events that stall caught.
	spread = 4
)

// horizons are the times after the page up to which a change may be judged, so
// that one which was soon repaired is not diluted by the recovery.
var horizons = []time.Duration{3 * time.Minute, 10 * time.Minute, 30 * time.Minute}

// A Window bounds the search. Its times, like all here, are Unix nanoseconds.
type Window struct {
	earliest, latest int64
	current          int64 // from when an event is as recent as the page
	ends             []int64
}

// Around returns the window for a page. If paged is zero, a change may begin at
// any time, and must last to the end of the evidence.
func Around(paged time.Time) Window {
	if paged.IsZero() {
		return Window{math.MinInt64, math.MaxInt64, math.MinInt64, []int64{math.MaxInt64 - 1}}
	}
	w := Window{earliest: paged.Add(-lookBack).UnixNano(), latest: paged.Add(lookAhead).UnixNano(), current: paged.Add(-lateness).UnixNano()}
	for _, h := range horizons {
		w.ends = append(w.ends, paged.Add(h).UnixNano())
	}
	return w
}

// Holds reports whether an event at t can be part of a change.
func (w Window) Holds(t int64) bool {
	return w.earliest <= t && t <= w.ends[len(w.ends)-1]
}

// Precedes reports whether an event at t was over before the page could have been about it.
func (w Window) Precedes(t int64) bool { return t < w.current }

// An Extent is the first and last of some times. It is zero while there are none.
type Extent struct{ First, Last time.Time }

// Add widens it to hold t.
func (e *Extent) Add(t int64) {
	at := time.Unix(0, t).UTC()
	if e.First.IsZero() || at.Before(e.First) {
		e.First = at
	}
	if at.After(e.Last) {
		e.Last = at
	}
}

// A Change is a run of events in which hits are more common than before it.
type Change struct {
	// Start and End are the run's first event and the one after its last. Start
	// is therefore also the number of events before the run.
	Start, End int
	// Hits are the run's hits, and Earlier counts those before it.
	Hits    []int
	Earlier int
	// Evidence is the log of how much likelier the events are with a change
	// than with none.
	Evidence float64
	// Seconds counts the different seconds in which Hits fall.
	Seconds int
}

// Find returns the likeliest change. times are the events' times in order, and
// hits the positions in times of those that are hits, in order too. The work is
// linear in hits alone.
func (w Window) Find(times []int64, hits []int) (Change, bool) {
	var best Change
	for _, horizon := range w.ends {
		end, _ := slices.BinarySearch(times, horizon+1)
		total, _ := slices.BinarySearch(hits, end)
		whole := likelihood(total, end)
		for i, start := range hits[:total] {
			if times[start] > w.latest {
				break
			}
			midRun := i > 0 && hits[i-1] == start-1
			if midRun || times[start] < w.earliest || (total-i)*start <= i*(end-start) {
				continue
			}
			if e := likelihood(i, start) + likelihood(total-i, end-start) - whole; e > best.Evidence {
				best = Change{Start: start, End: end, Hits: hits[i:total], Earlier: i, Evidence: e}
			}
		}
		if end == len(times) {
			break
		}
	}
	for i, h := range best.Hits {
		if i == 0 || times[h]/int64(time.Second) != times[best.Hits[i-1]]/int64(time.Second) {
			best.Seconds++
		}
	}
	return best, best.Evidence > 0
}

// likelihood is the log likelihood of k hits in n events at their own rate.
func likelihood(k, n int) float64 {
	if k == 0 || k == n {
		return 0
	}
	p := float64(k) / float64(n)
	return float64(k)*math.Log(p) + float64(n-k)*math.Log1p(-p)
}

// Events is the number of events in the run.
func (c Change) Events() int { return c.End - c.Start }

// Before is the share of hits before the run.
func (c Change) Before() float64 { return float64(c.Earlier) / float64(c.Start) }

// After is the share of hits in the run.
func (c Change) After() float64 { return float64(len(c.Hits)) / float64(c.Events()) }

// Loss says, from 0 to 1, how nearly the hits went from never to always. It
// falls fast, since a partial shift in what requests do is mostly a shift in
// what is asked of them.
func (c Change) Loss() float64 {
	rise := c.After() - c.Before()
	return rise * rise * (1 - c.Before())
}

// Confidence says, from 0 to 1, how sure it is that anything changed. It says
// nothing of how much the change matters.
func (c Change) Confidence() float64 {
	e := max(0, c.Evidence-chance)
	return e / (e + halfSure) * min(1, float64(c.Seconds)/spread)
}

// LatestBout returns the time of the first hit after the last long pause that ends by
// the time of the page, so that a fault which came, went and came again is dated by its return.
func (w Window) LatestBout(times []int64, hits []int) int64 {
	first, last := times[hits[0]], times[hits[len(hits)-1]]
	long := max(int64(time.Minute), 6*(last-first)/int64(len(hits)))
	began := first
	for i := 1; i < len(hits) && times[hits[i]] <= w.latest-int64(lookAhead); i++ {
		if times[hits[i]]-times[hits[i-1]] >= long {
			began = times[hits[i]]
		}
	}
	return began
}
