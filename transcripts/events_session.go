package transcripts

import (
	"encoding/json"
	"time"

	"github.com/casebook/casebook/sessions/artifacts"
)

// SessionStarted is the first event. It holds all that a resume needs.
type SessionStarted struct {
	Kind  string `json:"kind"`
	Title string `json:"title"`
	// Steps names the investigation's steps, in order.
	Steps    []string        `json:"steps"`
	Input    json.RawMessage `json:"input"`
	Settings Settings        `json:"settings"`
	Skills   []Skill         `json:"skills,omitempty"`
	// Parent is the session of the batch that this one is part of, or of the case
	// that it reports on.
	Parent string `json:"parent,omitempty"`
	// Fork is set if the session runs another again, with other settings.
	Fork  *Fork `json:"fork,omitempty"`
	Build Build `json:"build,omitzero"`
	// Unknown names a setting that this build cannot read. It is never written.
	Unknown string `json:"-"`
}

// Fork names the session whose recorded results a new one may use.
type Fork struct {
	Of string `json:"of"`
	// AsOf is the time of day that its steps had.
	AsOf time.Time `json:"as_of"`
}

// Build identifies the program that runs a session. Format version 1 recorded none.
type Build struct {
	Release string `json:"release,omitempty"`
	// Revision is the investigation's. It rises when its steps or schemas change.
	Revision int `json:"revision"`
	// Schemas is a digest of the investigation's steps and schemas.
	Schemas string `json:"schemas"`
	// Rules is a digest of the rules that are built into its tools, if they have any.
	Rules string `json:"rules,omitempty"`
}

// Settings are the operator's choices that shape a result, whatever the kind
// of investigation. They hold no secret.
type Settings struct {
	// Offline sends nothing off the machine.
	Offline bool `json:"offline,omitempty"`
	// NoThirdParty allows only the user's own services.
	NoThirdParty bool `json:"no_third_party,omitempty"`
	// Own lists the user's domains and ranges, which are never looked up.
	Own []string `json:"own,omitempty"`
	// LookupServices names the services that the user turned on by name.
	LookupServices []string `json:"lookup_services,omitempty"`
	// Recording names the transcript that answers in place of every service, as in a demo.
	Recording string `json:"recording,omitempty"`
	// Allow names tools with an outside effect that may run without asking.
	Allow []string `json:"allow,omitempty"`
	// ApprovalTTL is how long a proposal can be approved, and an approval used.
	ApprovalTTL time.Duration `json:"approval_ttl_ns,omitempty"`
	// Models holds no model, or one, or one and its fallback.
	Models []Model `json:"models,omitempty"`
	Budget Budget  `json:"budget,omitzero"`
	// Reports is the absolute path of a folder that gets the session's reports.
	Reports string `json:"reports,omitempty"`
	// Deliver names the destinations that a server is to tell of the session.
	Deliver []string `json:"deliver,omitempty"`
	// Suppressions are the signals that the operator knows to be noise.
	Suppressions []Suppression `json:"suppressions,omitempty"`
}

// Suppression suppresses one signal, or with "*" all, for one entity until it expires.
type Suppression struct {
	Signal string `json:"signal"`
	// Entity is a value, such as a user or a service, or a range of addresses.
	Entity  string    `json:"entity"`
	Reason  string    `json:"reason"`
	Expires time.Time `json:"expires"`
}

// Skill is a skill as it was when the session began.
type Skill struct {
	Name string `json:"name"`
	// Investigation is the kind that it applies to: this session's, or in a batch its items'.
	Investigation string `json:"investigation"`
	// Digest is the SHA-256 of its SKILL.md.
	Digest string `json:"digest"`
	// BuiltIn marks a skill that came with the program, and is upgraded with it.
	BuiltIn bool `json:"built_in,omitempty"`
	// Tools, unless nil, are the only tools that may be called.
	Tools     []string `json:"tools,omitzero"`
	Verifiers []string `json:"verifiers,omitempty"`
	Guidance  string   `json:"guidance,omitempty"`
}

// ResumeStarted says that a new run has taken up the session.
type ResumeStarted struct {
	// RetryFailed starts again at the first step, and keeps the results of all
	// calls but those that failed.
	RetryFailed bool `json:"retry_failed,omitempty"`
	// Offline and NoThirdParty turn those settings on for the rest of the session, or of the question that it is answering.
	Offline      bool `json:"offline,omitempty"`
	NoThirdParty bool `json:"no_third_party,omitempty"`

	Build Build `json:"build,omitzero"`
	// Upgrade is set if this build cannot go on from the earlier one's steps.
	Upgrade *Upgrade `json:"upgrade,omitempty"`
	// Amendment is set if a finished case is to be reasoned again.
	Amendment *Amendment `json:"amendment,omitempty"`
	// Unknown names a setting that this build cannot read. It is never written.
	Unknown string `json:"-"`
}

// Restarts reports whether the session goes back to its first step.
func (r ResumeStarted) Restarts() bool {
	return r.RetryFailed || r.Upgrade != nil || r.Amendment != nil
}

// Amendment starts a finished session again at its first step, on more or later evidence.
type Amendment struct {
	By     string `json:"by"`
	Reason string `json:"reason"`
	// Input replaces the session's.
	Input json.RawMessage `json:"input"`
	// Fresh moves the steps' time of day to now, so that running systems are read again.
	Fresh bool `json:"fresh,omitempty"`
}

// AnswerStep names the step that answers a question. It is in no session's list of steps.
const AnswerStep = "answer"

// QuestionAsked puts a question to a finished case. The [AnswerStep] follows.
type QuestionAsked struct {
	By   string `json:"by"`
	Text string `json:"text"`
	// ReportOnly says that another build made the artifacts, so that only their reports can be read.
	ReportOnly bool `json:"report_only,omitempty"`
	// Offline and NoThirdParty turn those settings on until the question is answered.
	Offline      bool `json:"offline,omitempty"`
	NoThirdParty bool `json:"no_third_party,omitempty"`
}

// Upgrade starts a session again at the first step of the resuming build. The
// results that still fit are kept.
type Upgrade struct {
	// Reason says what differs between the builds.
	Reason string `json:"reason"`
	// Steps and Skills replace those that the session had.
	Steps  []string `json:"steps" jsonschema:"minItems=1"`
	Skills []Skill  `json:"skills,omitempty"`
}

// LogRecovered notes what a writer found at the end of the transcript.
type LogRecovered struct {
	// TornBytes is the size of an unfinished last line, now kept in TornFile,
	// which is relative to the store.
	TornBytes int    `json:"torn_bytes,omitempty"`
	TornFile  string `json:"torn_file,omitempty"`
	// LostEvents is how many more events the checkpoint file had seen.
	LostEvents int `json:"lost_events,omitempty"`
}

// SessionFinished follows the checkpoint of the last step.
type SessionFinished struct {
	Proposal *Proposal `json:"proposal,omitempty"`
}

// Proposal is an action that awaits a person's decision.
type Proposal struct {
	Action  artifacts.Action `json:"action"`
	Digest  string           `json:"digest"`
	Expires time.Time        `json:"expires"`
}

// ApprovalResolved is a person's decision on the proposal with that digest.
type ApprovalResolved struct {
	Digest   string `json:"digest"`
	Approved bool   `json:"approved"`
	By       string `json:"by"`
	Reason   string `json:"reason"`
	// Expires ends an approval. A denial stands.
	Expires time.Time `json:"expires,omitzero"`
}

// ProposalRenewed lets the expired proposal with that digest be approved again.
type ProposalRenewed struct {
	Digest  string    `json:"digest"`
	By      string    `json:"by"`
	Reason  string    `json:"reason"`
	Expires time.Time `json:"expires"`
}

// NoteAdded is a remark from an operator.
type NoteAdded struct {
	// ID keeps a note that is delivered twice from being added twice.
	ID   string `json:"id"`
	By   string `json:"by"`
	Text string `json:"text"`
}

func (SessionStarted) eventType() string   { return "session_started" }
func (ResumeStarted) eventType() string    { return "resume_started" }
func (LogRecovered) eventType() string     { return "log_recovered" }
func (SessionFinished) eventType() string  { return "session_finished" }
func (ApprovalResolved) eventType() string { return "approval_resolved" }
func (ProposalRenewed) eventType() string  { return "proposal_renewed" }
func (QuestionAsked) eventType() string    { return "question_asked" }
func (NoteAdded) eventType() string        { return "note_added" }
