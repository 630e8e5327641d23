package main

import (
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/casebook/casebook/runtime"
)

// replayed is what replay --json prints.
type replayed struct {
	Session string `json:"session"`
	// Identical is false if anything differs, even if only the wording does.
	Identical bool `json:"identical"`
	// Difference is the first changed conclusion.
	Difference *runtime.Difference   `json:"difference,omitempty"`
	Wording    []*runtime.Difference `json:"wording,omitempty"`
	// Build says how this build differs from the one that ran the session.
	Build string `json:"build,omitempty"`
}

func (a *app) replayCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "replay ID",
		Short: "Run a session's steps again on its recorded results",
		Long: `Run a session's steps again, with this release's reasoning, on the tool results
in its transcript. No tool is called, no evidence is read and nothing is written.

It exits with 1 if the verdict or a finding differs, and names the first such
difference. Changed wording is shown, and exits with 0.`,
		Example: "  casebook replay 7Q3ZK",
	}
	return a.onSessions(command, nil, func(rt *runtime.Runtime, ids []string) error {
		f, err := rt.Store.Transcript(ids[0])
		if err != nil {
			return err
		}
		defer f.Close()
		compared, err := rt.Compare(command.Context(), f)
		difference, differs := errors.AsType[*runtime.Difference](err)
		if err != nil && !differs {
			return err
		}
		err = a.printReplay(replayed{
			Session: ids[0], Identical: !differs && len(compared.Wording) == 0,
			Difference: difference, Wording: compared.Wording, Build: compared.Build,
		})
		if differs {
			return errors.Join(exitError, err)
		}
		return err
	})
}

func (a *app) printReplay(r replayed) error {
	if a.json {
		return a.printJSON(r)
	}
	rows := [][]string{{r.Session + " replays to the same result"}}
	if r.Difference != nil {
		rows[0][0] = fmt.Sprintf("%s: %v", r.Session, r.Difference)
	} else if !r.Identical {
		rows[0][0] = r.Session + " replays to the same verdict and findings, in other words"
	}
	for _, reworded := range r.Wording {
		rows = append(rows, []string{"wording: " + reworded.Error()})
	}
	if r.Build != "" {
		rows = append(rows, []string{"note: " + r.Build + ". A replay reads no evidence, so a new investigation may find more or less."})
	}
	return a.table(rows)
}
