package incident

import (
	"fmt"

	"github.com/casebook/casebook/internal/incident/cause"
	"github.com/casebook/casebook/runtime"
	"github.com/casebook/casebook/sessions/artifacts"
	"github.com/casebook/casebook/verifiers"
)

// proposal is one action for a person to approve and carry out, or none.
type proposal struct {
	// Hypothesis is the one that the action answers.
	Hypothesis string           `json:"hypothesis"`
	Report     artifacts.Report `json:"report"`
}

func propose(s *runtime.Scope) (proposal, error) {
	page := runtime.Input[Input](s).Page
	h := runtime.Artifact[hypothesis](s)
	verdict := h.Report.Verdict

	action := artifacts.Action{NeedsApproval: true, Owner: page.OwnershipTeam, Evidence: verdict.Evidence}
	switch verdict.Label {
	case insufficientEvidence:
		action = artifacts.Action{Name: "no_actionable_stub_yet", Summary: "No action is proposed, since the evidence supports none."}
	case deploymentRegression:
		change := h.Blame.Change
		action.Name, action.Target = "deployment_validation_candidate", h.Blame.Service
		action.Summary = fmt.Sprintf("Validate the %s by rolling it back to %s.", describe(change, action.Target), previous(change))
		if change.Commit {
			action.Summary = rollBack(*h.Blame) + "."
		}
		action.Undo = fmt.Sprintf("Apply the %s again.", describe(change, action.Target))
		if change.Remedy != nil {
			action.Command, action.UndoCommand = change.Remedy.Command, change.Remedy.Undo
		} else if h.Cause == nil || !cause.OutsidePods(*h.Cause) {
			action.Command, action.UndoCommand = kubectlFor(s, runtime.Artifact[dossier](s), action.Target).rollBack()
		}
	default:
		action.Target = verdict.Suspects[0].Service
		p := h.play()
		action.Name, action.Summary, action.Undo = p.action, p.proposal, p.undo
		if p.commands != nil {
			action.Command, action.UndoCommand = p.commands(kubectlFor(s, runtime.Artifact[dossier](s), action.Target))
		}
		if remedy := h.Cause.Remedy; remedy != nil {
			action.Name, action.Summary = verdict.Label+"_fix_candidate", sentence(remedy.Summary)
			action.Command, action.UndoCommand, action.Undo = remedy.Command, remedy.Undo, "Put back what was there before."
			if remedy.Command == "" {
				action.Undo = "Save whatever you are about to change, so that you can apply it again."
			}
		}
	}
	return proposal{Hypothesis: verdict.Label, Report: artifacts.Report{Choice: action.Name, Action: &action}}, nil
}

// actionFollowsHypothesis keeps a guess from becoming something to approve.
var actionFollowsHypothesis = verifiers.Rule[proposal]{Name: "action-follows-hypothesis", Check: func(p proposal, _ verifiers.Ledger) []string {
	switch action := p.Report.Action; {
	case action == nil:
		return []string{"it gives neither an action nor a no-action result"}
	case action.NeedsApproval == (p.Hypothesis == insufficientEvidence):
		return []string{"an action must be proposed exactly when a hypothesis is supported"}
	case action.NeedsApproval && (action.Target == "" || action.Undo == ""):
		return []string{"the action must name its target and how to undo it"}
	}
	return nil
}}

// actionHasOwner is for teams that want no action proposed to nobody.
var actionHasOwner = verifiers.Rule[proposal]{Name: "action-has-owner", Optional: true, Check: func(p proposal, _ verifiers.Ledger) []string {
	if action := p.Report.Action; action != nil && action.NeedsApproval && action.Owner == "" {
		return []string{"the page names no ownership_team to approve the action"}
	}
	return nil
}}
