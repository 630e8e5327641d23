package transcripts

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"time"

	"github.com/casebook/casebook/sessions/artifacts"
)

// Call ties together the events of one call.
type Call struct {
	// Key is the CallKey of what was asked.
	Key  string `json:"call"`
	Tool string `json:"tool"`
}

// CallKey names a call by what it asks, so that calls made in parallel find
// their results again in any order. poll counts the waits before it: the same
// question after a wait is a new call.
func CallKey(tool string, args json.RawMessage, poll int) string {
	sum := sha256.Sum256(fmt.Appendf(nil, "%s\n%d\n%s", tool, poll, args))
	return fmt.Sprintf("%x", sum[:16])
}

// Permission is the answer to a request to call a tool.
type Permission string

// The permissions.
const (
	Allow Permission = "allow"
	Ask   Permission = "ask" // the session stops until a person decides
	Deny  Permission = "deny"
)

// PermissionDecision opens every call.
type PermissionDecision struct {
	Call
	Args json.RawMessage `json:"args"`
	Poll int             `json:"poll,omitempty"`
	// Identity names an action's effect, in the same way in every revision.
	Identity string     `json:"identity,omitempty"`
	Decision Permission `json:"decision" jsonschema:"enum=allow,enum=ask,enum=deny"`
	Rule     string     `json:"rule"`
	Reason   string     `json:"reason"`
	// Proposal is what an Ask puts to a person.
	Proposal *Proposal `json:"proposal,omitempty"`
}

// ToolRequest says that a call is about to be made.
type ToolRequest struct {
	Call
	// Action marks a call with an outside effect, which must not be repeated.
	Action bool `json:"action,omitempty"`
	// Finds is the key of the action whose lost result this read looks for.
	Finds string `json:"finds,omitempty"`
	// To is the service that the call goes to, and Sent what it learns.
	To   string   `json:"to,omitempty"`
	Sent []string `json:"sent,omitempty"`
}

// ToolResult is a call's answer.
type ToolResult struct {
	Call
	Result   json.RawMessage      `json:"result"`
	Evidence []artifacts.Evidence `json:"evidence,omitempty"`
	// Stamp is a digest of the tool's revision, its result's schema and its rules.
	// A build that would give another stamp does not reuse the result.
	Stamp string `json:"stamp,omitempty"`
	// Partial marks an answer with gaps, which a retry asks for again.
	Partial bool `json:"partial,omitempty"`
	// Reused marks an answer copied from earlier in the transcript.
	Reused bool  `json:"reused,omitempty"`
	Millis int64 `json:"ms"`
}

// ToolFailed stands in for the result of a call that has none.
type ToolFailed struct {
	Call
	Failure
}

// OutcomeDecided is a person's word on an action whose outcome was unknown.
type OutcomeDecided struct {
	Call
	// Done says that it took effect. Otherwise it may be made again.
	Done bool   `json:"done"`
	By   string `json:"by"`
}

// WaitStarted is a pause between polls. A resume waits only for what is left.
type WaitStarted struct {
	Key   string    `json:"wait"`
	Until time.Time `json:"until"`
}

func (PermissionDecision) eventType() string { return "permission_decision" }
func (ToolRequest) eventType() string        { return "tool_request" }
func (ToolResult) eventType() string         { return "tool_result" }
func (ToolFailed) eventType() string         { return "tool_failed" }
func (OutcomeDecided) eventType() string     { return "outcome_decided" }
func (WaitStarted) eventType() string        { return "wait_started" }
