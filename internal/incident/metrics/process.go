package metrics

import (
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/casebook/casebook/internal/incident/anomaly"
	"github.com/casebook/casebook/sessions/artifacts"
)

// Silent is the Kind of a sign that all of a service's series have ceased.
const Silent = "silent"

// maxStarts is how many of a service's starts are kept: the latest.
const maxStarts = 10

// silence is the sign of a service all of whose series cease while others go on.
func (c *component) silence(start, end time.Time) []anomaly.Sign {
	const strength = 5
	t := latest(c.tracks)
	if !Ceased(t.Points, start, end) {
		return nil
	}
	last := t.Points[len(t.Points)-1]
	return []anomaly.Sign{{
		Service: c.name, Source: anomaly.Metrics, Kind: Silent, Symptom: anomaly.Down, Strength: strength,
		What: "all its series ceased", Onset: last.Time, OnsetBy: last.Time.Add(last.Time.Sub(t.Points[len(t.Points)-2].Time)),
		Evidence: []artifacts.EvidenceID{t.placeOf(last).Cite("metric_gap", last.Line, fmt.Sprintf(
			"the last sample of %s is of %s, and other series go on to %s", c.name, last.Time.Format(time.RFC3339), end.Format(time.RFC3339)))},
	}}
}

// startTimes returns the times that a series of start times gives, in order.
func (t *track) startTimes() (times []time.Time) {
	for _, p := range t.Points {
		// The figure wavers by a second or so, since it is derived from the time of boot.
		if at := time.Unix(int64(p.Value), 0).UTC(); t.kind == StartTime && (len(times) == 0 || at.Sub(times[len(times)-1]) > 2*time.Second) {
			times = append(times, at)
		}
	}
	return times
}

func (c *component) starts() (starts []anomaly.Start) {
	shownBy := map[time.Time]*track{}
	for _, t := range c.tracks {
		for _, at := range t.startTimes() {
			shownBy[at] = t
		}
	}
	times := slices.SortedFunc(maps.Keys(shownBy), time.Time.Compare)
	for _, at := range times[max(len(times)-maxStarts, 0):] {
		if !c.exported() {
			cited := shownBy[at].parts[0].Cite("process_start", 0, fmt.Sprintf("a process of %s started at %s", c.name, at.Format(time.RFC3339)))
			starts = append(starts, anomaly.Start{Service: c.name, Time: at, Watched: true, Evidence: cited})
		}
	}
	return starts
}

// crashLoop is the sign of one process that starts again and again around the incident.
func (c *component) crashLoop(start time.Time) []anomaly.Sign {
	const repeated, lately = 3, 5 * time.Minute
	for _, t := range c.tracks {
		times := slices.DeleteFunc(t.startTimes(), func(at time.Time) bool { return start.Sub(at) > lately || at.Sub(start) > Horizon })
		if len(times) >= repeated && !c.exported() {
			what := fmt.Sprintf("its process started %d times", len(times))
			return []anomaly.Sign{{
				Service: c.name, Source: anomaly.Metrics, Kind: string(anomaly.Restarts), Symptom: anomaly.Restarts, What: what,
				Strength: min(float64(2+len(times)), maxStrength), Onset: times[0], OnsetBy: times[0],
				Evidence: []artifacts.EvidenceID{t.parts[0].Cite("process_start", 0, fmt.Sprintf("%s: %s from %s", c.name, what, times[0].Format(time.RFC3339)))},
			}}
		}
	}
	return nil
}
