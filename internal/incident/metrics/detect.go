package metrics

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/casebook/casebook/internal/base/text"
	"github.com/casebook/casebook/internal/incident/anomaly"
	"github.com/casebook/casebook/sessions/artifacts"
)

const (
	// notable is the strength from which a move is reported.
	notable = 2
	// maxCalls bounds the calls that are learned from series.
	maxCalls = 20_000
)

// A Question says which incident to look for.
type Question struct {
	// Start is zero if the incident is going on where the metrics end.
	Start time.Time
	// Namespace is the page's. If it is empty, that in which the paged service moved most is taken.
	Namespace string
	// Summary cites what is said of all the series together.
	Summary anomaly.Place
}

// Findings are what a set of series shows.
type Findings struct {
	anomaly.Observed
	// Compared counts the series that could be held against a baseline, and Examined says so.
	Compared int
	Examined artifacts.Claim
	// Uncompared names the others.
	Uncompared []string
	// MeasuresRequests says that some series could have shown errors or latency.
	MeasuresRequests bool
	Assumptions      []string
}

// move is a series and what it did.
type move struct {
	*track
	Shift
	symptom anomaly.Symptom
	weight  float64 // its strength
}

// component is the series of one service, and what they did.
type component struct {
	name       string
	technology anomaly.Technology
	tracks     []*track
	// compared has every series with a baseline, moved or not.
	compared []move
}

// Detect compares every series with its baseline. Its error says that the series do
// not cover the start.
func (all *Set) Detect(q Question) (Findings, error) {
	var found Findings
	tracks := all.rates()
	if len(tracks) == 0 {
		return found, nil
	}
	start := startOf(q.Start, tracks)
	if q.Namespace == "" {
		if q.Namespace = all.likeliestNamespace(tracks, start); q.Namespace != "" {
			found.Assumptions = append(found.Assumptions, "Several namespaces have services of one name. Those of "+q.Namespace+
				" were read, since they changed most; give --matcher to choose another.")
		}
	}
	tracks, elsewhere := inNamespace(tracks, q.Namespace)
	end, moved := latest(tracks).last(), 0
	services := components(tracks)
	for _, c := range services {
		found.Uncompared = append(found.Uncompared, c.compare(start)...)
	}
	all.trustOlderBaseline(services, start)
	for _, c := range services {
		signs := slices.Concat(c.silence(start, end), c.crashLoop(start), c.signs())
		found.Components = append(found.Components, c.describe(elsewhere[text.Fold(c.name)]))
		found.Signs, found.Calls = append(found.Signs, signs...), append(found.Calls, c.calls(maxCalls-len(found.Calls))...)
		found.Starts = append(found.Starts, c.starts()...)
		if healthy := c.healthy(signs); len(healthy.Symptoms) > 0 {
			healthy.Evidence = q.Summary.Cite("metric_summary", 0, c.steadiness(healthy))
			found.Healthy = append(found.Healthy, healthy)
		}
		for _, m := range c.compared {
			found.MeasuresRequests = found.MeasuresRequests || m.symptom == anomaly.Failures || m.symptom == anomaly.Latency
			if found.Compared++; m.weight >= notable {
				moved++
			}
		}
	}
	if found.Compared == 0 {
		return Findings{}, outOfRange(tracks, start)
	}
	slices.SortStableFunc(found.Signs, func(a, b anomaly.Sign) int { return cmp.Compare(b.Strength, a.Strength) })
	found.Signs = found.Signs[:min(len(found.Signs), anomaly.MaxSigns)]
	found.Examined = artifacts.Cited(fmt.Sprint(found.Compared, " series"), q.Summary.Cite("metric_summary", 0,
		fmt.Sprintf("%d series were compared with their baseline at %s, and %d left it", found.Compared, start.Format(time.RFC3339), moved)))
	return found, nil
}

// trustOlderBaseline is for a recording that begins after the incident did, so that
// only an older one shows what is normal. A move that is too large for days of drift
// is then the incident's. If the paged service is seen to go wrong, the recording began
// in time, and what was amiss at its start is old.
func (all *Set) trustOlderBaseline(services []*component, start time.Time) {
	const lateness = 15 * time.Minute // of a page
	for _, c := range services {
		if text.Fold(c.name) == text.Fold(all.Paged) && slices.ContainsFunc(c.compared, func(m move) bool {
			return !m.Unproven && m.weight >= anomaly.Convincing && (m.symptom == anomaly.Failures || m.symptom == anomaly.Latency)
		}) {
			return
		}
	}
	for _, c := range services {
		for i, m := range c.compared {
			if m.Unproven && m.weight >= 4 && m.effect() >= maxStrength-1 && m.Level != 0 && start.Sub(m.Onset.Time) <= lateness {
				c.compared[i].Old, c.compared[i].Unproven = false, false
			}
		}
	}
}

// components groups the series by service, in order of first appearance.
func components(tracks []*track) (all []*component) {
	byName := map[string]*component{}
	for _, t := range tracks {
		c := byName[text.Fold(t.service)]
		if c == nil {
			c = &component{name: t.service, technology: anomaly.TechnologyNamed(t.service)}
			byName[text.Fold(t.service)], all = c, append(all, c)
		}
		// An exporter's series begin with the name of what it watches.
		if prefix, rest, _ := strings.Cut(t.Metric, "_"); rest == "up" || prefix == "host" || prefix == "haproxy" || prefix == "envoy" {
			c.technology = cmp.Or(anomaly.TechnologyNamed(prefix), c.technology)
		}
		if t.service != "" && (t.service == t.Labels["node"] || t.service == t.Labels["host"]) && c.technology.Name == "" {
			c.technology = anomaly.TechnologyNamed("host")
		}
		c.tracks = append(c.tracks, t)
	}
	return all
}

// compare holds each series against its baseline, and names those that have none.
func (c *component) compare(start time.Time) (uncompared []string) {
	for _, t := range c.tracks {
		if t.kind == StartTime || c.exported() && strings.HasPrefix(t.Metric, "process_") {
			continue // the second are the exporter's own
		}
		t.peer = t.outbound(c.technology)
		c.backfill(t)
		if m, ok := t.compare(start); ok {
			c.compared = append(c.compared, m)
		} else {
			uncompared = append(uncompared, t.Name)
		}
	}
	return uncompared
}

func (t *track) compare(start time.Time) (move, bool) {
	shift, ok := Compare(t.Points, t.kind, t.full(), start)
	m := move{track: t, Shift: shift, symptom: t.symptom(shift.Level >= shift.Normal)}
	if ok {
		m.weight = m.strength()
	}
	return m, ok
}

func (c *component) exported() bool {
	return c.technology.Name != "" && slices.ContainsFunc(c.tracks, func(t *track) bool { return strings.HasSuffix(t.Metric, "_up") })
}

// backfill gives zeros to a count of errors that appears only with the first error.
func (c *component) backfill(t *track) {
	if t.kind != Errors || t.full() > 0 {
		return
	}
	longest := slices.MaxFunc(c.tracks, func(a, b *track) int { return len(a.Points) - len(b.Points) })
	var zeros []Point
	for _, p := range longest.Points {
		if p.Time.Before(t.Points[0].Time) && t.Points[0].Time.Sub(p.Time) < time.Hour {
			zeros = append(zeros, Point{Time: p.Time})
		}
	}
	if len(zeros) > minBaseline && t.Points[0].Line == 0 { // in a file, an empty cell may be a lost sample
		t.Points = append(zeros, t.Points...)
	}
}

// A slot holds the series that show one symptom of a service or of one call.
type slot struct {
	symptom anomaly.Symptom
	caller  string
	peer    anomaly.Peer
	calls   bool
}

// signs returns the strongest move in each slot.
func (c *component) signs() (signs []anomaly.Sign) {
	moves := slices.DeleteFunc(slices.Clone(c.compared), func(m move) bool { return m.weight < notable })
	slices.SortStableFunc(moves, strongestFirst)
	var order []slot
	slots := map[slot][]move{}
	for _, m := range moves {
		at := slot{m.symptom, CallerOf(m.Series), *cmp.Or(m.peer, &anomaly.Peer{}), m.peer != nil}
		if slots[at] = append(slots[at], m); len(slots[at]) == 1 {
			order = append(order, at)
		}
	}
	for _, at := range order {
		sign := slots[at][0].sign()
		sign.Replica, sign.Series.Steady = c.oddReplica(slots[at]), c.steadyKinds()
		sign.Series.Timed = slices.ContainsFunc(c.compared, func(m move) bool { return m.kind == Latency && m.own() })
		if i := slices.IndexFunc(slots[at], func(m move) bool { return m.isMean() && m.replica() == "" && m.weight >= anomaly.Convincing }); i >= 0 {
			sign.Series.Growth, sign.Series.Added = slots[at][i].size()
		}
		signs = append(signs, sign)
	}
	return signs
}

func strongestFirst(a, b move) int {
	doubt := func(m move) int { return slices.Index([]bool{!m.Old, true}, true) }
	return cmp.Or(doubt(a)-doubt(b), cmp.Compare(b.weight, a.weight), len(a.replica())-len(b.replica()),
		cmp.Compare(b.Deviations, a.Deviations), strings.Compare(a.Name, b.Name))
}

// oddReplica names the replica that moved, if at least as many others kept well.
func (c *component) oddReplica(moves []move) string {
	i := slices.IndexFunc(moves, func(m move) bool { return m.replica() != "" })
	if i < 0 {
		return ""
	}
	odd, ill, well := moves[i], map[string]bool{}, map[string]bool{}
	for _, m := range c.compared {
		if m.Metric == odd.Metric && m.replica() != "" && m.weight > odd.weight-2 && m.weight >= notable {
			ill[m.replica()] = true
		} else if m.Metric == odd.Metric && m.replica() != "" {
			well[m.replica()] = true
		}
	}
	maps.DeleteFunc(well, func(name string, _ bool) bool { return ill[name] })
	if len(ill) > len(well) {
		return ""
	}
	return odd.replica()
}

// own reports whether the series measures the service itself, and really does: a
// dashboard shows 0 for what it does not measure.
func (m move) own() bool {
	dead := m.Normal == 0 && (m.kind == Success || m.kind == Latency && m.Level == 0)
	return m.peer == nil && CallerOf(m.Series) == "" && !dead
}

func (c *component) steadyKinds() (kinds []string) {
	for _, m := range c.compared {
		moved := func(other move) bool { return other.own() && other.kind == m.kind && other.weight >= notable }
		if m.own() && !slices.Contains(kinds, string(m.kind)) && !slices.ContainsFunc(c.compared, moved) {
			kinds = append(kinds, string(m.kind))
		}
	}
	slices.Sort(kinds)
	return kinds
}

// healthy lists the symptoms that the service's own series could have shown and did not.
func (c *component) healthy(signs []anomaly.Sign) anomaly.Healthy {
	h := anomaly.Healthy{Service: c.name, Wholly: len(signs) == 0}
	for _, m := range c.compared {
		shown := func(s anomaly.Sign) bool {
			same := s.Symptom == m.symptom || !s.Symptom.Trouble() && !m.symptom.Trouble()
			return s.Symptom == anomaly.Down && s.Replica == "" || same && s.Peer == nil && s.Caller == "" && s.Strength >= anomaly.Convincing
		}
		symptom := m.symptom
		if symptom == anomaly.TrafficSurge {
			symptom = anomaly.TrafficDrop
		}
		if m.own() && symptom != anomaly.Unclassified && !slices.Contains(h.Symptoms, symptom) && !slices.ContainsFunc(signs, shown) {
			h.Symptoms = append(h.Symptoms, symptom)
		}
	}
	slices.Sort(h.Symptoms)
	return h
}

func (c *component) steadiness(h anomaly.Healthy) string {
	if h.Wholly {
		return fmt.Sprintf("of the %d series of %s, none got worse than its baseline", len(c.compared), c.name)
	}
	var measures []string
	for _, symptom := range h.Symptoms {
		measures = append(measures, symptom.Measure())
	}
	return fmt.Sprintf("the %s of %s stayed near the baseline", text.List(measures), c.name)
}

func (c *component) describe(elsewhere bool) anomaly.Component {
	described := anomaly.Component{Name: c.name, Source: anomaly.Metrics, Technology: c.technology.Name, Elsewhere: elsewhere}
	for _, t := range c.tracks {
		if at := t.Labels["instance"]; strings.Contains(at, ":") && !slices.Contains(described.Addresses, at) && len(described.Addresses) < 50 {
			described.Addresses = append(described.Addresses, at)
		}
	}
	return described
}

// calls lists up to limit calls that have a series of their own.
func (c *component) calls(limit int) (calls []anomaly.Call) {
	type ends struct {
		caller string
		peer   anomaly.Peer
	}
	seen := map[ends]bool{{}: true, {caller: c.name}: true}
	for _, t := range c.tracks {
		at := ends{CallerOf(t.Series), *cmp.Or(t.peer, &anomaly.Peer{})}
		if seen[at] || len(calls) >= limit {
			continue
		}
		call := anomaly.Call{Caller: at.caller, Callee: c.name, Evidence: t.parts[0].Cite("call", 0, "there is a series "+t.Name)}
		if seen[at] = true; t.peer != nil {
			call.Caller, call.Callee, call.Peer, call.Partial = c.name, "", t.peer, true
		}
		calls = append(calls, call)
	}
	return calls
}

// likeliestNamespace is "" unless a service has series in several. It is then the one
// in which the paged service, or else any, moved most.
func (all *Set) likeliestNamespace(tracks []*track, start time.Time) (best string) {
	first, shared := map[string]string{}, false
	for _, t := range tracks {
		if ns := t.namespace(); ns != "" {
			first[t.service] = cmp.Or(first[t.service], ns)
			shared = shared || first[t.service] != ns
		}
	}
	top := -1.0
	for _, t := range tracks {
		if !shared || t.namespace() == "" {
			continue
		}
		m, _ := t.compare(start)
		if !m.symptom.Trouble() {
			m.weight = 0
		}
		if text.Fold(t.service) == text.Fold(all.Paged) {
			m.weight += maxStrength
		}
		if m.weight > top {
			best, top = t.namespace(), m.weight
		}
	}
	return best
}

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
