package llm_test

import (
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"testing"

	"github.com/casebook/casebook/internal/client/llm"
	"github.com/casebook/casebook/internal/dev/llmtest"
)

func TestEchoedKeysAreMasked(t *testing.T) {
	escaped := strings.ReplaceAll(key, "4", `\u0034`)
	eachProtocol(t, func(t *testing.T, provider string) {
		for _, body := range []string{
			"Bearer " + key,
			"it starts " + key[:25],
			`{"error":"` + escaped + `"}`,
			`{"error":{"message":"` + url.QueryEscape(key) + `"}}`,
			`{"detail":"` + strings.Repeat("x", 170) + key + `"}`,
		} {
			client, _ := scripted(t, provider, llmtest.Answer{Status: 400, Body: body})
			_, err := client.Complete(t.Context(), request())
			wantFault(t, err, llm.Unsupported, "[key]")
		}

		client, _ := scripted(t, provider, llmtest.Answer{Content: fmt.Sprintf(`{"a":["é %s é"],"%s":1}`, escaped, key)})
		if got, want := complete(t, client, request()), `{"[key]":1,"a":["é [key] é"]}`; string(got.JSON) != want {
			t.Errorf("got %s, want %s", got.JSON, want)
		}
	})
}

func TestAPlaceholderKeyLeavesRepliesAlone(t *testing.T) {
	srv := llmtest.New(t, llmtest.Replies(llmtest.Answer{Content: ok}))
	if got := complete(t, llm.New(srv.Config("vllm"), env("LLM_API_KEY", "low")), request()); string(got.JSON) != ok {
		t.Errorf("got %s", got.JSON)
	}
}

func TestOnlyTheProvidersOwnKeyIsSent(t *testing.T) {
	srv := llmtest.New(t, llmtest.Replies(llmtest.Answer{Content: ok}))
	complete(t, llm.New(srv.Config("vllm"), env("OPENAI_API_KEY", key)), request())
	complete(t, llm.New(srv.Config("nvidia"), env("NIM_API_KEY", key)), request())
	for i, want := range []string{"", "Bearer " + key} {
		if got := srv.Prompts()[i].Header.Get("Authorization"); got != want {
			t.Errorf("request %d carries %q, want %q", i, got, want)
		}
	}
}

func TestAMissingOrMangledKeySendsNothing(t *testing.T) {
	srv := llmtest.New(t, llmtest.Replies(llmtest.Answer{Content: ok}))
	for value, says := range map[string]string{"": "GROQ_API_KEY is not set", "Bearer " + key: "the key alone", key + "\nx": "the key alone"} {
		client := llm.New(srv.Config("groq"), env("GROQ_API_KEY", value))
		_, err := client.Complete(t.Context(), request())
		wantFault(t, err, llm.BadKey, says)
		wantFault(t, client.Probe(t.Context()), llm.BadKey, says)
	}
	if n := len(srv.Prompts()); n > 0 {
		t.Errorf("sent %d requests", n)
	}
}

func TestRedirectsAreNotFollowed(t *testing.T) {
	eachProtocol(t, func(t *testing.T, provider string) {
		elsewhere := llmtest.New(t, llmtest.Replies(llmtest.Answer{Content: ok}))
		client, _ := scripted(t, provider, llmtest.Answer{Status: 307, Header: http.Header{"Location": {elsewhere.URL + "/api/chat"}}})
		_, err := client.Complete(t.Context(), request())
		if wantFault(t, err, llm.Unreachable, "redirect"); len(elsewhere.Prompts()) > 0 {
			t.Error("the prompt went elsewhere")
		}
	})
}
