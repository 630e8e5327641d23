package main

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"os/user"
	"path/filepath"
	goruntime "runtime"
	"slices"
	"strings"
	"text/tabwriter"

	"github.com/spf13/cobra"

	"github.com/casebook/casebook/evals"
	"github.com/casebook/casebook/internal/app/delivery"
	"github.com/casebook/casebook/internal/app/view"
	"github.com/casebook/casebook/internal/base/text"
	"github.com/casebook/casebook/runtime"
	"github.com/casebook/casebook/sessions"
	"github.com/casebook/casebook/skills"
	"github.com/casebook/casebook/steps"
	"github.com/casebook/casebook/transcripts"
)

// app is what all commands share.
type app struct {
	stdin          io.Reader
	stdout, stderr io.Writer
	monitor        *view.Monitor // made with the runtime

	sessions         string
	json             bool
	skillDirs        []string
	config           string
	rateShare        share
	rulesDir         string
	noInstalledRules bool
	// offline and noThirdParty are the flags of a command that goes on with a case.
	offline, noThirdParty bool
	// origins says where each setting that is set came from.
	origins map[string]string
	// parsed is set once the command line has been accepted.
	parsed bool
	// logging is set once standard error is a log, where progress has no place.
	logging bool
}

func (a *app) store() (*sessions.Store, error) {
	if a.sessions != "" {
		return sessions.NewStore(a.sessions), nil
	}
	data, err := dataDir()
	if err != nil {
		return nil, withHint(fmt.Errorf("find a folder for sessions: %w", err), "name one with --sessions or CASEBOOK_SESSIONS")
	}
	return sessions.NewStore(filepath.Join(data, "casebook")), nil
}

// storeNamed reports whether this very command line names the store.
func (a *app) storeNamed() bool { return a.origins["sessions"] == "--sessions" }

// dataDir is where each system keeps a user's data.
func dataDir() (string, error) {
	if dir := os.Getenv("XDG_DATA_HOME"); filepath.IsAbs(dir) {
		return dir, nil
	}
	switch goruntime.GOOS {
	case "windows":
		return os.UserCacheDir() // the local application data, which does not roam
	case "darwin":
		return os.UserConfigDir() // Application Support
	}
	home, err := os.UserHomeDir()
	return filepath.Join(home, ".local", "share"), err
}

// runtime joins the store, the investigations and the skills.
func (a *app) runtime() (*runtime.Runtime, error) {
	store, err := a.store()
	if err != nil {
		return nil, err
	}
	loaded, err := skills.Load(a.skillDirs...)
	if err != nil {
		return nil, err
	}
	a.monitor = view.NewMonitor(a.stderr, os.Getenv)
	rt := &runtime.Runtime{Store: store, Release: version(), Skills: loaded, Secrets: keys(), Getenv: os.Getenv, Investigations: a.investigations(store, os.Getenv), Recordings: evals.Recordings()}
	for _, skill := range loaded {
		a.warnOf(skill, rt.Investigations)
	}
	return rt, nil
}

func (a *app) investigations(store *sessions.Store, getenv func(string) string) []runtime.Investigation {
	all := steps.All(steps.Config{
		Getenv: getenv, CacheDir: filepath.Join(store.Dir(), "cache"), Version: version(), Progress: a.reading,
		Store: store, RateShare: float64(a.rateShare), RulesDir: a.ruleStore().Dir,
	})
	return append(all, delivery.Investigation(store, getenv))
}

func (a *app) reading(name string, done, size int64) {
	if !a.logging {
		a.monitor.Reading(name, done, size)
	}
}

// warnOf says what a skill's author would wrongly believe to be in force.
func (a *app) warnOf(skill skills.Skill, investigations []runtime.Investigation) {
	if len(skill.Ignored) > 0 {
		a.say("skill %s cannot widen permissions, so this is ignored: %s", skill.Name, text.List(skill.Ignored))
	}
	if kinds := kindsOf(investigations); skill.Source != "built-in" && !slices.Contains(kinds, skill.Investigation) {
		a.say("skill %s is not used: set its metadata.investigation to one of %s", skill.Name, strings.Join(kinds, ", "))
	}
}

func kindsOf(investigations []runtime.Investigation) (kinds []string) {
	for _, inv := range investigations {
		kinds = append(kinds, inv.Kind)
	}
	return kinds
}

func (a *app) skillsFlag(command *cobra.Command) {
	command.Flags().StringArrayVar(&a.skillDirs, "skills", nil, "a `folder` of <name>/SKILL.md files that add to the skills or override them")
}

// onSessions makes a command take one session's id or, where all is not nil,
// --all. run is given whole ids, oldest first.
func (a *app) onSessions(command *cobra.Command, all *bool, run func(rt *runtime.Runtime, ids []string) error) *cobra.Command {
	command.Args = func(_ *cobra.Command, args []string) error {
		switch every := all != nil && *all; {
		case every && len(args) > 0:
			return errors.New("give a session's id or --all, not both")
		case !every && len(args) != 1:
			return errors.New("give one session's id, or a unique start or end of it")
		}
		return nil
	}
	command.RunE = func(_ *cobra.Command, args []string) error {
		rt, err := a.runtime()
		if err != nil {
			return err
		}
		ids := args
		if len(args) == 0 {
			ids, err = rt.Store.IDs()
		} else {
			ids[0], err = rt.Store.Resolve(args[0])
		}
		if err != nil {
			return err
		}
		return run(rt, ids)
	}
	return command
}

// say tells the person at the terminal something that is no result.
func (a *app) say(format string, args ...any) {
	fmt.Fprintln(a.stderr, text.Line(fmt.Sprintf(format, args...)))
}

// print writes one line of a result, or with --json the value that it stands for.
func (a *app) print(value any, format string, args ...any) error {
	if a.json {
		return a.printJSON(value)
	}
	_, err := fmt.Fprintln(a.stdout, text.Line(fmt.Sprintf(format, args...)))
	return err
}

func (a *app) printJSON(value any) error {
	encoded, err := transcripts.Marshal(value)
	if err == nil {
		_, err = a.stdout.Write(append(text.SafeJSON(encoded), '\n'))
	}
	return err
}

// table prints rows in columns.
func (a *app) table(rows [][]string) error {
	w := tabwriter.NewWriter(a.stdout, 0, 0, 2, ' ', 0)
	for _, row := range rows {
		for i, cell := range row {
			row[i] = text.Line(cell)
		}
		fmt.Fprintln(w, strings.TrimRight(strings.Join(row, "\t"), "\t"))
	}
	return w.Flush()
}

// operator names who is at the terminal.
func operator() string {
	if u, err := user.Current(); err == nil {
		return u.Username
	}
	return cmp.Or(os.Getenv("USER"), "unknown")
}
