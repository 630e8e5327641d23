package tools

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/casebook/casebook/internal/base/text"
	"github.com/casebook/casebook/internal/incident/metrics"
	"github.com/casebook/casebook/runtime"
	"github.com/casebook/casebook/sessions/artifacts"
	"github.com/casebook/casebook/steps/incident/internal/calls"
)

const (
	// notable is how many spreads from its baseline a series must move to be reported.
	notable = 4
	// maxSigns bounds a reading, which the transcript keeps.
	maxSigns = 300

	// unnamed stands for the service of evidence that names none, if the page names none either.
	unnamed = "unnamed service"
	noStart = "The page gives no start, so the incident was taken to be going on where the metrics end."
)

func compareMetrics(ctx context.Context, call *runtime.Call, q calls.Query) (calls.Reading, error) {
	var found calls.Reading
	tracks := loadTracks(ctx, call, q, &found).finish(q)
	judgeTracks(call, q, tracks, nameAll(q.Files), &found)
	return found, ctx.Err()
}

// service is what the series of one service did.
type service struct {
	tracks []*track
	moves  []moved
	// steady says, for each kind of its own series that could move, whether none did.
	steady map[string]bool
}

// judgeTracks compares every series with its baseline. source names them all.
func judgeTracks(call *runtime.Call, q calls.Query, tracks []*track, source string, found *calls.Reading) {
	if len(tracks) == 0 {
		return
	}
	start := startOf(q, tracks)
	if q.Start.IsZero() {
		found.Assumptions = append(found.Assumptions, noStart)
	}
	found.Calls = callsIn(tracks)
	services, end := map[string]*service{}, latest(tracks).last()
	var moves []moved
	var uncompared []string
	for _, t := range tracks {
		s := services[text.Fold(t.service)]
		if s == nil {
			s = &service{steady: map[string]bool{}}
			services[text.Fold(t.service)], found.Services = s, append(found.Services, t.service)
		}
		shift, ok := t.compare(start)
		if s.tracks = append(s.tracks, t); !ok {
			uncompared = append(uncompared, t.Name)
		} else if s.note(moved{t, shift}) {
			moves = append(moves, moved{t, shift})
		}
	}
	compared := len(tracks) - len(uncompared)
	if compared == 0 {
		found.Gaps = append(found.Gaps, unread(call, "metrics", outOfRange(tracks, start)))
		return
	}
	if len(uncompared) > 0 {
		found.Gaps = append(found.Gaps, artifacts.Check{Name: "short series", State: artifacts.Skipped, Reason: fmt.Sprintf(
			"%d series have too few samples before the start, or none after it, such as %s", len(uncompared), uncompared[0])})
	}

	for _, name := range found.Services {
		if sign, ok := services[text.Fold(name)].silence(start, end); ok {
			found.Signs = append(found.Signs, sign)
		}
	}
	slices.SortStableFunc(moves, strongestFirst)
	reported := map[[2]string]bool{}
	for _, m := range moves {
		if slot := [2]string{text.Fold(m.service), string(m.kind)}; !reported[slot] && len(found.Signs) < maxSigns {
			sign := m.sign()
			sign.Series.Steady = services[slot[0]].steadyKinds()
			_, sign.Series.Timed = services[slot[0]].steady[string(metrics.Latency)]
			reported[slot], found.Signs = true, append(found.Signs, sign)
		}
	}
	cite := func(format string, args ...any) artifacts.EvidenceID {
		return call.Cite(artifacts.Evidence{Kind: "metric_summary", Value: fmt.Sprintf(format, args...), Source: source})
	}
	for _, name := range q.Focus {
		if s := services[text.Fold(name)]; s != nil && len(s.moves) == 0 && len(s.steady) > 0 {
			found.Steady = append(found.Steady, calls.Steady{
				Service: name, Evidence: cite("of the %d series of %s, none got worse than its baseline", len(s.tracks), name),
			})
		}
	}
	found.Examined = new(artifacts.Cited(fmt.Sprint(compared, " series"),
		cite("%d series were compared with their baseline at %s, and %d left it", compared, start.Format(time.RFC3339), len(moves))))
}

// callsIn lists the calls that have a series of their own.
func callsIn(tracks []*track) (edges []calls.Call) {
	seen := map[[2]string]bool{}
	for _, t := range tracks {
		pair := [2]string{metrics.CallerOf(t.Series), t.service}
		if pair[0] != "" && pair[0] != pair[1] && !seen[pair] && len(edges) < maxCalls {
			seen[pair] = true
			edges = append(edges, calls.Call{Caller: pair[0], Callee: pair[1], Evidence: t.parts[0].cite("call", 0, "there is a series "+t.Name)})
		}
	}
	return edges
}

// note takes in one comparison, and reports whether the series moved.
func (s *service) note(m moved) bool {
	moves := m.Deviations >= notable || m.Stopped
	if moves {
		s.moves = append(s.moves, m)
	}
	// A dashboard shows 0 for a service that it does not measure.
	dead := m.Normal == 0 && (m.kind == metrics.Success || m.kind == metrics.Latency && m.Level == 0)
	if metrics.CallerOf(m.Series) == "" && !dead {
		steady, seen := s.steady[string(m.kind)]
		s.steady[string(m.kind)] = (steady || !seen) && !moves
	}
	return moves
}

func (s *service) steadyKinds() (kinds []string) {
	for kind, steady := range s.steady {
		if steady {
			kinds = append(kinds, kind)
		}
	}
	slices.Sort(kinds)
	return kinds
}

// silence is the sign of a service all of whose series cease while others go on.
func (s *service) silence(start, end time.Time) (calls.Sign, bool) {
	const strength = 4
	t := latest(s.tracks)
	if !metrics.Ceased(t.Points, start, end) {
		return calls.Sign{}, false
	}
	last := t.Points[len(t.Points)-1]
	return calls.Sign{
		Service: t.service, Source: calls.MetricsTarget, Kind: calls.Silent, Strength: strength,
		What: "all its series ceased", Onset: last.Time, OnsetBy: last.Time.Add(last.Time.Sub(t.Points[len(t.Points)-2].Time)),
		Evidence: []artifacts.EvidenceID{t.placeOf(last).cite("metric_gap", last.Line, fmt.Sprintf(
			"the last sample of %s is of %s, and other series go on to %s", t.service, last.Time.Format(time.RFC3339), end.Format(time.RFC3339)))},
	}, true
}

func latest(tracks []*track) *track {
	return slices.MaxFunc(tracks, func(a, b *track) int { return a.last().Compare(b.last()) })
}

// startOf is the page's start, or else a time near the end of the metrics.
func startOf(q calls.Query, tracks []*track) time.Time {
	if !q.Start.IsZero() {
		return q.Start
	}
	return metrics.LateStart(latest(tracks).Points)
}

func outOfRange(tracks []*track, start time.Time) error {
	first := slices.MinFunc(tracks, func(a, b *track) int { return a.Points[0].Time.Compare(b.Points[0].Time) }).Points[0].Time
	return fmt.Errorf(
		"they run from %s to %s, and no series has three samples before the start, %s, and one after it; check the time zone, or export a longer period",
		first.Format(time.RFC3339), latest(tracks).last().Format(time.RFC3339), start.Format(time.RFC3339))
}

// moved is a series and what it did.
type moved struct {
	*track
	metrics.Shift
}

func strongestFirst(a, b moved) int {
	doubt := func(m moved) int {
		return slices.Index([]bool{m.Stopped, !m.Unproven, !m.Old, true}, true)
	}
	return cmp.Or(cmp.Compare(doubt(a), doubt(b)), cmp.Compare(b.Deviations, a.Deviations), strings.Compare(a.Name, b.Name))
}

// bound is as far toward its new level as a series may be and still count as normal.
func (m moved) bound() float64 {
	return m.Normal + (m.Level-m.Normal)*min(notable/m.Deviations, 0.5)
}

// sign cites a move at the line where it begins.
func (m moved) sign() calls.Sign {
	move := m.move(m.Shift)
	seen := m.placeOf(m.Onset).evidence("metric_shift", m.Onset.Line, fmt.Sprintf("%s %s at %s, %.0f times its usual variation",
		m.Name, move, m.Onset.Time.Format(time.RFC3339), min(m.Deviations, 1e6)))
	seen.Chart = chart(m.Points, m.Onset)
	return calls.Sign{
		Service: m.service, Source: calls.MetricsTarget, Kind: string(m.kind), What: "its " + m.measure() + " " + move,
		Strength: m.Strength(), Onset: m.Onset.Time, OnsetBy: m.Onset.Time.Add(m.Step), Caller: metrics.CallerOf(m.Series),
		Series: &calls.Series{
			Name: m.Name, Normal: m.Normal, Level: m.Level, Bound: m.bound(), Last: m.last(), Counter: m.counter,
			Old: m.Old, Unproven: m.Unproven, Stopped: m.Stopped,
		},
		Evidence: []artifacts.EvidenceID{m.parts[0].call.Cite(seen)},
	}
}

// chart takes a few samples from either side of an onset. They are drawn evenly
// spaced, so an older recording is left out unless it alone shows what is normal.
func chart(points []metrics.Point, onset metrics.Point) *artifacts.Chart {
	const side = 16
	at := slices.Index(points, onset)
	first, end := metrics.Recording(points, at)
	if points = points[:end]; first < at {
		points, at = points[first:], at-first
	}
	stride := 1 + min(len(points)-at-1, at, 8*side)/(2*side)
	from, to := at-min(side, at/stride)*stride, min(len(points), at+side*stride)
	c := artifacts.Chart{From: points[from].Time, Onset: (at - from) / stride}
	for i := from; i < to; i += stride {
		c.Values, c.To = append(c.Values, significant(points[i].Value)), points[i].Time
	}
	return &c
}

func nameAll(files []artifacts.File) string {
	var all []string
	for _, file := range files {
		all = append(all, file.Name)
	}
	return text.Some(all, 3)
}
