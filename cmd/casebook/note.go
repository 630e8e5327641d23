package main

import (
	"cmp"
	"errors"
	"strings"

	"github.com/spf13/cobra"

	"github.com/casebook/casebook/internal/app/desk"
)

// noted is what note --json prints.
type noted struct {
	Session string `json:"session"`
	// Waiting says that a run holds the session, and will append the note.
	Waiting bool `json:"waiting"`
}

func (a *app) noteCommand() *cobra.Command {
	var by string
	command := &cobra.Command{
		Use:   "note ID TEXT",
		Short: "Add a note or a correction to a session",
		Long: `Append a note to a session, finished or running. The handoff shows it, search finds
it, and a later case with the same indicator quotes it. It changes no verdict and
cannot be taken back. Credentials in it are masked.`,
		Example: `  casebook note 7Q3ZK "False alarm: 203.0.113.9 is our own scanner"`,
		RunE: func(_ *cobra.Command, args []string) error {
			if len(args) < 2 || strings.TrimSpace(strings.Join(args[1:], "")) == "" {
				return usage(errors.New("give a session's id, and then the note's text"))
			}
			return a.note(args[0], cmp.Or(strings.TrimSpace(by), operator()), strings.TrimSpace(strings.Join(args[1:], " ")))
		},
	}
	command.Flags().StringVar(&by, "by", "", "`who` says it (default your user name)")
	return command
}

func (a *app) note(short, by, said string) error {
	store, err := a.store()
	if err != nil {
		return err
	}
	id, err := store.Resolve(short)
	if err != nil {
		return err
	}
	before, err := store.Read(id) // a damaged session would leave the note in its inbox
	if err != nil {
		return err
	}
	if err := store.PostNote(id, by, said, keys()...); err != nil {
		return err
	}
	state, err := store.Read(id)
	if err == nil && len(state.Notes) == len(before.Notes) {
		return a.print(noted{Session: id, Waiting: true}, "session %s is running, and takes the note before its next step", id)
	}
	if err == nil {
		_, err = desk.SaveHandoff(store, state)
	}
	if err != nil {
		return withHint(err, "the note is recorded; casebook handoff rewrites the file")
	}
	return a.print(noted{Session: id}, "noted in session %s", id)
}
