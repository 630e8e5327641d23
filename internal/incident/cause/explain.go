package cause

import (
	"cmp"
	"math"
	"slices"
	"time"

	"github.com/casebook/casebook/internal/incident/anomaly"
)

// This file measures how well a hypothesis explains the other trouble and the page, and how well another explains it.

// explains says how well the hypothesis accounts for an observation of another
// component, or of a call.
func (s *system) explains(h *Hypothesis, o Observation) float64 {
	c, shown := h.component, h.Shows[0]
	switch {
	case shown.isBacklog():
		return 0
	case o.from == c:
		if h.kind.where == callsByIt && o.on == shown.on && (o.Symptom == shown.Symptom || o.Symptom == anomaly.Latency && h.ownsFailures() > 0) {
			return surely
		}
		return 0
	case o.on == c && o.Symptom == anomaly.Rejected:
		return unlikely // a name does not resolve while its service is gone
	case o.on == c:
		return max(h.kind.passes(o.Symptom), b2f(slices.Contains(h.kind.symptoms, o.Symptom))) * inOrder(shown, o)
	}
	at := cmp.Or(o.on, o.from)
	if slices.ContainsFunc(shown.Affected, func(name string) bool { return s.find(name) == at }) && (o.Symptom != anomaly.ClusterFault || o.Strength < shown.Strength) {
		return surely
	}
	likelihood, known := s.depends(at, c)
	if o.isBacklog() {
		return likelihood * inOrder(shown, o)
	}
	passes := h.kind.passes(o.Symptom)
	if !slices.Contains(harm, o.Symptom) && passes > 0 && o.Symptom != anomaly.CPU && o.Symptom != anomaly.OwnTime &&
		slices.ContainsFunc(at.outgoing, func(call Observation) bool {
			return call.on == c && call.Symptom != anomaly.Rejected && call.Source == anomaly.Logs
		}) {
		passes = max(passes, probably) // it says itself that its calls to the subject fail
	}
	directed := known || at.technology.Role == anomaly.Proxy || c.technology.Role == anomaly.Datastore
	if !known && likelihood >= possibly && sameDelay(shown, o) {
		likelihood = surely
	}
	return likelihood * passes * inOrder(shown, o) * largeEnough(shown, o, directed)
}

// sameDelay reports whether two latencies rose by about as much, which is more than chance.
func sameDelay(a, b Observation) bool {
	return a.Series != nil && b.Series != nil && b.Series.Added > 0 && math.Abs(math.Log(a.Series.Added/b.Series.Added)) < math.Log(1.5)
}

func b2f(b bool) float64 {
	if b {
		return 1
	}
	return 0
}

// inOrder is low for a cause that began well after its effect, given how coarsely each is sampled.
func inOrder(cause, effect Observation) float64 {
	slack := max(cause.OnsetBy.Sub(cause.Onset), effect.OnsetBy.Sub(effect.Onset), time.Minute)
	if cause.Onset.IsZero() || effect.Onset.IsZero() || effect.Old() || cause.Onset.Sub(effect.OnsetBy) <= slack {
		return surely
	}
	return unlikely
}

// largeEnough compares two moves of one symptom. A callee's delay must be a fair part of
// its caller's, though one request may make several calls. Where it is not known who
// calls whom, the callee is the one that changed by the greater factor: a caller's
// figures are diluted by its own work and its other requests.
func largeEnough(cause, effect Observation, known bool) float64 {
	if !slices.Contains(passedOn, cause.Symptom) {
		return surely
	}
	a, b := cause.Series, effect.Series
	if a != nil && a.Added > 0 && effect.Symptom == anomaly.Failures {
		return timesOut(a.Added)
	}
	if a == nil || b == nil || cause.Symptom != effect.Symptom {
		if known || cause.weight() > effect.weight() || effect.from != nil {
			return surely
		}
		return unlikely
	}
	if !known && effect.from == nil && cmp.Or(cmp.Compare(a.Growth, b.Growth)*int(b2f(a.Growth*b.Growth > 0)), cmp.Compare(math.Abs(a.Level-a.Normal), math.Abs(b.Level-b.Normal))) <= 0 {
		return 0
	}
	if a.Added > 0 && b.Added > 0 {
		return min(math.Sqrt(4*a.Added/b.Added), 1)
	}
	return surely
}

// account measures how much of the other components' trouble the hypothesis explains.
func (s *system) account(h *Hypothesis, troubles map[*component][]Observation) {
	// A change that makes its calls fail explains them as well as the callee would.
	explained := h.ownsFailures()
	total := 1 + explained // as if there were always one more
	for _, other := range s.components {
		if other == h.component || len(troubles[other]) == 0 {
			continue
		}
		var best Observation
		var most float64
		for _, o := range troubles[other] {
			if share := credence(o.weight()) * s.explains(h, o); share > most {
				best, most = o, share
			}
		}
		explained, total = explained+most, total+credence(troubles[other][0].weight())
		if most >= unlikely {
			h.Explains = insert(h.Explains, best)
		}
	}
	h.Features[Explains] = explained / total * h.credible()
}

// tieToPage measures how well the hypothesis accounts for what the page reports.
func (s *system) tieToPage(h *Hypothesis) {
	shown, fits := h.Shows[0], possibly
	if len(s.Complaints) == 0 {
		fits = probably
	}
	for _, complaint := range s.Complaints {
		fits = max(fits, h.kind.passes(complaint), b2f(complaint == shown.Symptom))
	}
	if slices.ContainsFunc(s.paged, func(paged *component) bool { return paged.backlog() != nil }) {
		fits = surely // a consumer falls behind whether it fails or is slow
	}
	// A few failures in one callee are lost in the paged service's figures, though its users see them.
	diluted := shown.Symptom == anomaly.Failures && slices.Contains(s.Complaints, anomaly.Failures)
	tie := possibly // for a page that names no service which the evidence knows
	if len(s.paged) > 0 {
		tie = 0
	}
	for _, paged := range s.paged {
		likelihood, _ := s.depends(paged, h.component)
		if slices.ContainsFunc(shown.Affected, func(name string) bool { return s.find(name) == paged }) {
			likelihood = surely
		}
		if paged != h.component && paged.whollyHealthy && paged.unharmed() && !diluted {
			likelihood *= possibly
		}
		if first := paged.firstTrouble(); first != nil && paged != h.component {
			likelihood *= inOrder(shown, *first)
		}
		tie = max(tie, likelihood)
	}
	if h.Features[Paged] = tie * fits * h.credible(); tie <= unlikely {
		h.object(shown.Evidence, "Little ties it to the paged service, %s.", s.paged[0].name)
	}
}

// findRival looks for the hypothesis that makes this one's subject a victim.
func (s *system) findRival(h *Hypothesis, all []*Hypothesis) {
	restsOn := h.Shows[:1:1]
	if waits := h.component.shows(anomaly.Latency); h.Features[Origin] == 0 && h.Shows[0].from == nil && waits != nil && waits.weight() >= convincing {
		restsOn = append(restsOn, *waits) // what makes it wait can make it fail too
	}
	for _, other := range all {
		credible := other.credible()
		switch {
		case other.component == h.component:
			continue
		case other.kind.where == callsByIt && other.Shows[0].on == h.component:
			credible *= other.ownsFailures() // or each would make a victim of the other
		case h.Shows[0].on == other.component:
			credible *= 1 - h.ownsFailures()
		}
		if credible <= h.Features[Victim] {
			continue
		}
		for _, o := range restsOn {
			if share := credible * s.explains(other, o); share > h.Features[Victim] {
				h.Features[Victim], h.Rival = share, other
			}
		}
	}
	if h.Features[Victim] < unlikely {
		h.Rival = nil
	}
}
