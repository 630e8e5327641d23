package transcripts

import (
	"encoding/json"
	"time"

	"github.com/casebook/casebook/sessions/artifacts"
)

// StepStarted opens an attempt at a step.
type StepStarted struct {
	// Round counts from 1, and rises each time a step sends the investigation back.
	Round int `json:"round"`
}

// VerifierRequest offers a step's artifact for verification.
type VerifierRequest struct {
	Artifact json.RawMessage `json:"artifact"`
	// Cites lists the evidence that the artifact cites. It alone outlives the step.
	Cites []artifacts.EvidenceID `json:"cites,omitempty"`
	// Again names the step that the investigation should go back to.
	Again string `json:"again,omitempty"`
}

// Verification is what a verifier says of an artifact.
type Verification string

// Only Pass leads to a checkpoint.
const (
	Pass       Verification = "pass"
	Fail       Verification = "fail"
	Unverified Verification = "unverified" // the verifier could not run
)

// VerifierResult answers the last VerifierRequest.
type VerifierResult struct {
	// Status is Pass only if every verifier's is.
	Status    Verification `json:"status" jsonschema:"enum=pass,enum=fail,enum=unverified"`
	Verifiers []Verified   `json:"verifiers"`
}

// Verified is the answer of one verifier.
type Verified struct {
	Name    string       `json:"name"`
	Status  Verification `json:"status" jsonschema:"enum=pass,enum=fail,enum=unverified"`
	Reasons []string     `json:"reasons,omitempty"`
}

// CheckpointWritten commits the artifact that has just passed.
type CheckpointWritten struct {
	// Next is the step to run now. It is empty after the last.
	Next      string `json:"next,omitempty"`
	NextRound int    `json:"next_round"`
}

// StepFailed says why a step has no checkpoint. A resume tries it again.
type StepFailed struct {
	Failure
}

// Failure is a fault with a stable code. docs/transcript.md lists the codes.
type Failure struct {
	Code    string `json:"code"`
	Message string `json:"message"`
	// RetryAfter is how long a busy service asked to be left alone.
	RetryAfter time.Duration `json:"retry_after_ns,omitempty"`
}

func (f *Failure) Error() string { return f.Message }

// The codes of failures that the runtime itself finds. A tool may add its own.
const (
	CodeDenied           = "denied"            // a permission rule refused the call
	CodeUnavailable      = "unavailable"       // the tool lacks a key or a program
	CodeInvalidArguments = "invalid_arguments" // they break the tool's schema
	CodeToolError        = "tool_error"        // the tool gave an error with no code of its own
	CodeTimeout          = "timeout"
	CodePanic            = "panic"
	CodeMalformedResult  = "malformed_result" // it breaks the tool's schema, or is too big
	CodeInterrupted      = "interrupted"      // a read has no result, and is asked again
	CodeOutcomeUnknown   = "outcome_unknown"  // an action has no result, and is not repeated
	CodeResultLost       = "result_lost"      // an action was done, but its result is not to be had
	CodeAwaitsApproval   = "awaits_approval"  // an action may not start until a person approves
	CodeStepError        = "step_error"
	CodeNotVerified      = "not_verified"
	CodeIncompatible     = "incompatible"    // this build cannot read the session's input, or tell its actions apart
	CodeUnknownSetting   = "unknown_setting" // the session has a setting that this build does not know
	CodeNewerRevision    = "newer_revision"  // a later revision of the investigation has run it
)

func (StepStarted) eventType() string       { return "step_started" }
func (VerifierRequest) eventType() string   { return "verifier_request" }
func (VerifierResult) eventType() string    { return "verifier_result" }
func (CheckpointWritten) eventType() string { return "checkpoint_written" }
func (StepFailed) eventType() string        { return "step_failed" }
