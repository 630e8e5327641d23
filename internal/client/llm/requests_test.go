package llm_test

import (
	"encoding/json"
	"fmt"
	"strings"
	"sync"
	"testing"

	"github.com/casebook/casebook/internal/client/llm"
	"github.com/casebook/casebook/internal/dev/llmtest"
)

// wantBody checks that a request holds each piece, or lacks those marked "!".
func wantBody(t *testing.T, p llmtest.Prompt, pieces ...string) {
	t.Helper()
	for _, piece := range pieces {
		piece, lacks := strings.CutPrefix(piece, "!")
		if strings.Contains(string(p.Body), piece) == lacks {
			t.Errorf("request %d: holds %s is %t:\n%s", p.Turn, piece, lacks, p.Body)
		}
	}
}

func TestFirstRequest(t *testing.T) {
	const strict, loose = `"required":["risk","note"]`, `"required":["risk"]`
	want := map[string][]string{
		"ollama": {loose, `"format":{`, `"stream":false`, `"think":false`, `"truncate":false`, `"shift":false`,
			`"options":{"num_ctx":16384,"num_predict":200,"seed":1,"temperature":0}`},
		"openai":            {strict, `"name":"rating","strict":true`, `"max_completion_tokens":200`, `!"max_tokens"`},
		"groq":              {strict, `"strict":true`, `"max_tokens":200`, `!"provider"`},
		"together":          {loose, `!"strict"`},
		"openrouter":        {strict, `"provider":{"require_parameters":true}`},
		"nvidia":            {loose, `!guided_json`},
		"openai-compatible": {loose, `"type":"json_schema"`, `!"strict"`},
	}
	for _, p := range llm.Providers() {
		srv := llmtest.New(t, llmtest.Replies(llmtest.Answer{Content: `{"risk":"low","note":null}`, InputTokens: 31, OutputTokens: 7}))
		got := complete(t, llm.New(srv.Config(p.Name), env(p.KeyVariable, " "+key+"\r\n")), request())
		if string(got.JSON) != ok || got.InputTokens != 31 || got.OutputTokens != 7 {
			t.Errorf("%s: got %s with %d and %d tokens", p.Name, got.JSON, got.InputTokens, got.OutputTokens)
		}
		sent := srv.Prompts()[0]
		wantBody(t, sent, append(want[p.Name], `"temperature":0`, `!"tools"`, `!"pattern":`)...)
		if !strings.HasPrefix(sent.System, request().System) || !strings.Contains(sent.System, `"pattern"`) || sent.User != request().User {
			t.Errorf("%s: sent %q and %q", p.Name, sent.System, sent.User)
		}
		if got := sent.Header.Get("Authorization"); (got == "Bearer "+key) != (p.KeyVariable != "") {
			t.Errorf("%s: authorization is %q", p.Name, got)
		}
	}
}

func TestRejectedParametersAreGivenUpAndRemembered(t *testing.T) {
	reject := func(status int, message string) llmtest.Answer {
		return llmtest.Answer{Status: status, Body: fmt.Sprintf(`{"error":{"message":%q}}`, message)}
	}
	for _, tt := range []struct {
		provider  string
		rejection llmtest.Answer
		sent      []string // a piece of each request; the last is accepted
	}{
		{"groq", reject(400, "This model does not support response format `json_schema`"),
			[]string{`"strict":true`, `"name":"rating","schema"`, `"type":"json_object"`, `!response_format`}},
		{"openai", reject(400, "Invalid schema for response_format 'rating'"), []string{`"strict":true`, `!"strict"`}},
		{"openai", reject(400, "Unsupported value: 'temperature' does not support 0"), []string{`"temperature"`, `!"temperature"`}},
		{"openai", reject(400, "Unrecognized request argument: max_completion_tokens"), []string{`!"max_tokens"`, `"max_tokens":200`}},
		{"vllm", reject(400, "Unsupported parameter: 'max_tokens'. Use 'max_completion_tokens'"), []string{`"max_tokens"`, `!"max_tokens"`}},
		{"llama.cpp", reject(400, "failed to parse grammar"), []string{`"json_schema"`, `"json_object"`}},
		{"nvidia", reject(400, "response_format or guided_json is not supported"),
			[]string{`"json_schema"`, `0,"guided_json"`, `"nvext":{"guided_json"`, `!json_`}},
		{"openrouter", reject(404, "No endpoints found that can handle the requested parameters"),
			[]string{`"strict"`, `!temperature`, `"json_schema"`, `!temperature`, `"json_object"`, `!temperature`, `!require_parameters`}},
		{"ollama", reject(500, "invalid JSON schema in format"), []string{`"format":{`, `"format":"json"`, `!"format"`}},
		{"ollama", reject(400, `"tiny" does not support thinking`), []string{`"think"`, `!"think"`}},
	} {
		last := len(tt.sent) - 1
		srv := llmtest.New(t, func(p llmtest.Prompt) llmtest.Answer {
			if p.Turn < last {
				return tt.rejection
			}
			return llmtest.Answer{Content: ok}
		})
		client := llm.New(srv.Config(tt.provider), withKeys)
		complete(t, client, request())
		complete(t, client, request())
		for i, p := range srv.Prompts() {
			wantBody(t, p, tt.sent[min(i, last)], "JSON Schema")
		}
	}
}

func TestEndlessRejectionEndsAndTeachesNothing(t *testing.T) {
	no := llmtest.Answer{Status: 400, Body: `{"error":"bad response_format"}`}
	client, srv := scripted(t, "groq", no, no, no, no, llmtest.Answer{Content: ok})
	_, err := client.Complete(t.Context(), request())
	wantFault(t, err, llm.Unsupported, "bad response_format")
	complete(t, client, request())
	wantBody(t, srv.Prompts()[4], `"strict":true`)
}

func TestOllamaFollowsTheModelsDescription(t *testing.T) {
	for show, want := range map[string]string{
		`{"thinking":{"values":[true,false]}}`:   `"think":false`,
		`{"thinking":{"values":["low","high"]}}`: `"think":"low"`,
		`{"thinking":{"values":[true]}}`:         `!"think"`,
		`{"remote_host":"https://llm.example"}`:  `!"format"`,
	} {
		client, srv := scripted(t, "ollama", llmtest.Answer{Content: ok})
		srv.SetShow(llmtest.Answer{Body: show})
		complete(t, client, request())
		wantBody(t, srv.Prompts()[0], want)
	}
}

func TestUnusualButGoodReplies(t *testing.T) {
	for _, tt := range []struct{ provider, body string }{
		{"ollama", `{"message":{"content":"{\"risk\":","thinking":"Hm."}}` + "\n" + `{"message":{"content":"\"low\"}"},"done":true}`},
		{"together", `{"choices":[{"finish_reason":"eos","message":{"content":"{\"risk\":\"low\"}","reasoning_content":"{}"}}]}`},
		{"vllm", `{"error":null,"usage":null,"choices":[{"finish_reason":"length","message":{"content":"{\"risk\":\"low\"}\n\n","tool_calls":[]}}]}`},
	} {
		client, _ := scripted(t, tt.provider, llmtest.Answer{Body: tt.body})
		if got := complete(t, client, request()); string(got.JSON) != ok {
			t.Errorf("%s gives %s", tt.body, got.JSON)
		}
	}
}

func TestSparseAndOddRequests(t *testing.T) {
	client, srv := scripted(t, "groq", llmtest.Answer{Content: ok})
	complete(t, client, llm.Request{User: "Anything."})
	wantBody(t, srv.Prompts()[0], `"name":"reply"`, `"max_tokens":1024`, `!"strict"`)
	complete(t, client, llm.Request{SchemaName: "incident/next step"})
	wantBody(t, srv.Prompts()[1], `"name":"incident_next_step"`)
	_, err := client.Complete(t.Context(), llm.Request{Schema: json.RawMessage(`{"$ref":"#/$defs/gone"}`)})
	wantFault(t, err, llm.Unsupported, "does not define")
}

func TestConcurrentCalls(t *testing.T) {
	srv := llmtest.New(t, func(p llmtest.Prompt) llmtest.Answer {
		if p.Schema != nil {
			return llmtest.Answer{Status: 400, Body: `{"error":"no json_schema here"}`}
		}
		return llmtest.Answer{Content: p.User}
	})
	client := llm.New(srv.Config("groq"), withKeys)
	var calls sync.WaitGroup
	for i := range 8 {
		calls.Go(func() {
			r := request()
			r.User = fmt.Sprintf(`{"n":%d}`, i)
			if got, err := client.Complete(t.Context(), r); string(got.JSON) != r.User {
				t.Errorf("got %s, %v; want %s", got.JSON, err, r.User)
			}
		})
	}
	calls.Wait()
}
