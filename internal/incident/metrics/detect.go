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
		if prefix, rest, _ := strings.Cut(t.Metric, "_"); rest == "up" || prefix == "host" || anomaly.TechnologyNamed(prefix).Role == anomaly.Proxy && CallerOf(t.Series) == "" {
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
