package main

import (
	"cmp"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/casebook/casebook/internal/app/desk"
	"github.com/casebook/casebook/runtime"
	"github.com/casebook/casebook/sessions"
)

// decideCommand is approve, or deny.
func (a *app) decideCommand(approve bool) *cobra.Command {
	command := &cobra.Command{
		Use:   "approve ID",
		Short: "Record that a session's proposed action is approved",
		Long: `Record who approves the action that a session proposes, when and why. casebook
does not carry it out. The approval is bound to that exact action, and expires.`,
		Example: `  casebook approve 7Q3ZK --digest 9f2c41d07a3e --reason "canary confirms it"`,
	}
	if !approve {
		command.Use, command.Short = "deny ID", "Record that a session's proposed action is denied"
		command.Long = "Record who denies the action that a session proposes, when and why. A denial\nwithdraws any approval, and stands."
		command.Example = `  casebook deny 7Q3ZK --reason "it holds a migration"`
	}
	return a.answering(command, func(rt *runtime.Runtime, id string, d runtime.Decision) (*sessions.SessionArtifactContext, error) {
		d.Approve = approve
		return rt.Decide(id, d)
	})
}

func (a *app) renewCommand() *cobra.Command {
	return a.answering(&cobra.Command{
		Use:   "renew ID",
		Short: "Let a session's expired action be approved again",
		Long: `Record who says that an expired proposal still holds, when and why. It then needs
approval, as before. No fresh evidence is read, and a denied action stays denied.`,
		Example: `  casebook renew 7Q3ZK --reason "checkout is still failing"`,
	}, func(rt *runtime.Runtime, id string, d runtime.Decision) (*sessions.SessionArtifactContext, error) {
		return rt.Renew(id, runtime.Renewal{By: d.By, Reason: d.Reason, Digest: d.Digest})
	})
}

// answering completes a command that records a person's answer to a proposal.
func (a *app) answering(command *cobra.Command, record func(*runtime.Runtime, string, runtime.Decision) (*sessions.SessionArtifactContext, error)) *cobra.Command {
	var decision runtime.Decision
	command.Flags().StringVar(&decision.By, "by", "", "`who` decides (default your user name)")
	command.Flags().StringVar(&decision.Reason, "reason", "", "`why`")
	command.Flags().StringVar(&decision.Digest, "digest", "", "the `digest` of the action as you read it in the handoff; needed if it has ever changed")

	return a.onSessions(command, nil, func(rt *runtime.Runtime, ids []string) error {
		decision.By = cmp.Or(strings.TrimSpace(decision.By), operator())
		decision.Reason = cmp.Or(strings.TrimSpace(decision.Reason), "no reason given")
		state, err := record(rt, ids[0], decision)
		if err != nil {
			return err
		}
		h, err := desk.SaveHandoff(rt.Store, state)
		if err != nil {
			return withHint(err, "the decision is recorded; casebook handoff rewrites the file")
		}
		standing, _ := state.Approval()
		until, action := h.Approval.Expires.Format(time.RFC3339), standing.Action.Summary
		switch h.Approval.State {
		case "approved":
			return a.print(h.Approval, "approved by %s until %s, for a person to carry out: %s", decision.By, until, action)
		case "denied":
			return a.print(h.Approval, "denied by %s: %s", decision.By, action)
		}
		return a.print(h.Approval, "renewed by %s, and can be approved until %s: %s", decision.By, until, action)
	})
}
