package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/casebook/casebook/internal/app/rulestore"
	"github.com/casebook/casebook/internal/base/text"
)

// listedTechniques is how many techniques casebook rules list shows without --all.
const listedTechniques = 10

func (a *app) rulesDirFlag(flags *pflag.FlagSet) {
	flags.StringVar(&a.rulesDir, "rules-dir", "", "the `folder` of installed rules (default casebook/rules in your data folder)")
}

// rulesFlags are for the commands that triage logs.
func (a *app) rulesFlags(flags *pflag.FlagSet, own *[]string) {
	flags.StringArrayVar(own, "rules", nil, "a file, folder, .zip or .tar.gz of your Sigma rules (`path`); may be repeated")
	a.installedRulesFlags(flags)
}

func (a *app) installedRulesFlags(flags *pflag.FlagSet) {
	flags.BoolVar(&a.noInstalledRules, "no-installed-rules", false, "leave out the rules that casebook rules update installed")
	a.rulesDirFlag(flags)
}

// ruleStore has no folder if the user has none for data, or wants no installed rules.
func (a *app) ruleStore() rulestore.Store {
	data, err := dataDir()
	switch {
	case a.noInstalledRules, a.rulesDir == "" && err != nil:
		return rulestore.Store{}
	case a.rulesDir != "":
		return rulestore.Store{Dir: a.rulesDir}
	}
	return rulestore.Store{Dir: filepath.Join(data, "casebook", "rules")}
}

func (a *app) rulesCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "rules",
		Short: "Install SigmaHQ's detection rules, and see what they cover",
		Long: `Once installed, SigmaHQ's rules are run on every log beside the built-in ones,
by the server and MCP too. Each match names the rule's author.`,
		Example: "  casebook rules update\n  casebook rules list",
		Args:    cobra.NoArgs,
		RunE:    func(command *cobra.Command, _ []string) error { return command.Help() },
	}
	a.rulesDirFlag(command.PersistentFlags())
	command.AddCommand(a.rulesUpdateCommand(), a.rulesListCommand(), a.rulesPinCommand(),
		a.releaseCommand("unpin", "Let the next update change the release", rulestore.Store.Unpin),
		a.releaseCommand("rollback", "Go back to the release installed before, and pin it", rulestore.Store.RollBack),
		a.switchCommand("disable", "Switch installed rules off, by id, title or signal", rulestore.Store.Disable),
		a.switchCommand("enable", "Switch disabled rules on again", rulestore.Store.Enable))
	return command
}

// download is a change to the installed rules that needs GitHub.
type download func(context.Context, rulestore.GitHub) (rulestore.State, error)

// downloads gives a command the flags that forbid a download, and returns what runs one.
func downloads(command *cobra.Command) func(download) (rulestore.State, error) {
	var offline, noThirdParty bool
	privacyFlags(command.Flags(), &offline, &noThirdParty)
	return func(run download) (state rulestore.State, err error) {
		ctx, stop := interruptible(command.Context())
		defer stop()
		if offline || noThirdParty {
			err = errors.New("--offline and --no-third-party forbid a download from GitHub")
		} else if state, err = run(ctx, rulestore.NewGitHub(version(), os.Getenv)); err == nil {
			return state, nil
		}
		return state, withHint(err, "with no network, fetch sigma_all_rules.zip from https://github.com/SigmaHQ/sigma/releases elsewhere, and run: casebook rules update sigma_all_rules.zip")
	}
}

func (a *app) rulesUpdateCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "update [ARCHIVE]",
		Short: "Install SigmaHQ's latest release, or the rules in an archive",
		Long: `Download SigmaHQ's latest release from GitHub and put it in use. With no network,
give a .zip, a .tar.gz or a folder of rules. A pinned release stays in use.`,
		Example: "  casebook rules update\n  casebook rules update sigma_all_rules.zip",
		Args:    cobra.MaximumNArgs(1),
	}
	online := downloads(command)
	command.RunE = func(_ *cobra.Command, args []string) error {
		if len(args) == 1 {
			return a.printRelease(a.ruleStore().Install(args[0]))
		}
		return a.printRelease(online(a.ruleStore().Update))
	}
	return command
}

func (a *app) rulesPinCommand() *cobra.Command {
	command := &cobra.Command{
		Use:     "pin [RELEASE]",
		Short:   "Keep a release in use until unpin, downloading it if it is not installed",
		Example: "  casebook rules pin\n  casebook rules pin r2025-10-01",
		Args:    cobra.MaximumNArgs(1),
	}
	online := downloads(command)
	command.RunE = func(_ *cobra.Command, args []string) error {
		store, name := a.ruleStore(), strings.Join(args, "")
		if name == "" || store.Has(name) {
			return a.printRelease(store.Pin(name))
		}
		return a.printRelease(online(func(ctx context.Context, from rulestore.GitHub) (rulestore.State, error) {
			return store.Fetch(ctx, from, name)
		}))
	}
	return command
}

func (a *app) releaseCommand(name, short string, change func(rulestore.Store) (rulestore.State, error)) *cobra.Command {
	return &cobra.Command{
		Use: name, Short: short, Example: "  casebook rules " + name, Args: cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error { return a.printRelease(change(a.ruleStore())) },
	}
}

func (a *app) switchCommand(name, short string, change func(rulestore.Store, ...string) ([]rulestore.Rule, error)) *cobra.Command {
	return &cobra.Command{
		Use: name + " RULE...", Short: short, Example: "  casebook rules " + name + " 'Hidden Local User Creation'", Args: cobra.MinimumNArgs(1),
		RunE: func(_ *cobra.Command, args []string) error {
			rules, err := change(a.ruleStore(), args...)
			if err != nil {
				return err
			}
			var named []string
			for _, r := range rules {
				named = append(named, fmt.Sprintf("%s (%s)", r.Title, r.ID))
			}
			return a.print(rules, "%sd %s", name, text.List(named))
		},
	}
}

func (a *app) printRelease(state rulestore.State, err error) error {
	if err != nil {
		return err
	}
	return a.print(state, "using %s", describeRelease(state))
}

func describeRelease(state rulestore.State) string {
	release, _ := state.Current()
	said := fmt.Sprintf("%s: %s, published %s", release.Name, text.Count(release.Rules, "rule"), age(release.Published))
	if n := len(release.Unusable); n > 0 {
		said += fmt.Sprintf("; %d more cannot be run, and casebook rules list --all says why", n)
	}
	if n := len(state.Disabled); n > 0 {
		said += fmt.Sprintf("; %d disabled", n)
	}
	if state.Pinned {
		said += "; it is pinned until casebook rules unpin"
	}
	return said
}

func age(published time.Time) string {
	if published.IsZero() {
		return "on an unknown date"
	}
	return fmt.Sprintf("%s (%s ago)", published.Format(time.DateOnly), text.Count(max(int(time.Since(published).Hours()/24), 0), "day"))
}

func (a *app) rulesListCommand() *cobra.Command {
	var all bool
	command := &cobra.Command{
		Use:     "list",
		Short:   "Show the installed releases, their age, and what the rules cover",
		Example: "  casebook rules list\n  casebook rules list --all",
		Args:    cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error {
			state, err := a.ruleStore().State()
			if err != nil {
				return err
			}
			coverage, err := a.ruleStore().Coverage(state)
			switch {
			case err != nil:
				return err
			case a.json:
				return a.printJSON(struct {
					rulestore.State
					rulestore.Coverage
				}{state, coverage})
			}
			return a.table(slices.Concat(releaseRows(state, all), coverageRows(coverage, all)))
		},
	}
	command.Flags().BoolVar(&all, "all", false, "list every log source and technique, and the rules that cannot be run")
	return command
}

func releaseRows(state rulestore.State, all bool) [][]string {
	current, ok := state.Current()
	if !ok {
		return [][]string{{rulestore.ErrNothingInstalled.Error()}, nil}
	}
	rows := [][]string{{"RELEASE", "RULES", "PUBLISHED", "STATE"}}
	for _, r := range slices.Backward(state.Releases) {
		use := "kept"
		if r.Name == state.InUse {
			if use = "in use"; state.Pinned {
				use = "in use, pinned"
			}
		}
		rows = append(rows, []string{r.Name, strconv.Itoa(r.Rules), age(r.Published), use})
	}
	for _, r := range state.Disabled {
		rows = append(rows, []string{fmt.Sprintf("disabled: %s (%s)", r.Title, r.ID)})
	}
	if all {
		for _, reason := range current.Unusable {
			rows = append(rows, []string{"cannot be run: " + reason})
		}
	}
	return append(rows, nil)
}

func coverageRows(c rulestore.Coverage, all bool) (rows [][]string) {
	section := func(heading string, counts []rulestore.Count) {
		rows = append(rows, []string{heading, "BUILT IN", "INSTALLED"})
		for _, n := range counts {
			rows = append(rows, []string{strings.TrimSpace(n.Name + " " + n.Title), strconv.Itoa(n.BuiltIn), strconv.Itoa(n.Installed)})
		}
		rows = append(rows, nil)
	}
	if all {
		section("LOG SOURCE", c.Sources)
		section("TECHNIQUE", c.Techniques)
		return rows[:len(rows)-1]
	}
	section("LOG SOURCE", c.Products)
	section("TECHNIQUE", c.Techniques[:min(len(c.Techniques), listedTechniques)])
	return append(rows, []string{fmt.Sprintf("--all lists all %d log sources and %d techniques", len(c.Sources), len(c.Techniques))})
}
