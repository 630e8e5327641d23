package main

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/casebook/casebook/internal/base/text"
	"github.com/casebook/casebook/internal/store/purge"
	"github.com/casebook/casebook/sessions"
)

func (a *app) deleteCommand() *cobra.Command {
	var olderThan string
	var confirmed bool
	command := &cobra.Command{
		Use:   "delete ID",
		Short: "Remove a case, and all that the store holds of it",
		Long: `Remove a case for good: its transcript, the sessions that it opened, the uploads
and pasted text that no other case uses, and its rows in the index. It first
lists what will go, and the other cases that keep a quotation of it, and asks.

A running case is refused. If a deletion is interrupted, run it again.`,
		Example: "  casebook delete 7Q3ZK --yes\n  casebook delete --older-than 90d --yes",
		Args:    cobra.MaximumNArgs(1),
		RunE: func(command *cobra.Command, args []string) error {
			selected := purge.Selection{IDs: args}
			if (len(args) == 1) == (olderThan != "") {
				return usage(errors.New("give one session's id, or --older-than"))
			}
			if olderThan != "" {
				age, err := purge.ParseAge(olderThan)
				if err != nil {
					return usage(err)
				}
				selected.Before = time.Now().Add(-age)
			}
			store, err := a.store()
			if err != nil {
				return err
			}
			return a.delete(command.Context(), store, selected, confirmed)
		},
	}
	command.Flags().StringVar(&olderThan, "older-than", "", "delete each case in which nothing has happened for this `age`, such as 90d")
	command.Flags().BoolVar(&confirmed, "yes", false, "do not ask")
	return command
}

func (a *app) delete(ctx context.Context, store *sessions.Store, selected purge.Selection, confirmed bool) (err error) {
	announce := func(plan purge.Plan) error { return listPlan(a.stdout, plan) }
	if !confirmed {
		if selected, err = a.confirmDeletion(store, selected); err != nil {
			return err
		}
	}
	if !confirmed || a.json {
		announce = nil
	}
	plan, err := purge.Run(ctx, store, selected, announce)
	if err != nil {
		return err
	}
	return a.print(plan, "deleted %s", text.Count(len(plan.Cases), "case"))
}

// confirmDeletion returns the cases that the person saw and agreed to.
func (a *app) confirmDeletion(store *sessions.Store, selected purge.Selection) (agreed purge.Selection, _ error) {
	plan, err := purge.Prepare(store, selected)
	if err != nil || len(plan.Cases) == 0 {
		return agreed, err
	}
	if err := listPlan(a.stderr, plan); err != nil {
		return agreed, err
	}
	if f, ok := a.stdin.(*os.File); !ok || !term.IsTerminal(int(f.Fd())) {
		return agreed, withHint(errors.New("nothing was deleted, since there is no terminal at which to ask"), "add --yes to delete what is listed")
	}
	fmt.Fprintf(a.stderr, "Delete %s for good? [y/N] ", text.Count(len(plan.Cases), "case"))
	answer, _ := bufio.NewReader(a.stdin).ReadString('\n') // no answer is a no
	if answer = strings.ToLower(strings.TrimSpace(answer)); answer != "y" && answer != "yes" {
		return agreed, errors.New("nothing was deleted")
	}
	for _, c := range plan.Cases {
		agreed.IDs = append(agreed.IDs, c.Session)
	}
	return agreed, nil
}

func listPlan(w io.Writer, plan purge.Plan) error {
	var list strings.Builder
	line := func(format string, args ...any) {
		list.WriteString("  " + text.Line(fmt.Sprintf(format, args...)) + "\n")
	}
	if len(plan.Cases) > 0 {
		list.WriteString("To be deleted:\n")
	}
	for _, c := range plan.Cases {
		if c.Interrupted {
			line("%s, what an interrupted deletion left of it", c.Session)
		} else {
			line("%s, %s: %s", c.Session, cmp.Or(c.Kind, "unreadable"), text.Clip(c.Title, 60))
		}
		for _, part := range c.Parts {
			line("%s, which it opened", part)
		}
	}
	for _, blob := range plan.Blobs {
		line("%s, which no other case uses", blob)
	}
	if plan.Cache {
		line("the cached replies of look-up services")
	}
	if len(plan.QuotedBy) > 0 {
		list.WriteString("These cases stay, and keep what they quote:\n")
	}
	for _, s := range plan.QuotedBy {
		line("%s, %s: %s", s.Session, cmp.Or(s.Kind, "unreadable"), text.Clip(s.Title, 60))
	}
	_, err := io.WriteString(w, list.String())
	return err
}
