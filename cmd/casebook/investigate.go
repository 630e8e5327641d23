package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/casebook/casebook/handoff"
	"github.com/casebook/casebook/internal/app/desk"
	"github.com/casebook/casebook/internal/app/suppress"
	"github.com/casebook/casebook/internal/store/inputs"
	"github.com/casebook/casebook/runtime"
	"github.com/casebook/casebook/sessions"
	"github.com/casebook/casebook/sessions/artifacts"
	"github.com/casebook/casebook/steps/incident"
	"github.com/casebook/casebook/transcripts"
)

// ending says how to present a finished run.
type ending struct {
	format string
	failOn string
	// oneLine prints JSON on one line, as one of several.
	oneLine bool
}

func (e *ending) flags(command *cobra.Command) {
	formatFlag(command, &e.format, handoff.Brief)
	command.Flags().Var(oneOf(&e.failOn, "low", "medium", "high", "critical", "suspicious", "malicious"), "fail-on",
		"exit with 4 if the verdict is at least this `severity`: low, medium, high, critical, suspicious or malicious; with 3 if it is inconclusive")
}

// investigation is the flags and the run that every kind of investigation shares.
type investigation struct {
	ending
	settings transcripts.Settings
	models   modelFlags
	suppress []string
}

func (inv *investigation) settingFlags(flags *pflag.FlagSet) {
	defer under(sharedHeading, flags)()
	privacyFlags(flags, &inv.settings.Offline, &inv.settings.NoThirdParty)
	flags.StringSliceVar(&inv.settings.Own, "own", nil, "your own `domains and ranges`, which are never sent to a look-up service")
	flags.StringSliceVar(&inv.settings.LookupServices, "lookup-services", nil,
		"the keyless `services` that may be asked about what a log or file holds: "+strings.Join(keylessServices, ", ")+", or all")
	flags.DurationVar(&inv.settings.ApprovalTTL, "approval-ttl", runtime.DefaultApprovalTTL, "how long a proposed action, and its approval, stand")
	flags.StringArrayVar(&inv.suppress, "suppress", nil, "a `file` of signals that are known noise, each with an entity, a reason and an expiry")
	flags.StringVar(&inv.settings.Reports, "output-dir", "", "a `folder` that gets each report as .md and .json")
	inv.models.add(flags)
}

// keylessServices are the look-up tools that work without a key.
var keylessServices = []string{"ip_lookup", "whois_lookup", "passive_dns"}

func privacyFlags(flags *pflag.FlagSet, offline, noThirdParty *bool) {
	flags.BoolVar(offline, "offline", false, "send nothing off this machine")
	flags.BoolVar(noThirdParty, "no-third-party", false, "use only your own services")
}

// resolve checks the flags, and returns the settings that they make.
func (inv *investigation) resolve() (transcripts.Settings, error) {
	settings := inv.settings
	if settings.ApprovalTTL <= 0 {
		return settings, usage(errors.New("--approval-ttl must be more than zero"))
	}
	settings.LookupServices = nil
	for _, name := range inv.settings.LookupServices {
		switch name = strings.ToLower(strings.TrimSpace(name)); {
		case name == "all":
			settings.LookupServices = append(settings.LookupServices, keylessServices...)
		case slices.Contains(keylessServices, name):
			settings.LookupServices = append(settings.LookupServices, name)
		default:
			return settings, usage(fmt.Errorf("--lookup-services takes %s, or all; the other services are turned on by their keys", strings.Join(keylessServices, ", ")))
		}
	}
	if settings.Reports != "" {
		var err error
		if settings.Reports, err = filepath.Abs(settings.Reports); err == nil {
			err = os.MkdirAll(settings.Reports, 0o700)
		}
		if err != nil {
			return settings, fmt.Errorf("--output-dir: %w", err)
		}
	}
	for _, path := range inv.suppress {
		rules, err := suppress.ReadFile(path)
		if err != nil {
			return settings, fmt.Errorf("--suppress %s: %w", path, inputs.Cause(err))
		}
		for _, rule := range rules {
			settings.Suppressions = append(settings.Suppressions, transcripts.Suppression(rule))
		}
	}
	return settings, inv.models.apply(&settings)
}

// preparer builds a request from a command's arguments.
type preparer func(ctx context.Context, rt *runtime.Runtime, args []string) (runtime.Request, error)

// sequel writes what else a command was asked for, once its session is complete.
type sequel func(ctx context.Context, store *sessions.Store, state *sessions.SessionArtifactContext) error

// investigates makes a command run the request that prepare builds from its arguments.
func (a *app) investigates(command *cobra.Command, prepare preparer, sequels ...sequel) *cobra.Command {
	defer under(sharedHeading, command.Flags())()
	var inv investigation
	inv.flags(command)
	a.skillsFlag(command)
	inv.settingFlags(command.Flags())
	workers := temporalFlags(command)

	command.RunE = func(command *cobra.Command, args []string) error {
		settings, err := inv.resolve()
		if err != nil {
			return err
		}
		rt, err := a.runtime()
		if err != nil {
			return err
		}
		request, err := prepare(command.Context(), rt, args)
		if err != nil {
			return err
		}
		settings.Allow = request.Settings.Allow
		request.Settings = settings
		ctx, stop := interruptible(command.Context())
		defer stop()
		hangUp, err := workers.takeOver(ctx, a, rt, settings.Offline)
		if err != nil {
			return err
		}
		defer hangUp()
		settle := a.monitor.Watch(&rt.Hooks, rt.Store)
		state, err := rt.Start(ctx, request)
		settle()
		concluded := a.conclude(rt.Store, state, err, inv.ending)
		if err != nil {
			return concluded
		}
		for _, then := range sequels {
			if err := then(ctx, rt.Store, state); err != nil {
				return err
			}
		}
		return concluded
	}
	return command
}

// interruptible turns the first Ctrl-C into a clean stop. The second one kills,
// which loses nothing either.
func interruptible(ctx context.Context) (context.Context, context.CancelFunc) {
	ctx, stop := signal.NotifyContext(ctx, os.Interrupt, syscall.SIGTERM)
	context.AfterFunc(ctx, stop)
	return ctx, stop
}

// conclude saves and prints the handoff of a run that ended with err.
func (a *app) conclude(store *sessions.Store, state *sessions.SessionArtifactContext, err error, e ending) error {
	_, recorded := errors.AsType[*transcripts.Failure](err)
	_, damaged := errors.AsType[*transcripts.DamageError](err)
	_, refused := errors.AsType[*runtime.RefusedError](err)
	switch {
	case state == nil || damaged || refused:
		return err
	case errors.Is(err, sessions.ErrForeign):
		return withHint(err, "if you trust its sender: casebook resume "+state.ID+" --trust"+a.sessionsArgument())
	case err != nil && !recorded:
		if errors.Is(err, context.Canceled) {
			_, _ = desk.SaveHandoff(store, state) // a cache; the interruption is the thing to report
		}
		return withHint(err, "go on with: casebook resume "+state.ID+a.sessionsArgument())
	}
	h, failed := desk.SaveHandoff(store, state)
	if failed != nil {
		return withHint(failed, "print it with: casebook handoff "+state.ID+a.sessionsArgument())
	}
	if h.Items != nil && (a.json || e.format == string(handoff.JSON)) {
		failed = a.printItems(store, h.Items)
	} else {
		failed = a.printHandoff(h, e)
	}
	if dir := state.Start.Settings.Reports; failed == nil && err == nil && dir != "" && h.Parent == "" && !store.Foreign(state.ID) {
		if failed = writeReports(store, dir, h); failed != nil {
			return withHint(failed, "write the reports with: casebook resume "+state.ID+a.sessionsArgument())
		}
		a.say("the reports are in %s", dir)
	}
	if failed = cmp.Or(failed, noteRecheck(store, state)); failed != nil {
		return failed
	}
	switch {
	case err != nil:
		return withHint(err, "the handoff says how to go on")
	case e.failOn != "" && reaches(h, artifacts.SeverityOf(e.failOn)):
		return exitFailOn
	case len(h.FailedChecks()) > 0, e.failOn != "" && h.Verdict.Abstained:
		return exitCheckFailed
	}
	return nil
}

// reaches reports whether a verdict is at least that severe. An incident's
// label is a hypothesis, which counts as its gravest finding.
func reaches(h handoff.Handoff, threshold artifacts.Severity) bool {
	if h.Verdict.Abstained {
		return false
	}
	if h.Kind != incident.Kind && h.Kind != incident.RecheckKind {
		return artifacts.SeverityOf(h.Verdict.Label).Rank() >= threshold.Rank()
	}
	return slices.ContainsFunc(h.Findings, func(f artifacts.Finding) bool { return f.Severity.Rank() >= threshold.Rank() })
}

// sessionsArgument repeats --sessions in a command that the user may copy.
func (a *app) sessionsArgument() string {
	switch {
	case !a.storeNamed():
		return ""
	case strings.ContainsAny(a.sessions, " \t\"'$&;|<>()*?`"):
		return " --sessions '" + strings.ReplaceAll(a.sessions, "'", `'\''`) + "'"
	}
	return " --sessions " + a.sessions
}

// choice is a flag that takes one of a few words.
type choice struct {
	value   *string
	allowed []string
}

func oneOf(value *string, allowed ...string) choice { return choice{value, allowed} }

func (c choice) String() string { return *c.value }
func (c choice) Type() string   { return "string" }

func (c choice) Set(word string) error {
	if word = strings.ToLower(word); !slices.Contains(c.allowed, word) {
		return fmt.Errorf("it must be one of: %s", strings.Join(c.allowed, ", "))
	}
	*c.value = word
	return nil
}
