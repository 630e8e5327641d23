package incident_test

import (
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/casebook/casebook/handoff"
	"github.com/casebook/casebook/runtime"
	"github.com/casebook/casebook/sessions"
	"github.com/casebook/casebook/sessions/artifacts"
	"github.com/casebook/casebook/steps/incident/tools"
)

func goOn(t *testing.T, rt *runtime.Runtime, state *sessions.SessionArtifactContext, err error) *sessions.SessionArtifactContext {
	t.Helper()
	if err == nil {
		state, err = rt.Resume(t.Context(), state.ID, runtime.Resumption{})
	}
	if err != nil {
		t.Fatal(err)
	}
	return state
}

func add(t *testing.T, rt *runtime.Runtime, id string, more files) *sessions.SessionArtifactContext {
	t.Helper()
	state, err := rt.Amend(id, func(state *sessions.SessionArtifactContext) (runtime.Amendment, error) {
		return tools.Add(t.Context(), state, more.write(t))
	})
	return goOn(t, rt, state, err)
}

func TestAnySplitOfTheEvidenceGivesTheSameVerdict(t *testing.T) {
	t.Parallel()
	for seed := range uint64(8) {
		g, r := generate(seed), rand.New(rand.NewPCG(seed, 18))
		g.logs, g.topology = true, seed%2 == 0
		page, all := g.evidence()
		parts := []files{{}, {}, {}}
		for _, name := range slices.Sorted(maps.Keys(all)) {
			parts[r.IntN(len(parts))][name] = all[name]
		}
		rt := newRuntime(t)
		state := run(t, rt, page, parts[0].write(t))
		for _, more := range parts[1:] {
			if len(more) > 0 {
				state = add(t, rt, state.ID, more)
			}
		}
		if got, want := state.Report().Verdict, investigate(t, page, all).Verdict; got.Summary != want.Summary || got.Confidence != want.Confidence {
			t.Errorf("seed %d: got %s (%v), want %s (%v)", seed, got.Summary, got.Confidence, want.Summary, want.Confidence)
		}
	}
}

func TestWhatWasReadOfAFileThatHasGoneStands(t *testing.T) {
	rt, dir := newRuntime(t), files{"a.csv": metrics(webSlows, cartSlows)}.write(t)
	id := run(t, rt, slowWeb, dir).ID
	if err := os.Remove(filepath.Join(dir, "a.csv")); err != nil {
		t.Fatal(err)
	}
	add(t, rt, id, files{"a.csv": metrics(step{"latency_ms", "store", 1, 1})})
	r := add(t, rt, id, files{"calls.csv": shop}).Report()
	named := slices.ContainsFunc(r.Coverage, func(c artifacts.Check) bool { return c.Name == "earlier files" && strings.Contains(c.Reason, "a.csv") })
	if r.Verdict.Cause() != "cart" || !named || len(r.Checks(artifacts.Failed)) > 0 {
		t.Errorf("got %s, with %+v", r.Verdict.Summary, r.Coverage)
	}
}

func TestAnApprovalLastsAsLongAsItsActionStands(t *testing.T) {
	const deployed = "service,deployed_at,version\ncart,2026-03-09T13:57:00Z,v2\n"
	rt := newRuntime(t)
	state := run(t, rt, slowWeb, files{"a.csv": metrics(webSlows, cartSlows), "c.csv": deployed}.write(t))
	proposed, _ := state.Approval()
	if _, err := rt.Decide(state.ID, runtime.Decision{Approve: true, By: "ana", Reason: "go", Digest: proposed.Digest}); err != nil {
		t.Fatal(err)
	}
	state, err := rt.Ask(state.ID, "ana", "why cart?")
	goOn(t, rt, state, err)
	if a, _ := add(t, rt, state.ID, files{"calls.csv": shop}).Approval(); a.Digest != proposed.Digest || a.Decision == nil {
		t.Errorf("the same action has lost its approval: %+v", a)
	}
	state = add(t, rt, state.ID, files{"b.csv": metrics(step{"up", "store", 1, 0}, step{"latency_ms", "store", 1, 780})})
	h, err := handoff.New(state)
	if a, _ := state.Approval(); err != nil || a.Decision != nil || h.Amendments[1].Withdrawn != proposed.Action.Summary || h.Verdict.Cause() != "store" {
		t.Errorf("got %s, %+v and %+v: %v", h.Verdict.Summary, a, h.Amendments, err)
	}
}

func TestAQuestionIsAnsweredFromTheEvidence(t *testing.T) {
	rt := newRuntime(t)
	id := run(t, rt, slowWeb, files{
		"a.csv": shop + "web,cart-db\n", "b.csv": metrics(webSlows, cartSlows, step{"latency_ms", "store", 1, 1}),
		"c.csv": "service,deployed_at,version\nstore,2026-03-09T13:50:00Z,v2\n",
	}.write(t)).ID
	for question, want := range map[string]string{
		"why not Web?":                 "web ranks 2 of 2 as the cause, with a probability of less than 0.01; cart has 0.90.\nThe trouble in cart can account for its own",
		"and the store's latency":      "store is no suspect: its latency stayed near the baseline.\nThe deployment v2 of store",
		"what about cart-db?":          "cart-db is no suspect: it is in the call graph",
		"what happened at 1:51 pm?":    "2026-03-09 13:50:00 UTC: The deployment v2",
		"were there any deployments?":  "The deployment v2 of store",
		"what happened at 2pm?":        "2026-03-09 14:00:00 UTC: ",
		"when did it start?":           "2026-03-09 13:50:00 UTC: The deployment v2",
		"what should we do now?":       "Start at cart",
		"which services are affected?": "cart: ",
		"why not mailer?":              "The case has no evidence on mailer.",
		"why?":                         "cart is the likely cause",
		"did 192.0.2.9 call us?":       "The case has no evidence on 192.0.2.9.",
		"what happened around 03:00 ?": "The case has no evidence on the minutes around 03:00 UTC.",
		"is the printer out of toner?": "The case has no evidence on that.",
	} {
		state, err := rt.Ask(id, "ana", question)
		state = goOn(t, rt, state, err)
		answer := state.Questions[len(state.Questions)-1].Answer
		if got := texts(answer.Background) + strings.Join(answer.Questions, ""); !strings.HasPrefix(got, want) {
			t.Errorf("%s\n got %s\nwant %s", question, got, want)
		}
	}
}
