package runtime

import (
	"context"
	"fmt"
	"slices"

	"github.com/casebook/casebook/internal/base/text"
	"github.com/casebook/casebook/internal/threat/netscope"
	"github.com/casebook/casebook/sessions"
	"github.com/casebook/casebook/sessions/artifacts"
	"github.com/casebook/casebook/transcripts"
)

// ruling is a permission decision and what follows from it.
type ruling struct {
	transcripts.PermissionDecision
	code  string   // the failure that a denial becomes
	sends []string // what an allowed call discloses
}

func rule(decision transcripts.Permission, name, reason string) ruling {
	return ruling{
		PermissionDecision: transcripts.PermissionDecision{Decision: decision, Rule: name, Reason: reason},
		code:               transcripts.CodeDenied,
	}
}

func (r ruling) on(q question) ruling {
	r.Call, r.Args, r.Poll, r.Identity = q.Call, q.args, q.poll, q.identity
	return r
}

func (r ruling) failsAs(code string) ruling {
	r.code = code
	return r
}

// permit decides on a call. The first rule that applies makes the decision, and
// every rule that can deny comes before any that can allow. Only the operator's
// settings and approvals can grant anything.
func (r *run) permit(ctx context.Context, q question) ruling {
	tool, known := r.tools[q.Tool]
	switch skill := forbidding(r.state, q.Tool); {
	case q.refusal != nil:
		return q.refusal.on(q)
	case !known:
		return rule(transcripts.Deny, "unknown-tool", "the investigation has no tool "+q.Tool).on(q)
	case tool.permit != nil:
		return tool.permit(ctx).on(q)
	case skill != "":
		return rule(transcripts.Deny, "skill", fmt.Sprintf("the skill %s does not allow %s", skill, tool.Name)).on(q)
	}
	sends, err := tool.sends(q.args)
	if unfit := fits(tool.args, q.args); unfit != nil {
		err = unfit
	}
	if err != nil {
		return rule(transcripts.Deny, "arguments", fmt.Sprintf("the arguments do not fit %s: %v", tool.Name, err)).
			failsAs(transcripts.CodeInvalidArguments).on(q)
	}
	if denial, denied := withhold(tool.asked(q), sends, r.state.Start.Settings); denied {
		return denial.on(q)
	}
	if tool.optIn(q.args) && !slices.Contains(r.state.Start.Settings.LookupServices, tool.Name) {
		return rule(transcripts.Deny, "opt-in", "it is off until you turn it on with --lookup-services").failsAs(transcripts.CodeUnavailable).on(q)
	}
	granted := rule(transcripts.Allow, "read-only", "it only reads")
	if tool.Action {
		granted = r.authorise(q)
	}
	granted.sends = sends
	return granted.on(q)
}

// forbidding returns the name of a skill in force that does not allow the tool, or "".
func forbidding(state *sessions.SessionArtifactContext, tool string) string {
	for _, skill := range skillsOf(state) {
		if skill.Tools != nil && !slices.Contains(skill.Tools, tool) {
			return skill.Name
		}
	}
	return ""
}

// withhold applies the rules on what may leave the machine.
func withhold(tool Binding, sends []string, settings transcripts.Settings) (denial ruling, denied bool) {
	thirdParty := tool.Reach != Local && tool.Reach != Own
	onLoopback := netscope.Loopback(tool.Endpoint)
	switch {
	case settings.Offline && (thirdParty || tool.Reach == Own && !onLoopback):
		return rule(transcripts.Deny, "offline", "--offline sends nothing off this machine"), true
	case settings.NoThirdParty && thirdParty:
		return rule(transcripts.Deny, "no-third-party", "--no-third-party allows only your own services"), true
	case tool.Missing != "":
		return rule(transcripts.Deny, "unavailable", tool.Missing).failsAs(transcripts.CodeUnavailable), true
	case settings.Recording != "" && tool.Reach != Local:
		return rule(transcripts.Deny, "recording", "a session that runs on a recording asks no service"), true
	case !thirdParty:
		return ruling{}, false
	}
	own, err := netscope.ParseOwn(settings.Own)
	if err != nil {
		return rule(transcripts.Deny, "private-data", err.Error()), true
	}
	for _, value := range sends {
		class, what := netscope.Classify(value, own)
		if class != netscope.Public && (class != netscope.Documentation || !onLoopback) {
			return rule(transcripts.Deny, "private-data", "it is "+what+", which is never sent to a look-up service"), true
		}
	}
	return ruling{}, false
}

// authorise decides on an action that no rule has denied.
func (r *run) authorise(q question) ruling {
	if slices.Contains(r.state.Start.Settings.Allow, q.Tool) {
		return rule(transcripts.Allow, "operator", "the operator allowed it when the session began")
	}
	proposal := r.propose(artifacts.Action{
		Name: q.Tool, Summary: fmt.Sprintf("Call %s with %s.", q.Tool, text.Clip(string(q.args), 300)),
		Target: "call " + q.Key, NeedsApproval: true,
	})
	switch decision, decided := r.state.Decision(proposal.Digest); {
	case decided && !decision.Approved:
		return rule(transcripts.Deny, "approval", fmt.Sprintf("%s denied it: %s", decision.By, decision.Reason))
	case decided && r.now().Before(decision.Expires):
		return rule(transcripts.Allow, "approval", fmt.Sprintf("%s approved it: %s", decision.By, decision.Reason))
	}
	ask := rule(transcripts.Ask, "outside-effect", q.Tool+" has an outside effect, and needs approval")
	ask.Proposal = proposal
	return ask
}
