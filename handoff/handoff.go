// Package handoff turns a session's state into the report for whoever comes next.
//
// [New] is a pure function of the transcript: the same events give the same
// bytes in every format, on any machine, in any zone and on any day.
//
// Markdown is only written, never parsed, so it needs no library.
package handoff

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"time"

	"github.com/casebook/casebook/internal/base/secrets"
	"github.com/casebook/casebook/internal/base/walk"
	"github.com/casebook/casebook/sessions"
	"github.com/casebook/casebook/sessions/artifacts"
	"github.com/casebook/casebook/transcripts"
)

// schemaVersion rises only when a field changes its meaning or goes.
const schemaVersion = 1

// pending is the verdict's label until a step has given one.
const pending = "pending"

// Handoff is the report of one session, finished or not. Credentials in it are
// masked, and its evidence is numbered in the order of first citation.
type Handoff struct {
	SchemaVersion int             `json:"schema_version"`
	Session       string          `json:"session"`
	Kind          string          `json:"kind"`
	Status        sessions.Status `json:"status" jsonschema:"enum=complete,enum=incomplete,enum=blocked,enum=failed"`
	// Head is the hash of the last event folded in.
	Head    string    `json:"head"`
	Title   string    `json:"title"`
	Started time.Time `json:"started_at"`
	// Generated is the time of the last event: a handoff has no clock of its own.
	Generated time.Time `json:"generated_at"`
	Parent    string    `json:"parent,omitempty"`
	// ForkOf is the session that this one ran again, with other settings.
	ForkOf string `json:"fork_of,omitempty"`
	// Authority is the statement under which the sources were asked, word for word.
	Authority string `json:"operator_authority,omitempty"`
	// Build is the program whose steps gave the verdict.
	Build transcripts.Build `json:"build,omitzero"`
	// Upgrades lists the times that a new build ran the steps again.
	Upgrades []sessions.Upgrade `json:"upgrades,omitempty"`
	// Stopped is set unless the session is complete.
	Stopped *Stopped `json:"stopped,omitempty"`

	Verdict artifacts.Verdict `json:"verdict"`
	// Closure is what a person says really happened.
	Closure *Closure `json:"closure,omitempty"`
	// Precedents say how earlier cases like this one were closed.
	Precedents []artifacts.Claim `json:"precedents,omitempty"`
	// Briefing is what the sources say of the subject, a sentence to a claim.
	Briefing []artifacts.Claim `json:"briefing,omitempty"`
	// Path leads from the cause to the symptom.
	Path []artifacts.Hop `json:"path,omitempty"`
	// Stories each tell what one actor did, and Hosts sum up the findings by machine.
	Stories []artifacts.Story `json:"stories,omitempty"`
	Hosts   []artifacts.Host  `json:"hosts,omitempty"`
	// Items are a batch's sessions.
	Items []artifacts.Item `json:"items,omitempty"`
	// Children are the cases that this one opened to follow a lead.
	Children []artifacts.Item `json:"children,omitempty"`
	// Narrative is the only text that a model wrote.
	Narrative *artifacts.Narrative `json:"narrative,omitempty"`
	Model     *artifacts.ModelUse  `json:"model,omitempty"`
	// Branch lists the choice of each step that made one.
	Branch         []string                  `json:"branch,omitempty"`
	Facts          []artifacts.Fact          `json:"facts,omitempty"`
	Lines          *artifacts.Lines          `json:"lines,omitempty"`
	Findings       []artifacts.Finding       `json:"findings"`
	Suppressed     []artifacts.Suppressed    `json:"suppressed,omitempty"`
	Background     []artifacts.Claim         `json:"background,omitempty"`
	Recommendation *artifacts.Recommendation `json:"recommendation,omitempty"`
	Action         *artifacts.Action         `json:"action,omitempty"`
	Approval       *Approval                 `json:"approval,omitempty"`
	Timeline       []artifacts.Moment        `json:"timeline,omitempty"`
	OpenQuestions  []string                  `json:"open_questions,omitempty"`
	Assumptions    []string                  `json:"assumptions,omitempty"`
	Trace          []artifacts.Move          `json:"trace,omitempty"`
	FinishReason   artifacts.FinishReason    `json:"finish_reason,omitempty"`
	Evidence       []Evidence                `json:"evidence"`
	Indicators     []artifacts.Indicator     `json:"indicators"`
	Coverage       []artifacts.Check         `json:"coverage"`
	Sent           []sessions.Disclosure     `json:"sent,omitempty"`
	Notes          []sessions.Note           `json:"notes,omitempty"`
	// Amendments and Questions are how the case went on after its first verdict, oldest first.
	Amendments []Amendment `json:"amendments,omitempty"`
	Questions  []Question  `json:"questions,omitempty"`
}

// Stopped says where an unfinished session stands and how to go on.
type Stopped struct {
	Step    string               `json:"step,omitempty"`
	Failure *transcripts.Failure `json:"failure,omitempty"`
	// Next is the command that goes on or, if none can, what to do instead.
	Next string `json:"next"`
}

// Evidence is evidence under its number in this handoff.
type Evidence struct {
	artifacts.Evidence
	// Fingerprint is the same in every handoff that has this value from this source.
	Fingerprint string `json:"fingerprint"`
}

// New builds the handoff of a session.
func New(state *sessions.SessionArtifactContext) (Handoff, error) {
	report := state.Report()
	survey := cmp.Or(report.Survey, &artifacts.Survey{})
	shared := Handoff{
		SchemaVersion: schemaVersion, Session: state.ID, Kind: state.Start.Kind, Status: state.Status, Head: state.Head,
		Title: state.Start.Title, Started: state.Started, Generated: state.Updated, Parent: state.Start.Parent,
		Build: state.Start.Build, Upgrades: state.Upgrades,
		Branch: state.Branch(), Stopped: stopped(state), Approval: approval(state), Notes: state.Notes, Sent: state.Sent,
		Verdict: *cmp.Or(report.Verdict, &artifacts.Verdict{Label: pending, Abstained: true, Summary: "No verdict has been reached."}),
		Facts:   report.Facts, Recommendation: report.Recommendation, Action: report.Action,
		Narrative: report.Narrative, Model: report.Model,
		Lines: report.Lines, Suppressed: report.Suppressed, Background: report.Background,
		Closure: closure(state.Closure, state.ID), Precedents: report.Precedents,
		Amendments: amendments(state, report), Questions: questions(state),
		Path: report.Path, Stories: report.Stories, Hosts: report.Hosts, Items: report.Items, Children: report.Children,
		Authority: survey.Authority, Briefing: survey.Briefing, Trace: survey.Trace, FinishReason: survey.FinishReason,
		Timeline: report.Timeline, OpenQuestions: report.Questions, Assumptions: report.Assumptions,

		Findings:   append([]artifacts.Finding{}, report.Findings...),
		Indicators: append([]artifacts.Indicator{}, report.Indicators...),
		Coverage:   append([]artifacts.Check{}, report.Coverage...),
		Evidence:   []Evidence{},
	}

	// All that follows changes the handoff in place, so it must share nothing with the state.
	var h Handoff
	encoded, err := json.Marshal(shared)
	if err == nil {
		err = transcripts.Unmarshal(encoded, &h)
	}
	if err != nil {
		return Handoff{}, fmt.Errorf("build the handoff: %w", err)
	}
	if fork := state.Start.Fork; fork != nil {
		h.ForkOf = fork.Of
		h.Assumptions = append(h.Assumptions, "This is a fork of session "+fork.Of+". Each result that its settings do not affect was taken from there.")
	}
	for _, upgrade := range h.Upgrades {
		h.Assumptions = append(h.Assumptions, fmt.Sprintf(
			"The session was upgraded when it was resumed, because %s. Its steps were run again; results that still fit were kept, and the rest were read again.", upgrade.Reason))
	}
	slices.SortStableFunc(h.Timeline, func(a, b artifacts.Moment) int { return a.Time.Compare(b.Time) })
	slices.SortFunc(h.Sent, func(a, b sessions.Disclosure) int {
		return cmp.Or(cmp.Compare(a.Tool, b.Tool), cmp.Compare(a.To, b.To), cmp.Compare(a.Value, b.Value))
	})
	h.number(state, survey.Table)
	walk.Replace(&h, secrets.Mask)
	h.Authority = survey.Authority
	return h, nil
}

// number lists the cited evidence as e1, e2, … and changes each citation to
// match. The rest of a table follows it.
func (h *Handoff) number(state *sessions.SessionArtifactContext, table []artifacts.EvidenceID) {
	numbers := map[artifacts.EvidenceID]artifacts.EvidenceID{}
	listed := h.Evidence
	renumber := func(id artifacts.EvidenceID) artifacts.EvidenceID {
		if id != "" && numbers[id] == "" {
			evidence, _ := state.Evidence(id) // the fold has seen to it that it exists
			evidence.ID = artifacts.EvidenceID(fmt.Sprint("e", len(listed)+1))
			numbers[id], listed = evidence.ID, append(listed, Evidence{Evidence: evidence, Fingerprint: evidence.Fingerprint()})
		}
		return numbers[id]
	}
	walk.Replace(h, renumber)
	for _, id := range table {
		renumber(id)
	}
	h.Evidence = listed
}

func stopped(state *sessions.SessionArtifactContext) *Stopped {
	if state.Status == sessions.Complete {
		return nil
	}
	s := &Stopped{Step: state.Step, Failure: cmp.Or(state.UnknownSetting(), state.Failure), Next: "casebook resume " + state.ID}
	if state.Failure != nil && state.Failure.Code == transcripts.CodeOutcomeUnknown {
		s.Next += " --outcome done|retry"
	}
	if state.Failure != nil && state.Failure.Code == transcripts.CodeIncompatible {
		s.Next = "a new investigation of the same input"
	}
	return s
}

// FailedChecks returns the checks that were tried and gave no answer.
func (h Handoff) FailedChecks() []artifacts.Check {
	return artifacts.Report{Coverage: h.Coverage}.Checks(artifacts.Failed)
}
