package cause

import (
	"slices"

	"github.com/casebook/casebook/internal/base/text"
	"github.com/casebook/casebook/internal/incident/anomaly"
	"github.com/casebook/casebook/sessions/artifacts"
)

// This file measures what speaks against a hypothesis.

// harmed reports whether a component shows any trouble of its own that could harm a caller.
func (c *component) harmed() bool {
	harmful := symptoms{anomaly.Failures, anomaly.Latency, anomaly.Down, anomaly.OwnTime, anomaly.Restarts, anomaly.Locks, anomaly.Connections}
	return slices.ContainsFunc(c.own, func(o Observation) bool {
		return slices.Contains(harmful, o.Symptom) && !o.Old() && o.Source != anomaly.Page && o.weight() >= convincing && !o.slightDelay()
	})
}

// slightDelay reports a latency that a busy neighbour could cause, and that no caller would time out on.
func (o Observation) slightDelay() bool {
	return o.Series != nil && o.Series.Added > 0 && o.Series.Added < 0.05 && o.Series.Growth < 2
}

// wellness is the share of some symptoms that a component was measured for and is free
// of. It is 0 if the component is harmed.
func (c *component) wellness(of symptoms) (share float64, measures []string) {
	if c.harmed() {
		return 0, nil
	}
	for _, symptom := range of {
		if c.isHealthy(symptom) {
			share, measures = share+1/float64(len(of)), append(measures, symptom.Measure())
		}
	}
	return share, measures
}

// expects returns the symptoms of which the subject should show at least one, if they are measured.
func (h *Hypothesis) expects() symptoms {
	if shown := h.Shows[0]; h.kind.where == callsToIt && shown.Symptom == anomaly.Failures {
		return shown.predictsOfCallee()
	}
	return h.kind.expects
}

// predictsOfCallee says what a callee would show, if a failed call were its fault.
func (o Observation) predictsOfCallee() symptoms {
	if refused().MatchString(o.What) {
		return symptoms{anomaly.Down}
	}
	return symptoms{anomaly.Down, anomaly.Failures, anomaly.Latency}
}

// ownsFailures says how well a change to the subject accounts for its failing calls. It
// does not if anything else speaks against the callee.
func (h *Hypothesis) ownsFailures() float64 {
	callee := h.Shows[0].on
	if h.kind.where != callsByIt || callee != nil && !callee.accusedOnlyBy(h.component) {
		return 0
	}
	return h.Features[Changed]
}

// accusedOnlyBy reports whether all that is held against a component is one caller's word.
func (c *component) accusedOnlyBy(caller *component) bool {
	return !c.harmed() && !slices.ContainsFunc(slices.Concat(c.own, c.incoming), func(o Observation) bool {
		return o.from != caller && o.Symptom.Trouble() && o.weight() >= convincing && !o.slightDelay()
	})
}

// contradict looks for what the hypothesis predicts and the measurements deny.
func (s *system) contradict(h *Hypothesis) {
	c, shown := h.component, h.Shows[0]
	alerted := slices.Contains(s.Complaints, shown.Symptom) && !slices.Contains(harm, shown.Symptom) && slices.Contains(s.paged, c)
	witness, whose := c, "Its own"
	if c.technology.Role == anomaly.Host && len(s.paged) > 0 && !slices.ContainsFunc(s.components, (*component).harmed) {
		witness, whose = s.paged[0], "The paged service's" // a host serves no requests itself
	}
	if share, measures := witness.wellness(h.expects()); share > 0 && !alerted {
		h.Features[Contradicted] = share
		h.object([]artifacts.EvidenceID{witness.healthEvidence}, "%s %s stayed near the baseline.", whose, text.List(measures))
	}
	s.contradictByPage(h)
	switch {
	case h.kind.where == callsByIt && shown.Replica != "": // the other replicas' calls succeed
	case h.kind.where == callsByIt && shown.Symptom == anomaly.Failures && shown.on != nil:
		// It predicts a callee that is well.
		share, _ := shown.on.wellness(shown.predictsOfCallee())
		h.Features[Outward] = (1 - share) * (1 - h.ownsFailures())
	case h.kind.where == callsByIt && shown.Symptom == anomaly.Failures:
		h.Features[Outward] = 1 - h.ownsFailures()
	case h.Features[Origin] == 0:
		for _, o := range c.outgoing {
			waits := o.Symptom == anomaly.Failures && timedOut().MatchString(o.What)
			if (h.kind.passes(o.Symptom) == surely || waits) && o.Symptom != anomaly.Rejected && credence(o.weight()) > h.Features[Outward] {
				h.Features[Outward] = credence(o.weight())
			}
		}
	}
	if h.Features[Outward] > 0.5 && len(c.outgoing) > 0 {
		h.object(c.outgoing[0].Evidence, "The calls that it makes are in trouble too, so the cause may lie beyond it.")
	}
	if h.Features[Origin] == 0 && shown.from == nil && slices.Contains(s.paged, c) && len(c.calls)+len(c.outgoing) == 0 && !c.mapped && c.technology.Role != anomaly.Datastore {
		if len(s.components) == 1 { // and nothing else has been ruled out
			h.Features[Outward] = possibly
		}
		h.object(shown.Evidence, "This is only the symptom that was paged. Nothing shows what it calls, so the cause may lie beyond it.")
	}
	if shown.Old() {
		h.object(shown.Evidence, "It was already so when the incident's recording begins.")
	}
}

// contradictByPage doubts a short delay as the cause of a page that is about errors, and not about latency.
func (s *system) contradictByPage(h *Hypothesis) {
	shown := h.Shows[0]
	if shown.Series == nil || shown.Series.Added <= 0 || !slices.Contains(s.Complaints, anomaly.Failures) || slices.Contains(s.Complaints, anomaly.Latency) {
		return
	}
	if doubt := 1 - timesOut(shown.Series.Added); doubt > h.Features[Contradicted] {
		h.Features[Contradicted] = doubt
		h.object(shown.Evidence, "The page is about errors, and so short a delay seldom causes any.")
	}
}

// timesOut is how likely a delay of so many seconds is to make calls fail. Few timeouts are under half a second.
func timesOut(delay float64) float64 { return min(max(2*delay, unlikely), 1) }
