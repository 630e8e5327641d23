package llm_test

import (
	"io"
	"net/http"
	"net/http/httptest"
	"testing"

	"github.com/casebook/casebook/internal/client/llm"
	"github.com/casebook/casebook/internal/dev/llmtest"
)

func TestProbeOllama(t *testing.T) {
	client, srv := scripted(t, "ollama", llmtest.Answer{})
	if err := client.Probe(t.Context()); err != nil || len(srv.Prompts()) > 0 {
		t.Errorf("got %v after %d prompts, which would load the model", err, len(srv.Prompts()))
	}
	for _, tt := range []struct {
		show       llmtest.Answer
		code, says string
	}{
		{llmtest.Answer{Status: 404, Body: `{"error":"model 'tiny' not found"}`}, llm.ModelMissing, "ollama pull tiny"},
		{llmtest.Answer{Body: `{"capabilities":["embedding"]}`}, llm.Unsupported, "does not write text"},
		{llmtest.Answer{Body: `<html>`}, llm.ServerError, "--model-url"},
		{llmtest.Answer{Status: 200}, llm.ServerError, "--model-url"},
	} {
		srv.SetShow(tt.show)
		wantFault(t, client.Probe(t.Context()), tt.code, tt.says)
	}
}

func TestProbeChat(t *testing.T) {
	for _, answers := range [][]llmtest.Answer{
		{{Content: "OK"}},
		{{CutOff: true}},
		{{Status: 400, Body: `{"error":"max_tokens or model output limit was reached"}`}},
		{{Status: 400, Body: `{"error":"max_tokens is not supported"}`}, {Content: "OK"}},
	} {
		client, _ := scripted(t, "groq", answers...)
		if err := client.Probe(t.Context()); err != nil {
			t.Errorf("%+v: %v", answers, err)
		}
	}

	// The list of models is open to all, so only the completion shows the bad key.
	client, srv := scripted(t, "openrouter", llmtest.Answer{Status: 401}, llmtest.Answer{Status: 503})
	wantFault(t, client.Probe(t.Context()), llm.BadKey, "OPENROUTER_API_KEY")
	wantFault(t, client.Probe(t.Context()), llm.ServerError, "503")
	if n := len(srv.Prompts()); n != 2 {
		t.Errorf("two probes made %d requests", n)
	}
}

func TestProbeNamesTheModelsOnOffer(t *testing.T) {
	for _, list := range []string{`{"data":[{"id":"a"},{"id":"b"}]}`, `[{"id":"a"},{"id":"b"}]`} {
		srv := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			if r.URL.Path == "/v1/models" {
				_, _ = io.WriteString(w, list)
			} else {
				http.Error(w, `{"error":"unknown model"}`, http.StatusNotFound)
			}
		}))
		t.Cleanup(srv.Close)
		client := llm.New(llm.Config{Provider: "together", Model: "c", BaseURL: srv.URL}, withKeys)
		wantFault(t, client.Probe(t.Context()), llm.ModelMissing, "one it has: a and b")
	}
}

func TestLocal(t *testing.T) {
	plain := llmtest.Answer{Body: `{"capabilities":["completion"]}`}
	remote := llmtest.Answer{Body: `{"remote_host":"https://llm.example:443"}`}
	for _, tt := range []struct {
		provider, model string
		show            llmtest.Answer
		want            bool
	}{
		{"ollama", "m:8b", plain, true},
		{"ollama", "word-cloud", plain, true},
		{"ollama", "m:Cloud", plain, false},
		{"ollama", "m:120b-cloud", plain, false},
		{"ollama", "renamed", remote, false},
		{"openai-compatible", "m", llmtest.Answer{Status: 404}, true},
		{"openai-compatible", "m", llmtest.Answer{Body: "<html>"}, true},
		{"openai-compatible", "m:cloud", plain, false},
		{"openai-compatible", "renamed", remote, false},
		{"groq", "m", plain, false},
	} {
		srv := llmtest.New(t, llmtest.Replies(llmtest.Answer{}))
		srv.SetShow(tt.show)
		config := srv.Config(tt.provider)
		config.Model = tt.model
		if got, err := llm.New(config, noEnv).Local(t.Context()); got != tt.want || err != nil || len(srv.Prompts()) > 0 {
			t.Errorf("%s %s: got %t, %v after %d prompts", tt.provider, tt.model, got, err, len(srv.Prompts()))
		}
	}
}
