package incident

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/casebook/casebook/internal/base/text"
	"github.com/casebook/casebook/internal/incident/anomaly"
	"github.com/casebook/casebook/internal/incident/cause"
	"github.com/casebook/casebook/runtime"
	"github.com/casebook/casebook/sessions/artifacts"
)

// The verdict's label is the kind of fault, or one of these.
const (
	deploymentRegression = "deployment_regression"
	insufficientEvidence = "insufficient_evidence"
)

// hypothesis is the one explanation that the evidence supports, if any is.
type hypothesis struct {
	Blame *blame `json:"blame,omitempty"`
	// Cause is the sign that gives the label, and Symptoms those that a fix should end.
	Cause    *anomaly.Sign  `json:"cause,omitempty"`
	Symptoms []anomaly.Sign `json:"symptoms,omitempty"`
	// Technology and Replica say more of the subject, for the advice.
	Technology string `json:"technology,omitempty"`
	Replica    string `json:"replica,omitempty"`
	// Links says why each service belongs to the incident, by its key.
	Links  map[string]string `json:"links,omitempty"`
	Report artifacts.Report  `json:"report"`
}

// reasoning is what the hypothesis is drawn from.
type reasoning struct {
	cause.Ranking
	page    Page
	dossier dossier
	// seen is the dossier's, less what is suppressed.
	seen cause.Evidence
	// separate tells of the faults behind those of the page's alerts that are unrelated to the ranked one.
	separate []artifacts.Finding
}

// reason ranks the causes on all that has been read, less what the operator has suppressed.
func reason(s *runtime.Scope, d dossier, suppressor *runtime.Suppressor) reasoning {
	r := reasoning{page: runtime.Input[Input](s).Page, dossier: d}
	r.page.Service = r.page.subject(d.Seen.Calls)
	seen := d.Seen
	seen.Signs = slices.DeleteFunc(slices.Clone(seen.Signs), func(sign anomaly.Sign) bool { return suppressor.Suppresses(signalOf(sign), sign.Service) })
	r.Ranking, r.seen = cause.Rank(seen, cause.Fitted), seen
	r.setApart()
	return r
}

func hypothesise(s *runtime.Scope) (hypothesis, error) {
	suppressor := s.Suppressor()
	r := reason(s, runtime.Artifact[dossier](s), suppressor)

	h := hypothesis{Report: suppressor.Report()}
	var verdict artifacts.Verdict
	severity := runtime.Artifact[assessment](s).Severity
	if prime := r.Prime(); prime != nil && !r.vague() {
		h.Cause, h.Symptoms, h.Technology, h.Replica = &prime.Shows[0].Sign, r.symptoms(prime), prime.Technology.Name, prime.Replica
		if prime.Change != nil {
			h.Blame = &blame{Blame: *prime.Change, Agreement: prime.Shows[0].Claim()}
		}
		verdict, h.Report.Path = r.name(prime), r.path(prime)
		h.Links = r.links(prime)
	} else if h.Blame = r.blameByRecord(); h.Blame != nil {
		verdict = h.Blame.verdict()
	} else {
		verdict = r.abstain()
	}
	verdict.Suspects = r.suspects(h.Blame)
	if !verdict.Abstained {
		verdict.Evidence = verdict.Suspects[0].Evidence
	}
	h.Report.Choice, h.Report.Verdict = verdict.Label, &verdict
	h.Report.Findings, h.Report.Timeline = r.observations(h.Blame, severity)
	for _, f := range r.separate {
		f.Severity, verdict.Summary, verdict.Evidence = severity, verdict.Summary+" "+f.Summary, slices.Concat(verdict.Evidence, f.Evidence)
		h.Report.Findings, verdict.AllClear = append(h.Report.Findings, f), false
	}
	if open := r.questions(); len(open) > 0 {
		h.Report.Questions = append(open, s.Report().Questions...)
	}
	if r.page.Service != runtime.Input[Input](s).Page.Service {
		h.Report.Assumptions = append(h.Report.Assumptions, "The page gives no service, so it was taken to be about "+r.page.Service+", which its title names.")
	}
	if known := r.dossier.services(); r.page.Service != "" && len(known) > 0 && !slices.ContainsFunc(known, func(name string) bool { return cause.Mentions(r.page.Service, name) }) {
		h.Report.Assumptions = append(h.Report.Assumptions, fmt.Sprintf(
			"No evidence names the paged service, %s, so nothing could be tied to it. The evidence names %s.", r.page.Service, text.Some(known, 5)))
	}
	return h, nil
}

// vague reports whether the page gives nothing to tie a series to: no service, symptom or
// time. A fault in a cluster needs no such tie, since it is wrong in itself.
func (r reasoning) vague() bool {
	seen := r.dossier.Seen
	return len(seen.Paged) == 0 && len(seen.Complaints) == 0 && seen.Start.IsZero() && r.Prime() != nil && r.Prime().Shows[0].Source == anomaly.Metrics
}

// openings are how a verdict begins for some kinds of fault. %s is the subject.
var openings = map[cause.Fault]string{
	cause.Down: "%s is down, and is the likely cause", cause.MemoryLeak: "A memory leak in %s is the likely cause",
	cause.LockContention: "A lock held in %s is the likely cause", cause.ConnectionLimit: "%s is out of connections, and is the likely cause",
	cause.TrafficSurge: "A surge of traffic has overloaded %s", cause.BadReplica: "One bad replica of %s is the likely cause",
	cause.Misconfiguration: "The settings with which %s makes its calls are the likely cause",
}

// name gives the verdict that names a cause.
func (r reasoning) name(prime *cause.Hypothesis) artifacts.Verdict {
	v := artifacts.Verdict{Label: string(prime.Fault), Confidence: rounded(prime.Probability), Basis: r.basis(prime)}
	opening, shown := fmt.Sprintf(cmp.Or(openings[prime.Fault], "%s is the likely cause"), prime.Subject), prime.Shows[0]
	if b := prime.Change; b != nil {
		v.Label, opening = deploymentRegression, fmt.Sprintf("The %s at %s is the likely cause", describe(b.Change, b.Service), clock(b.Change.Time))
	}
	clause := shown.Clause()
	if key(shown.Service) != key(prime.Subject) {
		clause = "in " + shown.Service + ", " + clause
	}
	v.Summary = opening + ": " + clause + "."
	if prime.Route != nil {
		v.Summary += fmt.Sprintf(" %s depends on %s.", prime.Route[0].Caller, prime.Subject)
	}
	return v
}

// rounded keeps two decimals, and never claims certainty.
func rounded(probability float64) float64 { return min(math.Round(100*probability)/100, 0.99) }

// basis says what the probability rests on, and where the rest of it lies.
func (r reasoning) basis(prime *cause.Hypothesis) string {
	var said []string
	if n := len(prime.Explains); n > 0 {
		said = append(said, fmt.Sprintf("It accounts for the trouble in %s.", text.Count(n, "other component")))
	}
	shown := prime.Shows[0]
	if i := slices.IndexFunc(prime.Shows, func(o cause.Observation) bool { return o.Source != shown.Source && o.Source != anomaly.Page }); i >= 0 {
		said = append(said, fmt.Sprintf("The %s and the %s agree.", noun(shown.Source), noun(prime.Shows[i].Source)))
	}
	if b := prime.Change; b != nil && b.Change.Commit && b.Restart == nil {
		said = append(said, "Nothing shows when the commit was deployed.")
	}
	if rival := r.rival(); rival != nil {
		said = append(said, fmt.Sprintf("The next likeliest is %s, at %.2f.", rival.Subject, rival.Probability))
	} else {
		said = append(said, "No other explanation comes close.")
	}
	if r.Unseen >= notable {
		said = append(said, fmt.Sprintf("The chance that the cause is not in the evidence is %.2f.", r.Unseen))
	}
	return strings.Join(said, " ")
}

// notable is the probability from which an alternative is worth a reader's time.
const notable = 0.1

func (r reasoning) rival() *cause.Hypothesis {
	if len(r.Hypotheses) > 1 && r.Hypotheses[1].Probability >= notable {
		return r.Hypotheses[1]
	}
	return nil
}

// questions asks for what would settle a close call, or bring the cause into view.
func (r reasoning) questions() (open []string) {
	if rival := r.rival(); rival != nil {
		first := r.Hypotheses[0]
		question := fmt.Sprintf("Is it %s or %s? Traces, or a caller,callee table, would show whether one waits for the other.", first.Subject, rival.Subject)
		if first.Route != nil && rival.Route != nil || first.Rival != nil || rival.Rival != nil {
			question = fmt.Sprintf("Is it %s or %s? Traces of the failing requests, or the logs of both from just before the symptoms, would settle it.", first.Subject, rival.Subject)
		}
		open = append(open, question)
	}
	for _, call := range r.Unresolved() {
		if far := cmp.Or(call.Peer.Address, call.Peer.Technology); len(open) < 3 && far != "" {
			open = append(open, fmt.Sprintf("What is %s? Calls to it from %s are in trouble, and no evidence covers it. Add its metrics or its log.", far, call.Service))
		}
	}
	return slices.Compact(open)
}

func (r reasoning) abstain() artifacts.Verdict {
	v := artifacts.Verdict{Label: insufficientEvidence, Abstained: true, Basis: "No cause is named, since naming one would be a guess."}
	var examined []string
	for _, e := range r.dossier.Examined {
		examined, v.Evidence = append(examined, e.Text), append(v.Evidence, e.Evidence...)
	}
	why := "there are no usable metrics, traces, logs or cluster state, and no change record that explains the symptoms"
	switch failed := r.dossier.Report.Checks(artifacts.Failed); {
	case r.vague():
		why = fmt.Sprintf("%s is in trouble, but the page names no service, symptom or time to tie that to; give one", r.Prime().Subject)
	case r.rival() != nil && r.Unseen < cause.Enough:
		why = fmt.Sprintf("it could be %s or %s, and nothing tells them apart", r.Hypotheses[0].Subject, r.Hypotheses[1].Subject)
	case len(r.Unresolved()) > 0 && r.Unresolved()[0].Peer.Address != "":
		call := r.Unresolved()[0]
		why = fmt.Sprintf("the calls from %s to %s are in trouble, and no evidence says what that is", call.Service, call.Peer.Address)
	case len(r.Hypotheses) > 0 && len(examined) > 0:
		why = fmt.Sprintf("what changed among %s is too slight, or is not tied to %s", text.List(examined), cmp.Or(r.page.Service, "the symptoms"))
	case len(failed) > 0:
		why = fmt.Sprintf("the %s could not be checked (%s)", strings.TrimPrefix(failed[0].Name, "the "), failed[0].Reason)
	case r.dossier.Report.SupportsAllClear():
		why, v.AllClear = "nothing is amiss in "+text.List(examined), true
	case len(examined) > 0:
		why = fmt.Sprintf("nothing moved in %s, but too little of it could show errors or latency; add the paged service's metrics or logs", text.List(examined))
	}
	v.Summary = "The evidence does not show a cause: " + why + "."
	return v
}
