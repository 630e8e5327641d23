package main

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/casebook/casebook/handoff"
	"github.com/casebook/casebook/internal/app/desk"
	"github.com/casebook/casebook/runtime"
	"github.com/casebook/casebook/sessions"
)

func (a *app) handoffCommand() *cobra.Command {
	var end ending
	command := &cobra.Command{
		Use:   "handoff ID",
		Short: "Print a session's report, rebuilt from its transcript",
		Long: `Rebuild a session's report from its transcript alone, rewrite handoffs/<id>.json
and print it. The same transcript always gives the same bytes.`,
		Example: "  casebook handoff 7Q3ZK > report.md\n  casebook handoff 7Q3ZK --format pdf > report.pdf\n  casebook handoff --all --json",
	}
	formatFlag(command, &end.format, handoff.Markdown)
	command.Flags().BoolVar(&end.oneLine, "all", false, "do so for every session; JSON is then one handoff a line")
	return a.onSessions(command, &end.oneLine, func(rt *runtime.Runtime, ids []string) error {
		format := a.formatOf(end)
		if end.oneLine && (format == handoff.PDF || format == handoff.HTML) {
			return usage(fmt.Errorf("one %s file holds one handoff: give a session's id in place of --all", format))
		}
		var headed bool // several sessions make one table
		return a.each(command, ids, func(id string) error {
			state, err := rt.Store.Read(id)
			if err != nil {
				return err
			}
			h, err := desk.SaveHandoff(rt.Store, state)
			if h.Session == "" {
				return err
			}
			if err != nil { // a full or read-only store can still be read
				a.say("warning: %v", err)
			}
			if format != handoff.CSV || !headed {
				headed = true
				return a.printHandoff(h, end)
			}
			table, err := h.Render(format)
			if _, rows, _ := bytes.Cut(table, []byte("\n")); err == nil {
				_, err = a.stdout.Write(rows)
			}
			return err
		})
	})
}

func formatFlag(command *cobra.Command, format *string, usual handoff.Format) {
	var names []string
	for _, f := range handoff.Formats() {
		names = append(names, string(f))
	}
	*format = string(usual)
	command.Flags().Var(oneOf(format, names...), "format", "the handoff's `format`: "+strings.Join(names, ", "))
}

func renderJSON(state *sessions.SessionArtifactContext) (handoff.Handoff, []byte, error) {
	h, err := handoff.New(state)
	if err != nil {
		return h, nil, err
	}
	content, err := h.Render(handoff.JSON)
	return h, content, err
}

func (a *app) formatOf(e ending) handoff.Format {
	if a.json {
		return handoff.JSON
	}
	return handoff.Format(e.format)
}

// atTerminal reports whether results go to a terminal, which binary data would upset.
func (a *app) atTerminal() bool {
	f, ok := a.stdout.(*os.File)
	return ok && term.IsTerminal(int(f.Fd()))
}

func (a *app) printHandoff(h handoff.Handoff, e ending) error {
	format := a.formatOf(e)
	if format == handoff.PDF && a.atTerminal() {
		return withHint(errors.New("a PDF is not for a terminal"), "casebook handoff "+h.Session+a.sessionsArgument()+" --format pdf > report.pdf")
	}
	if format == handoff.JSON && e.oneLine {
		return a.printJSON(h)
	}
	content, err := h.Render(format)
	if err != nil {
		return err
	}
	if e.oneLine && format != handoff.CSV {
		content = append(content, '\n') // to set it apart from the next
	}
	_, err = a.stdout.Write(content)
	return err
}
