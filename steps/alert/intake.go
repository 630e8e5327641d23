package alert

import (
	"fmt"

	"github.com/casebook/casebook/internal/base/text"
	"github.com/casebook/casebook/runtime"
	"github.com/casebook/casebook/sessions/artifacts"
	"github.com/casebook/casebook/steps/alert/internal/calls"
)

// fewUnusable is how many broken rules and lists fit on a handoff's first screen.
const fewUnusable = 3

// loadedRules says what the logs will be searched with.
type loadedRules struct {
	// Ruleset is empty if the user's could not be loaded, so that the built-in
	// rules still run.
	Ruleset Ruleset          `json:"ruleset,omitzero"`
	Report  artifacts.Report `json:"report"`
}

func intake(s *runtime.Scope) (loadedRules, error) {
	input := runtime.Input[Input](s)
	loaded, err := calls.LoadRules.Call(s, input.Ruleset)
	if err != nil {
		return loadedRules{Report: artifacts.Report{Coverage: []artifacts.Check{runtime.Gap("your rules and lists", err)}}}, nil
	}
	a := loadedRules{Ruleset: input.Ruleset}
	a.Report.Facts = []artifacts.Fact{{Name: "searched_with", Value: text.Count(loaded.Rules, "rule")}}
	if lists := len(input.Ruleset.Lists.Block); lists > 0 {
		a.Report.Facts[0].Value += " and " + text.Count(lists, "blocklist")
	} else {
		a.Report.Coverage = append(a.Report.Coverage, artifacts.Check{Name: "blocklists", State: artifacts.Skipped, Reason: "none was given with --blocklist"})
	}
	if installed := input.Ruleset.Installed; installed.Path != "" {
		a.Report.Facts = append(a.Report.Facts, artifacts.Fact{Name: "installed_rules", Value: fmt.Sprintf("%s (SHA-256 %.12s), with %d disabled", installed.Release, installed.SHA256, len(installed.Disabled))})
	}
	if len(loaded.Unusable) <= fewUnusable {
		a.Report.Coverage = append(a.Report.Coverage, loaded.Unusable...)
	} else {
		a.Report.Coverage = append(a.Report.Coverage, artifacts.Check{Name: "your rules and lists", State: artifacts.Skipped,
			Reason: fmt.Sprintf("%d cannot be used in full; the facts of the case give each with its reason", len(loaded.Unusable))})
		for _, check := range loaded.Unusable {
			a.Report.Facts = append(a.Report.Facts, artifacts.Fact{Name: "unusable", Value: check.Name + ": " + check.Reason})
		}
	}
	a.Report.Coverage = append(a.Report.Coverage, artifacts.GoneCheck(input.Gone)...)
	if r := input.Reading; !r.Since.IsZero() || !r.Until.IsZero() {
		a.Report.Facts = append(a.Report.Facts, artifacts.Fact{Name: "period", Value: fmt.Sprintf("from %s to %s", calls.Bound(r.Since, "the start"), calls.Bound(r.Until, "the end"))})
	}
	return a, nil
}
