package llm_test

import (
	"cmp"
	"strings"
	"testing"
	"time"

	"github.com/casebook/casebook/internal/client/llm"
)

func env(name, value string) func(string) string {
	return func(asked string) string {
		if asked == name {
			return value
		}
		return ""
	}
}

func resolve(t *testing.T, c llm.Config, getenv func(string) string) llm.Config {
	t.Helper()
	got, err := llm.Resolve(c, getenv)
	if err != nil {
		t.Fatalf("%+v: %v", c, err)
	}
	if again, err := llm.Resolve(got, getenv); again != got {
		t.Errorf("%+v resolves again to %+v, %v", got, again, err)
	}
	return got
}

func TestOllamaHost(t *testing.T) {
	for host, want := range map[string]string{
		"":                        "http://127.0.0.1:11434",
		"box":                     "http://box:11434",
		` "Box:9000" `:            "http://box:9000",
		"http://box":              "http://box",
		"https://box/p/":          "https://box/p",
		"http://box:11434/v1":     "http://box:11434",
		"http://box:1/api/chat":   "http://box:1",
		"0.0.0.0":                 "http://127.0.0.1:11434",
		":9000":                   "http://127.0.0.1:9000",
		"::1":                     "http://[::1]:11434",
		"[::]:9000":               "http://[::1]:9000",
		"http://[::1]":            "http://[::1]",
		"ollama.com":              "https://ollama.com",
		"HTTP://LOCALHOST:11434/": "http://localhost:11434",
	} {
		if got := resolve(t, llm.Config{Provider: "ollama", Model: "m"}, env("OLLAMA_HOST", host)); got.BaseURL != want {
			t.Errorf("%q gives %s, want %s", host, got.BaseURL, want)
		}
	}
}

func TestDefaults(t *testing.T) {
	got := resolve(t, llm.Config{Provider: "Ollama"}, env("OLLAMA_MODEL", "m:8b"))
	want := llm.Config{Provider: "ollama", Model: "m:8b", BaseURL: "http://127.0.0.1:11434", Timeout: 5 * time.Minute, ContextTokens: 16384}
	if got != want {
		t.Errorf("got %+v, want %+v", got, want)
	}
	given := llm.Config{Provider: "ollama", Model: "mine", BaseURL: "http://box:1", Timeout: time.Second, ContextTokens: 9}
	if got := resolve(t, given, func(string) string { return "from-the-environment" }); got != given {
		t.Errorf("the environment overrode %+v: %+v", given, got)
	}
}

func TestProviderNamesAndURLs(t *testing.T) {
	for _, tt := range []struct{ provider, url, wantProvider, wantURL string }{
		{"OpenAI", "", "openai", "https://api.openai.com/v1"},
		{"NIM", "", "nvidia", "https://integrate.api.nvidia.com/v1"},
		{"together.ai", "", "together", "https://api.together.ai/v1"},
		{"llama.cpp", "", "", "http://127.0.0.1:8080/v1"},
		{"llama-server", "localhost:9", "", "http://localhost:9/v1"},
		{"vLLM", "", "", "http://127.0.0.1:8000/v1"},
		{"openai_compatible", "https://llm.example/x/v2/chat/completions/", "", "https://llm.example/x/v2"},
	} {
		got := resolve(t, llm.Config{Provider: tt.provider, Model: "m", BaseURL: tt.url}, noEnv)
		if got.Provider != cmp.Or(tt.wantProvider, "openai-compatible") || got.BaseURL != tt.wantURL {
			t.Errorf("%+v gives %+v", tt, got)
		}
	}
}

func TestResolveRefuses(t *testing.T) {
	at := func(url string) llm.Config { return llm.Config{Provider: "vllm", Model: "m", BaseURL: url} }
	for _, tt := range []struct {
		config llm.Config
		says   string
	}{
		{llm.Config{Model: "m"}, "the providers are ollama, openai"},
		{llm.Config{Provider: key}, "unknown model provider"},
		{llm.Config{Provider: "groq"}, "--model"},
		{llm.Config{Provider: "ollama"}, "OLLAMA_MODEL"},
		{llm.Config{Provider: "groq", Model: key}, "holds a key"},
		{llm.Config{Provider: "openai-compatible", Model: "m"}, "--model-url"},
		{llm.Config{Provider: "groq", Model: "m", Timeout: -1}, "time-out"},
		{llm.Config{Provider: "groq", Model: "m", ContextTokens: -1}, "context"},
		{at("https://me:hunter2@llm.example"), "credentials"},
		{at("me:hunter2@localhost"), "credentials"},
		{at("https://llm.example/v1?key=hunter2"), "credentials"},
		{at("https://llm.example/" + key), "holds a key"},
		{at("ftp://llm.example"), "not an HTTP address"},
		{at("http://me:hunter2"), "not an HTTP address"},
		{at("llm.example/v1"), "no scheme"},
		{at("http://llm.example:99999"), "port"},
	} {
		_, err := llm.Resolve(tt.config, withKeys)
		if err == nil || !strings.Contains(err.Error(), tt.says) {
			t.Errorf("%+v: got %v, want %q", tt.config, err, tt.says)
		} else if strings.Contains(err.Error(), "hunter2") || strings.Contains(err.Error(), key) {
			t.Errorf("the error holds a secret: %v", err)
		}
	}
}

func TestUnresolvableConfigFailsOnUse(t *testing.T) {
	client := llm.New(llm.Config{Provider: "nobody"}, noEnv)
	_, completeErr := client.Complete(t.Context(), request())
	_, localErr := client.Local(t.Context())
	for _, err := range []error{completeErr, localErr, client.Probe(t.Context())} {
		if err == nil || !strings.Contains(err.Error(), "unknown model provider") {
			t.Errorf("got %v", err)
		}
	}
}
