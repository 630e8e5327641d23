// Package anomaly is the vocabulary in which traces and logs say what changed
// in a service. It does no I/O, so that steps may import it.
package anomaly

import "time"

// The scale of Strength.
const (
	// Convincing is the least strength at which an anomaly can stand alone.
	// Anything weaker is a lead.
	Convincing = 3.0
	// MaxStrength is the most that any anomaly has.
	MaxStrength = 10.0
)

// A Kind says what sort of change was seen.
type Kind string

// The kinds of anomaly.
const (
	// SlowSelf is a rise in a span's own time, that of its children aside.
	SlowSelf Kind = "slow_self"
	// SlowLink is a rise in the gap between a caller's span and the callee's.
	SlowLink Kind = "slow_link"
	// Errors are spans that fail where none of their children did.
	Errors Kind = "errors"
	// BrokenFlow means that a request's usual steps go missing or change after
	// a point inside the service. The steps are spans, or lines of its log.
	BrokenFlow Kind = "broken_flow"
	// NewPattern is a sort of log line that the service did not write before.
	NewPattern Kind = "new_pattern"
	// SurgingPattern is a sort of log line that it now writes far more often.
	SurgingPattern Kind = "surging_pattern"
)

// An Anomaly is one change in one service.
type Anomaly struct {
	// Service is the one to blame. For SlowLink it is the callee, unless all
	// the slow links have another end in common.
	Service string `json:"service"`
	Kind    Kind   `json:"kind"`
	// What is a clause with the figures, to follow the service's name: "its own
	// time in GET /cart rose from 4 ms to 910 ms in 37 of 40 calls".
	What string `json:"what"`
	// Strength is comparable across kinds and sources: see Convincing.
	Strength float64 `json:"strength"`
	// Onset is the first moment at which it showed, or zero if that is unknown.
	Onset time.Time `json:"onset,omitzero"`
	// Caller is the service at the near end of a slow link or a failed call.
	Caller string `json:"caller,omitempty"`
	// File, Line and Quote give a span or a line that shows it. Secrets in
	// Quote and What are masked.
	File  string `json:"file"`
	Line  int    `json:"line"`
	Quote string `json:"quote"`
}
