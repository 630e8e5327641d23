// Package trait is what analysers say of a sample, and how that adds up. It is
// pure, so that steps can use it.
package trait

import "github.com/casebook/casebook/sessions/artifacts"

// Trait is one thing about a sample that bears on its verdict.
type Trait struct {
	// Signal is a stable name, such as auto_run_macro.
	Signal string `json:"signal"`
	// Family groups traits that tend to come together, such as the signs of
	// packing. Only the heaviest of a family counts.
	Family string `json:"family"`
	// Weight runs from 0 (context) to 1. At 0.5 a trait alone makes a sample
	// suspicious; at 0.9, kept for signatures and the like, malicious.
	Weight float64 `json:"weight" jsonschema:"minimum=0,maximum=1"`
	// Summary is a sentence that says what was seen and why it matters.
	Summary string   `json:"summary"`
	Attack  []string `json:"attack,omitempty"`
	Observation
}

// Observation is what was seen, and where.
type Observation struct {
	// Place names the sample, any members that lead to the spot, and the spot:
	// "mail.eml!invoice.zip!run.js:12", "tool.exe@0x400".
	Place string `json:"place"`
	// Quote is the text that was seen, or the measurement. It is never empty.
	Quote string `json:"quote"`
	// Evidence is filled in by whoever records the observation.
	Evidence artifacts.EvidenceID `json:"evidence,omitempty"`
}

// Indicator is an address, name, URL or hash that a sample holds or contacted.
type Indicator struct {
	artifacts.Indicator
	// Acted is set for one that the sample would use, such as a link in a mail or
	// the target of a download, and not for one that is only among its strings.
	Acted bool `json:"acted,omitempty"`
	Observation
}

// Gap is a part of a sample that could not be looked into.
type Gap struct {
	Place  string `json:"place"`
	Reason string `json:"reason"`
	// Fault is set if a parser panicked or hung, and not if the content is
	// encrypted, cut off or past a limit.
	Fault bool `json:"fault,omitempty"`
	// Doubt is set if the content was read, and may be harmful in another form. An
	// inspection drops such a gap from a sample that is suspicious anyway.
	Doubt bool `json:"-"`
}

// Notes are what one analyser has to say.
type Notes struct {
	Traits     []Trait     `json:"traits,omitempty"`
	Indicators []Indicator `json:"indicators,omitempty"`
	Gaps       []Gap       `json:"gaps,omitempty"`
}
