package incident

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/casebook/casebook/internal/base/text"
	"github.com/casebook/casebook/internal/incident/anomaly"
	"github.com/casebook/casebook/runtime"
	"github.com/casebook/casebook/sessions/artifacts"
	"github.com/casebook/casebook/steps/incident/internal/calls"
)

// The hypotheses, which are the verdict's labels. A fault of a cluster goes by the
// name of its kind, such as crash_loop.
const (
	deploymentRegression = "deployment_regression"
	resourceExhaustion   = "resource_exhaustion"
	networkDelay         = "network_delay"       // callers wait, and the service itself is quick
	applicationError     = "application_error"   // requests fail or go astray inside a service
	dependencyFailure    = "dependency_failure"  // a service that the paged one calls, for no known reason
	serviceDegradation   = "service_degradation" // any other service, for no known reason
	insufficientEvidence = "insufficient_evidence"
)

// convincing is the score that a prime suspect needs. For a series, that is a
// move of the kind that the page reports, eight spreads from its baseline.
const convincing = anomaly.Convincing

// hypothesis is the one explanation that the evidence supports, if any is.
type hypothesis struct {
	Blame *blame `json:"blame,omitempty"`
	// Cause is the sign that gives the label, and Symptoms those that a fix should end.
	Cause    *calls.Sign      `json:"cause,omitempty"`
	Symptoms []calls.Sign     `json:"symptoms,omitempty"`
	Report   artifacts.Report `json:"report"`
}

// reasoning is what the hypothesis is drawn from.
type reasoning struct {
	page    Page
	dossier dossier
	// complaints are the kinds of symptom that the page reports.
	complaints []string
	// depends holds a route to each service that the paged one depends on.
	depends map[string]route
	ranked  []*candidate
}

// reason ranks the services on all that has been read, less what the operator has quieted.
func reason(s *runtime.Scope, d dossier, quieter *runtime.Quieter) reasoning {
	r := reasoning{page: runtime.Input[Input](s).Page, dossier: d, complaints: runtime.Artifact[assessment](s).Complaints}
	r.page.Service = r.page.subject(d.Calls)
	g := newGraph(d.Calls)
	r.depends = g.routes(r.page.Service)
	signs := slices.DeleteFunc(slices.Clone(d.Signs), func(sign calls.Sign) bool { return quieter.Quiets(signalOf(sign), sign.Service) })
	r.ranked = rank(slices.Concat(signs, sharedNodes(signs, d.Workloads, g)), g, r.page.Service, r.complaints)
	return r
}

func hypothesise(s *runtime.Scope) (hypothesis, error) {
	quieter := s.Quieter()
	r := reason(s, runtime.Artifact[dossier](s), quieter)

	h := hypothesis{Report: quieter.Report()}
	var verdict artifacts.Verdict
	prime := r.prime()
	if prime != nil {
		label, cause := prime.diagnosis()
		h.Blame, h.Cause, h.Symptoms = r.blameBySigns(prime, cause), &cause, r.symptoms(prime)
		verdict, h.Report.Path = r.accuse(prime, label, cause, h.Blame), r.path(prime)
	} else if h.Blame = r.blameByRecord(); h.Blame != nil {
		verdict = r.accuseOnRecord(*h.Blame)
	} else {
		verdict = r.abstain()
	}
	verdict.Suspects = r.suspects(prime, h.Blame)
	if !verdict.Abstained {
		verdict.Evidence = verdict.Suspects[0].Evidence
	}
	h.Report.Choice, h.Report.Verdict = verdict.Label, &verdict
	h.Report.Findings, h.Report.Timeline = r.observations(prime, h.Blame, runtime.Artifact[assessment](s).Severity)
	if r.page.Service != runtime.Input[Input](s).Page.Service {
		h.Report.Assumptions = append(h.Report.Assumptions, "The page gives no service, so it was taken to be about "+r.page.Service+", which its title names.")
	}
	if known := r.dossier.services(); r.page.Service != "" && len(known) > 0 && !slices.ContainsFunc(known, func(name string) bool { return key(name) == key(r.page.Service) }) {
		h.Report.Assumptions = append(h.Report.Assumptions, fmt.Sprintf(
			"No evidence names the paged service, %s, so nothing could be tied to it. The evidence names %s.", r.page.Service, text.Some(known, 5)))
	}
	return h, nil
}

// prime returns the suspect that the signs single out, or nil.
func (r reasoning) prime() *candidate {
	if len(r.ranked) == 0 {
		return nil
	}
	top := r.ranked[0]
	// A service that is not tied to the paged one cannot explain a symptom that
	// the paged one does not even show, nor a page that reports no slowness or failure.
	// A cluster's fault is one whatever the page says, and a node is in no call graph.
	coincidence := top.signs[0].Source != calls.KubernetesTarget && len(top.signs[0].Affected) == 0 &&
		!r.concerns(top.service) && (r.steady(r.page.Service) != "" || len(r.complaints) == 0)
	harmless := !top.symptomatic() && !slices.ContainsFunc(r.ranked, func(c *candidate) bool { return c.cause == top && c.symptomatic() })
	if top.score < convincing || harmless || top.apart || coincidence {
		return nil
	}
	return top
}

// concerns reports whether the page is about a service or something that depends on it.
func (r reasoning) concerns(service string) bool {
	if r.page.Service == "" {
		return mentions(r.page.Title+" "+r.page.ImpactSummary, service)
	}
	return key(service) == key(r.page.Service) || r.depends[key(service)] != nil
}

// steady returns the evidence that a service's metrics kept to their baseline, or "".
func (r reasoning) steady(service string) artifacts.EvidenceID {
	for _, steady := range r.dossier.Steady {
		if key(steady.Service) == key(service) {
			return steady.Evidence
		}
	}
	return ""
}

// diagnosis names the kind of fault, and returns the sign that shows it.
func (c *candidate) diagnosis() (label string, cause calls.Sign) {
	top := c.signs[0]
	if fault, ok := c.shows(func(s calls.Sign) bool {
		return (s.Source == calls.KubernetesTarget || len(s.Affected) > 0) && s.Strength >= convincing
	}); ok {
		return fault.Kind, fault
	}
	if full, ok := c.shows(calls.Sign.Exhaustion); ok {
		return resourceExhaustion, full
	}
	if leak, ok := c.shows(func(s calls.Sign) bool { return builtUp(s, top) }); ok {
		return resourceExhaustion, leak
	}
	switch {
	case top.Kind == string(anomaly.SlowLink), top.Kind == calls.Latency && top.Caller != "" && slices.Contains(top.Series.Steady, calls.Latency):
		return networkDelay, top
	case top.Kind == calls.StoppedCalling || top.Source != calls.MetricsTarget && top.Family() == calls.Failures:
		return applicationError, top
	case c.route != nil:
		return dependencyFailure, top
	}
	return serviceDegradation, top
}

// builtUp reports whether the use of a resource doubled, and was rising well before
// a symptom. A leak looks weak otherwise, since its own climb widens its baseline.
func builtUp(s, symptom calls.Sign) bool {
	const lead = 5 * time.Minute
	return s.Trouble() && s.Kind == calls.Saturation && s.Series.Normal > 0 && s.Series.Level >= 2*s.Series.Normal &&
		symptom.Source == calls.MetricsTarget && symptom.Onset.Sub(s.OnsetBy) >= lead
}

func (r reasoning) accuse(prime *candidate, label string, cause calls.Sign, b *blame) artifacts.Verdict {
	v := artifacts.Verdict{Label: label, Summary: fmt.Sprintf("%s is the likely cause: %s.", prime.service, clauseOf(cause))}
	if b != nil {
		v.Label = deploymentRegression
		v.Summary = fmt.Sprintf("The %s at %s is the likely cause: %s.", describe(b.Change, b.Service), clock(b.Change.Time), clauseOf(cause))
	}
	if prime.route != nil {
		v.Summary += fmt.Sprintf(" %s depends on %s.", r.page.Service, prime.service)
	}
	v.Confidence, v.Basis = r.confidence(prime, b)
	return v
}

// confidence grows with the strength of the signs and the lead over any other
// explanation. It is a ranking aid, not a measured probability.
func (r reasoning) confidence(prime *candidate, b *blame) (float64, string) {
	strength, lead := min(prime.score/(2*convincing), 1), 1.0
	basis := "No other service offers a separate explanation."
	if i := slices.IndexFunc(r.ranked, func(c *candidate) bool { return c.root() != prime }); i >= 0 {
		lead = min(2*(1-r.ranked[i].score/prime.score), 1)
		basis = fmt.Sprintf("It is well ahead of the next explanation, %s.", r.ranked[i].service)
		if lead < 0.5 {
			basis = fmt.Sprintf("%s is a close rival.", r.ranked[i].service)
		}
	}
	confidence, top := 0.2+0.3*strength+0.3*lead, prime.signs[0]
	if second, ok := prime.shows(func(s calls.Sign) bool { return s.Trouble() && s.Source != top.Source }); ok {
		confidence += 0.1
		basis += fmt.Sprintf(" The %s and the %s agree.", top.Source.Noun(), second.Source.Noun())
	} else if top.Source == calls.KubernetesTarget {
		confidence += 0.1
	}
	if top.Source != calls.KubernetesTarget && !r.concerns(prime.service) {
		confidence -= 0.2
		basis += " Nothing ties it to the paged service but the timing."
	}
	if b != nil && !b.Change.Commit {
		confidence += 0.1
		basis += fmt.Sprintf(" The change and the %s agree.", top.Source.Noun())
	} else if b != nil {
		basis += " The log does not say when the commit was deployed."
	}
	return min(math.Round(confidence*20)/20, 0.95), basis
}

func (r reasoning) accuseOnRecord(b blame) artifacts.Verdict {
	return artifacts.Verdict{
		Label: deploymentRegression, Confidence: 0.4,
		Summary: fmt.Sprintf("The %s at %s, %s before the symptoms, is the likeliest cause.",
			describe(b.Change, b.Service), clock(b.Change.Time), span(b.Symptoms.Sub(b.Change.Time))),
		Basis: "It rests on the change record alone: there are no metrics of that service to confirm it.",
	}
}

func (r reasoning) abstain() artifacts.Verdict {
	v := artifacts.Verdict{Label: insufficientEvidence, Abstained: true, Basis: "No cause is named, since naming one would be a guess."}
	var examined []string
	for _, e := range r.dossier.Examined {
		examined, v.Evidence = append(examined, e.Text), append(v.Evidence, e.Evidence...)
	}
	why := "there are no usable metrics, traces, logs or cluster state, and no change record that explains the symptoms"
	if len(r.ranked) > 0 {
		why = fmt.Sprintf("what changed among %s is too slight, or is not tied to %s", text.List(examined), cmp.Or(r.page.Service, "the symptoms"))
	} else if len(examined) > 0 {
		why = "nothing is amiss in " + text.List(examined)
	}
	v.Summary = "The evidence does not show a cause: " + why + "."
	return v
}
