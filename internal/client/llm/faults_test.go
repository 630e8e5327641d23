package llm_test

import (
	"context"
	"errors"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/casebook/casebook/internal/client/llm"
	"github.com/casebook/casebook/internal/dev/llmtest"
)

func wait(value string) http.Header { return http.Header{"Retry-After": {value}} }

func TestProviderErrors(t *testing.T) {
	const compatible = "openai-compatible"
	for _, tt := range []struct {
		provider   string
		status     int
		body       string
		code, says string
		tries      int
	}{
		{"ollama", 404, `{"error":"model 'tiny' not found"}`, llm.ModelMissing, "ollama pull tiny", 1},
		{"ollama", 404, `{"error":"model \"tiny\" not found, try pulling it first"}`, llm.ModelMissing, "ollama pull tiny", 1},
		{"ollama", 404, `404 page not found`, llm.Unreachable, "root of the API", 1},
		{"ollama", 400, `{"error":"library/tiny:latest does not support tools"}`, llm.Unsupported, "does not support tools", 1},
		{"ollama", 400, `{"error":"the input length exceeds the context length"}`, llm.ContextOverflow, "--model-context", 1},
		{"ollama", 401, `{"error":"unauthorized"}`, llm.BadKey, "ollama signin", 1},
		{"ollama", 503, `{"error":"server busy, please try again."}`, llm.ServerError, "server busy", 3},
		{"ollama", 500, `{"error":"model requires more system memory (9 GiB)"}`, llm.ServerError, "smaller model", 1},
		{"ollama", 500, `{"error":"error parsing tool call: raw='context length'"}`, llm.Unsupported, "native tool call", 3},
		{"ollama", 502, "<html>\n<h1>Bad Gateway</h1>", llm.ServerError, "(HTTP 502: Bad Gateway)", 3},
		{"ollama", 500, ``, llm.ServerError, "HTTP 500", 3},
		{"ollama", 200, `{"error":"runner stopped"}`, llm.ServerError, "runner stopped", 3},
		{"ollama", 200, ``, llm.CutOff, "connection ended", 3},
		{"ollama", 200, `{"message":{"content":"{}"},"done":false}`, llm.CutOff, "connection ended", 3},
		{"ollama", 200, `<html>`, llm.ServerError, "--model-url", 1},

		{"openai", 401, `{"error":{"message":"Incorrect key sk-te***0vYc","code":"invalid_api_key"}}`, llm.BadKey, "credentials; set OPENAI_API_KEY", 1},
		{"openai", 429, `{"error":{"message":"Quota exceeded","code":"insufficient_quota"}}`, llm.NoCredit, "add credit", 1},
		{"openai", 429, `{"error":{"message":"Slow down","code":null}}`, llm.RateLimited, "Slow down", 3},
		{"openai", 429, `{"error":{"message":"Request too large for tiny on tokens per min"}}`, llm.ContextOverflow, "larger requests", 1},
		{"openai", 400, `{"error":{"message":"Too long","code":"context_length_exceeded"}}`, llm.ContextOverflow, "longer context", 1},
		{"openai", 404, `{"error":{"message":"No such thing","code":"model_not_found"}}`, llm.ModelMissing, "--model", 1},
		{"openai", 200, `{"choices":[{"message":{"content":null,"refusal":"No."}}]}`, llm.Refused, "refused", 1},
		{"openai", 200, `{"choices":[{"finish_reason":"content_filter","message":{}}]}`, llm.Refused, "filter", 1},
		{"openai", 200, `{"choices":[{"message":{"content":null,"reasoning":"Hm."}}]}`, llm.NotJSON, "empty", 1},

		{"groq", 413, `{"error":{"message":"Limit 6000","code":"rate_limit_exceeded"}}`, llm.ContextOverflow, "larger requests", 1},
		{"groq", 400, `{"error":{"message":"Does not match the schema","code":"json_validate_failed"}}`, llm.NotJSON, "rejected", 3},
		{"groq", 400, `{"error":{"code":"json_validate_failed","failed_generation":"max completion tokens reached"}}`, llm.CutOff, "token limit", 9},
		{"groq", 400, `{"error":{"message":"Called a tool","code":"tool_use_failed","failed_generation":""}}`, llm.Unsupported, "native tool call", 3},

		{"together", 402, `{"error":{"message":"Limit reached"}}`, llm.NoCredit, "add credit", 1},
		{"together", 403, `{"error":{"message":"inputs tokens + max_new_tokens must be <= 4097"}}`, llm.ContextOverflow, "4097", 1},
		{"together", 403, ``, llm.ContextOverflow, "HTTP 403", 1},
		{"together", 404, `{"error":{"message":"Unable to access model tiny"}}`, llm.ModelMissing, "--model", 1},
		{"together", 503, `{"error":"overloaded"}`, llm.ServerError, "overloaded", 3},

		{"openrouter", 403, `{"error":{"code":403,"message":"Input was flagged","metadata":{"reasons":["x"]}}}`, llm.Refused, "flagged", 1},
		{"openrouter", 408, `{"error":{"code":408,"message":"Timed out"}}`, llm.Timeout, "try again", 3},
		{"openrouter", 404, `{"error":{"code":404,"message":"No endpoints found that support tool use"}}`, llm.Unsupported, "tool use", 1},
		{"openrouter", 429, `{"error":{"code":429,"message":"free-models-per-day","metadata":{"headers":{"X-RateLimit-Reset":"9000000000000"}}}}`, llm.RateLimited, "asks for a wait", 1},
		{"openrouter", 200, "\n  \n" + `{"error":{"code":402,"message":"Spent"}}`, llm.NoCredit, "Spent", 1},
		{"openrouter", 200, `{"choices":[{"finish_reason":"error","error":{"code":502,"message":"Model down"}}]}`, llm.ServerError, "Model down", 3},
		{"openrouter", 200, `{"choices":[]}`, llm.ServerError, "no choices", 3},

		{"nvidia", 404, `{"status":404,"title":"Not Found","detail":"Function 'f': Not found for account 'a'"}`, llm.ModelMissing, "Function 'f'", 1},
		{"nvidia", 410, ``, llm.ModelMissing, "Gone", 1},
		{"nvidia", 403, `{"status":403,"detail":"Authorization failed"}`, llm.BadKey, "NVIDIA_API_KEY", 1},

		{compatible, 400, `{"error":{"code":400,"message":"exceeds the available context size","type":"exceed_context_size_error"}}`, llm.ContextOverflow, "raise its size", 1},
		{compatible, 503, `{"error":{"code":503,"message":"Loading model","type":"unavailable_error"}}`, llm.ServerError, "Loading model", 3},
		{compatible, 501, `{"error":{"code":501,"message":"Embeddings only","type":"not_supported_error"}}`, llm.Unsupported, "Embeddings only", 1},
		{compatible, 529, `{"error":{"type":"overloaded_error","message":"Overloaded"}}`, llm.ServerError, "Overloaded", 3},
		{compatible, 422, `{"detail":[{"msg":"bad role"}]}`, llm.Unsupported, "bad role", 1},
		{compatible, 400, `{"error":"a\n\u001b[2J` + strings.Repeat("b", 9000) + `"}`, llm.Unsupported, "bbb…", 1},
		{compatible, 200, `<html>`, llm.ServerError, "--model-url", 1},
	} {
		t.Run(tt.provider+"/"+tt.code, func(t *testing.T) {
			t.Parallel()
			client, srv := scripted(t, tt.provider, llmtest.Answer{Status: tt.status, Body: tt.body})
			_, err := client.Complete(t.Context(), request())
			wantFault(t, err, tt.code, tt.says)
			if got := len(srv.Prompts()); got != tt.tries {
				t.Errorf("tried %d times, want %d", got, tt.tries)
			}
		})
	}
}

func TestFaultsInBothProtocols(t *testing.T) {
	eachProtocol(t, func(t *testing.T, provider string) {
		for _, tt := range []struct {
			answer     llmtest.Answer
			code, says string
		}{
			{llmtest.Answer{Content: `{"risk":"lo`, CutOff: true}, llm.CutOff, "token limit"},
			{llmtest.Answer{Content: `Perhaps {"risk":"low"}, but`, CutOff: true}, llm.CutOff, "token limit"},
			{llmtest.Answer{ToolCall: "dns"}, llm.Unsupported, "native tool call"},
			{llmtest.Answer{Status: 429, Header: wait("7200")}, llm.RateLimited, "wait of 2h0m0s"},
			{llmtest.Answer{Content: strings.Repeat("x", 5<<20)}, llm.ServerError, "4 MiB"},
		} {
			client, srv := scripted(t, provider, tt.answer)
			_, err := client.Complete(t.Context(), request())
			wantFault(t, err, tt.code, tt.says)
			if n := len(srv.Prompts()); n != 1 {
				t.Errorf("%s was tried %d times", tt.code, n)
			}
		}
	})
}

func TestPassingFaultsAreRetried(t *testing.T) {
	eachProtocol(t, func(t *testing.T, provider string) {
		client, _ := scripted(t, provider,
			llmtest.Answer{Content: ok, Drop: true}, llmtest.Answer{Status: 429, Header: wait("0.01")}, llmtest.Answer{Content: ok})
		if got := complete(t, client, request()); string(got.JSON) != ok {
			t.Errorf("got %s", got.JSON)
		}
	})
}

func TestErrorsCountTheTokensOfEveryTry(t *testing.T) {
	client, _ := scripted(t, "openrouter",
		llmtest.Answer{Body: `{"choices":[{"finish_reason":"error"}],"usage":{"prompt_tokens":100,"completion_tokens":1}}`},
		llmtest.Answer{Content: "No.", InputTokens: 100, OutputTokens: 2})
	_, err := client.Complete(t.Context(), request())
	if e := wantFault(t, err, llm.NotJSON, "structured output"); e.InputTokens != 200 || e.OutputTokens != 3 {
		t.Errorf("counted %d and %d", e.InputTokens, e.OutputTokens)
	}
}

func TestTimeout(t *testing.T) {
	eachProtocol(t, func(t *testing.T, provider string) {
		config := llmtest.New(t, llmtest.Replies(llmtest.Answer{Hang: true})).Config(provider)
		config.Timeout = 30 * time.Millisecond
		_, err := llm.New(config, noEnv).Complete(t.Context(), request())
		wantFault(t, err, llm.Timeout, "--model-timeout (now 30ms)")
	})
}

func TestCancellationIsNoFault(t *testing.T) {
	eachProtocol(t, func(t *testing.T, provider string) {
		for _, answer := range []llmtest.Answer{{Hang: true}, {Status: 429, Header: wait("200")}} {
			ctx, cancel := context.WithCancel(t.Context())
			srv := llmtest.New(t, func(llmtest.Prompt) llmtest.Answer {
				time.AfterFunc(20*time.Millisecond, cancel)
				return answer
			})
			if _, err := llm.New(srv.Config(provider), noEnv).Complete(ctx, request()); !errors.Is(err, context.Canceled) {
				t.Errorf("got %v", err)
			}
			cancel()
		}
	})
}

func TestServerDown(t *testing.T) {
	eachProtocol(t, func(t *testing.T, provider string) {
		gone := httptest.NewServer(nil)
		gone.Close()
		client := llm.New(llm.Config{Provider: provider, Model: "m", BaseURL: gone.URL}, noEnv)
		_, err := client.Complete(t.Context(), request())
		wantFault(t, err, llm.Unreachable, gone.URL)
		wantFault(t, client.Probe(t.Context()), llm.Unreachable, gone.URL)
		local, err := client.Local(t.Context())
		if wantFault(t, err, llm.Unreachable, gone.URL); local {
			t.Error("local, though the server could not be asked")
		}
	})
}

func TestLongPromptsAreNotSent(t *testing.T) {
	for _, tt := range []struct {
		provider       string
		context, bytes int
		show, says     string
	}{
		{"ollama", 0, 50000, `{}`, "room for 16384"},
		{"ollama", 0, 9000, `{"model_info":{"general.architecture":"x","x.context_length":2048}}`, "room for 2048"},
		{"groq", 1000, 2700, `{}`, "room for 1000"},
		{"groq", 0, 5 << 20, `{}`, "4 MiB"},
	} {
		srv := llmtest.New(t, llmtest.Replies(llmtest.Answer{Content: ok}))
		srv.SetShow(llmtest.Answer{Body: tt.show})
		config, r := srv.Config(tt.provider), request()
		config.ContextTokens, r.User = tt.context, strings.Repeat("x", tt.bytes)
		_, err := llm.New(config, withKeys).Complete(t.Context(), r)
		if wantFault(t, err, llm.ContextOverflow, tt.says); len(srv.Prompts()) > 0 {
			t.Errorf("%+v was sent", tt)
		}
	}
}

func TestAModelsNameDoesNotNameTheFault(t *testing.T) {
	srv := llmtest.New(t, llmtest.Replies(llmtest.Answer{Status: 404, Body: `{"error":"model 'schema-moderation' not found"}`}))
	config := srv.Config("vllm")
	config.Model = "schema-moderation"
	_, err := llm.New(config, noEnv).Complete(t.Context(), request())
	wantFault(t, err, llm.ModelMissing, config.Model)
}
