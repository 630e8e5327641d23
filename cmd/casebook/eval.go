package main

import (
	"bytes"
	"cmp"
	"fmt"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"github.com/casebook/casebook/evals"
	"github.com/casebook/casebook/internal/app/rulestore"
	"github.com/casebook/casebook/internal/base/text"
	"github.com/casebook/casebook/internal/store/disk"
	"github.com/casebook/casebook/runtime"
	"github.com/casebook/casebook/sessions"
)

func (a *app) evalCommand() *cobra.Command {
	var o evals.Options
	var installed bool
	var closed bool
	command := &cobra.Command{
		Use:   "eval [DIR]",
		Short: "Replay fixtures and score labelled cases",
		Long: `Replay the embedded fixtures, or evaluate all that is below DIR: each transcript
is replayed, each folder with a case.json is investigated and scored, and so is
each log that a cases.jsonl labels as an attack or as benign.

It exits with 1 if a fixture's verdict or findings differ, or a case cannot be
run. Changed wording is shown, and fails nothing. Cases run in a store of their own, which is deleted unless --sessions names it.

With --closed it runs nothing, and says how often the verdicts of your own closed
cases were right, by kind and by stated confidence.`,
		Example: "  casebook eval\n  casebook eval ./cases --json\n  casebook eval ./attacks --rules ./sigma --set okta\n  casebook eval --closed",
		Args:    cobra.MaximumNArgs(1),
		RunE: func(command *cobra.Command, args []string) error {
			if closed {
				return a.scoreClosed(args)
			}
			rt, err := a.runtime()
			if err != nil {
				return err
			}
			if !a.storeNamed() {
				scratch, err := os.MkdirTemp("", "casebook-eval-")
				if err != nil {
					return err
				}
				defer os.RemoveAll(scratch)
				rt.Store = sessions.NewStore(scratch)
			}
			ctx, stop := interruptible(command.Context())
			defer stop()
			begun := 0
			if !command.Flags().Changed("rules") {
				o.Rules = nil // a score must not depend on this machine's settings
			}
			if installed {
				if o.Installed, err = a.ruleStore().Installed(); err != nil || o.Installed.Path == "" {
					return cmp.Or(err, rulestore.ErrNothingInstalled)
				}
			}
			o.Progress = func(name string) {
				if begun++; begun%25 == 0 {
					a.say("at %s (%d)", name, begun)
				}
			}
			results, err := o.Run(ctx, rt, strings.Join(args, ""))
			if err == nil {
				err = a.printResults(results)
			}
			if broken := results.Broken(); err == nil && broken > 0 {
				err = fmt.Errorf("%d of %d differed or could not be run", broken, begun)
			}
			return err
		},
	}
	command.Flags().StringArrayVar(&o.Rules, "rules", nil, "a file, folder or archive of Sigma rules to score with (`path`); may be repeated")
	command.Flags().StringSliceVar(&o.Sets, "set", nil, "score only the labelled logs whose set begins with one of these `names`")
	command.Flags().BoolVar(&installed, "installed-rules", false, "score with the rules that casebook rules update installed")
	a.rulesDirFlag(command.Flags())
	command.Flags().BoolVar(&closed, "closed", false, "score the store's closed cases")
	a.skillsFlag(command)
	command.AddCommand(a.recordCommand())
	return command
}

func (a *app) printResults(results evals.Results) error {
	if a.json {
		return a.printJSON(results)
	}
	var rows [][]string
	if len(results.Fixtures) > 0 {
		rows = append(rows, []string{"FIXTURE", "RESULT", "BRANCH OR DIFFERENCE"})
	}
	for _, f := range results.Fixtures {
		if f.Error != "" {
			rows = append(rows, []string{f.Name, "FAIL", f.Error})
		} else {
			rows = append(rows, []string{f.Name, "pass", cmp.Or(strings.Join(f.Branch, " → "), "-")})
		}
		for _, reworded := range f.Wording {
			rows = append(rows, []string{"", "wording", reworded.Error()})
		}
		if f.Build != "" {
			rows = append(rows, []string{"", "note", f.Build})
		}
	}
	if s := results.Scores; s != nil {
		if len(rows) > 0 {
			rows = append(rows, nil)
		}
		rows = append(rows, []string{"CASE", "RESULT", "VERDICT", "CONF.", "FIRST SUSPECT", "TRUTH"})
		for _, c := range results.Cases {
			first := append(c.Suspects, "-")[0]
			rows = append(rows, []string{c.Name, grade(c) + failures(c), cmp.Or(c.Label, "-"), fmt.Sprintf("%.2f", c.Confidence),
				text.Clip(first, 42), cmp.Or(c.Error, c.Truth.Label, strings.Join(c.Truth.RootCause, ", "), "no fault")})
		}
		rows = append(append(rows, nil), scoreRows(s)...)
	}
	if b := results.Briefings; b.SourceCoverage.Of > 0 {
		rows = append(rows, nil, []string{"source coverage", b.SourceCoverage.String()}, []string{"uncited sentences", b.Uncited.String()})
	}
	if len(rows) > 0 && len(results.Samples) > 0 {
		rows = append(rows, nil)
	}
	return a.table(append(rows, detectionRows(results)...))
}

func detectionRows(results evals.Results) (rows [][]string) {
	if len(results.Samples) == 0 {
		return nil
	}
	for _, s := range results.Samples {
		if s.Error != "" {
			rows = append(rows, []string{"ERROR " + s.File + ": " + s.Error})
		}
	}
	rows = append(rows, []string{"SET", "ATTACKS FLAGGED", "BENIGN FLAGGED"})
	for _, d := range results.Detections {
		rows = append(rows, []string{d.Set, d.Attacks.String(), d.Benign.String()})
	}
	return rows
}

// scoreRows leaves out the scores that no case bears on.
func scoreRows(s *evals.Scores) (rows [][]string) {
	row := func(name string, share evals.Share) {
		if share.Of > 0 {
			rows = append(rows, []string{name, share.String()})
		}
	}
	row("cause ranked first", s.First)
	row("cause in the first three", s.FirstThree)
	row("cause named outright", s.Named)
	row("abstained on a fault", s.AbstainedOnFault)
	row("abstained with no fault", s.AbstainedOnHealthy)
	row("verdict right", s.Labelled)
	row("right at confidence 0.8 or more", s.Confident)
	return rows
}

func grade(c evals.Case) string {
	switch {
	case c.Error != "":
		return "ERROR"
	case c.Right():
		return "right"
	case c.Abstained:
		return "abstained"
	case c.Rank > 0:
		return fmt.Sprintf("ranked %d", c.Rank)
	}
	return "wrong"
}

func failures(c evals.Case) string {
	if len(c.FailedChecks) == 0 {
		return ""
	}
	return ", " + text.Count(len(c.FailedChecks), "failed check")
}

func (a *app) recordCommand() *cobra.Command {
	var output string
	command := &cobra.Command{
		Use:   "record ID",
		Short: "Turn a session into a fixture, with its secrets removed",
		Long: `Write a complete session as a fixture that casebook eval replays. Credentials are
masked and the folders of its inputs are left out. Names, addresses and quoted
lines stay, so read it before you share it.`,
		Example: "  casebook eval record 7Q3ZK --output cases/checkout-outage.jsonl\n  casebook eval cases",
	}
	command.Flags().StringVarP(&output, "output", "o", "", "the `file` to write (default <id>.jsonl)")
	return a.onSessions(command, nil, func(rt *runtime.Runtime, ids []string) error {
		fixture, err := evals.Record(command.Context(), rt, ids[0])
		if err != nil {
			return err
		}
		output = cmp.Or(output, ids[0]+".jsonl")
		if _, err := os.Lstat(output); err == nil {
			return withHint(fmt.Errorf("%s already exists", output), "name another file with --output")
		}
		if err := disk.Keep(disk.OS{}, output, bytes.NewReader(fixture)); err != nil {
			return err
		}
		return a.print(struct {
			Fixture string `json:"fixture"`
		}{output}, "wrote %s", output)
	})
}
