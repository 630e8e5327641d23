package metrics

import (
	"math"
	"slices"
	"sort"
	"time"
)

const (
	// Horizon is how long after the start an incident's samples are looked at.
	Horizon = 30 * time.Minute
	// minBaseline is the fewest samples that can show what is normal.
	minBaseline = 3
	// A pause of this many sampling intervals separates two recordings.
	recordingGap = 20
	// No series is steadier than this share of its level, and no success rate
	// than this share of its range: a flat baseline makes no trifle an anomaly.
	levelNoise   = 0.05
	successNoise = 0.002
	// A resource whose use moves by less than this share of all there is, is not short.
	shareNoise = 0.015
)

// Shift is what a series did at the start of an incident.
type Shift struct {
	// Normal is the baseline's median, and Level what the series then reached
	// and held for at least two samples.
	Normal, Level float64
	// Deviations is the distance between them in units of the baseline's own
	// spread. It is 0 for a move in the harmless direction.
	Deviations float64
	// Onset is the first sample of the departure, which had surely begun by OnsetBy.
	Onset   Point
	OnsetBy time.Time
	// Growing is set for the use of a resource that climbed steadily.
	Growing bool
	// Recurring is set if the baseline held an earlier bout of the same, which was left out.
	Recurring bool
	// Old is set when the series was already at that level where its latest
	// recording begins, so that only an older one shows a difference.
	Old bool
	// Unproven is set when its latest recording has no sample before the departure.
	Unproven bool
	// Stopped is set for traffic that had never paused, and has ceased.
	Stopped bool
}

// Compare judges points, which are in time order, around start. It reports
// false if they hold too little before it or nothing after it. full is the value
// that means all of a resource, such as 100 for a percentage, or 0 if that is unknown.
func Compare(points []Point, kind Kind, full float64, start time.Time) (Shift, bool) {
	step := interval(points)
	// A sample may be stamped with the start of the interval that it covers.
	from := sort.Search(len(points), func(i int) bool { return points[i].Time.After(start.Add(-step)) })
	to := sort.Search(len(points), func(i int) bool { return points[i].Time.After(start.Add(max(Horizon, 3*step))) })
	if from < minBaseline || to <= from {
		return Shift{}, false
	}
	w := window{points: points[:to], from: from, step: step, kind: kind, full: full}
	switch kind {
	case Success:
		return w.shift(-1), true
	case Latency, Waiting, Errors, Saturation:
		return w.shift(+1), true
	}
	up, down := w.shift(+1), w.shift(-1)
	if down.Stopped = kind == Traffic && w.stopped(); down.Stopped || down.Deviations > up.Deviations {
		down.Old, down.Unproven = down.Old && !down.Stopped, down.Unproven && !down.Stopped
		return down, true
	}
	return up, true
}

// window is a series whose incident samples begin at index from.
type window struct {
	points []Point
	from   int
	step   time.Duration
	kind   Kind
	full   float64
}

// stopped reports whether the series ends in two zeros or more, having had none.
func (w window) stopped() bool {
	first := slices.IndexFunc(w.points, func(p Point) bool { return p.Value <= 0 })
	return first >= 4*minBaseline && first > w.recordingStart() && first <= len(w.points)-2 &&
		!slices.ContainsFunc(w.points[first:], func(p Point) bool { return p.Value > 0 })
}

// shift measures the move in one direction: +1 for up, -1 for down.
func (w window) shift(sign float64) Shift {
	values := make([]float64, len(w.points))
	for i, p := range w.points {
		values[i] = sign * p.Value
	}
	during := slices.Sorted(slices.Values(values[w.from:]))
	level := during[len(during)-min(len(during), max(2, len(during)/5))]

	// The page may be late, so the older half alone says roughly what is normal,
	// and the departure is traced back from there.
	older := slices.Sorted(slices.Values(values[:max(w.from/2, minBaseline)]))
	halfway := (quantile(older, 0.5) + level) / 2
	quiet := quantile(older, 0.25) + (level-quantile(older, 0.25))/10
	crossed := w.from + max(slices.IndexFunc(values[w.from:], func(v float64) bool { return v >= halfway }), 0)
	first := w.recordingStart()
	for crossed > max(first, minBaseline) && values[crossed-1] > halfway {
		crossed--
	}
	onset := crossed
	for onset > max(first, minBaseline) && values[onset-1] > quiet && values[max(onset-2, 0)] < values[onset] {
		onset-- // down the slope of a climb
	}
	shift := Shift{Level: sign * level, Onset: w.points[onset], OnsetBy: w.points[crossed].Time.Add(w.step)}
	shift.Growing = w.kind == Saturation && climbs(values[onset:])

	before := values[:min(onset, w.from)]
	older, recent := before[:min(first, len(before))], before[min(first, len(before)):]
	if calm := withoutBouts(recent, quiet, halfway); len(calm) < len(recent) {
		shift.Recurring, recent, before = true, calm, slices.Concat(older, calm)
	}
	normal := median(before)
	spread := w.spread(before, normal, level)
	if len(recent) > 0 {
		normal = max(normal, median(recent)) // drift since an older recording is no incident
	}
	if shift.Growing { // its own climb is in its baseline, so only the jitter counts
		shift.OnsetBy, spread = shift.Onset.Time.Add(w.step), min(spread, max(jitter(before), levelNoise*math.Abs(normal), math.SmallestNonzeroFloat32))
	}
	shift.Normal, shift.Old, shift.Unproven = sign*normal, onset == first && first < w.from, onset == first
	if level > normal && (normal != 0 || lasts(values[w.from:], halfway)) {
		shift.Deviations = (level - normal) / spread
	}
	return shift
}

// climbs reports whether values rise to their peak in many small steps, and hardly fall.
func climbs(values []float64) bool {
	const many = 6
	values = values[:slices.Index(values, slices.Max(values))+1]
	whole, rises, fallen := values[len(values)-1]-values[0], 0, 0.0
	for i := 1; i < len(values); i++ {
		switch step := values[i] - values[i-1]; {
		case step > whole/3:
			return false
		case step > whole/float64(4*len(values)):
			rises++
		case step < 0:
			fallen -= step
		}
	}
	return rises >= max(many, len(values)/2) && fallen < whole/4
}

// jitter is the usual change from one sample to the next.
func jitter(values []float64) float64 {
	steps := make([]float64, len(values)-1)
	for i := range steps {
		steps[i] = math.Abs(values[i+1] - values[i])
	}
	return median(steps)
}

// withoutBouts leaves out the earlier bouts of a fault: runs above quiet that stay past
// halfway for three samples. More than two of them are the series' habit, and stay.
func withoutBouts(values []float64, quiet, halfway float64) []float64 {
	var calm []float64
	bouts := 0
	for from := 0; from < len(values); {
		to, high := from, 0
		for ; to < len(values) && values[to] > quiet; to++ {
			if values[to] > halfway {
				high++
			}
		}
		if high >= 3 {
			bouts++
		} else {
			to = max(to, from+1)
			calm = append(calm, values[from:to]...)
		}
		from = to
	}
	if bouts > 2 || len(calm) < max(2*minBaseline, len(values)/3) {
		return values
	}
	return calm
}

// lasts reports whether two samples in a row reach a level, or the last one does.
// Above a baseline of zero, that is all that tells a fault from stray events.
func lasts(values []float64, level float64) bool {
	for i, v := range values {
		if v >= level && (i == len(values)-1 || values[i+1] >= level) {
			return true
		}
	}
	return false
}

// spread estimates the baseline's standard deviation from its middle nine tenths.
func (w window) spread(before []float64, normal, level float64) float64 {
	const width = 3.29 // of those nine tenths in a normal distribution
	sorted := slices.Sorted(slices.Values(before))
	spread := (quantile(sorted, 0.95) - quantile(sorted, 0.05)) / width
	if w.kind != Success && len(sorted) >= 20 { // what it has held before is no more than three spreads out
		spread = max(spread, (sorted[len(sorted)-2]-normal)/3)
	}
	floor := levelNoise * math.Abs(normal)
	switch {
	case w.kind == Success:
		// The longer it has held, the less a dip can be chance.
		floor = successNoise * math.Abs(normal) * min(1, math.Sqrt(30/float64(len(before))))
	case w.kind == Saturation && w.full > 0:
		floor = max(floor, shareNoise*w.full)
	case normal == 0:
		floor = levelNoise * math.Abs(level) // with no scale to go by, any lasting move counts alike
	}
	// A short baseline understates the spread.
	return max(spread*(1+3/float64(len(before))), floor, math.SmallestNonzeroFloat32)
}

// recordingStart finds the first sample of the unbroken run that holds the incident.
func (w window) recordingStart() int {
	first := w.from
	for first > 0 && w.points[first].Time.Sub(w.points[first-1].Time) < recordingGap*w.step {
		first--
	}
	return first
}

// Recording returns the bounds of the unbroken run of points that holds points[at].
func Recording(points []Point, at int) (from, to int) {
	step := interval(points)
	for to = at + 1; to < len(points) && points[to].Time.Sub(points[to-1].Time) < recordingGap*step; {
		to++
	}
	return window{points: points, from: at, step: step}.recordingStart(), to
}

// LateStart stands in for a start that nobody gave: the last quarter of the
// latest recording. Compare traces the onset back from there.
func LateStart(points []Point) time.Time {
	last := len(points) - 1
	first, _ := Recording(points, last)
	return points[last-(last-first)/4].Time
}

// Ceased reports whether a series that had been regular until near start has no
// sample in the last three intervals before end, where the other series end.
func Ceased(points []Point, start, end time.Time) bool {
	step, last := interval(points), len(points)-1
	if last < 2*minBaseline || end.Sub(points[last].Time) < 3*step || start.Sub(points[last].Time) > max(5*step, 10*time.Minute) {
		return false
	}
	return points[last].Time.Sub(points[last-2*minBaseline].Time) < (2*minBaseline+1)*step
}

// Rate turns a counter into its increase per second, passing over resets.
func Rate(points []Point) []Point {
	var rates []Point
	for i := 1; i < len(points); i++ {
		rise, seconds := points[i].Value-points[i-1].Value, points[i].Time.Sub(points[i-1].Time).Seconds()
		if rise >= 0 && seconds > 0 {
			rates = append(rates, Point{Time: points[i].Time, Value: rise / seconds, Line: points[i].Line})
		}
	}
	return rates
}

func interval(points []Point) time.Duration {
	var gaps []float64
	for i := 1; i < len(points); i++ {
		gaps = append(gaps, float64(points[i].Time.Sub(points[i-1].Time)))
	}
	if len(gaps) == 0 {
		return time.Minute
	}
	return time.Duration(median(gaps))
}

func median(values []float64) float64 { return quantile(slices.Sorted(slices.Values(values)), 0.5) }

func quantile(sorted []float64, q float64) float64 {
	whole, part := math.Modf(q * float64(len(sorted)-1))
	low := sorted[int(whole)]
	if part == 0 {
		return low
	}
	return low + part*(sorted[int(whole)+1]-low)
}
