package view_test

import (
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/casebook/casebook/internal/app/view"
	"github.com/casebook/casebook/internal/base/secrets"
	"github.com/casebook/casebook/transcripts"
)

var (
	event = transcripts.Event{Seq: 7, Session: "S", Step: "look", Type: "of_a_later_release", Time: time.Date(2026, 3, 1, 12, 0, 5, 0, time.UTC)}
	ping  = transcripts.Call{Tool: "ping"}
)

func TestLine(t *testing.T) {
	schema := transcripts.Verified{Name: "schema", Status: transcripts.Pass}
	cites := transcripts.Verified{Name: "citations", Status: transcripts.Fail, Reasons: []string{"e9 is unknown"}}
	files := []byte(`{"files":[{"name":"a.csv","path":"/x/a.csv"},{"name":"b.csv"}]}`)
	for want, data := range map[string]transcripts.Data{
		"toy S began on 2026-03-01 UTC: Slow (skill ours 0123456789ab)": transcripts.SessionStarted{
			Kind: "toy", Title: "Slow", Skills: []transcripts.Skill{{Name: "ours", Digest: "0123456789abcdef"}},
		},
		"deny ping a.csv and b.csv (skill: it is not listed)": transcripts.PermissionDecision{
			Call: ping, Args: files, Decision: transcripts.Deny, Rule: "skill", Reason: "it is not listed",
		},
		"ping answered in 12 ms, with 0 pieces of evidence and some gaps": transcripts.ToolResult{Call: ping, Millis: 12, Partial: true},
		"ping had answered before, with 0 pieces of evidence":             transcripts.ToolResult{Call: ping, Reused: true},
		"the artifact passes schema":                                      transcripts.VerifierResult{Verifiers: []transcripts.Verified{schema}},
		"the artifact FAILS citations (e9 is unknown); passes schema":     transcripts.VerifierResult{Verifiers: []transcripts.Verified{schema, cites}},
		"an unfinished last line of 1 byte was set aside in torn/a":       transcripts.LogRecovered{TornBytes: 1, TornFile: "torn/a"},
		"owner denied 0123456789ab: too risky":                            transcripts.ApprovalResolved{By: "owner", Digest: "0123456789abcdef", Reason: "too risky"},
		`note from a: one \u001b[2Jtwo \u202e`:                            transcripts.NoteAdded{By: "a", Text: "one\n\x1b[2Jtwo \u202e"},
		"of_a_later_release":                                              nil,
	} {
		// A timeline is masked as it is printed, so its own words must not look like a credential.
		if got := secrets.Mask(view.Line(event, data)); got != "   7  12:00:05.000  look            "+want {
			t.Errorf("got  %s\nwant %s", got, want)
		}
	}
}

func TestProgressTellsTheIDTheStepsAndWhatFailed(t *testing.T) {
	var said strings.Builder
	observe := view.Progress(&said)
	for _, data := range []transcripts.Data{
		transcripts.SessionStarted{},
		transcripts.StepStarted{},
		transcripts.PermissionDecision{Call: ping, Decision: transcripts.Allow},
		transcripts.StepStarted{},
		transcripts.PermissionDecision{Call: ping, Decision: transcripts.Allow},
		transcripts.ToolResult{Call: ping},
		transcripts.ToolFailed{Call: ping, Failure: transcripts.Failure{Code: transcripts.CodeDenied}},
		transcripts.ToolFailed{Call: ping, Failure: transcripts.Failure{Code: transcripts.CodeInterrupted}},
		transcripts.ToolFailed{Call: ping, Failure: transcripts.Failure{Code: transcripts.CodeTimeout, Message: "no\nreply"}},
		transcripts.ResumeStarted{},
	} {
		observe(event, data)
	}
	if want := "session S\n  look\n  look: ping\n    ping gave no answer (timeout): no reply\nsession S resumed\n"; said.String() != want {
		t.Errorf("got %q, want %q", &said, want)
	}
}

func TestMeterSpeaksOnlyOfSlowReading(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var said strings.Builder
		meter := view.Meter(&said)
		meter("quick.log", 1, 2)
		meter("quick.log", 2, 2)
		for done := range int64(4) {
			meter("slow.log", done*1e6, 4e6)
			time.Sleep(time.Second)
		}
		if want := "    slow.log: 50% of 4 MB\n"; said.String() != want {
			t.Errorf("got %q, want %q", &said, want)
		}
	})
}
