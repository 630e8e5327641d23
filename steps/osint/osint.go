// Package osint is the reasoning of a passive survey of a domain: plan, collect
// and briefing. Nothing here or below it connects to the domain's own hosts.
//
// Each step is a pure function in a file of its own name. The questions that the
// steps may ask are declared in internal/calls, and package tools answers them.
package osint

import (
	"github.com/casebook/casebook/runtime"
	answering "github.com/casebook/casebook/steps/internal/answer"
)

// Kind names this investigation.
const Kind = "osint"

// Define returns the investigation, with the given answers to its questions.
func Define(tools ...runtime.Binding) runtime.Investigation {
	return runtime.Investigation{
		Revision: 2,
		Kind:     Kind,
		Input:    Input{},
		Steps: []runtime.Step{
			runtime.NewStep("plan", prepare),
			runtime.NewStep("collect", collect),
			runtime.NewStep("briefing", brief, briefingIsCited),
		},
		Answer: answering.Step(nil),
		Tools:  tools,

		EarnsAllClear: true,
	}
}

// Input is what a survey starts from.
type Input struct {
	// Domain is in lower-case ASCII, with no final dot.
	Domain string `json:"domain" jsonschema:"minLength=1"`
	// Authority says who may survey it, and why.
	Authority string `json:"authority" jsonschema:"minLength=1"`
	// Budget is the most questions that are put to sources.
	Budget int `json:"budget" jsonschema:"minimum=1"`
	// Resolver is a host and port, or "" for the system's.
	Resolver string `json:"resolver,omitempty"`
	// Hosts are more names that the operator knows of, spelled as Domain is. Those
	// outside the domain are counted as unchecked.
	Hosts []string `json:"hosts,omitempty"`
}
