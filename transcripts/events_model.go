package transcripts

import "time"

// Model names a model and where it runs. Its key is never recorded: a resume
// reads it from the environment again.
type Model struct {
	// Provider is ollama, openai, groq, together, openrouter, nvidia or openai-compatible, or a program's own.
	Provider      string        `json:"provider"`
	Model         string        `json:"model"`
	BaseURL       string        `json:"base_url,omitempty"`
	Timeout       time.Duration `json:"timeout_ns,omitempty"`
	ContextTokens int           `json:"context_tokens,omitempty"`
}

// Budget bounds a model's loop of pivots. A field left zero takes its default.
type Budget struct {
	Steps     int           `json:"steps,omitempty"`
	ToolCalls int           `json:"tool_calls,omitempty"`
	Tokens    int           `json:"tokens,omitempty"`
	Time      time.Duration `json:"time_ns,omitempty"`
}

// Phase is one part of a turn in a model's loop.
type Phase string

// The phases. Finish ends the loop, and its text is the reason.
const (
	Thought     Phase = "thought"
	Action      Phase = "action"
	Observation Phase = "observation"
	Finish      Phase = "finish"
	Rejection   Phase = "rejection" // of a claim, after the loop
)

// ModelStep shows what a model is doing. Its text is unverified, so nothing in
// it reaches a handoff. The prompt and the reply are an ordinary call's events.
type ModelStep struct {
	Turn  int    `json:"turn"`
	Phase Phase  `json:"phase" jsonschema:"enum=thought,enum=action,enum=observation,enum=finish,enum=rejection"`
	Text  string `json:"text"`
}

func (ModelStep) eventType() string { return "model_step" }
