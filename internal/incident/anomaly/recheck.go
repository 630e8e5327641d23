package anomaly

import (
	"fmt"
	"time"

	"github.com/casebook/casebook/sessions/artifacts"
)

// Present is how much of the end of the evidence stands for how things are now.
const Present = 3 * time.Minute

// Earlier is a [Sign] of an incident, which a fix should end.
type Earlier struct {
	Service  string    `json:"service"`
	Source   Source    `json:"source"`
	Kind     string    `json:"kind"`
	Symptom  Symptom   `json:"symptom,omitempty"`
	What     string    `json:"what"`
	Strength float64   `json:"strength"`
	Onset    time.Time `json:"onset,omitzero"`
	Series   *Series   `json:"series,omitempty"`
}

// An Outcome says whether an earlier sign is still found, or why that is unknown.
type Outcome struct {
	State artifacts.CheckState `json:"state" jsonschema:"enum=found,enum=clean,enum=skipped"`
	// Clause follows the service's name.
	Clause   string                 `json:"clause"`
	Evidence []artifacts.EvidenceID `json:"evidence,omitempty"`
}

// Unknown is the outcome of a sign that could not be looked for.
func Unknown(format string, args ...any) Outcome {
	return Outcome{State: artifacts.Skipped, Clause: fmt.Sprintf(format, args...)}
}

// Seen is the outcome of one that could.
func Seen(state artifacts.CheckState, clause string, evidence artifacts.EvidenceID) Outcome {
	return Outcome{State: state, Clause: clause, Evidence: []artifacts.EvidenceID{evidence}}
}
