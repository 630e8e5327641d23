package main

import (
	"cmp"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/casebook/casebook/evals"
	"github.com/casebook/casebook/handoff"
	"github.com/casebook/casebook/internal/app/desk"
	"github.com/casebook/casebook/internal/base/text"
	"github.com/casebook/casebook/runtime"
	"github.com/casebook/casebook/transcripts"
)

func (a *app) closeCommand() *cobra.Command {
	var outcome, cause, by string
	command := &cobra.Command{
		Use:   "close ID --as OUTCOME",
		Short: "Record what really happened in a case",
		Long: `Record what really happened in a finished case. Later cases like it lead with that
outcome, and casebook eval --closed scores it. To correct it, close the case again.

  confirmed       the verdict was right, whatever it was
  false-positive  it raised an alarm, and nothing was wrong
  missed          something was wrong, and it did not say so
  wrong-cause     something was wrong, but not what it said
  undetermined    nobody found out

A false positive prints the suppression that would quiet it for 30 days. Nothing
is silenced until you add that to your --suppress file.`,
		Example: "  casebook close 7Q3ZK --as confirmed\n  casebook close 7Q3ZK --as wrong-cause --cause payments-db",
	}
	command.Flags().Var(oneOf(&outcome, transcripts.Outcomes()...), "as", "the `outcome`")
	command.Flags().StringVar(&cause, "cause", "", "the `name` of what was really behind it, such as a service")
	command.Flags().StringVar(&by, "by", "", "`who` closes it (default your user name)")
	return a.onSessions(command, nil, func(rt *runtime.Runtime, ids []string) error {
		if outcome == "" {
			return usage(errors.New("give the outcome with --as: " + strings.Join(transcripts.Outcomes(), ", ")))
		}
		state, err := rt.CloseCase(ids[0], transcripts.CaseClosed{
			Outcome: transcripts.Outcome(outcome), Cause: cause, By: cmp.Or(strings.TrimSpace(by), operator()),
		})
		if errors.Is(err, runtime.ErrBadOutcome) {
			return usage(err)
		} else if err != nil {
			return err
		}
		h, err := desk.SaveHandoff(rt.Store, state)
		if err != nil {
			return withHint(err, "the outcome is recorded; casebook handoff rewrites the file")
		}
		return a.printClosure(h.Session, h.Closure)
	})
}

// printClosure puts nothing but a false positive's suppressions on standard output,
// so that they can be appended to a file.
func (a *app) printClosure(id string, closure *handoff.Closure) error {
	if a.json || len(closure.Suppressions) == 0 {
		return a.print(closure, "closed %s as %s", id, closure.Outcome)
	}
	a.say("closed %s as %s; nothing is silenced until you add this to your --suppress file:", id, closure.Outcome)
	for _, s := range closure.Suppressions {
		// YAML reads Go's quoting, which also keeps control characters off the terminal.
		if _, err := fmt.Fprintf(a.stdout, "- signal: %q\n  entity: %q\n  reason: %q\n  expires: %s\n",
			s.Signal, s.Entity, s.Reason, s.Expires.Format(time.DateOnly)); err != nil {
			return err
		}
	}
	return nil
}

// scoreClosed is eval --closed.
func (a *app) scoreClosed(args []string) error {
	if len(args) > 0 {
		return usage(errors.New("--closed scores the store, and takes no folder; name another store with --sessions"))
	}
	store, err := a.store()
	if err != nil {
		return err
	}
	record, err := evals.Closed(store)
	switch {
	case err != nil:
		return err
	case a.json:
		return a.printJSON(record)
	case len(record.ByKind) == 0:
		a.say("no case in %s is closed; casebook close records an outcome", store.Dir())
		return nil
	}
	if record.Open > 0 {
		defer a.say("not scored: %s that nobody has closed", text.Count(record.Open, "finished case"))
	}
	rows := append(tallyRows("KIND", append(record.ByKind, record.All)), nil)
	return a.table(append(rows, tallyRows("CONFIDENCE", record.ByConfidence)...))
}

func tallyRows(heading string, tallies []evals.Tally) [][]string {
	rows := [][]string{{heading, "RIGHT"}}
	for _, outcome := range transcripts.Outcomes() {
		rows[0] = append(rows[0], strings.ToUpper(outcome))
	}
	for _, t := range tallies {
		row := []string{t.Group, t.Right.String()}
		for _, outcome := range transcripts.Outcomes() {
			row = append(row, fmt.Sprint(t.Outcomes[transcripts.Outcome(outcome)]))
		}
		rows = append(rows, row)
	}
	return rows
}
