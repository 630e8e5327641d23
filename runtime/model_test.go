package runtime_test

import (
	"context"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"strings"
	"sync"
	"testing"

	"github.com/casebook/casebook/internal/dev/llmtest"
	"github.com/casebook/casebook/runtime"
	"github.com/casebook/casebook/sessions/artifacts"
	"github.com/casebook/casebook/transcripts"
)

var badKey = llmtest.Answer{Status: http.StatusUnauthorized, Body: `{"error":"who are you"}`}

func TestWithNoModelAnAdvisorDoesNothing(t *testing.T) {
	t.Parallel()
	b := newBed(t, look(ping), advise("medium"))
	r := b.completes(b.start("a")).Report()
	wantPrinted(t, []any{r.Verdict.Label, r.Model, r.Narrative, r.Coverage, len(eventsOf[transcripts.ModelStep](b))}, "[medium <nil> <nil> [] 0]")
}

func TestAModelIsGivenUpAtItsFirstFault(t *testing.T) {
	b, server := advised(t, llmtest.Replies(badKey))
	r := b.completes(b.start("a")).Report()
	wantModelCheck(t, r, artifacts.Failed, "did not accept the credentials")
	wantPrinted(t, []any{r.Verdict.Label, r.Model.FinishReason, r.Narrative, len(server.Prompts())}, "[medium model_failed <nil> 1]")
}

func TestAnUnusableReplyIsForgivenOnceAndItsCostCounts(t *testing.T) {
	for name, content := range map[string]string{
		"prose": "Certainly!", "an empty object": `{}`, "another object": `{"answer":"fine"}`, "wrong types": `{"tool":7}`,
		"a flood": move("ping", `{"name":"`+strings.Repeat("b", 100_000)+`"}`),
	} {
		t.Run(name, func(t *testing.T) {
			b, server := advised(t, func(p llmtest.Prompt) llmtest.Answer {
				if p.Turn < 2 {
					return llmtest.Answer{Content: content, InputTokens: 7, OutputTokens: 3}
				}
				return script{}.answer(p)
			})
			r := b.completes(b.start("a")).Report()
			wantModelCheck(t, r, artifacts.Failed, "choose a model that supports structured output")
			wantPrinted(t, []int{r.Model.Calls, r.Model.InputTokens, r.Model.OutputTokens}, "[2 14 6]")
			wantText(t, server.Prompts()[1].User, "Your last reply was not")

			// A retry asks again, and does not reuse the reply that was of no use.
			wantModelCheck(t, b.completes(b.resume(runtime.Resumption{RetryFailed: true})).Report(), artifacts.Clean, "answered")
		})
	}
}

func TestTheFallbackTakesOverInMidLoop(t *testing.T) {
	b, first := advised(t, llmtest.Replies(llmtest.Answer{Content: pings("b")[0]}, badKey))
	second := b.addModel("openai-compatible", script{}.answer)
	r := b.completes(b.start("a")).Report()
	wantModelCheck(t, r, artifacts.Clean, "ollama/tiny: ollama did not accept")
	wantPrinted(t, []any{r.Narrative.Model, len(first.Prompts()), len(second.Prompts())}, "[openai-compatible/tiny 2 2]")
	wantPrinted(t, second.Prompts()[0].User, first.Prompts()[1].User)
}

func TestWhichModelsMayBeAsked(t *testing.T) {
	const forwarded = `{"capabilities":["completion"],"remote_host":"https://cloud.example"}`
	offline, ownOnly := transcripts.Settings{Offline: true}, transcripts.Settings{NoThirdParty: true}
	for name, test := range map[string]struct {
		settings              transcripts.Settings
		provider, model, show string
		denials               string
		disclosed             bool
	}{
		"local":                     {provider: "ollama"},
		"hosted":                    {provider: "groq", disclosed: true},
		"forwarded":                 {provider: "ollama", show: forwarded, disclosed: true},
		"offline, local":            {settings: offline, provider: "openai-compatible"},
		"offline, hosted":           {settings: offline, provider: "groq", denials: "model:offline"},
		"offline, a cloud tag":      {settings: offline, provider: "ollama", model: "big:120b-cloud", denials: "model:offline"},
		"offline, forwarded":        {settings: offline, provider: "ollama", show: forwarded, denials: "model:offline"},
		"no third party, local":     {settings: ownOnly, provider: "ollama"},
		"no third party, hosted":    {settings: ownOnly, provider: "groq", denials: "model:no-third-party"},
		"no third party, forwarded": {settings: ownOnly, provider: "ollama", show: forwarded, denials: "model:no-third-party"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			b := newBed(t, look(ping), advise("medium"))
			b.settings, b.Getenv = test.settings, func(name string) string { return map[string]string{"GROQ_API_KEY": "planted-groq-key"}[name] }
			server := b.addModel(test.provider, script{}.answer)
			if test.model != "" {
				b.settings.Models[0].Model = test.model
			}
			if test.show != "" {
				server.SetShow(llmtest.Answer{Body: test.show})
			}
			s := b.completes(b.start("a"))

			wantPrinted(t, b.denials(), "["+test.denials+"]")
			if asked := len(server.Prompts()) > 0; asked != (test.denials == "") || test.disclosed != (len(s.Sent) > 0) {
				t.Errorf("the model got %d prompts, and the session says that it sent %v", len(server.Prompts()), s.Sent)
			}
			if test.denials != "" {
				wantModelCheck(t, s.Report(), artifacts.Skipped, "allows only")
			}
		})
	}
}

func TestAnInterruptionIsNoReasonToDenyAModel(t *testing.T) {
	b, server := advised(t, script{}.answer)
	target, err := url.Parse(server.URL)
	must(t, err)
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	var once sync.Once
	front := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		once.Do(cancel) // while the runtime asks whether the model is local
		httputil.NewSingleHostReverseProxy(target).ServeHTTP(w, r)
	}))
	defer front.Close()
	b.settings.Offline, b.settings.Models[0].BaseURL = true, front.URL

	b.isInterrupted(b.Start(ctx, runtime.Request{Kind: "toy", Title: "a", ID: b.id, Input: input{[]string{"a"}}, Settings: b.settings}))
	wantModelCheck(t, b.completes(b.resume(runtime.Resumption{})).Report(), artifacts.Clean, "answered")
}

func TestAPlanReordersToolsAndLosesNone(t *testing.T) {
	for reply, want := range map[string]string{
		`{"thought":"","order":["c","shell","c","b"]}`: "[c b a]",
		`{"order":"c"}`: "[a b c]",
	} {
		t.Run(want, func(t *testing.T) {
			b, _ := advised(t, llmtest.Replies(llmtest.Answer{Content: reply}))
			b.toy().Steps[1] = judge(func(s *runtime.Scope) artifacts.Report {
				wantPrinted(t, s.Advisor().Plan("a", "b", "c"), want)
				return artifacts.Report{}
			})
			b.completes(b.start())
		})
	}
}
