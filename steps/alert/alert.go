// Package alert is the reasoning of a security alert's triage: intake, scan,
// enrich and report.
//
// Each step is a pure function in a file of its own name. The questions that the
// steps may ask are declared in internal/calls, and package tools answers them.
package alert

import (
	"slices"

	"github.com/casebook/casebook/runtime"
	"github.com/casebook/casebook/steps/alert/internal/calls"
	"github.com/casebook/casebook/steps/file"
	"github.com/casebook/casebook/steps/internal/answer"
)

// Kind names this investigation.
const Kind = "alert"

// Define returns the investigation, with the given answers to its questions.
func Define(tools ...runtime.Binding) runtime.Investigation {
	return runtime.Investigation{
		Revision: 2,
		Kind:     Kind,
		Input:    Input{},
		Steps: []runtime.Step{
			runtime.NewStep("intake", intake),
			runtime.NewStep("scan", scan),
			runtime.NewStep("enrich", enrich),
			runtime.NewStep("report", report, riskMeetsFloor),
		},
		Answer: answer.Step(knowledge),
		Tools:  tools,

		Children:      []string{file.Kind},
		EarnsAllClear: true,
	}
}

// Input is what an alert's triage starts from.
type Input struct {
	Sources []Source `json:"sources" jsonschema:"minItems=1"`
	Ruleset Ruleset  `json:"ruleset,omitzero"`
	Reading Reading  `json:"reading,omitzero"`
	// Gone names the logs that had moved or changed when more were added.
	Gone []string `json:"gone,omitempty"`
	// Lookups is the most indicators that outside services are asked about.
	Lookups int `json:"lookups"`
}

func (in Input) pasted() bool {
	return !slices.ContainsFunc(in.Sources, func(s Source) bool { return !s.Pasted() })
}

// The parts of an Input.
type (
	// Source is one log: a file, or text that was pasted.
	Source = calls.Source
	// Ruleset names the user's own rules and lists.
	Ruleset = calls.Ruleset
	// InstalledRules name a release that "casebook rules update" installed.
	InstalledRules = calls.InstalledRules
	// Reading supplies what a log leaves unsaid, such as its year and zone.
	Reading = calls.Reading
)
