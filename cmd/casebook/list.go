package main

import (
	"cmp"
	"errors"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/casebook/casebook/internal/base/text"
	"github.com/casebook/casebook/internal/store/index"
	"github.com/casebook/casebook/sessions"
)

// pageSize is how many sessions are shown unless --limit says otherwise.
const pageSize = 50

// listed is one session in the JSON of list and search.
type listed struct {
	index.Entry
	// Status tells a running session from an interrupted one.
	Status string `json:"status"`
	// Verdict is the label.
	Verdict string `json:"verdict,omitempty"`
}

func (a *app) listCommand() *cobra.Command {
	var q index.Query
	command := &cobra.Command{
		Use:     "list",
		Short:   "List the sessions, newest first",
		Long:    "List the sessions, newest first: the latest 50, or with --json all of them, unless\n--limit says otherwise.",
		Example: "  casebook list --kind alert --label high\n  casebook list --approval pending\n  casebook list --status interrupted --json | jq -r '.[].session'",
		Args:    cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error {
			if a.json && !command.Flags().Changed("limit") {
				q.Limit = 0 // a script would not notice what was left out
			}
			return a.printSessions(q)
		},
	}
	queryFlags(command, &q)
	return command
}

func queryFlags(command *cobra.Command, q *index.Query) {
	flags := command.Flags()
	flags.StringVar(&q.Kind, "kind", "", "only this `kind` of investigation, such as alert")
	flags.StringVar(&q.Label, "label", "", "only verdicts with this `label`, such as high")
	flags.Var(oneOf(&q.Status, string(sessions.Complete), string(sessions.Blocked), string(sessions.Failed), string(sessions.Incomplete),
		index.Running, index.Interrupted, index.Unreadable),
		"status", "only this `status`: complete, blocked, failed, running, interrupted, incomplete (those two) or unreadable")
	flags.Var(oneOf(&q.Outcome, index.Outcomes()...), "outcome", "only cases closed with this `outcome`, such as false-positive, or with open those not closed")
	flags.Var(oneOf(&q.Approval, index.Approvals()...), "approval", "only actions in this `state`: pending (it needs approval), approved, denied or expired")
	flags.StringVar(&q.Before, "before", "", "only those older than the session with this `id`")
	flags.IntVar(&q.Limit, "limit", pageSize, "show at most this `number`, or with 0 all")
}

// printSessions prints what a query finds, and says how to see any more.
func (a *app) printSessions(q index.Query) error {
	if q.Limit < 0 {
		return usage(errors.New("--limit must be 0 or more"))
	}
	store, err := a.store()
	if err == nil && q.Before != "" {
		q.Before, err = store.Resolve(q.Before)
	}
	if err != nil {
		return err
	}
	q.Kind, q.Label = strings.ToLower(q.Kind), strings.ToLower(q.Label)
	limit := q.Limit
	if limit > 0 {
		q.Limit++
	}
	entries, err := index.Open(store).Find(q)
	if err != nil {
		return err
	}
	if limit > 0 && len(entries) > limit {
		entries = entries[:limit]
		defer a.say("there are more: add --before %s, or --limit 0 for all", entries[limit-1].Session)
	}

	all := make([]listed, len(entries))
	for i, e := range entries {
		all[i] = listed{Entry: e, Status: e.Status, Verdict: e.Label}
		if e.Running {
			all[i].Status = index.Running
		} else if e.Status == string(sessions.Incomplete) {
			all[i].Status = index.Interrupted
		}
	}
	kinds := kindsOf(a.investigations(store, os.Getenv))
	switch {
	case a.json:
		return a.printJSON(all)
	case len(all) > 0:
		return a.table(sessionRows(all))
	case q == index.Query{Limit: q.Limit}:
		a.say("there are no sessions in %s; casebook demo makes one", store.Dir())
	case q.Kind != "" && !slices.Contains(kinds, q.Kind):
		a.say("no session is of the kind %q; casebook's own are %s", q.Kind, text.List(kinds))
	default:
		a.say("no session in %s matches", store.Dir())
	}
	return nil
}

func sessionRows(all []listed) [][]string {
	rows := [][]string{{"SESSION", "STARTED (UTC)", "KIND", "STATUS", "VERDICT", "TITLE"}}
	for _, s := range all {
		started := "-"
		if !s.Started.IsZero() {
			started = s.Started.UTC().Format("2006-01-02 15:04")
		}
		title := cmp.Or(s.Title, "-")
		if s.Error != "" {
			title = "casebook verify says why"
		}
		rows = append(rows, []string{s.Session, started, cmp.Or(s.Kind, "-"), s.Status, cmp.Or(s.Verdict, "-"), text.Clip(title, 60)})
	}
	optional := func(heading string, cell func(listed) string) {
		if slices.ContainsFunc(all, func(s listed) bool { return cell(s) != "" }) {
			rows[0] = append(rows[0], heading)
			for i, s := range all {
				rows[i+1] = append(rows[i+1], cmp.Or(cell(s), "-"))
			}
		}
	}
	optional("APPROVAL", func(s listed) string { return s.Approval })
	optional("OUTCOME", func(s listed) string { return s.Outcome })
	optional("FOUND IN", func(s listed) string { return text.Clip(s.Matched, 40) })
	return rows
}
