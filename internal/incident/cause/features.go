package cause

import (
	"cmp"
	"fmt"
	"math"
	"slices"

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
