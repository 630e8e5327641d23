package kube

import (
	"cmp"
	"time"

	"github.com/casebook/casebook/internal/incident/kube/state"
)

const (
	// lately is how long before the page a restart or an event still bears on it.
	lately = 15 * time.Minute
	// chronic is how long before the page a fault must have begun to be old news.
	chronic = 6 * time.Hour
	// startUp is how long a new pod may take before that is a fault.
	startUp = time.Minute
	// toSchedule is how long a scheduler may take to judge a pod.
	toSchedule = 15 * time.Second
	// longestBackOff is the most that the kubelet waits before a restart.
	longestBackOff = 5 * time.Minute
	// slowestRepeat is how slowly something may recur without having stopped in between.
	slowestRepeat = 2 * longestBackOff
)

// A clock places the times and ages of a snapshot against the page.
type clock struct {
	// taken is when the snapshot was taken, and page is when the symptom was seen.
	taken, page time.Time
	// dated reports that taken comes from the evidence, so that ages give times.
	dated bool
	// anchored reports that the present is known. Without that, the last restart
	// in a snapshot would always seem to have just happened.
	anchored bool
}

func newClock(s *state.State, paged time.Time) clock {
	c := clock{taken: s.Latest, dated: !s.Taken.IsZero()}
	c.anchored = c.dated || !paged.IsZero()
	if present := cmp.Or(s.Taken, paged, time.Unix(0, 0)); present.After(c.taken) {
		c.taken = present
	}
	c.page = cmp.Or(paged, c.taken)
	return c
}

func (c clock) time(m state.Moment) time.Time { return m.Time(c.taken) }

// within reports whether m is no more than d before the page.
func (c clock) within(m state.Moment, d time.Duration) bool {
	return m.Known() && (m.Aged || c.anchored) && !c.time(m).Before(c.page.Add(-d))
}

func (c clock) recent(m state.Moment) bool { return c.within(m, lately) }

// stale reports that m is known to be long before the page.
func (c clock) stale(m state.Moment) bool {
	return m.Known() && c.time(m).Before(c.page.Add(-lately))
}

// fresh reports that m is known to be within startUp of the snapshot.
func (c clock) fresh(m state.Moment) bool {
	return m.Known() && (m.Aged || c.anchored) && c.taken.Sub(c.time(m)) < startUp
}

// date returns the time of m, or zero where that would be a guess.
func (c clock) date(m state.Moment) time.Time {
	if m.Aged && !c.dated {
		return time.Time{}
	}
	return c.time(m).Truncate(time.Second).UTC()
}

// unbroken reports whether something that happened count times since first has
// been happening all along.
func (c clock) unbroken(first state.Moment, count int) bool {
	return first.Known() && c.taken.Sub(c.time(first))/slowestRepeat < time.Duration(count)
}

// began returns the start of the run of repeats that an event reports.
func (c clock) began(e *state.Event) state.Moment {
	switch {
	case e == nil:
		return state.Moment{}
	case c.unbroken(e.First, e.Count):
		return e.First
	}
	return e.Last
}
