package cause

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/casebook/casebook/internal/base/text"
	"github.com/casebook/casebook/internal/incident/anomaly"
	"github.com/casebook/casebook/sessions/artifacts"
)

// A Feature is one measure of a hypothesis, from 0 to 1.
type Feature int

// The features. Those from Victim on count against a hypothesis.
const (
	// Strength is how sure the observation is that it rests on.
	Strength Feature = iota
	// Origin is the strength of that observation, if it is of a sort that is seen only where a fault begins.
	Origin
	// Explains is the share of the other components' trouble that it accounts for.
	Explains
	// Paged is how well it accounts for what the page reports.
	Paged
	// Changed says that a change to the component shipped just before the symptoms.
	Changed
	// Victim is how well another hypothesis accounts for what this one rests on.
	Victim
	// Outward says that the component's own calls fail or wait, so the cause may lie beyond it.
	Outward
	// Contradicted says that what it predicts was measured and not found.
	Contradicted
	// Prior is 1 for every hypothesis. Its weight is the doubt that any must overcome.
	Prior
	// FeatureCount is the number of features.
	FeatureCount
)

func (f Feature) String() string {
	return [...]string{"Strength", "Origin", "Explains", "Paged", "Changed", "Victim", "Outward", "Contradicted", "Prior"}[f]
}

// Features measure a hypothesis.
type Features [FeatureCount]float64

// Weights say what each feature is worth.
type Weights [FeatureCount]float64

func (w Weights) score(f Features) (sum float64) {
	for i := range f {
		sum += w[i] * f[i]
	}
	return sum
}

// convincing is the weight at which an observation can stand alone.
const convincing = anomaly.Convincing / anomaly.MaxStrength

// credence rises from 0 for a faint observation to 1 for one that is beyond doubt.
func credence(weight float64) float64 {
	return math.Tanh(max(weight-convincing/2, 0) / (convincing * 0.75))
}

func (s *system) hypotheses() (all []*Hypothesis) {
	troubles := map[*component][]Observation{}
	for _, c := range s.components {
		troubles[c] = c.trouble()
		for _, k := range kinds {
			if o, ok := k.suggestedBy(c); ok {
				all = append(all, &Hypothesis{
					Subject: c.name, Technology: c.technology, Fault: cmp.Or(k.fault, Fault(o.Kind)), Shows: []Observation{o}, component: c, kind: k,
				})
			}
		}
	}
	for _, h := range all {
		shown := h.Shows[0]
		h.Features[Prior], h.Features[Strength] = 1, credence(shown.weight())
		if !slices.Contains(passedOn, shown.Symptom) {
			h.Features[Origin] = shown.weight()
		}
		h.corroborate()
		if h.Change = s.blame(h); h.Change != nil {
			h.Features[Changed] = h.Change.weight * credence(shown.weight())
		}
		s.contradict(h)
		h.Features[Origin] *= 1 - h.Features[Contradicted]
		s.account(h, troubles)
		s.tieToPage(h)
	}
	for _, h := range all {
		s.findRival(h, all)
	}
	return all
}

// predicts reports whether the hypothesis predicts an observation of its subject or of a call to it.
func (h *Hypothesis) predicts(o Observation) bool {
	return !o.Old() && (slices.Contains(h.kind.symptoms, o.Symptom) || h.kind.passes(o.Symptom) >= possibly ||
		o.Symptom.Trouble() && h.Features[Origin] > 0 && o.Symptom != anomaly.Rejected)
}

// corroborate gathers what else the hypothesis predicts of its subject.
func (h *Hypothesis) corroborate() {
	shown := h.Shows[0]
	var more []Observation
	for _, o := range slices.Concat(h.component.own, h.component.incoming) {
		if o.Evidence[0] != shown.Evidence[0] && h.predicts(o) {
			more = insert(more, o)
		}
	}
	h.Shows = append(h.Shows, more...)
}

// credible is how far the hypothesis can be believed, and so how much it can explain.
func (h *Hypothesis) credible() float64 { return h.Features[Strength] * (1 - h.Features[Contradicted]) }

func (h *Hypothesis) object(evidence []artifacts.EvidenceID, format string, args ...any) {
	h.Objections = append(h.Objections, artifacts.Cited(fmt.Sprintf(format, args...), evidence...))
}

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
