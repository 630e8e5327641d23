package runtime_test

import (
	"context"
	"errors"
	"strings"
	"testing"
	"time"

	"github.com/casebook/casebook/runtime"
	"github.com/casebook/casebook/sessions"
	"github.com/casebook/casebook/sessions/artifacts"
	"github.com/casebook/casebook/transcripts"
)

// The crash suite resumes each older transcript at every line. These tests change
// the program instead, and cover what a resume refuses.

// interrupted returns a session whose first step has passed.
func interrupted(t *testing.T, tools ...tool) *bed {
	t.Helper()
	b := newBed(t, look(tools...), judge(func(*runtime.Scope) artifacts.Report { return artifacts.Report{} }))
	b.settings.Allow, b.interruptAt = []string{"submit"}, is[transcripts.CheckpointWritten]
	b.isInterrupted(b.start("a"))
	return b
}

func TestUpgradeRunsTheStepsAgainOnTheResultsThatFit(t *testing.T) {
	b := interrupted(t, ping, submit)
	b.toy().Revision, b.Release = 2, "v2.0.0"
	s := b.completes(b.resume(runtime.Resumption{}))
	b.wantWork("ping a:1 submit a:1")
	if len(s.Upgrades) != 1 || s.Start.Build.Release != "v2.0.0" || len(eventsOf[transcripts.StepStarted](b)) != 3 {
		t.Errorf("the upgrades are %+v, to the build %+v", s.Upgrades, s.Start.Build)
	}
	wantText(t, s.Upgrades[0].Reason, "run by revision 1 of the investigation, and this is revision 2")
}

func TestAnotherReleaseOfTheSameRevisionJustGoesOn(t *testing.T) {
	b := interrupted(t, ping)
	b.Release = "v1.0.1"
	if s := b.completes(b.resume(runtime.Resumption{})); len(s.Upgrades) > 0 {
		t.Errorf("the upgrades are %+v", s.Upgrades)
	}
	wantText(t, eventsOf[transcripts.ResumeStarted](b)[0].Build.Release, "v1.0.1")
}

func TestUpgradeReadsAgainWhatHasChangedItsMeaning(t *testing.T) {
	for name, change := range map[string]func(*bed){
		"the tool's revision": func(b *bed) {
			revised := ping
			revised.Revision, b.toy().Revision = 2, 2
			b.bind(revised, up)
		},
		"the rules": func(b *bed) { b.bind(ping, up).Rules = func() string { return "new" } },
	} {
		t.Run(name, func(t *testing.T) {
			b := interrupted(t, ping)
			change(b)
			b.completes(b.resume(runtime.Resumption{}))
			b.wantWork("ping a:2")
		})
	}
}

func TestALaterRevisionIsRefused(t *testing.T) {
	b := newBed(t, look(ping))
	b.toy().Revision, b.interruptAt = 3, is[transcripts.StepStarted]
	b.isInterrupted(b.start("a"))
	b.toy().Revision = 2
	before := b.transcript()
	_, err := b.resume(runtime.Resumption{})
	if refused, ok := errors.AsType[*runtime.RefusedError](err); !ok || refused.Code != transcripts.CodeNewerRevision || b.transcript() != before {
		t.Errorf("the resume gave %v", err)
	}
}

func TestAnInputThatCannotBeReadStopsTheSession(t *testing.T) {
	b := interrupted(t, ping)
	b.toy().Input = host{}
	s, err := b.resume(runtime.Resumption{})
	if failure, ok := errors.AsType[*transcripts.Failure](err); !ok || failure.Code != transcripts.CodeIncompatible || s.Status != sessions.Failed {
		t.Fatalf("the session is %s: %v", s.Status, err)
	}
	wantText(t, err, "start a new investigation")
}

// resubmit makes the toy submit with arguments that have gained a field.
func resubmit(b *bed, identity bool) {
	type tagged struct {
		Tag  string `json:"tag,omitempty"`
		Name string `json:"name"`
	}
	action := runtime.Tool[tagged, reply]{Name: "submit", Reach: runtime.Local, Action: true}
	if identity {
		action.Identity = func(t tagged) string { return t.Name }
	}
	b.toy().Tools = []runtime.Binding{action.Bind(func(context.Context, *runtime.Call, tagged) (reply, error) {
		b.t.Error("the action was repeated")
		return reply{}, nil
	})}
	b.toy().Steps[0] = runtime.NewStep("look", func(s *runtime.Scope) (looked, error) {
		answer, err := action.Call(s, tagged{"new", "a"})
		return looked{artifacts.Report{Choice: answer.Text}}, err
	})
}

func TestActionIsKnownByItsIdentity(t *testing.T) {
	b := interrupted(t, submit)
	resubmit(b, true)
	wantText(t, b.completes(b.resume(runtime.Resumption{})).Branch(), "a is up")
}

func TestActionWithoutAnIdentityIsNotMadeOnAGuess(t *testing.T) {
	b := interrupted(t, submit)
	resubmit(b, false)
	b.stopsWith(transcripts.CodeIncompatible)(b.resume(runtime.Resumption{}))
}

func TestNoCheckpointPassesAnOpenAction(t *testing.T) {
	b := unknown(t, submit)
	session, err := b.Store.Open(b.id, b.Hooks)
	must(t, err)
	must(t, errors.Join(session.Append("look", transcripts.VerifierRequest{Artifact: []byte("{}")}),
		session.Append("look", transcripts.VerifierResult{Status: transcripts.Pass, Verifiers: []transcripts.Verified{}})))
	wantText(t, session.Append("look", transcripts.CheckpointWritten{}), "the action submit has no outcome")
	must(t, session.Close())

	b = unknown(t, submit)
	b.toy().Revision, b.toy().Steps[0] = 2, look() // it no longer asks for the action
	b.stopsWith(transcripts.CodeOutcomeUnknown)(b.resume(runtime.Resumption{}))
	b.completes(b.resume(runtime.Resumption{Outcome: runtime.Done, By: "on-call"}))
}

func TestActionThatOutlivesItsTimeoutCannotBeRetriedUntilItEnds(t *testing.T) {
	t.Parallel()
	slow, release := submit, make(chan struct{})
	slow.Timeout = time.Millisecond
	b := newBed(t, look(slow))
	b.settings.Allow = []string{"submit"}
	b.bind(slow, func(ctx context.Context, call *runtime.Call, h host) (reply, error) {
		<-release
		return up(ctx, call, h)
	})
	wantText(t, b.stopsWith(transcripts.CodeOutcomeUnknown)(b.start("a")).Failure, "is still running")
	_, err := b.resume(runtime.Resumption{Outcome: runtime.Retry, By: "on-call"})
	wantIs(t, err, sessions.ErrLocked)

	close(release)
	must(t, b.Store.Follow(t.Context(), b.id, func(transcripts.Event) error { return nil }))
	wantText(t, b.completes(b.resume(runtime.Resumption{})).Report().Findings, "a is up")
	b.wantWork("submit a:1")
}

func TestAcceptedRequestOutlivesItsProcess(t *testing.T) {
	b := unknown(t, submit)
	s, err := b.Accept(b.id, runtime.Resumption{Outcome: runtime.Retry, By: "on-call"})
	if must(t, err); s.Status != sessions.Incomplete {
		t.Fatalf("the session is %s", s.Status)
	}
	b.wantWork("submit a:1")
	b.completes(b.resume(runtime.Resumption{}))
	b.wantWork("submit a:2")
}

func TestCompareTellsWordingFromConclusions(t *testing.T) {
	verdict := func(label, summary string) runtime.Step {
		return judge(func(*runtime.Scope) artifacts.Report {
			return artifacts.Report{Verdict: &artifacts.Verdict{Label: label, Summary: summary, Abstained: true}}
		})
	}
	b := newBed(t, verdict("unsure", "Nobody knows."))
	b.completes(b.start())
	b.toy().Revision, b.toy().Steps[0] = 2, verdict("unsure", "It is not known.")
	compared, err := b.Compare(t.Context(), strings.NewReader(b.transcript()))
	must(t, err)
	wantText(t, compared.Wording, `report.verdict.summary: recorded "Nobody knows."`)
	wantText(t, compared.Build, "revision 1")

	b.toy().Steps[0] = verdict("doubtful", "It is not known.")
	_, err = b.Compare(t.Context(), strings.NewReader(b.transcript()))
	wantText(t, err, `differs in report.verdict.label: recorded "unsure"`)
}

func TestEvidenceIDCoversAllThatItSays(t *testing.T) {
	ids := map[artifacts.EvidenceID]bool{}
	for _, e := range []artifacts.Evidence{{}, {Digest: "a"}, {Digest: "b"}, {Confidence: 0.5}, {Chart: &artifacts.Chart{Onset: 1}}, {Chart: &artifacts.Chart{Onset: 2}}} {
		e.Kind, e.Value, e.Source = "line", "the same", "a.log:1"
		id := new(runtime.Call).Cite(e)
		if ids[id] {
			t.Errorf("%+v shares its id", e)
		}
		ids[id] = true
	}
}
