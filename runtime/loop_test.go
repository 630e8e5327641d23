package runtime_test

import (
	"context"
	"errors"
	"strings"
	"testing"
	"time"

	"github.com/casebook/casebook/internal/dev/crashtest"
	"github.com/casebook/casebook/internal/dev/llmtest"
	"github.com/casebook/casebook/runtime"
	"github.com/casebook/casebook/sessions/artifacts"
	"github.com/casebook/casebook/skills"
	"github.com/casebook/casebook/transcripts"
)

func TestATurnIsAThoughtAnActionAndAnObservation(t *testing.T) {
	b, server := advised(t, script{moves: pings("b"), draft: claims("medium", "b is up.")}.answer)
	r := b.completes(b.start("a")).Report()

	wantPrinted(t, eventsOf[transcripts.ModelStep](b),
		`[{1 thought a hunch} {1 action ping {"name":"b"}} {1 observation ok: b is up} {2 thought a hunch} {2 finish agent_stopped}]`)
	wantPrinted(t, *r.Model, "{ollama/tiny 3 300 30 0 agent_stopped []}")
	wantModelCheck(t, r, artifacts.Clean, "ollama/tiny answered")
	wantPrinted(t, read(server.Prompts()[1]).Turns, `[{ping {"name":"b"} ok b is up}]`)
	// What a pivot showed can be cited like any other evidence.
	wantPrinted(t, r.Narrative.Claims[0].Evidence, "["+string(read(server.Prompts()[2]).Known[1].Evidence[0])+"]")
}

func TestMistakesComeBackAsObservationsUntilTheRetriesAreSpent(t *testing.T) {
	for name, test := range map[string]struct{ move, status, denial string }{
		"an action":          {move("submit", `{"name":"b"}`), "refused", "submit:not-offered"},
		"an invented tool":   {move("shell", `{"command":"id"}`), "refused", "shell:not-offered"},
		"the model itself":   {move("model", `{}`), "refused", "model:not-offered"},
		"an invented value":  {pings("203.0.113.99")[0], "refused", "ping:not-in-case"},
		"a wrong type":       {move("ping", `{"name":7}`), "malformed", "ping:arguments"},
		"a surplus argument": {move("ping", `{"name":"b","force":true}`), "malformed", "ping:arguments"},
		"no arguments":       {move("ping", `null`), "malformed", "ping:arguments"},
	} {
		t.Run(name, func(t *testing.T) {
			b, server := advised(t, script{moves: []string{test.move, test.move, test.move, pings("b")[0]}}.answer)
			b.settings.Allow = []string{submit.Name} // which lets a step use it, and not a model
			r := b.completes(b.start("a")).Report()

			b.wantWork("ping a:1")
			wantPrinted(t, b.denials(), "["+test.denial+"]")
			wantPrinted(t, read(server.Prompts()[1]).Turns[0].Status, test.status)
			wantPrinted(t, r.Model.FinishReason, "retries_exhausted")
			wantPrinted(t, len(r.Narrative.Claims), "1")
		})
	}
}

func TestARepeatedCallIsAnsweredFromTheLog(t *testing.T) {
	b, _ := advised(t, script{moves: pings("b", "b", "b", "b", "c")}.answer)
	r := b.completes(b.start("a")).Report()
	b.wantWork("ping a:1 ping b:1")
	wantPrinted(t, b.told(transcripts.Observation)[1], "repeated: you asked this before, and the answer was: b is up")
	wantPrinted(t, r.Model.FinishReason, "retries_exhausted")
}

func TestAFailedCallCountsAndIsNotMadeAgain(t *testing.T) {
	b, _ := advised(t, script{moves: pings("b", "b", "c", "d")}.answer)
	b.bind(ping, func(ctx context.Context, call *runtime.Call, h host) (reply, error) {
		if h.Name != "a" {
			return reply{}, errors.New("no route")
		}
		return up(ctx, call, h)
	})
	b.settings.Budget.ToolCalls = 2
	r := b.completes(b.start("a")).Report()
	b.wantWork("ping a:1 ping b:1 ping c:1")
	wantPrinted(t, b.told(transcripts.Observation), "[failed: no route repeated: you asked this before, and the answer was: no route failed: no route]")
	wantPrinted(t, r.Checks(artifacts.Failed), "[{model: ping failed no route}]")
	wantPrinted(t, r.Model.FinishReason, "budget_exhausted")
}

func TestEachBudgetEndsTheLoop(t *testing.T) {
	for name, budget := range map[string]transcripts.Budget{
		"steps": {Steps: 2}, "tool calls": {ToolCalls: 2}, "tokens": {Tokens: 220}, "time": {Time: 90 * time.Second},
	} {
		t.Run(name, func(t *testing.T) {
			var b *bed
			b, _ = advised(t, func(p llmtest.Prompt) llmtest.Answer {
				b.advance(time.Minute)
				return script{moves: pings(neighbours...)}.answer(p)
			})
			b.settings.Budget = budget
			r := b.completes(b.start("a")).Report()
			b.wantWork("ping a:1 ping b:1 ping c:1")
			wantPrinted(t, *r.Model, "{ollama/tiny 3 300 30 180000 budget_exhausted []}")
		})
	}
}

func TestASkillWithholdsAPivot(t *testing.T) {
	t.Parallel()
	b := newBed(t, judge(func(s *runtime.Scope) artifacts.Report {
		never := func(*runtime.Scope, host) ([]artifacts.Claim, error) {
			panic("a pivot that the skill forbids was followed")
		}
		model := s.Advisor()
		model.Explore(nil, runtime.Offer(ping.Name, "", never), runtime.Offer(submit.Name, "", never))
		return model.Report()
	}))
	b.Skills = []skills.Skill{{Name: "narrow", Investigation: "toy", Tools: []string{submit.Name}, Guidance: "Mind the gap."}}
	server := b.addModel("ollama", script{moves: pings("b")}.answer)
	b.completes(b.start())
	wantPrinted(t, b.denials(), "[ping:not-offered]")
	wantText(t, string(server.Prompts()[0].Schema), `"enum":["finish","submit"]`)
	wantText(t, server.Prompts()[0].System, "Mind the gap.")
}

func TestThePromptIsBoundedAndMasked(t *testing.T) {
	b, server := advised(t, script{moves: pings(neighbours...)}.answer)
	hosts := []string{"password=hunter2-swordfish", strings.Repeat("x", 300) + " ghp_" + strings.Repeat("Zq81", 9)}
	for i := range 200 {
		hosts = append(hosts, strings.Repeat("long ", 300+i))
	}
	b.completes(b.start(hosts...))
	for _, p := range server.Prompts() {
		if size := len(p.System) + len(p.User); size > 30_000 || strings.Contains(p.User, "hunter2") || strings.Contains(p.User, "Zq81") {
			t.Fatalf("a prompt of %d bytes is too long or holds a credential: %.1500s", size, p.User)
		}
	}
	last := read(server.Prompts()[len(neighbours)])
	wantPrinted(t, last.Turns[2:4], `[{ping {"name":"d"} ok } {ping {"name":"e"} ok e is up}]`)
}

func TestAnInterruptedLoopResumesAtItsTurn(t *testing.T) {
	b, server := advised(t, script{moves: pings("b", "c")}.answer)
	b.interruptAt = func(data transcripts.Data) bool {
		step, ok := data.(transcripts.ModelStep)
		return ok && step.Turn == 2
	}
	b.isInterrupted(b.start("a"))
	wantPrinted(t, len(server.Prompts()), "2")

	b.completes(b.resume(runtime.Resumption{}))
	wantPrinted(t, len(server.Prompts()), "4")
	wantPrinted(t, len(b.told(transcripts.Thought)), "3")
	b.wantWork("ping a:1 ping b:1 ping c:1")
}

// The suite fails if any call is made again whose result had survived.
func TestNoCrashPaysForAReplyTwice(t *testing.T) {
	b, _ := advised(t, func(p llmtest.Prompt) llmtest.Answer {
		if read(p).Turn == 3 {
			return llmtest.Answer{Content: `{"thought":"`, CutOff: true}
		}
		return script{moves: append(pings("b"), move("shell", `{}`))}.answer(p)
	})
	b.addModel("openai-compatible", script{draft: claims("high", "b is up.", "9 are up."), repair: claims("high", "It is up.")}.answer)
	crashtest.Run(t, b.Investigations, runtime.Request{Kind: "toy", Title: "a", Input: input{[]string{"a"}}, Settings: b.settings})
}

func TestCostAddsUpOverStepsAndRounds(t *testing.T) {
	t.Parallel()
	explore := func(s *runtime.Scope) artifacts.Report {
		model := s.Advisor()
		model.Explore(nil, runtime.Offer(ping.Name, "", func(*runtime.Scope, host) ([]artifacts.Claim, error) { return nil, nil }))
		return model.Report()
	}
	b := newBed(t,
		runtime.NewStep("look", func(s *runtime.Scope) (looked, error) { return looked{explore(s)}, nil }),
		judge(func(s *runtime.Scope) artifacts.Report { s.Again("look"); return explore(s) }))
	b.toy().Rounds = 2
	server := b.addModel("ollama", script{}.answer)
	wantPrinted(t, []int{b.completes(b.start()).Report().Model.Calls, len(server.Prompts())}, "[4 4]")
}
