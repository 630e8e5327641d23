package llm

import (
	"fmt"
	"time"
)

// The values of [Error.Code]. They are stored in transcripts, and never change.
const (
	RateLimited     = "rate_limited"
	BadKey          = "bad_key"
	NoCredit        = "no_credit"
	Timeout         = "timeout"
	ModelMissing    = "model_missing"
	Unreachable     = "unreachable"
	Unsupported     = "unsupported"
	ContextOverflow = "context_overflow"
	CutOff          = "cut_off"
	NotJSON         = "not_json"
	Refused         = "refused"
	ServerError     = "server_error"
)

// Error is a call that gave no object. Message and Fix are one line each.
type Error struct {
	Code    string
	Message string // what went wrong
	Fix     string // what the user can do about it
	// The tokens that the failed call spent, where the server counted them.
	InputTokens, OutputTokens int

	answered  bool          // the server is up, and turned the request down
	transient bool          // the same request may yet succeed
	wait      time.Duration // how long the server asked us to hold off
	waitGiven bool
	rejected  parameter // what the request might succeed without
}

func (e *Error) Error() string {
	if e.Fix == "" {
		return e.Message
	}
	return e.Message + "; " + e.Fix
}

// fail words a fault. The detail is untrusted, and may be empty.
func (s *service) fail(code, detail string) *Error {
	e := &Error{Code: code}
	e.Message, e.Fix = s.advice(code)
	if detail = s.keys.quote(detail); detail != "" {
		e.Message += " (" + detail + ")"
	}
	return e
}

func (s *service) advice(code string) (message, fix string) {
	name, model := s.Provider, s.keys.quote(s.Model)
	isOllama := name == ollamaName
	either := func(forOllama, forOthers string) string {
		if isOllama {
			return forOllama
		}
		return forOthers
	}
	switch code {
	case RateLimited:
		return name + " is limiting requests", "try again later, or name a --fallback-provider"
	case BadKey:
		return name + " did not accept the credentials", either(
			"run `ollama signin` for a cloud model, or check the proxy in front of the server",
			"set "+s.preset.KeyVariable+" to a valid key")
	case NoCredit:
		return "the " + name + " account has no credit", "add credit, or choose another --provider"
	case Timeout:
		return name + " did not answer in time", fmt.Sprintf("raise --model-timeout (now %s), or choose a smaller model", s.Timeout)
	case ModelMissing:
		return fmt.Sprintf("%s has no model %q", name, model), either(
			"run `ollama pull "+model+"`", "check --model against the provider's list")
	case Unreachable:
		return fmt.Sprintf("cannot reach %s at %s", name, s.BaseURL), either(
			"start it with `ollama serve`, or correct OLLAMA_HOST or --model-url",
			"check that the server is up and that --model-url is right")
	case Unsupported:
		return fmt.Sprintf("%s cannot serve this request with %q", name, model), "choose a chat model that can answer in JSON"
	case ContextOverflow:
		return fmt.Sprintf("the prompt is too long for %q", model), either(
			"raise --model-context, or choose a model with a longer context",
			"choose a model with a longer context or, on your own server, raise its size and --model-context")
	case CutOff:
		return "the model's reply was cut off", "choose a model that reasons less, or one with a longer context"
	case NotJSON:
		return "the model's reply is not one JSON object", "choose a model that supports structured output"
	case Refused:
		return name + " declined to answer", "choose another model, or run one locally"
	default:
		return name + " failed", "try again later, check the server's log, or name a --fallback-provider"
	}
}
