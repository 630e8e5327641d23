package main

import (
	"errors"

	"github.com/spf13/cobra"

	"github.com/casebook/casebook/runtime"
	"github.com/casebook/casebook/sessions"
	"github.com/casebook/casebook/steps"
)

func (a *app) addCommand() *cobra.Command {
	var end ending
	command := &cobra.Command{
		Use:   "add ID PATH...",
		Short: "Give an incident or an alert more evidence",
		Long: `Give a finished incident or alert more files or folders, and revise its verdict.
The handoff opens with what changed. A proposed action that no longer stands is
withdrawn, with any approval of it.`,
		Example: "  casebook add 7Q3ZK ./auth.log.1\n  casebook add 7Q3ZK ./metrics ~/src/shop",
		RunE: func(command *cobra.Command, args []string) error {
			if len(args) < 2 {
				return usage(errors.New("give a case's id, and then the files or folders to add"))
			}
			rt, id, err := a.reopen(args[0])
			if err != nil {
				return err
			}
			_, err = rt.Amend(id, func(state *sessions.SessionArtifactContext) (runtime.Amendment, error) {
				amendment, err := steps.AddEvidence(command.Context(), state, args[1:]...)
				amendment.By = operator()
				return amendment, err
			})
			if err != nil {
				return a.advise(id, err)
			}
			state, err := a.goOn(command, rt, id)
			return a.conclude(rt.Store, state, err, end)
		},
	}
	end.flags(command)
	privacyFlags(command.Flags(), &a.offline, &a.noThirdParty)
	return command
}

// reopen returns the runtime and the full id of a case that is to go on.
func (a *app) reopen(short string) (*runtime.Runtime, string, error) {
	rt, err := a.runtime()
	if err != nil {
		return nil, "", err
	}
	rt.Offline, rt.NoThirdParty = a.offline, a.noThirdParty
	id, err := rt.Store.Resolve(short)
	return rt, id, err
}

// advise says what to do about a case that cannot go on.
func (a *app) advise(id string, err error) error {
	switch {
	case errors.Is(err, runtime.ErrUnfinished):
		return withHint(err, "finish it first: casebook resume "+id+a.sessionsArgument())
	case errors.Is(err, sessions.ErrForeign):
		return withHint(err, "if you trust its sender: casebook resume "+id+" --trust"+a.sessionsArgument())
	case errors.Is(err, runtime.ErrBadQuestion):
		return usage(err)
	}
	return err
}

// goOn runs what a case has just been given to do.
func (a *app) goOn(command *cobra.Command, rt *runtime.Runtime, id string) (*sessions.SessionArtifactContext, error) {
	ctx, stop := interruptible(command.Context())
	defer stop()
	settle := a.monitor.Watch(&rt.Hooks, rt.Store)
	defer settle()
	return rt.Resume(ctx, id, runtime.Resumption{})
}
