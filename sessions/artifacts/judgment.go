package artifacts

import (
	"slices"
	"time"

	"github.com/casebook/casebook/internal/base/text"
)

// Severity says how much something matters.
type Severity string

// The severities, in rising order.
const (
	Info     Severity = "info"
	Low      Severity = "low"
	Medium   Severity = "medium"
	High     Severity = "high"
	Critical Severity = "critical"
)

// Rank orders severities from 0 for Info. It is -1 for anything else.
func (s Severity) Rank() int {
	return slices.Index([]Severity{Info, Low, Medium, High, Critical}, s)
}

// Verdict is an investigation's answer.
type Verdict struct {
	Label      string  `json:"label" jsonschema:"minLength=1"`
	Confidence float64 `json:"confidence" jsonschema:"minimum=0,maximum=1"`
	Summary    string  `json:"summary" jsonschema:"minLength=1"`
	// Basis says why the confidence is what it is.
	Basis string `json:"basis,omitempty"`
	// Abstained is set when the evidence is too thin for an answer. Only then
	// may Evidence be empty, and Suspects are no more than leads.
	Abstained bool `json:"abstained,omitempty"`
	// AllClear marks a verdict that says nothing is wrong, though its label is neither low nor benign.
	AllClear bool         `json:"all_clear,omitempty"`
	Evidence []EvidenceID `json:"evidence,omitempty"`
	// Suspects are the user's own services that may be at fault, likeliest first.
	// Unless the list is nil, a report leaves names and links as they are, and
	// does not defang them.
	Suspects []Suspect `json:"suspects,omitzero"`

	// The rest is given for a file, in the words that malware reports use.
	// Classification repeats Label.
	Classification string      `json:"classification,omitempty"`
	KeyEvidence    []Claim     `json:"key_evidence,omitzero"`
	Attack         []string    `json:"mitre_attack,omitzero"`
	IOCs           []Indicator `json:"iocs,omitzero"`
}

// Suspect is a service that may be at fault, with the case for and against it.
type Suspect struct {
	Service string `json:"service" jsonschema:"minLength=1"`
	// Fault is the kind that it would have, and Probability that of its being the root cause.
	Fault       string  `json:"fault,omitempty"`
	Probability float64 `json:"probability,omitempty" jsonschema:"minimum=0,maximum=1"`
	// Evidence is everything that For cites.
	Evidence []EvidenceID `json:"evidence,omitempty"`
	For      []Claim      `json:"for,omitempty"`
	Against  []Claim      `json:"against,omitempty"`
}

// Finding is one thing worth reporting.
type Finding struct {
	// Signal is a stable name for the kind of finding, such as brute_force.
	Signal   string            `json:"signal" jsonschema:"minLength=1"`
	Severity Severity          `json:"severity" jsonschema:"enum=info,enum=low,enum=medium,enum=high,enum=critical"`
	Summary  string            `json:"summary" jsonschema:"minLength=1"`
	Count    int               `json:"count,omitempty"`
	Entities map[string]string `json:"entities,omitempty"`
	// Attack lists MITRE ATT&CK technique ids.
	Attack   []string     `json:"attack,omitempty"`
	Evidence []EvidenceID `json:"evidence,omitempty"`
	// Rule is the detection that matched, if one did.
	Rule *Rule `json:"rule,omitempty"`
	// Story is the number, from 1, of the story that it is part of.
	Story int `json:"story,omitempty"`
	// Source and Weight are given for a file: the check that found it, and how
	// much it counts, from 0 to 1.
	Source string   `json:"source,omitempty"`
	Weight *float64 `json:"weight,omitempty" jsonschema:"minimum=0,maximum=1"`
}

// Rule names a detection and its author.
type Rule struct {
	ID     string `json:"id"`
	Title  string `json:"title"`
	Author string `json:"author,omitempty"`
}

// Suppressed counts the findings that one of the operator's suppressions covered.
type Suppressed struct {
	Signal  string    `json:"signal"`
	Entity  string    `json:"entity"`
	Reason  string    `json:"reason"`
	Expires time.Time `json:"expires"`
	Count   int       `json:"count"`
}

// Lines counts the records of logs: all that were read, and those in a known format.
type Lines struct {
	Read       int `json:"read"`
	Understood int `json:"understood"`
}

// Indicator is a value to search for elsewhere: an address, a name, a hash.
type Indicator struct {
	Type  string `json:"type"`
	Value string `json:"value"`
}

// Moment is a claim with a place on the timeline.
type Moment struct {
	Time time.Time `json:"time"`
	Claim
}

// CheckState is how a check ended. Not checked is not clean.
type CheckState string

// The ways in which a check ends.
const (
	Found   CheckState = "found"
	Clean   CheckState = "clean"
	Failed  CheckState = "failed"  // it was tried and gave no answer
	Skipped CheckState = "skipped" // it was switched off, or had nothing to work on
)

// Check is one line of coverage: what was looked at, or why it was not.
type Check struct {
	Name   string     `json:"check" jsonschema:"minLength=1"`
	State  CheckState `json:"state" jsonschema:"enum=found,enum=clean,enum=failed,enum=skipped"`
	Reason string     `json:"reason" jsonschema:"minLength=1"`
}

// SeverityOf returns how much a verdict's label matters. It is Info for a label
// that says nothing of that, such as inconclusive or an incident's hypothesis.
func SeverityOf(label string) Severity {
	switch {
	case label == "malicious":
		return Critical
	case label == "suspicious":
		return Medium
	case Severity(label).Rank() < 0:
		return Info
	}
	return Severity(label)
}

// Cause is the suspect that the verdict names, or "".
func (v Verdict) Cause() string {
	if v.Abstained || len(v.Suspects) == 0 {
		return ""
	}
	return v.Suspects[0].Service
}

// Agrees reports whether two verdicts have the same label and cause.
func (v Verdict) Agrees(other Verdict) bool {
	return v.Label == other.Label && v.Cause() == other.Cause()
}

// GoneCheck names the gap that earlier files leave, if any had moved or changed when a case was given more.
func GoneCheck(names []string) []Check {
	if len(names) == 0 {
		return nil
	}
	return []Check{{Name: "earlier files", State: Skipped, Reason: "what was recorded of " + text.Some(names, 5) +
		" stands, but could not be read again beside the new evidence, since it has moved or changed; add it from where it is now"}}
}
