package runtime_test

import (
	"slices"
	"testing"

	"github.com/casebook/casebook/runtime"
	"github.com/casebook/casebook/sessions/artifacts"
	"github.com/casebook/casebook/transcripts"
)

// blameFirst concludes that the first host should be restarted.
var blameFirst = judge(func(s *runtime.Scope) artifacts.Report {
	name := runtime.Input[input](s).Hosts[0]
	evidence := ask(s, ping, name).Findings[0].Evidence
	return artifacts.Report{
		Verdict: &artifacts.Verdict{Label: "stuck", Confidence: 0.9, Summary: "It is stuck.", Evidence: evidence},
		Action:  &artifacts.Action{Name: "restart", Summary: "Restart it.", Target: name, NeedsApproval: true, Evidence: evidence},
	}
})

func (b *bed) amend(hosts ...string) *state {
	b.t.Helper()
	_, err := b.Amend(b.id, func(*state) (runtime.Amendment, error) {
		return runtime.Amendment{By: "on-call", Reason: "the hosts changed", Input: input{hosts}}, nil
	})
	must(b.t, err)
	return b.completes(b.resume(runtime.Resumption{}))
}

func TestNoForkRepeatsAnAction(t *testing.T) {
	b := newBed(t, look(ping, submit), blameFirst)
	b.settings.Allow = []string{"submit"}
	b.completes(b.start("a"))
	for range 3 { // each is a fork of the one before
		fork, err := b.Fork(b.id, runtime.Request{Settings: b.settings})
		must(t, err)
		b.id = fork
		if findings := b.completes(b.resume(runtime.Resumption{})).Report().Findings; len(findings) != 2 {
			t.Errorf("the fork found %+v", findings)
		}
	}

	fork, err := b.Fork(b.id, runtime.Request{Input: input{[]string{"b"}}, Settings: b.settings})
	must(t, err)
	b.id = fork
	b.stopsWith(transcripts.CodeAwaitsApproval)(b.resume(runtime.Resumption{}))
	b.wantWork("ping a:2 ping b:1 submit a:1")
}

func TestAWithdrawnApprovalStaysWithdrawn(t *testing.T) {
	for _, approve := range []bool{true, false} {
		b := newBed(t, blameFirst)
		first, _ := b.completes(b.start("a")).Approval()
		must(t, b.decide(approve, first.Digest))
		if kept, _ := b.amend("a", "b").Approval(); kept.Decision == nil {
			t.Error("the action still stands, and the decision on it was lost")
		}
		b.amend("b")
		if back, _ := b.amend("a").Approval(); back.Digest != first.Digest || (back.Decision == nil) != approve {
			t.Errorf("approved %t, and when the action came back: %+v", approve, back)
		}
	}
}

func TestAQuestionsPrivacyHoldsForItAlone(t *testing.T) {
	b := newBed(t, blameFirst)
	var offline []bool
	b.toy().Answer = runtime.NewStep(transcripts.AnswerStep, func(s *runtime.Scope) (looked, error) {
		offline = append(offline, s.Offline())
		return looked{}, nil
	})
	b.completes(b.start("a"))
	plain, private := b.Runtime, b.Runtime
	private.Offline, private.NoThirdParty = true, true
	for _, by := range [][2]runtime.Runtime{{private, plain}, {private, private}, {plain, plain}} { // another process may answer
		_, err := by[0].Ask(b.id, "on-call", "why?")
		must(t, err)
		state, err := by[1].Resume(t.Context(), b.id, runtime.Resumption{})
		must(t, err)
		if settings := state.Start.Settings; settings.Offline || settings.NoThirdParty {
			t.Errorf("the case is left with %+v", settings)
		}
	}
	if !slices.Equal(offline, []bool{true, true, false}) {
		t.Errorf("the answers were offline: %v", offline)
	}
}
