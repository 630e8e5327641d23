package main

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/casebook/casebook/handoff"
	"github.com/casebook/casebook/internal/base/text"
	"github.com/casebook/casebook/internal/store/bundle"
	"github.com/casebook/casebook/runtime"
	"github.com/casebook/casebook/sessions"
	"github.com/casebook/casebook/transcripts"
)

// verification is what verify --json prints for each session.
type verification struct {
	Session string `json:"session"`
	OK      bool   `json:"ok"`
	Events  int    `json:"events,omitempty"`
	Head    string `json:"head,omitempty"`
	// Signer is the key that signed the archive from which it was imported, which
	// held its first SignedEvents events.
	Signer       string `json:"signer,omitempty"`
	SignedEvents int    `json:"signed_events,omitempty"`
	// Notes are harmless.
	Notes []string `json:"notes,omitempty"`
	Error string   `json:"error,omitempty"`
	Line  int      `json:"line,omitempty"`
}

func (a *app) verifyCommand() *cobra.Command {
	var all bool
	var head string
	command := &cobra.Command{
		Use:   "verify ID",
		Short: "Check that a transcript is whole and unchanged",
		Long: `Check a session's hash chain, the order and schemas of its events, its
checkpoint and its stored handoff. Nothing is changed.

A chain alone cannot show that a whole transcript was rewritten. A head kept
from an earlier handoff can: pass it as --head. An imported case is also held
against its archive's signature.`,
		Example: "  casebook verify 7Q3ZK\n  casebook verify 7Q3ZK --head \"$(jq -r .head handoff.json)\"\n  casebook verify --all",
	}
	command.Flags().BoolVar(&all, "all", false, "check every session")
	command.Flags().StringVar(&head, "head", "", "a `hash` that must be among the transcript's")
	command.MarkFlagsMutuallyExclusive("all", "head")
	readSigners := signersFlag(command)
	return a.onSessions(command, &all, func(rt *runtime.Runtime, ids []string) error {
		if command.Flags().Changed("head") && len(head) != 64 {
			return usage(errors.New("--head takes the whole hash: 64 hexadecimal digits"))
		}
		signers, err := readSigners()
		if err != nil {
			return err
		}
		return a.each(command, ids, func(id string) error {
			v, err := verify(rt, id, head, signers)
			if err == nil {
				said := append([]string{""}, v.Notes...)
				if v.Signer != "" || rt.Store.Foreign(id) {
					said = slices.Insert(said, 1, signedBy(v.Signer, signers))
				}
				return a.print(v, "%s ok: %s, head %s%s", id, text.Count(v.Events, "event"), v.Head, strings.Join(said, "; "))
			}
			v = verification{Session: id, Error: err.Error()}
			if damage, ok := errors.AsType[*transcripts.DamageError](err); ok {
				v.Line = damage.Line
			}
			return errors.Join(err, a.print(v, "%s FAILED", id))
		})
	})
}

func verify(rt *runtime.Runtime, id, head string, signers bundle.Signers) (verification, error) {
	found, err := rt.Audit(id, head)
	if err != nil {
		return verification{}, err
	}
	signature, err := bundle.SignatureOf(rt.Store, id)
	if err != nil {
		return verification{}, err
	}
	if err := signers.Admit(signature.Signer); err != nil {
		return verification{}, fmt.Errorf("session %s: %w", id, err)
	}
	v := verification{
		Session: id, OK: true, Events: found.State.Seq, Head: found.State.Head,
		Signer: signature.Signer, SignedEvents: signature.Events, Notes: remarks(rt.Store, found),
	}
	if later := v.Events - v.SignedEvents; v.Signer != "" && later > 0 {
		v.Notes = append(v.Notes, "the signature does not cover the "+text.Count(later, "event")+" added since the import")
	}
	return v, nil
}

// remarks lists what is amiss in a sound session's caches and last line.
func remarks(store *sessions.Store, found sessions.Inspection) []string {
	var notes []string
	if len(found.Torn) > 0 {
		notes = append(notes, fmt.Sprintf("an unfinished last line of %s is no damage, and the next writer sets it aside", text.Count(len(found.Torn), "byte")))
	}
	if found.BadCheckpoint != nil {
		notes = append(notes, fmt.Sprintf("the checkpoint file is ignored (%v)", found.BadCheckpoint))
	}
	saved, err := store.SavedHandoff(found.State.ID)
	if err != nil {
		return notes // it is a cache, and may be gone
	}
	if _, fresh, err := renderJSON(found.State); err == nil && !bytes.Equal(saved, fresh) {
		var old handoff.Handoff
		how := "is not what the transcript gives"
		if json.Unmarshal(saved, &old) == nil && old.Head != found.State.Head {
			how = "is of another point in the transcript"
		}
		notes = append(notes, "the stored handoff "+how+", and casebook handoff rewrites it")
	}
	return notes
}
