package sessions

import (
	"encoding/json"
	"slices"
	"sync"
	"time"

	"github.com/casebook/casebook/checkpoints"
	"github.com/casebook/casebook/sessions/artifacts"
	"github.com/casebook/casebook/transcripts"
)

// Status says how far a session has come. A transcript cannot tell whether an
// incomplete session is running or was interrupted; [Store.Running] can.
type Status string

// The statuses.
const (
	Incomplete Status = "incomplete"
	Blocked    Status = "blocked" // a person must approve a call, or say how it ended
	Failed     Status = "failed"  // a step gave no artifact that passed
	Complete   Status = "complete"
)

// SessionArtifactContext is all that a transcript says of its session. The zero
// value is ready for [SessionArtifactContext.Apply], which alone may change it.
//
// It holds the latest verified artifact of each step and the calls of the one
// unfinished step, so its size follows the artifacts and not the log. While the
// events of calls are being applied, artifacts, evidence, calls and waits may
// be read from other goroutines.
type SessionArtifactContext struct {
	ID string
	// Start is the first event, with its settings as any resume has narrowed them, its steps,
	// skills and build as any upgrade has replaced them, and its input as last amended.
	Start transcripts.SessionStarted
	// Started and Updated are the times of the first event and the last.
	Started, Updated time.Time
	// AsOf is the time of day that the steps have. It is Started, unless the case has looked again or is a fork.
	AsOf time.Time
	// Seq and Head are the number and the hash of the last event.
	Seq  int
	Head string

	Status Status
	// Step and Round say what runs next. Step is empty after the last step.
	Step  string
	Round int
	// Failure says why the session is Blocked or Failed.
	Failure *transcripts.Failure
	// Awaited is the key of the call that last blocked the session.
	Awaited string
	// Retries counts the times that failed checks were asked for again.
	Retries int
	// Upgrades lists the times that a new build ran the steps again.
	Upgrades []Upgrade

	// Amendments lists the times that the finished case was reasoned again.
	Amendments []Amendment
	// Questions lists those that were put to it. See [SessionArtifactContext.Asking].
	Questions []Question

	// Closure is nil until a person has said what really happened.
	Closure *Closure

	Notes []Note
	// Heard counts the Notes that the step under way sees. Once it has made a call
	// it hears no more, so that a resume asks what the first attempt did.
	Heard int
	// Sent lists what left the machine, and for whom.
	Sent []Disclosure

	artifacts  map[string]Artifact
	previous   map[string]Artifact // as they were before the last amendment
	evidence   map[artifacts.EvidenceID]artifacts.Evidence
	offered    *offer
	asking     bool
	usual      transcripts.Settings // as they were before the question, which may narrow them
	checkpoint checkpoints.Checkpoint

	mu        sync.Mutex // guards what follows
	calls     map[string]CallState
	actions   map[string]CallState // each action ever requested, and how it stands
	waits     map[string]time.Time
	told      []transcripts.ModelStep
	proposal  *transcripts.Proposal
	decisions map[string]Decision
	replaced  []Decision // approvals that were withdrawn, or that expired and were followed up
	renewals  []Renewal
	proposed  []string // the digests of every proposal so far
}

// Artifact is the verified result of a step.
type Artifact struct {
	Step   string
	Data   json.RawMessage
	Report artifacts.Report
	// Stale marks an artifact that a retry or an upgrade has yet to replace. The
	// handoff still shows it, but steps do not see it.
	Stale bool
}

// Upgrade records that a build took over from another, and ran the steps again.
type Upgrade struct {
	Time   time.Time         `json:"time"`
	From   transcripts.Build `json:"from,omitzero"`
	To     transcripts.Build `json:"to"`
	Reason string            `json:"reason"`
}

// Note is an operator's remark.
type Note struct {
	transcripts.NoteAdded
	Time time.Time `json:"time"`
}

// Disclosure is one value that was sent to an outside service.
type Disclosure struct {
	To    string `json:"to"`
	Tool  string `json:"tool"`
	Value string `json:"value"`
}

// Artifact returns the latest verified artifact of a step.
func (c *SessionArtifactContext) Artifact(step string) (Artifact, bool) {
	artifact, ok := c.artifacts[step]
	return artifact, ok
}

// Artifacts returns the latest verified artifact of each step, in the steps' order.
func (c *SessionArtifactContext) Artifacts() []Artifact {
	verified := make([]Artifact, 0, len(c.artifacts))
	for _, step := range c.Start.Steps {
		if artifact, ok := c.artifacts[step]; ok {
			verified = append(verified, artifact)
		}
	}
	return verified
}

// Evidence returns evidence that a verified artifact has cited.
func (c *SessionArtifactContext) Evidence(id artifacts.EvidenceID) (artifacts.Evidence, bool) {
	evidence, ok := c.evidence[id]
	return evidence, ok
}

// Report merges the reports of the verified artifacts. The caller must not
// change what it points to.
func (c *SessionArtifactContext) Report() artifacts.Report {
	var report artifacts.Report
	for _, artifact := range c.Artifacts() {
		report = report.Merge(artifact.Report)
	}
	return report
}

func (c *SessionArtifactContext) hasNote(id string) bool {
	return slices.ContainsFunc(c.Notes, func(n Note) bool { return n.ID == id })
}

// UnknownSetting says why this build must not run the session: it has a setting,
// perhaps one that protects privacy, which this build cannot honour. It is nil if
// every setting is known.
func (c *SessionArtifactContext) UnknownSetting() *transcripts.Failure {
	if c.Start.Unknown == "" {
		return nil
	}
	return &transcripts.Failure{
		Code:    transcripts.CodeUnknownSetting,
		Message: "the session has a setting that this build does not know (" + c.Start.Unknown + "); resume it with the release that started it, or a later one",
	}
}
