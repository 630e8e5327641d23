package main

import (
	"errors"
	"strings"

	"github.com/spf13/cobra"

	"github.com/casebook/casebook/handoff"
	"github.com/casebook/casebook/internal/app/desk"
)

func (a *app) askCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "ask ID QUESTION",
		Short: "Ask a case about a service, a host, a user, an address or a time",
		Long: `Answer a question from a finished case's evidence, with citations. Name a service,
a host, a user, an address or a time in UTC. If the case has a model, that may read
further, and adds an answer of its own. The verdict does not change.`,
		Example: "  casebook ask 7Q3ZK \"why not cartservice?\"\n  casebook ask 7Q3ZK \"what happened at 14:05?\"",
		RunE: func(command *cobra.Command, args []string) error {
			if len(args) < 2 {
				return usage(errors.New("give a case's id, and then the question"))
			}
			rt, id, err := a.reopen(args[0])
			if err != nil {
				return err
			}
			if _, err := rt.Ask(id, operator(), strings.Join(args[1:], " ")); err != nil {
				return a.advise(id, err)
			}
			state, err := a.goOn(command, rt, id)
			if err != nil {
				return a.conclude(rt.Store, state, err, ending{format: string(handoff.Text)})
			}
			h, err := desk.SaveHandoff(rt.Store, state)
			if err != nil {
				return err
			}
			if a.json {
				return a.printJSON(h.Answer())
			}
			_, err = a.stdout.Write(h.AnswerText())
			return err
		},
	}
	privacyFlags(command.Flags(), &a.offline, &a.noThirdParty)
	return command
}
