// Package cause ranks the possible root causes of an incident. It is pure, so that
// steps can use it.
//
// [Rank] first draws one picture of the system from all the evidence: its components,
// who calls whom, and what was observed of each component and each call. A
// hypothesis is a component and a kind of fault. It predicts trouble in that
// component and in those that depend on it, and is measured by the [Features]: what
// it explains, what contradicts it, and the order in time. A conditional logit turns
// those into probabilities, with one more outcome for a cause that is not in view.
//
// The logit's [Weights] are fitted by internal/dev/fit. docs/incident.md has the scores.
package cause

import (
	"cmp"
	"math"
	"slices"
	"time"

	"github.com/casebook/casebook/internal/incident/anomaly"
	"github.com/casebook/casebook/sessions/artifacts"
)

// Evidence is all that is known of an incident.
type Evidence struct {
	// Paged are the services that the page and its sibling alerts are about, the page's own first.
	Paged []string `json:"paged,omitempty"`
	// Complaints are the symptoms that they report.
	Complaints []anomaly.Symptom `json:"complaints,omitempty"`
	// Start is zero if nobody said when it began.
	Start time.Time `json:"start,omitzero"`
	anomaly.Observed
}

// A Hypothesis is that one component has one kind of fault.
type Hypothesis struct {
	Subject    string
	Technology anomaly.Technology
	// Fault is the kind, which is the verdict's label unless a Change is blamed.
	Fault Fault
	// Replica is set if the fault is in only one of them.
	Replica string
	// Change is the one that is blamed, if any is.
	Change      *Blame
	Probability float64
	Features    Features

	// Shows are the observations of the subject, and of calls to it, that the hypothesis
	// predicts. The first is the one that it rests on.
	Shows []Observation
	// Explains has the strongest trouble of each other component that it accounts for.
	Explains []Observation
	// Route is the chain of calls from the paged service, if one is known.
	Route []Call
	// Rival is the hypothesis that best explains what this one rests on, if any does.
	Rival *Hypothesis
	// Objections are the other things that speak against it.
	Objections []artifacts.Claim

	component *component
	kind      *kind
}

// A Ranking has the likeliest hypothesis of each component, likeliest first.
type Ranking struct {
	Hypotheses []*Hypothesis
	// Unseen is the probability that nothing is wrong, or that the cause is not in view.
	Unseen float64
	system *system
}

// Enough is the probability from which a cause is named.
const Enough = 0.5

// Prime returns the cause that the evidence singles out, or nil.
func (r Ranking) Prime() *Hypothesis {
	if len(r.Hypotheses) == 0 || r.Hypotheses[0].Probability < Enough {
		return nil
	}
	return r.Hypotheses[0]
}

// Candidates returns every hypothesis that some observation suggests, with its
// features. Those of one component stand together.
func Candidates(e Evidence) []*Hypothesis { return newSystem(e).hypotheses() }

// KnowsCalls reports whether the evidence shows any call between two of its components.
func KnowsCalls(e Evidence) bool {
	return slices.ContainsFunc(newSystem(e).components, func(c *component) bool { return len(c.calls) > 0 })
}

// Rank weighs the evidence.
func Rank(e Evidence, w Weights) Ranking {
	r := Ranking{system: newSystem(e)}
	r.Hypotheses, r.Unseen = w.Choose(r.system.hypotheses())
	for _, h := range r.Hypotheses {
		r.system.refine(h)
	}
	joinSurges(r.Hypotheses)
	for _, h := range r.Hypotheses {
		if most := h.ceiling(); h.Probability > most {
			h.Probability, r.Unseen = most, r.Unseen+h.Probability-most
		}
	}
	return r
}

// joinSurges takes the components that one surge of traffic has overloaded for one
// explanation, and gives it to the likeliest that is no proxy, since that needs the capacity.
func joinSurges(ranked []*Hypothesis) {
	surges := slices.DeleteFunc(slices.Clone(ranked), func(h *Hypothesis) bool { return h.Fault != TrafficSurge })
	at := max(slices.IndexFunc(surges, func(h *Hypothesis) bool { return h.Technology.Role != anomaly.Proxy }), 0)
	for i, h := range surges {
		if i != at {
			surges[at].Probability, h.Probability = surges[at].Probability+h.Probability, 0
		}
	}
	slices.SortStableFunc(ranked, likeliestFirst)
}

func likeliestFirst(a, b *Hypothesis) int { return cmp.Compare(b.Probability, a.Probability) }

// ceiling is the most probability that the hypothesis can have. However well errors and
// latency alone explain the rest, so would something out of view behind them, and more
// so if the subject's own calls are in trouble.
func (h *Hypothesis) ceiling() float64 {
	const symptomsAlone, withTroubledCalls = 0.9, 0.4
	if h.Features[Origin]+h.Features[Changed] > 0 {
		return 1
	}
	return symptomsAlone - (symptomsAlone-withTroubledCalls)*h.Features[Outward]
}

// Choose keeps the best hypothesis of each component, and gives each its probability.
func (w Weights) Choose(all []*Hypothesis) (best []*Hypothesis, unseen float64) {
	for _, h := range all {
		switch last := len(best) - 1; {
		case last < 0 || best[last].component != h.component:
			best = append(best, h)
		case w.score(h.Features) > w.score(best[last].Features):
			best[last] = h
		}
	}
	total := 1.0 // the cause that is not in view scores 0
	for _, h := range best {
		h.Probability = math.Exp(w.score(h.Features))
		total += h.Probability
	}
	for _, h := range best {
		h.Probability /= total
	}
	slices.SortStableFunc(best, likeliestFirst)
	return best, 1 / total
}

// Trouble returns the observations of trouble in a component or in its calls, strongest first.
func (r Ranking) Trouble(name string) []Observation {
	c := r.system.find(name)
	if c == nil {
		return nil
	}
	return c.trouble()
}

// Healthy returns the evidence that none of a component's series moved, or "".
func (r Ranking) Healthy(name string) artifacts.EvidenceID {
	if c := r.system.find(name); c != nil && c.whollyHealthy {
		return c.healthEvidence
	}
	return ""
}

// Steady names what was measured of a component and did not move.
func (r Ranking) Steady(name string) (measures []string, evidence artifacts.EvidenceID) {
	c := r.system.find(name)
	if c == nil {
		return nil, ""
	}
	_, measures = c.wellness(symptoms{anomaly.Failures, anomaly.Latency, anomaly.Down, anomaly.CPU, anomaly.Memory})
	return measures, c.healthEvidence
}

// Related returns the components that are known to depend on a hypothesis's subject, and those that it depends on.
func (r Ranking) Related(h *Hypothesis) (callers, callees []string) {
	for _, c := range r.system.components {
		if _, calls := r.system.reaching(h.component)[c]; calls {
			callers = append(callers, c.name)
		} else if _, called := r.system.reaching(c)[h.component]; called {
			callees = append(callees, c.name)
		}
	}
	return callers, callees
}

// Concerns reports whether the paged service is, or is known to depend on, a component.
func (r Ranking) Concerns(name string) bool {
	c := r.system.find(name)
	return c != nil && slices.ContainsFunc(r.system.paged, func(p *component) bool { return p == c || r.system.route(p, c) != nil })
}

// Unresolved returns the troubled calls whose far end is nothing that the evidence knows.
func (r Ranking) Unresolved() (calls []Observation) {
	for _, c := range r.system.components {
		for _, o := range c.outgoing {
			if o.on == nil && o.Strength >= anomaly.Convincing {
				calls = append(calls, o)
			}
		}
	}
	return calls
}
