package metrics

import (
	"fmt"
	"slices"
	"time"
)

// startOf is the page's start, or else a time near the end of the metrics.
func startOf(start time.Time, tracks []*track) time.Time {
	if !start.IsZero() {
		return start
	}
	return LateStart(latest(tracks).Points)
}

func outOfRange(tracks []*track, start time.Time) error {
	first := slices.MinFunc(tracks, func(a, b *track) int { return a.Points[0].Time.Compare(b.Points[0].Time) }).Points[0].Time
	return fmt.Errorf(
		"they run from %s to %s, and no series has three samples before the start, %s, and one after it; check the time zone, or export a longer period",
		first.Format(time.RFC3339), latest(tracks).last().Format(time.RFC3339), start.Format(time.RFC3339))
}

// Displaced looks for a strong move a whole number of hours from the start, as there
// is when times without a zone were read in the wrong one. It is "" if there is none.
func (all *Set) Displaced(start time.Time) string {
	const nearby = 15 * time.Minute
	tracks := all.rates()
	for distance := time.Hour; distance <= 14*time.Hour; distance += 30 * time.Minute {
		for _, offset := range []time.Duration{distance, -distance} {
			for _, t := range tracks {
				at := start.Add(offset)
				if at.After(t.last()) || at.Before(t.Points[0].Time) {
					continue
				}
				if m, _ := t.compare(at); m.weight >= 5 && m.symptom.Trouble() && !m.Unproven && m.Onset.Time.Sub(at).Abs() < nearby {
					return fmt.Sprintf("the %s of %s %s at %s, %+.1f hours from the page", t.measure(), t.service, t.move(m.Shift), m.Onset.Time.Format("15:04"), offset.Hours())
				}
			}
		}
	}
	return ""
}
