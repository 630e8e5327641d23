package main

import (
	"errors"
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"github.com/casebook/casebook/internal/app/desk"
	"github.com/casebook/casebook/internal/base/text"
	"github.com/casebook/casebook/internal/store/bundle"
	"github.com/casebook/casebook/internal/store/inputs"
	"github.com/casebook/casebook/runtime"
	"github.com/casebook/casebook/sessions"
	"github.com/casebook/casebook/transcripts"
)

func (a *app) importCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "import FILE",
		Short: "Verify an archive from casebook export, and add its case to the store",
		Long: `Check every transcript in an archive as casebook verify does, then add them all
to the store, or none. A session that is already there is never changed.

It names the key that signed the archive. Anyone can make a key, so to know that
an archive is its sender's, list their public key in a file and give --signers.`,
		Example: "  casebook import case.zip",
		Args:    cobra.ExactArgs(1),
	}
	readSigners := signersFlag(command)
	command.RunE = func(_ *cobra.Command, args []string) error {
		signers, err := readSigners()
		if err != nil {
			return err
		}
		rt, err := a.runtime()
		if err != nil {
			return err
		}
		imported, err := importFile(rt, args[0], signers)
		if err != nil {
			err = fmt.Errorf("import %s: %w", args[0], err)
			if errors.Is(err, bundle.ErrConflict) {
				return withHint(err, "import it into another store with --sessions")
			}
			return err
		}
		a.say("the archive is %s", signedBy(imported[0].Signer, signers))
		warned := map[string]bool{} // a batch's items share its settings
		for _, session := range imported {
			if err := a.welcome(rt.Store, session, warned); err != nil {
				return err
			}
		}
		return nil
	}
	return command
}

func importFile(rt *runtime.Runtime, path string, signers bundle.Signers) ([]bundle.Imported, error) {
	info, err := os.Stat(path)
	if err != nil {
		return nil, inputs.Cause(err)
	}
	if !info.Mode().IsRegular() {
		return nil, errors.New("it is not a plain file")
	}
	f, err := os.Open(path)
	if err != nil {
		return nil, inputs.Cause(err)
	}
	defer f.Close()
	return bundle.Import(rt, f, info.Size(), signers)
}

// welcome stores the handoff of an imported session, and says that it is there.
func (a *app) welcome(store *sessions.Store, session bundle.Imported, warned map[string]bool) error {
	outcome := "was already here"
	if session.Added {
		state, err := store.Read(session.Session)
		if err == nil {
			_, err = desk.SaveHandoff(store, state)
		}
		if err != nil {
			return err
		}
		if reach := text.List(reachOf(state.Start.Settings)); reach != "" && !warned[reach] {
			warned[reach] = true
			a.say("warning: resuming %s with --trust would, as its sender chose, %s", session.Session, reach)
		}
		outcome = "imported"
	}
	return a.print(session, "%s %s: %s, head %s", session.Session, outcome, text.Count(session.Events, "event"), session.Head)
}

// reachOf lists the places that a session's settings would send a resume to.
func reachOf(settings transcripts.Settings) (reach []string) {
	for _, model := range settings.Models {
		if model.BaseURL != "" {
			reach = append(reach, fmt.Sprintf("ask the %s model at %s with any key that you have set", model.Provider, model.BaseURL))
		}
	}
	if settings.Reports != "" {
		reach = append(reach, "write reports in "+settings.Reports)
	}
	return reach
}
