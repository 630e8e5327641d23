package metrics

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/casebook/casebook/internal/base/text"
	"github.com/casebook/casebook/internal/incident/anomaly"
	"github.com/casebook/casebook/sessions/artifacts"
)

// Recheck holds the latest samples of a symptom's series to the baseline that the
// incident found, so the fresh metrics need have none.
func (all *Set) Recheck(symptom anomaly.Earlier) anomaly.Outcome {
	was := symptom.Series
	matching := slices.DeleteFunc(slices.Clone(all.tracks), func(t *track) bool {
		if was == nil {
			return text.Fold(t.service) != text.Fold(symptom.Service)
		}
		// A bare legend may be that of another panel.
		return !strings.EqualFold(t.Name, was.Name) || len(t.Labels) == 0 && string(t.kind) != symptom.Kind && !was.Stopped
	})
	if len(matching) == 0 && was != nil {
		return anomaly.Unknown("the fresh metrics have no series %s", was.Name)
	} else if was == nil {
		return all.recheckSilence(symptom, matching)
	}
	t := *latest(matching)
	if slices.ContainsFunc(matching, func(other *track) bool { return other.Unit != t.Unit && other.last().Equal(t.last()) }) {
		return anomaly.Unknown("several fresh series are called %s; give only the one that showed the symptom", was.Name)
	}
	if t.counter = was.Counter; t.counter {
		t.Points = Rate(t.Points)
	}
	fresh := slices.DeleteFunc(slices.Clone(t.Points), func(p Point) bool { return !p.Time.After(was.Last) })
	switch end := latest(all.tracks).last(); {
	case len(fresh) == 0:
		return anomaly.Unknown("%s has no sample later than those of the incident", was.Name)
	case Ceased(t.Points, t.last(), end):
		return anomaly.Unknown("%s ends at %s, before the other series do", was.Name, t.last().Format(time.RFC3339))
	}
	// The middle one of the last three, or the worse of two, so that no single sample decides.
	worse := func(a, b Point) int {
		return cmp.Compare(a.Value, b.Value) * cmp.Compare(was.Level, was.Normal)
	}
	last := slices.SortedFunc(slices.Values(fresh[max(len(fresh)-3, 0):]), worse)
	now := last[len(last)/2]

	t.service = symptom.Service
	state, clause := artifacts.Clean, fmt.Sprintf("its %s is back at %s, from %s", t.measure(), t.quantity(now.Value), t.quantity(was.Level))
	if worse(now, Point{Value: was.Bound}) > 0 {
		state, clause = artifacts.Found, fmt.Sprintf("its %s is %s, and was %s in the incident", t.measure(), t.quantity(now.Value), t.quantity(was.Level))
	}
	var drawn *artifacts.Chart
	if len(t.Points) > 2 {
		drawn = chart(t.Points, now)
	}
	cited := t.placeOf(now).CiteChart("metric_level", now.Line, fmt.Sprintf("%s was %s at %s", t.Name, t.quantity(now.Value), now.Time.Format(time.RFC3339)), drawn)
	return anomaly.Seen(state, clause+"; its baseline is "+t.quantity(was.Normal), cited)
}

func (all *Set) recheckSilence(symptom anomaly.Earlier, own []*track) anomaly.Outcome {
	if len(own) == 0 {
		return anomaly.Unknown("the fresh metrics have no series of it, so it may still be silent")
	}
	t, end := latest(own), latest(all.tracks).last()
	last := t.Points[len(t.Points)-1]
	cited := t.placeOf(last).Cite("metric_level", last.Line, fmt.Sprintf("the last sample of %s is of %s", t.Name, last.Time.Format(time.RFC3339)))
	if !last.Time.After(symptom.Onset) || end.Sub(last.Time) > anomaly.Present {
		return anomaly.Seen(artifacts.Found, "its series have not come back", cited)
	}
	return anomaly.Seen(artifacts.Clean, "its series have come back", cited)
}
