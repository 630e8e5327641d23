package runtime_test

import (
	"errors"
	"testing"
	"time"

	"github.com/casebook/casebook/runtime"
	"github.com/casebook/casebook/sessions"
	"github.com/casebook/casebook/sessions/artifacts"
	"github.com/casebook/casebook/transcripts"
)

var retryFailed = runtime.Resumption{RetryFailed: true}

func awaitingApproval(t *testing.T) *bed {
	t.Helper()
	b := newBed(t, look(submit))
	if s := b.stopsWith(transcripts.CodeAwaitsApproval)(b.start("a")); s.Status != sessions.Blocked {
		t.Fatalf("the session is %s", s.Status)
	}
	return b
}

func TestActionRunsOnlyOnceApproved(t *testing.T) {
	b := awaitingApproval(t)
	b.stopsWith(transcripts.CodeAwaitsApproval)(b.resume(retryFailed))
	must(t, b.decide(true, ""))
	b.wantWork("")
	b.completes(b.resume(runtime.Resumption{}))
	b.wantWork("submit a:1")
	wantText(t, b.transcript(), "on-call approved it: checked")
}

func TestDenialWithdrawsAnApprovalAndStands(t *testing.T) {
	b := awaitingApproval(t)
	must(t, errors.Join(b.decide(true, ""), b.decide(false, "")))
	wantIs(t, b.decide(true, ""), runtime.ErrAlreadyDecided)
	wantText(t, b.completes(b.resume(runtime.Resumption{})).Report().Checks(artifacts.Skipped), "on-call denied it")
	b.wantWork("")
}

func TestExpiredApprovalIsAskedForAgain(t *testing.T) {
	b := awaitingApproval(t)
	must(t, b.decide(true, ""))
	b.advance(runtime.DefaultApprovalTTL)
	b.stopsWith(transcripts.CodeAwaitsApproval)(b.resume(runtime.Resumption{}))
	b.wantWork("")
	must(t, b.decide(true, ""))
	b.completes(b.resume(runtime.Resumption{}))
}

func TestApprovalCoversOneCall(t *testing.T) {
	b := newBed(t, look(submit), judge(func(s *runtime.Scope) artifacts.Report { return ask(s, submit, "b") }))
	b.stopsWith(transcripts.CodeAwaitsApproval)(b.start("a"))
	must(t, b.decide(true, ""))
	b.stopsWith(transcripts.CodeAwaitsApproval)(b.resume(runtime.Resumption{}))
	b.wantWork("submit a:1")
}

func TestActionIsMadeOnceInASession(t *testing.T) {
	b := newBed(t, look(submit), judge(func(s *runtime.Scope) artifacts.Report {
		s.Again("look")
		_ = s.Wait(0) // the call after it fails too, if the run is stopping
		return ask(s, submit, "a")
	}))
	b.toy().Rounds, b.settings.Allow = 3, []string{"submit"}
	if findings := b.completes(b.start("a")).Report().Findings; len(findings) != 2 {
		t.Errorf("the findings are %+v", findings)
	}
	b.wantWork("submit a:1")
}

// unknown returns a session whose action, like any search for it, has failed.
func unknown(t *testing.T, action tool) *bed {
	t.Helper()
	b := newBed(t, look(action))
	b.settings.Allow = []string{"submit"}
	b.bind(action, failing(errors.New("connection reset")))
	b.bind(ping, failing(errors.New("not found")))
	b.stopsWith(transcripts.CodeOutcomeUnknown)(b.start("a"))
	b.bind(action, up)
	return b
}

func TestUnknownOutcomeWaitsForAPerson(t *testing.T) {
	t.Run("who says done", func(t *testing.T) {
		b := unknown(t, submit)
		b.stopsWith(transcripts.CodeOutcomeUnknown)(b.resume(retryFailed))
		b.completes(b.resume(runtime.Resumption{Outcome: runtime.Done, By: "on-call"}))
		wantText(t, b.completes(b.resume(retryFailed)).Report().Checks(artifacts.Failed), "on-call says that submit was done")
		b.wantWork("submit a:1")
	})
	t.Run("who says retry", func(t *testing.T) {
		b := unknown(t, submit)
		_, err := b.resume(runtime.Resumption{Outcome: "maybe"})
		wantText(t, err, "neither done nor retry")
		b.completes(b.resume(runtime.Resumption{Outcome: runtime.Retry, By: "on-call"}))
		_, err = b.resume(runtime.Resumption{Outcome: runtime.Retry, By: "on-call"})
		wantText(t, err, "no action is waiting")
		b.wantWork("submit a:2")
	})
}

func TestReadFindsALostResult(t *testing.T) {
	findable := submit
	findable.FoundBy = "ping"
	b := unknown(t, findable)
	b.bind(ping, up)
	wantText(t, b.completes(b.resume(runtime.Resumption{})).Report().Findings, "a is up")
	b.wantWork("ping a:2 submit a:1")
}

func TestRetryRepeatsAnActionOnlyIfItSurelyHadNoEffect(t *testing.T) {
	for want, fault := range map[string]error{
		"submit a:2": &transcripts.Failure{Code: "refused", Message: "over quota"},
		"submit a:1": nil, // it returned, but its result is malformed
	} {
		b := newBed(t, look(submit))
		b.settings.Allow = []string{"submit"}
		b.bind(submit, failing(fault))
		b.completes(b.start("a"))
		b.completes(b.resume(retryFailed))
		b.wantWork(want)
	}
}

// proposing returns a finished session whose action cites all that it found. A
// retry finds more, and so changes the action.
func proposing(t *testing.T) (b *bed, digest string) {
	t.Helper()
	later := tool{Name: "later", Reach: runtime.Local}
	b = newBed(t, look(ping, later), judge(func(s *runtime.Scope) artifacts.Report {
		action := artifacts.Action{Name: "restart", Summary: "Restart it.", NeedsApproval: true}
		for _, finding := range runtime.Artifact[looked](s).Report.Findings {
			action.Evidence = append(action.Evidence, finding.Evidence...)
		}
		return artifacts.Report{Action: &action}
	}))
	b.settings.ApprovalTTL = time.Hour
	b.bind(later, failing(errors.New("not yet")))
	approval, _ := b.completes(b.start("a")).Approval()
	b.bind(later, up)
	return b, approval.Digest
}

func TestApprovalOfAChangedActionIsRefused(t *testing.T) {
	b, old := proposing(t)
	must(t, b.decide(true, old[:8]))
	approval, _ := b.completes(b.resume(retryFailed)).Approval()
	if approval.Decision != nil {
		t.Error("the approval passed to another action")
	}
	wantIs(t, b.decide(true, old), runtime.ErrActionChanged)
	wantIs(t, b.decide(true, ""), runtime.ErrActionChanged)
	must(t, b.decide(true, approval.Digest))
	wantIs(t, b.decide(true, approval.Digest), runtime.ErrAlreadyDecided)
}

func TestApprovalOfAnExpiredActionIsRefused(t *testing.T) {
	b, digest := proposing(t)
	b.advance(time.Hour)
	before := b.transcript()
	if wantIs(t, b.decide(true, digest), runtime.ErrActionExpired); b.transcript() != before {
		t.Error("the refusal changed the transcript")
	}
	must(t, b.decide(false, digest))
}

func TestOnlyAnExpiredProposalIsRenewed(t *testing.T) {
	b, digest := proposing(t)
	renew := func(digest string) error {
		_, err := b.Renew(b.id, runtime.Renewal{By: "on-call", Reason: "it is still down", Digest: digest})
		return err
	}
	wantIs(t, renew(digest), runtime.ErrNotExpired)
	b.advance(time.Hour)
	wantIs(t, renew("0000000000"), runtime.ErrActionChanged)
	must(t, renew(digest))
	must(t, b.decide(true, digest))
	wantIs(t, renew(digest), runtime.ErrAlreadyDecided)

	// Renewing does not bring an expired approval back.
	b.advance(time.Hour)
	must(t, renew(digest))
	state, err := b.Store.Read(b.id)
	must(t, err)
	if a, _ := state.Approval(); a.Decision != nil || len(a.Earlier) != 1 || len(a.Renewals) != 2 {
		t.Errorf("after two renewals the approval is %+v", a)
	}
	must(t, b.decide(false, digest))
	b.advance(time.Hour)
	wantIs(t, renew(digest), runtime.ErrAlreadyDecided)
}

func TestDecisionMustBeWhole(t *testing.T) {
	b, digest := proposing(t)
	wantText(t, b.decide(true, digest[:7]), "at least 8 characters")
	_, err := b.Decide(b.id, runtime.Decision{Approve: true, By: "on-call", Reason: " "})
	wantText(t, err, "who made it and why")

	b = newBed(t, look(ping))
	b.completes(b.start("a"))
	wantIs(t, b.decide(true, ""), runtime.ErrNothingProposed)
}
