// Package steps offers every investigation that casebook has, ready to give to a
// runtime.Runtime. Each one's reasoning is in the folder of its kind, and the
// tools package beside it has the NewRequest that starts one.
package steps

import (
	"context"
	"fmt"
	"slices"

	"github.com/casebook/casebook/internal/file/cape"
	"github.com/casebook/casebook/internal/incident/monitor"
	"github.com/casebook/casebook/internal/lookup/intel"
	public "github.com/casebook/casebook/internal/lookup/osint"
	"github.com/casebook/casebook/runtime"
	"github.com/casebook/casebook/sessions"
	"github.com/casebook/casebook/steps/alert"
	alerttools "github.com/casebook/casebook/steps/alert/tools"
	"github.com/casebook/casebook/steps/batch"
	"github.com/casebook/casebook/steps/file"
	filetools "github.com/casebook/casebook/steps/file/tools"
	"github.com/casebook/casebook/steps/incident"
	incidenttools "github.com/casebook/casebook/steps/incident/tools"
	memorytools "github.com/casebook/casebook/steps/internal/memory/tools"
	"github.com/casebook/casebook/steps/kit"
	"github.com/casebook/casebook/steps/osint"
	osinttools "github.com/casebook/casebook/steps/osint/tools"
)

// Config is what the tools need of the program that runs them. The zero value
// has no keys, keeps no cache and recalls no earlier case.
type Config struct {
	// Getenv, such as os.Getenv, supplies the services' keys and addresses.
	Getenv func(string) string
	// Store, unless nil, is searched for earlier cases. Give the runtime's.
	Store *sessions.Store
	// CacheDir keeps the services' replies between runs.
	CacheDir string
	// RulesDir is searched for a session's installed rules, if they are not where it says.
	RulesDir string
	// Version goes into the User-Agent.
	Version string
	// RateShare, unless 0, is this program's part of each look-up service's rate
	// limit, up to 1.
	RateShare float64
	// Progress, unless nil, is told now and then how much of a big input has been read.
	Progress func(name string, done, size int64)
}

// All returns the investigations. They share each service's rate limit, so a
// program should call it once.
func All(c Config) []runtime.Investigation {
	k := &kit.Kit{Env: c.Getenv, CacheDir: c.CacheDir, RulesDir: c.RulesDir, Version: c.Version, RateShare: c.RateShare, Progress: c.Progress}
	all := []runtime.Investigation{
		incidenttools.Investigation(k),
		alerttools.Investigation(k),
		filetools.Investigation(k),
		osinttools.Investigation(k),
	}
	seenBefore := memorytools.Bind(c.Store)
	for i := range all {
		all[i].Tools = append(all[i].Tools, seenBefore)
	}
	return append(all, incidenttools.Recheck(k), batch.Define(file.Kind, osint.Kind))
}

// KeyVariables names the environment variables that hold the tools' keys. Give
// their values to the runtime as its Secrets.
func KeyVariables() []string {
	return slices.Concat(intel.KeyVariables(), public.KeyVariables(), cape.KeyVariables, monitor.KeyVariables)
}

// AddEvidence returns the amendment that gives an incident or an alert more files, for runtime.Runtime.Amend.
func AddEvidence(ctx context.Context, to *sessions.SessionArtifactContext, paths ...string) (runtime.Amendment, error) {
	switch to.Start.Kind {
	case incident.Kind:
		return incidenttools.Add(ctx, to, paths...)
	case alert.Kind:
		return alerttools.Add(ctx, to, paths...)
	}
	return runtime.Amendment{}, fmt.Errorf("session %s is of the kind %s, and only an incident or an alert takes more evidence", to.ID, to.Start.Kind)
}
