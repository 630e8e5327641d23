package main

import (
	"context"
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"github.com/casebook/casebook/internal/app/desk"
	"github.com/casebook/casebook/internal/store/index"
	alerttools "github.com/casebook/casebook/steps/alert/tools"
	filetools "github.com/casebook/casebook/steps/file/tools"
)

// deskFlags are the operator's choices for investigations that others ask for.
type deskFlags struct {
	investigation
	incident sourceFlags
	desk     desk.Desk
}

func (a *app) deskFlags(command *cobra.Command, folders ...string) *deskFlags {
	f := &deskFlags{desk: desk.Desk{File: filetools.DefaultOptions()}}
	d, flags := &f.desk, command.Flags()
	a.skillsFlag(command)
	f.settingFlags(flags)
	_ = flags.MarkHidden("output-dir") // it fails only for a flag that does not exist
	f.incident.add(command)
	flags.StringArrayVar(&d.Folders, "allow", folders, "a `folder` in which a request may name paths; may be repeated")
	a.rulesFlags(flags, &d.Alert.Rules)
	flags.StringArrayVar(&d.File.YARA, "yara", nil, "a file or folder of your YARA `rules`; may be repeated")
	flags.StringArrayVar(&d.Alert.Blocklists, "blocklist", nil, "a `file` of hostile addresses, ranges, names or hashes; may be repeated")
	flags.StringArrayVar(&d.Alert.Allowlists, "allowlist", nil, "a `file` of addresses, ranges, names or hashes that no list or look-up should accuse; may be repeated")
	flags.StringSliceVar(&d.Alert.Reading.TrustedProxies, "trusted-proxies", nil, "your load balancers' `addresses and ranges`, whose forwarding header in a log names the actor")
	flags.IntVar(&d.Alert.Lookups, "lookups", alerttools.DefaultLookups, "the most indicators of a case to look up at outside services")
	flags.StringVar(&d.OSINT.Resolver, "resolver", "", "the DNS server's `address` (default the system's)")
	return f
}

// open checks the flags, so that a mistake in them is the operator's to see and not a caller's.
func (f *deskFlags) open(ctx context.Context, a *app) (_ *desk.Desk, err error) {
	d := &f.desk
	f.settings.Reports = ""
	if d.Settings, err = f.resolve(); err != nil {
		return nil, err
	}
	if d.Runtime, err = a.runtime(); err != nil {
		return nil, err
	}
	d.Runtime.Offline, d.Runtime.NoThirdParty = d.Settings.Offline, d.Settings.NoThirdParty
	if d.Incident, err = f.incident.sources(ctx, d.Runtime); err != nil {
		return nil, err
	}
	if d.Folders, err = desk.Folders(d.Folders); err != nil {
		return nil, usage(fmt.Errorf("--allow %w", err))
	}
	d.Alert.Reading.Zone, d.Alert.Reading.DayFirst = f.incident.Zone, f.incident.DayFirst
	d.Index, d.Rules = index.Open(d.Runtime.Store), a.ruleStore()
	d.File.Blocklists, d.File.Allowlists, d.File.Lookups, d.File.Getenv = d.Alert.Blocklists, d.Alert.Allowlists, d.Alert.Lookups, os.Getenv
	for _, trial := range []desk.Order{{Kind: "incident", Title: "trial"}, {Kind: "alert", Text: "trial"}} {
		if _, err := d.Request(ctx, trial); err != nil {
			return nil, usage(err)
		}
	}
	return d, checkLists(d.Alert.Blocklists, d.Alert.Allowlists)
}
