// Package file is the reasoning of an unknown file's triage: intake, static,
// gate, dynamic and verdict. Nothing here or below it runs the sample.
//
// Each step is a pure function in a file of its own name. The questions that the
// steps may ask are declared in internal/calls, and package tools answers them.
package file

import (
	"time"

	"github.com/casebook/casebook/runtime"
	"github.com/casebook/casebook/sessions/artifacts"
	"github.com/casebook/casebook/steps/internal/answer"
)

// Kind names this investigation.
const Kind = "file"

// Define returns the investigation, with the given answers to its questions.
func Define(tools ...runtime.Binding) runtime.Investigation {
	return runtime.Investigation{
		Revision: 2,
		Kind:     Kind,
		Input:    Input{},
		Steps: []runtime.Step{
			runtime.NewStep("intake", intake),
			runtime.NewStep("static", examine),
			runtime.NewStep("gate", weigh),
			runtime.NewStep("dynamic", observe),
			runtime.NewStep("verdict", judge, benignWasSeen),
		},
		Answer: answer.Step(nil),
		Tools:  tools,

		EarnsAllClear: true,
	}
}

// Input is what a file's triage starts from.
type Input struct {
	Sample artifacts.File `json:"sample"`
	// YARA lists rule files and folders, by absolute path.
	YARA []string `json:"yara,omitempty"`
	// Lists are the user's blocklists and allowlists.
	Lists artifacts.Lists `json:"lists,omitzero"`
	// Lookups is the most links and inner files that outside services are asked about.
	// At -1, they are not asked about the file itself either.
	Lookups int `json:"lookups"`

	// Threshold is the score that opens the gate. Detonate opens it at any score.
	Threshold float64 `json:"threshold" jsonschema:"minimum=0,maximum=1"`
	Detonate  bool    `json:"detonate,omitempty"`
	// StaticOnly keeps the file from the sandbox, whatever the gate says.
	StaticOnly bool `json:"static_only,omitempty"`
	// Polls is how often the sandbox is asked for its report, PollEvery apart.
	Polls     int           `json:"polls"`
	PollEvery time.Duration `json:"poll_every_ns"`
}
