package main

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/casebook/casebook/internal/app/view"
	"github.com/casebook/casebook/internal/base/secrets"
	"github.com/casebook/casebook/runtime"
	"github.com/casebook/casebook/sessions"
	"github.com/casebook/casebook/transcripts"
)

func (a *app) showCommand() *cobra.Command {
	var follow bool
	command := &cobra.Command{
		Use:     "show ID",
		Short:   "Print a session's timeline of steps, calls and verifiers",
		Long:    "Print a session's events, one a line, with times in UTC. With --json they are printed as stored.",
		Example: "  casebook show 7Q3ZK\n  casebook show 7Q3ZK --follow",
	}
	command.Flags().BoolVarP(&follow, "follow", "f", false, "keep printing events until the run ends")
	return a.onSessions(command, nil, func(rt *runtime.Runtime, ids []string) error {
		if follow {
			return rt.Store.Follow(command.Context(), ids[0], a.printEvent)
		}
		_, err := rt.Store.Scan(ids[0], func(_ *sessions.SessionArtifactContext, event transcripts.Event, _ transcripts.Data) error {
			return a.printEvent(event)
		})
		return err
	})
}

func (a *app) printEvent(event transcripts.Event) error {
	if a.json {
		return a.printJSON(event)
	}
	data, err := event.Decode()
	if err == nil {
		_, err = fmt.Fprintln(a.stdout, secrets.Mask(view.Line(event, data)))
	}
	return err
}
