// Package anomaly is the vocabulary in which metrics, traces, logs and a cluster say
// what is wrong with a system, and what is well. It does no I/O, so that steps may
// import it.
package anomaly

import (
	"time"

	"github.com/casebook/casebook/sessions/artifacts"
)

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

// An Anomaly is a change in traces or logs. It becomes a [Sign] once its line is cited.
type Anomaly struct {
	// Service is where it was seen. For SlowLink it is the callee, unless all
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
	// Count is how often a line was logged since, and Last when it last was.
	Count int       `json:"count,omitempty"`
	Last  time.Time `json:"last,omitzero"`
	// Caller is the service at the near end of a slow link or a failed call.
	Caller string `json:"caller,omitempty"`
	// Symptom is set where Kind alone does not say it.
	Symptom Symptom `json:"symptom,omitempty"`
	// Outbound says that it is about the service's calls to Peer.
	Outbound bool `json:"outbound,omitempty"`
	Peer     Peer `json:"peer,omitzero"`
	// Replica is set if most of the service's replicas do not show it.
	Replica string `json:"replica,omitempty"`
	// File, Line and Quote give a span or a line that shows it. Secrets in
	// Quote and What are masked.
	File  string `json:"file"`
	Line  int    `json:"line"`
	Quote string `json:"quote"`
}

// Sign returns the anomaly as a sign that cites the given evidence.
func (a Anomaly) Sign(source Source, evidence artifacts.EvidenceID) Sign {
	s := Sign{
		Service: a.Service, Replica: a.Replica, Caller: a.Caller, Source: source, Kind: string(a.Kind), Symptom: a.Symptom,
		What: a.What, Strength: a.Strength, Onset: a.Onset, OnsetBy: a.Onset, Evidence: []artifacts.EvidenceID{evidence},
	}
	if a.Outbound {
		s.Peer = &a.Peer
	}
	switch {
	case a.Symptom != "":
	case a.Kind == SlowSelf:
		s.Symptom = OwnTime
	case a.Kind == SlowLink:
		s.Symptom = Latency
	case a.Caller != "":
		s.Symptom = Failures
	default:
		s.Symptom = Exceptions
	}
	return s
}

// Ceased reports whether a line that came often has stayed away, until a time, for far longer than it ever did.
func (a Anomaly) Ceased(until time.Time) bool {
	const often, least = 10, 30 * time.Second
	return a.Count >= often && until.Sub(a.Last) >= max(least, often*a.Last.Sub(a.Onset)/time.Duration(a.Count))
}
