package delivery

import (
	"context"
	"errors"
	"testing"

	"github.com/casebook/casebook/runtime"
	"github.com/casebook/casebook/sessions"
	"github.com/casebook/casebook/sessions/artifacts"
	"github.com/casebook/casebook/transcripts"
)

type host struct {
	Name string `json:"name"`
}

// restarting is an investigation that proposes to restart the host that it is given.
func restarting() runtime.Investigation {
	ping := runtime.Tool[host, receipt]{Name: "ping", Reach: runtime.Local}
	return runtime.Investigation{
		Kind: "toy", Input: host{},
		Tools: []runtime.Binding{ping.Bind(func(_ context.Context, call *runtime.Call, h host) (receipt, error) {
			return receipt{call.Cite(artifacts.Evidence{Kind: "reply", Value: "none", Source: h.Name})}, nil
		})},
		Steps: []runtime.Step{runtime.NewStep("judge", func(s *runtime.Scope) (sent, error) {
			h := runtime.Input[host](s)
			reply, err := ping.Call(s, h)
			evidence := []artifacts.EvidenceID{reply.Evidence}
			return sent{artifacts.Report{
				Verdict: &artifacts.Verdict{Label: "stuck", Confidence: 0.9, Summary: "It is stuck.", Evidence: evidence},
				Action:  &artifacts.Action{Name: "restart", Summary: "Restart it.", Target: h.Name, NeedsApproval: true, Evidence: evidence},
			}}, err
		})},
	}
}

func TestAnApprovedActionWaitsWhileItsCaseIsRevised(t *testing.T) {
	must := func(state *sessions.SessionArtifactContext, err error) *sessions.SessionArtifactContext {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
		return state
	}
	rt := runtime.Runtime{Store: sessions.NewStore(t.TempDir()), Investigations: []runtime.Investigation{restarting()}}
	id := must(rt.Start(t.Context(), runtime.Request{Kind: "toy", Title: "a", Input: host{"a"}})).ID
	approval, _ := must(rt.Decide(id, runtime.Decision{Approve: true, By: "on-call", Reason: "checked"})).Approval()
	env := map[string]string{variable(toAction): "http://127.0.0.1/never-asked", signingKey: "a-signing-key-0123456789"}
	r := receivers{store: rt.Store, getenv: func(name string) string { return env[name] }}

	for _, name := range []string{"a", "b"} {
		must(rt.Amend(id, func(*sessions.SessionArtifactContext) (runtime.Amendment, error) {
			return runtime.Amendment{By: "on-call", Reason: "there is more", Input: host{name}}, nil
		}))
		p := parcel{To: toAction, Case: id, Digest: approval.Digest}
		_, err := r.request(t.Context(), p)
		if failure, ok := errors.AsType[*transcripts.Failure](err); !ok || failure.Code != codeUnreadable {
			t.Errorf("during the revision: got %v, want a failure that is tried again", err)
		}
		must(rt.Resume(t.Context(), id, runtime.Resumption{}))
		if _, err = r.request(t.Context(), p); (err == nil) != (name == "a") {
			t.Errorf("once the case blames %s: got %v", name, err)
		}
	}
}
