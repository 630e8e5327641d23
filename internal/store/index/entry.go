package index

import (
	"time"

	"github.com/casebook/casebook/transcripts"
)

// Statuses beyond those of a transcript.
const (
	// Unreadable is the status of a session whose transcript is damaged.
	Unreadable = "unreadable"
	// Running and Interrupted divide the incomplete sessions, in a Query.
	Running     = "running"
	Interrupted = "interrupted"
)

// The states of a proposed action.
const (
	Pending  = "pending"
	Approved = "approved"
	Denied   = "denied"
	Expired  = "expired" // nobody decided in time
)

// Approvals lists the values of a Query's Approval.
func Approvals() []string { return []string{Pending, Approved, Denied, Expired} }

// NotClosed is the Outcome, in a Query, of a session that nobody has closed.
const NotClosed = "open"

// Outcomes lists the values of a Query's Outcome.
func Outcomes() []string { return append(transcripts.Outcomes(), NotClosed) }

// Entry is one session in a list. Its text is untrusted.
type Entry struct {
	Session string `json:"session"`
	Kind    string `json:"kind,omitempty"`
	Title   string `json:"title,omitempty"`
	// Status is a sessions.Status, or Unreadable.
	Status string `json:"status"`
	// Running marks an incomplete session that a writer holds.
	Running bool `json:"running,omitempty"`
	// Label, Confidence and Summary are the verdict's, once there is one.
	Label      string    `json:"label,omitempty"`
	Confidence float64   `json:"confidence"`
	Summary    string    `json:"summary,omitempty"`
	Started    time.Time `json:"started_at,omitzero"`
	Updated    time.Time `json:"updated_at,omitzero"`
	// Parent is the batch or case that opened it.
	Parent string `json:"parent,omitempty"`
	// ApprovalPending says that a proposal awaits a decision and has not expired.
	ApprovalPending bool `json:"approval_pending,omitempty"`
	// Approval is the state of the proposed action, if there is one.
	Approval string `json:"approval,omitempty" jsonschema:"enum=pending,enum=approved,enum=denied,enum=expired"`
	// Outcome and Cause are what a person said on closing it.
	Outcome string `json:"outcome,omitempty"`
	Cause   string `json:"cause,omitempty"`
	// Note is the start of the latest operator's note.
	Note string `json:"note,omitempty"`
	// Matched says where the first word of a Query's Text was found: "title", "note",
	// "summary", "details", "evidence", or a type and value such as "ip 203.0.113.9".
	Matched string `json:"matched,omitempty"`
	// Error says why it is Unreadable.
	Error string `json:"error,omitempty"`
}
