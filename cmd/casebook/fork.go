package main

import (
	"errors"
	"fmt"
	"slices"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/casebook/casebook/runtime"
	"github.com/casebook/casebook/steps/alert"
	alerttools "github.com/casebook/casebook/steps/alert/tools"
	"github.com/casebook/casebook/transcripts"
)

func (a *app) forkCommand() *cobra.Command {
	var (
		inv       investigation
		rules     alerttools.Options
		installed bool
	)
	command := &cobra.Command{
		Use:   "fork ID",
		Short: "Run a case again as a new one, with other settings",
		Long: `Run a finished case again as a new session, with another model, other rules or a
suppression. What you do not set stays as it was. Each recorded result that the
change does not affect is used again, and no action is repeated.`,
		Example: "  casebook fork 7Q3ZK --suppress noise.yaml\n  casebook fork 7Q3ZK --provider none",
		RunE: func(command *cobra.Command, args []string) error {
			if len(args) != 1 {
				return usage(errors.New("give one case's id, or a unique start or end of it"))
			}
			given, err := inv.resolve()
			if err != nil {
				return err
			}
			rt, id, err := a.reopen(args[0])
			if err != nil {
				return err
			}
			of, err := rt.Store.Read(id)
			if err != nil {
				return err
			}
			for _, flag := range []string{"rules", "blocklist", "allowlist", "current-rules"} {
				if command.Flags().Changed(flag) && of.Start.Kind != alert.Kind {
					return usage(fmt.Errorf("--%s is for an alert, and this case is of the kind %s", flag, of.Start.Kind))
				}
			}
			request := runtime.Request{Settings: forked(of.Start.Settings, given, command.Flags())}
			if installed {
				rules.Installed, err = a.ruleStore().Installed()
			}
			if err == nil && of.Start.Kind == alert.Kind {
				request.Input, err = alerttools.WithRules(command.Context(), of, rules)
			}
			if err != nil {
				return err
			}
			fork, err := rt.Fork(id, request)
			if err != nil {
				return a.advise(id, err)
			}
			state, err := a.goOn(command, rt, fork)
			defer a.say("to see what changed: casebook diff %s %s%s", id, fork, a.sessionsArgument())
			return a.conclude(rt.Store, state, err, inv.ending)
		},
	}
	flags := command.Flags()
	flags.StringArrayVar(&rules.Rules, "rules", nil, "for an alert, Sigma rules in place of those that you gave it (`path`); may be repeated")
	flags.StringArrayVar(&rules.Blocklists, "blocklist", nil, "for an alert, a `file` in place of its blocklists; may be repeated")
	flags.StringArrayVar(&rules.Allowlists, "allowlist", nil, "for an alert, a `file` in place of its allowlists; may be repeated")
	flags.BoolVar(&installed, "current-rules", false, "for an alert, use the rules that are installed now")
	defer under(sharedHeading, flags)()
	inv.flags(command)
	a.skillsFlag(command)
	inv.settingFlags(flags)
	return command
}

// forked lays the given settings over a case's own. Nothing that protects privacy is
// undone, and the fork tells nobody of itself.
func forked(s, given transcripts.Settings, flags *pflag.FlagSet) transcripts.Settings {
	s.Offline, s.NoThirdParty = s.Offline || given.Offline, s.NoThirdParty || given.NoThirdParty
	s.Own, s.Suppressions = slices.Concat(s.Own, given.Own), slices.Concat(s.Suppressions, given.Suppressions)
	s.Reports, s.Deliver = given.Reports, nil
	if flags.Changed("lookup-services") {
		s.LookupServices = given.LookupServices
	}
	if flags.Changed("approval-ttl") {
		s.ApprovalTTL = given.ApprovalTTL
	}
	if flags.Changed("provider") || len(given.Models) > 0 {
		s.Models, s.Budget = given.Models, given.Budget
	}
	return s
}
