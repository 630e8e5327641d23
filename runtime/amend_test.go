package runtime_test

import (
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

func TestAQuestionIsRecordedWithItsPrivacy(t *testing.T) {
	b := newBed(t, blameFirst)
	b.toy().Answer = runtime.NewStep(transcripts.AnswerStep, func(*runtime.Scope) (looked, error) { return looked{}, nil })
	b.completes(b.start("a"))
	asker := b.Runtime
	asker.Offline, asker.NoThirdParty = true, true
	_, err := asker.Ask(b.id, "on-call", "why?")
	must(t, err)
	if settings := b.completes(b.resume(runtime.Resumption{})).Start.Settings; !settings.Offline || !settings.NoThirdParty {
		t.Errorf("another process answered it with %+v", settings)
	}
}
