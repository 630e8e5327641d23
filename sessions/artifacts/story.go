package artifacts

import "time"

// Story is what one actor did, step by step.
type Story struct {
	Severity Severity `json:"severity" jsonschema:"enum=info,enum=low,enum=medium,enum=high,enum=critical"`
	Summary  string   `json:"summary" jsonschema:"minLength=1"`
	// Steps come in time order. Omitted counts the lesser ones for which there was no room.
	Steps   []StoryStep `json:"steps" jsonschema:"minItems=1"`
	Omitted int         `json:"omitted,omitempty"`
}

// StoryStep is one thing that the actor of a [Story] did.
type StoryStep struct {
	Time time.Time `json:"time"`
	// Stage is one word for what the step achieved, such as entry, persistence, movement or loss.
	Stage string `json:"stage" jsonschema:"minLength=1"`
	// At is the machine, service or address that the step reached, and From the one
	// that it came from, if that is another.
	From string `json:"from,omitempty"`
	At   string `json:"at,omitempty"`
	Claim
}

// Host sums up the findings on one machine.
type Host struct {
	Name string `json:"name" jsonschema:"minLength=1"`
	// Severity and Signal are those of its gravest finding.
	Severity Severity  `json:"severity" jsonschema:"enum=info,enum=low,enum=medium,enum=high,enum=critical"`
	Signal   string    `json:"signal"`
	Findings int       `json:"findings"`
	First    time.Time `json:"first,omitzero"`
	Last     time.Time `json:"last,omitzero"`
}
