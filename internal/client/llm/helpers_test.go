package llm_test

import (
	"encoding/json"
	"errors"
	"strings"
	"testing"

	"github.com/casebook/casebook/internal/client/llm"
	"github.com/casebook/casebook/internal/dev/llmtest"
)

const (
	key = "sk-" + "test-" + "4fQ9/zL2+mXw81Kd7RbT0vYc"
	ok  = `{"risk":"low"}`
)

func noEnv(string) string { return "" }

// withKeys sets the key of every provider.
func withKeys(name string) string {
	if strings.HasSuffix(name, "_API_KEY") {
		return key
	}
	return ""
}

func request() llm.Request {
	return llm.Request{
		System: "You rate alerts.", User: "Rate this one.", SchemaName: "rating", MaxTokens: 200,
		Schema: json.RawMessage(`{"type":"object","required":["risk"],"additionalProperties":false,"properties":{
			"risk":{"type":"string","enum":["low","high"]},"note":{"type":"string","pattern":"^\\w+$"}}}`),
	}
}

func scripted(t *testing.T, provider string, answers ...llmtest.Answer) (llm.Client, *llmtest.Server) {
	t.Helper()
	srv := llmtest.New(t, llmtest.Replies(answers...))
	return llm.Impatient(llm.New(srv.Config(provider), withKeys)), srv
}

func complete(t *testing.T, c llm.Client, r llm.Request) llm.Reply {
	t.Helper()
	reply, err := c.Complete(t.Context(), r)
	if err != nil {
		t.Fatal(err)
	}
	return reply
}

// wantFault also checks what every error promises: one line, a fix and no key.
func wantFault(t *testing.T, err error, code, says string) llm.Error {
	t.Helper()
	e, isFault := errors.AsType[*llm.Error](err)
	if !isFault {
		t.Fatalf("got %v, want a %s error", err, code)
	}
	line := e.Error()
	if e.Code != code || !strings.Contains(line, says) {
		t.Errorf("got %s: %s\nwant %s, saying %q", e.Code, line, code, says)
	}
	if e.Fix == "" || len(line) > 500 || strings.ContainsAny(line, "\r\n\x1b") || strings.Contains(line, key[8:20]) {
		t.Errorf("not one short line with a fix and no key: %q", line)
	}
	return *e
}

func eachProtocol(t *testing.T, test func(t *testing.T, provider string)) {
	t.Helper()
	for _, provider := range []string{"ollama", "openai-compatible"} {
		t.Run(provider, func(t *testing.T) {
			t.Parallel()
			test(t, provider)
		})
	}
}
