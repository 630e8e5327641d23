package incident

import (
	"fmt"
	"path"
	"slices"

	"github.com/casebook/casebook/internal/incident/anomaly"
	"github.com/casebook/casebook/internal/incident/cause"
	"github.com/casebook/casebook/runtime"
	"github.com/casebook/casebook/sessions/artifacts"
	"github.com/casebook/casebook/steps/incident/internal/calls"
	"github.com/casebook/casebook/steps/internal/memory"
)

// advice is what to do, how risky that is, and what to check first.
type advice struct {
	Report artifacts.Report `json:"report"`
}

func recommend(s *runtime.Scope) (advice, error) {
	h := runtime.Artifact[hypothesis](s)
	verdict := *h.Report.Verdict

	var r artifacts.Recommendation
	switch verdict.Label {
	case deploymentRegression:
		r = validateDeployment(*h.Blame)
	case insufficientEvidence:
		r = investigateMore(verdict)
	default:
		r = respond(h)
	}
	d := runtime.Artifact[dossier](s)
	paged := d.Runbook
	if !verdict.Abstained {
		r.Commands = checks(s, d, h)
		for _, step := range suspectsRunbook(s, d, h).Steps {
			if !slices.ContainsFunc(paged.Steps, func(c artifacts.Claim) bool { return c.Text == step.Text }) {
				r.Steps = append(r.Steps, artifacts.Cited(fmt.Sprintf("The runbook of %s says: %s", verdict.Suspects[0].Service, step.Text), step.Evidence...))
			}
		}
	}
	for _, step := range paged.Steps {
		r.Steps = append(r.Steps, artifacts.Cited("The runbook says: "+step.Text, step.Evidence...))
	}
	return advice{Report: memory.Recall(s, artifacts.Report{Choice: r.Name, Recommendation: &r})}, nil
}

// suspectsRunbook reads the runbook that is named after the cause. The one in the
// dossier was chosen for the page, before any cause was known.
func suspectsRunbook(s *runtime.Scope, d dossier, h hypothesis) calls.Runbook {
	files := runtime.Artifact[assessment](s).files(calls.RunbookTarget)
	service := h.Report.Verdict.Suspects[0].Service
	longer := slices.DeleteFunc(d.services(), func(other string) bool { return !cause.Mentions(other, service) || cause.Mentions(service, other) })
	i := slices.IndexFunc(files, func(f artifacts.File) bool { // cart.md, and not cart-db.md
		name := path.Base(f.Name)
		return cause.Mentions(name, service) && !slices.ContainsFunc(longer, func(other string) bool { return cause.Mentions(name, other) })
	})
	if i < 0 || key(service) == key(runtime.Input[Input](s).Page.subject(d.Seen.Calls)) {
		return calls.Runbook{}
	}
	// One that cannot be read is a failed check already.
	found, _ := calls.ReadRunbook.Call(s, calls.RunbookQuery{File: files[i], Words: keywords(h.Report.Verdict.Label + " " + h.Report.Verdict.Summary)})
	return found
}

func validateDeployment(b blame) artifacts.Recommendation {
	return artifacts.Recommendation{
		Name: "validate_recent_deployment", Risk: artifacts.Medium,
		Summary: fmt.Sprintf("Confirm that the %s is at fault, then roll it back.", describe(b.Change, b.Service)),
		Steps: []artifacts.Claim{
			artifacts.Cited("Read what it changed, and compare errors and latency between instances that have it and any that do not.", b.Change.Evidence),
			{Text: "Check that it holds no migration or other one-way change, which would make a rollback unsafe."},
			{Text: rollBack(b) + ", and watch whether the symptoms end."},
		},
	}
}

func rollBack(b blame) string {
	if b.Change.Commit {
		return fmt.Sprintf("Revert the commit %s and deploy %s again", b.Change.Version, b.Service)
	}
	return fmt.Sprintf("Roll %s back to %s", b.Service, previous(b.Change))
}

func previous(c anomaly.Change) string {
	if c.Previous == "" {
		return "the version before"
	}
	return c.Previous
}

// respond gives the play for the hypothesis, or else the remedy that the fault carries.
func respond(h hypothesis) artifacts.Recommendation {
	verdict, shown := h.Report.Verdict, h.Cause
	p, suspects := h.play(), verdict.Suspects
	r := artifacts.Recommendation{Name: p.recommendation, Risk: p.risk, Summary: p.summary}
	if remedy := shown.Remedy; remedy != nil {
		r, p.steps = artifacts.Recommendation{Name: "mend_" + verdict.Label, Risk: artifacts.Medium, Summary: sentence(remedy.Summary)}, nil
		if remedy.Risk != "" {
			r.Steps = []artifacts.Claim{{Text: sentence(remedy.Risk)}}
		}
	}
	for i, step := range p.steps {
		if r.Steps = append(r.Steps, artifacts.Claim{Text: step}); i == 0 {
			r.Steps[0].Evidence = shown.Evidence[:1]
		}
	}
	if len(suspects) > 1 && shown.Remedy == nil && suspects[1].Probability >= notable/10 { // a mistake that the cluster shows is not in doubt
		r.Steps = append(r.Steps, artifacts.Cited(fmt.Sprintf("If it proves healthy, go on to %s.", suspects[1].Service), suspects[1].For[0].Evidence...))
	}
	return r
}

// checks returns the commands that would confirm the hypothesis, and only read.
func checks(s *runtime.Scope, d dossier, h hypothesis) []string {
	if h.Cause != nil && h.Cause.Remedy != nil {
		return h.Cause.Remedy.Checks
	}
	return kubectlFor(s, d, h.Report.Verdict.Suspects[0].Service).checks()
}

func investigateMore(verdict artifacts.Verdict) artifacts.Recommendation {
	r := artifacts.Recommendation{
		Name: "investigate_more", Risk: artifacts.Info,
		Summary: "Change nothing yet. Gather more evidence and investigate again.",
		Steps:   []artifacts.Claim{{Text: "Confirm that the symptom is real and still going on, and when it began."}},
	}
	if len(verdict.Suspects) > 0 {
		lead := verdict.Suspects[0]
		r.Steps = append(r.Steps, artifacts.Cited(fmt.Sprintf("Look at %s, the best of the weak leads.", lead.Service), lead.For[0].Evidence...))
	}
	return r
}
