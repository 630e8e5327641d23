package metrics

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/casebook/casebook/internal/base/text"
	"github.com/casebook/casebook/internal/incident/anomaly"
)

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
