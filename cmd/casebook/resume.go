package main

import (
	"errors"

	"github.com/spf13/cobra"

	"github.com/casebook/casebook/runtime"
	"github.com/casebook/casebook/sessions"
	"github.com/casebook/casebook/sessions/artifacts"
)

func (a *app) resumeCommand() *cobra.Command {
	var (
		all, trust, offline, noThirdParty bool
		outcome                           string
		how                               runtime.Resumption
		end                               ending
	)
	command := &cobra.Command{
		Use:   "resume ID",
		Short: "Go on with an interrupted session",
		Long: `Go on with a session from its transcript. Finished steps are not run again, and
no call is repeated whose result was recorded. After an upgrade the steps do run
again: results that still fit are kept, and no action is repeated.`,
		Example: "  casebook resume 7Q3ZK\n  casebook resume 7Q3ZK --retry-failed\n  casebook resume --all",
	}
	end.flags(command)
	command.Flags().BoolVar(&all, "all", false, "resume every session that has work left and is not running")
	command.Flags().BoolVar(&how.RetryFailed, "retry-failed", false, "ask the failed checks again, and keep every other result")
	command.Flags().Var(oneOf(&outcome, string(runtime.Done), string(runtime.Retry)), "outcome",
		"settle an action whose result was lost: it was done, or it may be made again (`done|retry`)")
	command.Flags().BoolVar(&trust, "trust", false, "run an imported session, with its sender's paths and addresses and your keys")
	command.MarkFlagsMutuallyExclusive("all", "outcome")
	command.MarkFlagsMutuallyExclusive("all", "trust")
	privacyFlags(command.Flags(), &offline, &noThirdParty)
	workers := temporalFlags(command)

	return a.onSessions(command, &all, func(rt *runtime.Runtime, ids []string) error {
		ctx, stop := interruptible(command.Context())
		defer stop()
		if rt.Offline, rt.NoThirdParty = offline, noThirdParty; offline || noThirdParty {
			workers.Address = "" // a worker would not know of them
		}
		hangUp, err := workers.takeOver(ctx, a, rt, workers.Address != "" && !all && isOffline(rt, ids[0]))
		if err != nil {
			return err
		}
		defer hangUp()
		if trust { // of one session, never of --all
			if err := rt.Store.SetForeign(ids[0], false); err != nil {
				return err
			}
		}
		how.Outcome, how.By, end.oneLine = runtime.Outcome(outcome), operator(), all
		resumed := 0
		err = a.each(command, ids, func(id string) error {
			if all {
				if due, err := isDue(rt.Store, id, how); !due {
					return err
				}
			}
			resume := rt.Dispatch
			if all && rt.Store.Running(id) {
				resume = rt.Resume // which finds it locked, where a dispatch would wait for it
			}
			settle := a.monitor.Watch(&rt.Hooks, rt.Store)
			state, err := resume(ctx, id, how)
			settle()
			if all && errors.Is(err, sessions.ErrLocked) {
				a.say("session %s is running, and was left alone", id)
				return nil
			}
			resumed++
			return a.conclude(rt.Store, state, err, end)
		})
		if resumed == 0 && err == nil {
			a.say("nothing to resume")
		}
		return err
	})
}

// isDue reports whether --all takes a session: it has work left, and was not imported.
func isDue(store *sessions.Store, id string, how runtime.Resumption) (bool, error) {
	state, err := store.Read(id)
	if err != nil || store.Foreign(id) {
		return false, err
	}
	return state.Status != sessions.Complete || how.RetryFailed && len(state.Report().Checks(artifacts.Failed)) > 0, nil
}
