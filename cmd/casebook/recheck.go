package main

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/spf13/cobra"

	"github.com/casebook/casebook/internal/app/desk"
	"github.com/casebook/casebook/runtime"
	"github.com/casebook/casebook/sessions"
	"github.com/casebook/casebook/steps/incident"
)

func (a *app) recheckCommand() *cobra.Command {
	var from sourceFlags
	command := &cobra.Command{
		Use:   "recheck ID",
		Short: "See whether an incident's symptoms have ended",
		Long: `Look for an incident's symptoms in fresh evidence, after a fix. It is a session of
its own, and its verdict is added to the incident as a note.

With no flags, it asks the incident's live sources about the present, and reads
its files again from where they were.`,
		Example: "  casebook recheck 7Q3ZK\n  casebook recheck 7Q3ZK --evidence ./after-rollback --fail-on high",
		Args: func(_ *cobra.Command, args []string) error {
			if len(args) != 1 {
				return errors.New("give one incident's id, or a unique start or end of it")
			}
			return nil
		},
	}
	from.add(command)
	return a.investigates(command, func(ctx context.Context, rt *runtime.Runtime, args []string) (runtime.Request, error) {
		id, err := rt.Store.Resolve(args[0])
		if err != nil {
			return runtime.Request{}, err
		}
		of, err := rt.Store.Read(id)
		if err != nil {
			return runtime.Request{}, err
		}
		sources, err := from.sources(ctx, rt)
		if err != nil {
			return runtime.Request{}, err
		}
		return sources.RecheckRequest(ctx, of)
	})
}

// noteRecheck gives an incident the verdict of a recheck that is complete, once,
// however often that is resumed. It does nothing for any other session.
func noteRecheck(store *sessions.Store, recheck *sessions.SessionArtifactContext) error {
	if recheck.Start.Kind != incident.RecheckKind || recheck.Status != sessions.Complete {
		return nil
	}
	id, note := recheck.Report().Fact("incident"), incident.RecheckNote(recheck)
	of, err := store.Read(id)
	if err == nil && !slices.ContainsFunc(of.Notes, func(n sessions.Note) bool { return n.Text == note }) {
		if err = store.PostNote(id, incident.RecheckKind, note); err == nil {
			of, err = store.Read(id)
		}
	}
	if err == nil {
		_, err = desk.SaveHandoff(store, of)
	}
	if err != nil {
		return withHint(fmt.Errorf("add the verdict to incident %s: %w", id, err), "try again with: casebook resume "+recheck.ID)
	}
	return nil
}
