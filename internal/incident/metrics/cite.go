package metrics

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/casebook/casebook/internal/incident/anomaly"
	"github.com/casebook/casebook/sessions/artifacts"
)

// bound is as far toward its new level as a series may be and still count as normal:
// four spreads or a tenth of the way, and never more than half.
func (m move) bound() float64 {
	return m.Normal + (m.Level-m.Normal)*min(max(4/m.Deviations, 0.1), 0.5)
}

func (m move) isMean() bool {
	return m.says("mean avg average") || anomaly.Says(m.Labels["stat"], "mean avg average")
}

// size returns the factor by which the series grew, and the seconds that a latency gained.
func (m move) size() (growth, added float64) {
	if m.Normal != 0 {
		growth = Significant(math.Abs(m.Level / m.Normal))
	}
	if m.symptom == anomaly.Latency {
		added = Significant((m.Level - m.Normal) * seconds[m.unit()])
	}
	return growth, added
}

// sign cites a move at the line where it begins.
func (m move) sign() anomaly.Sign {
	moved := m.move(m.Shift)
	s := anomaly.Sign{
		Service: m.service, Caller: CallerOf(m.Series), Peer: m.peer, Source: anomaly.Metrics, Kind: string(m.kind), Symptom: m.symptom,
		What: "its " + m.measure() + " " + moved, Strength: m.weight, Onset: m.Onset.Time, OnsetBy: m.OnsetBy,
		Series: &anomaly.Series{
			Name: m.Name, Normal: m.Normal, Level: m.Level, Deviations: Significant(min(m.Deviations, 1e9)), Bound: m.bound(), Last: m.last(), Counter: m.counter,
			Old: m.Old, Unproven: m.Unproven, Stopped: m.Stopped, Growing: m.Growing,
		},
		Evidence: []artifacts.EvidenceID{m.placeOf(m.Onset).CiteChart("metric_shift", m.Onset.Line, fmt.Sprintf("%s %s at %s, %.0f times its usual variation",
			m.Name, moved, m.Onset.Time.Format(time.RFC3339), min(m.Deviations, 1e6)), chart(m.Points, m.Onset))},
	}
	if m.symptom == anomaly.Down && m.Level == 0 {
		s.What = fmt.Sprintf("it is down (%s %s)", m.measure(), moved)
	}
	if m.Recurring {
		s.What += ", as it had a while before"
	}
	s.Series.Growth, s.Series.Added = m.size()
	return s
}

// chart takes a few samples from either side of an onset. They are drawn evenly
// spaced, so an older recording is left out unless it alone shows what is normal.
func chart(points []Point, onset Point) *artifacts.Chart {
	const side = 16
	at := slices.Index(points, onset)
	first, end := Recording(points, at)
	if points = points[:end]; first < at {
		points, at = points[first:], at-first
	}
	stride := 1 + min(len(points)-at-1, at, 8*side)/(2*side)
	from, to := at-min(side, at/stride)*stride, min(len(points), at+side*stride)
	c := artifacts.Chart{From: points[from].Time, Onset: (at - from) / stride}
	for i := from; i < to; i += stride {
		c.Values, c.To = append(c.Values, Significant(points[i].Value)), points[i].Time
	}
	return &c
}

// maxInspected is how many series of one service are described.
const maxInspected = 8

// Inspect says what each of a service's series did, the most moved first.
func (all *Set) Inspect(service string, start time.Time) (claims []artifacts.Claim) {
	tracks := all.rates()
	for _, c := range components(tracks) {
		if !strings.EqualFold(c.name, service) {
			continue
		}
		c.compare(startOf(start, tracks))
		slices.SortStableFunc(c.compared, strongestFirst)
		for _, m := range c.compared[:min(len(c.compared), maxInspected)] {
			if m.weight >= notable {
				sign := m.sign()
				claims = append(claims, artifacts.Cited(fmt.Sprintf("%s: %s.", m.service, sign.What), sign.Evidence...))
				continue
			}
			steady := fmt.Sprintf("%s got no worse than its baseline of %s", m.Name, m.quantity(m.Normal))
			claims = append(claims, artifacts.Cited(steady+".", m.placeOf(m.Onset).Cite("metric_steady", m.Onset.Line, steady)))
		}
	}
	return claims
}
