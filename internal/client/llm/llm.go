// Package llm asks a language model for one JSON object.
//
// Every request stands alone and uses no native tool calling, so it works the
// same on Ollama and on any service that speaks OpenAI's chat completions. The
// schema is described in the prompt and, where the service can, enforced while
// sampling. Neither is a guarantee: the caller validates the reply.
//
// A call ends with a reply, with the context's own error, or with an [*Error].
// No reply or error holds a key, and nothing goes to any address but the
// configured one, or the proxy that the environment names for it.
package llm

import (
	"context"
	"encoding/json"
	"time"
)

// Config names a model and where it runs. It holds nothing secret once
// [Resolve] has accepted it.
type Config struct {
	Provider string `json:"provider"`
	Model    string `json:"model"`
	BaseURL  string `json:"base_url,omitempty"`
	// Timeout bounds one call, with its retries and the waits between them.
	Timeout time.Duration `json:"timeout,omitempty"`
	// ContextTokens is the room for a prompt and its reply. Zero, which Resolve
	// leaves for every provider but Ollama, lets the server be the judge.
	ContextTokens int `json:"context_tokens,omitempty"`
}

// Request asks for an object that follows Schema.
type Request struct {
	System, User string
	SchemaName   string
	// Schema is a JSON Schema whose references, if any, point into its $defs.
	// The model writes properties in the order given. Empty means any object.
	Schema json.RawMessage
	// MaxTokens caps the reply. Zero means 1,024. A model that spends it on
	// reasoning is asked again with more.
	MaxTokens int
}

// Reply is a model's answer.
type Reply struct {
	// JSON is one compact object with sorted keys, freed of code fences,
	// reasoning, and nulls in optional properties.
	JSON json.RawMessage
	// The counts are the server's, summed over retries, or zero if it gave none.
	InputTokens, OutputTokens int
}

// Client talks to one model. It is safe for concurrent use.
type Client interface {
	// Complete asks for one object, and retries faults that may pass.
	Complete(ctx context.Context, r Request) (Reply, error)
	// Probe checks that the service is reachable, accepts the key and has the
	// model. It never retries. Except on Ollama, it spends a few tokens.
	Probe(ctx context.Context) error
	// Local reports whether prompts stay on this machine. It makes no request
	// beyond loopback, and reports false along with any error.
	Local(ctx context.Context) (bool, error)
}

// New returns a client for c, with the key that getenv holds for its provider.
// It makes no request. A missing key, or a c that [Resolve] refuses, is
// reported when the client is used.
func New(c Config, getenv func(string) string) Client {
	c, err := Resolve(c, getenv)
	if err != nil {
		return unusable{&Error{Code: Unsupported, Message: err.Error()}}
	}
	p, _ := findPreset(c.Provider)
	svc := &service{Config: c, preset: p, key: p.key(getenv), keys: knownKeys(getenv)}
	svc.connect()
	if p.Name == ollamaName {
		return &client{service: svc, protocol: ollama{svc}, firstWait: defaultFirstWait}
	}
	return &client{service: svc, protocol: chat{svc}, firstWait: defaultFirstWait}
}

// unusable is the client for a configuration that Resolve refuses.
type unusable struct{ err *Error }

func (u unusable) Complete(context.Context, Request) (Reply, error) { return Reply{}, u.err }
func (u unusable) Probe(context.Context) error                      { return u.err }
func (u unusable) Local(context.Context) (bool, error)              { return false, u.err }
