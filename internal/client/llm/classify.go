package llm

import (
	"cmp"
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"
)

// complaint is what a server said was wrong, in the fields of all providers.
type complaint struct {
	Message          string          `json:"message"`
	Type             string          `json:"type"`
	Param            string          `json:"param"`
	Code             json.RawMessage `json:"code"`   // a string, a number or null
	Detail           json.RawMessage `json:"detail"` // a string or a list
	FailedGeneration string          `json:"failed_generation"`
	Metadata         struct {
		Raw     string            `json:"raw"` // OpenRouter: the backend's own error
		Headers map[string]string `json:"headers"`
	} `json:"metadata"`
}

// readComplaint takes what it can from a body: a field of an unexpected type
// is no reason to lose the others, and the status alone still says something.
func readComplaint(body []byte) complaint {
	if !json.Valid(body) {
		if plain := strings.TrimSpace(string(body)); !strings.HasPrefix(plain, "<") {
			return complaint{Message: plain}
		}
		return complaint{} // a gateway's HTML page
	}
	var outer struct {
		complaint
		Error json.RawMessage `json:"error"`
	}
	_ = json.Unmarshal(body, &outer)
	c := outer.complaint
	_ = json.Unmarshal(outer.Error, &c)
	c.Message = cmp.Or(c.Message, scalar(outer.Error), scalar(c.Detail))
	return c
}

// scalar returns a JSON string's value, or else the JSON itself.
func scalar(raw json.RawMessage) string {
	var s string
	if json.Unmarshal(raw, &s) != nil {
		return string(raw)
	}
	return s
}

// words is a complaint's text in lower case.
type words string

// words leaves out the model's name, which could spell any phrase.
func (c complaint) words(model string) words {
	all := strings.Join([]string{c.Message, c.Type, c.Param, scalar(c.Code), c.Metadata.Raw}, " ")
	for _, quote := range []string{"'", `"`, "`"} {
		all = strings.ReplaceAll(all, quote+model+quote, "")
	}
	return words(strings.ToLower(all))
}

func (w words) has(phrases ...string) bool {
	return slices.ContainsFunc(phrases, func(p string) bool { return strings.Contains(string(w), p) })
}

// classify names the fault in a failed exchange. Providers disagree on what
// each status means, so their words count too. An error inside a 200 has status 0.
func (s *service) classify(status int, header http.Header, c complaint) *Error {
	if n, err := strconv.Atoi(scalar(c.Code)); status == 0 && err == nil {
		status = n
	}
	said := c.words(s.Model)
	detail := c.Message
	if status != 0 {
		detail = fmt.Sprintf("HTTP %d: %s", status, cmp.Or(c.Message, http.StatusText(status)))
	}

	var e *Error
	switch {
	case status == http.StatusUnauthorized || said.has("invalid_api_key"):
		return s.fail(BadKey, "") // the server's words tend to quote the key's ends
	case status == http.StatusPaymentRequired || said.has("insufficient_quota"):
		return s.fail(NoCredit, detail)
	case status == http.StatusRequestEntityTooLarge || said.has("request too large"):
		// Groq and OpenAI call this a rate limit, but waiting never helps.
		e = s.fail(ContextOverflow, detail)
		e.Fix = "choose a model or a plan that allows larger requests"
		return e
	case status == http.StatusTooManyRequests:
		e = s.fail(RateLimited, detail)
		e.transient = true
	case said.has("json_validate_failed", "tool_use_failed", "error parsing tool call", "failed to parse input at"):
		return s.badGeneration(said, c)
	case said.has("context_length", "context length", "context size", "context window", "max_new_tokens", "prompt is too long"):
		return s.fail(ContextOverflow, detail)
	case said.has("output limit was reached"):
		return s.fail(CutOff, hitTokenLimit)
	case said.has("content_filter", "content_policy", "moderation", "flagged"):
		return s.fail(Refused, detail)
	case status == http.StatusRequestTimeout || status == http.StatusGatewayTimeout:
		e = s.fail(Timeout, detail)
		e.Fix, e.transient = "try again later, or choose a smaller model", true
	case status == 0 || status >= 500 && status != http.StatusNotImplemented:
		e = s.serverFault(said, detail)
	default:
		return s.badRequest(status, said, detail)
	}
	e.wait, e.waitGiven = retryAfter(status, header, c, time.Now())
	if e.wait >= time.Second {
		e.Message += fmt.Sprintf(" and asks for a wait of %s", e.wait.Round(time.Second))
	}
	return e
}

// badGeneration is a server's own rejection of what the model wrote. Its words
// are left out, since they quote the model.
func (s *service) badGeneration(said words, c complaint) *Error {
	if strings.Contains(c.FailedGeneration, "max completion tokens") {
		return s.fail(CutOff, hitTokenLimit)
	}
	e := s.fail(NotJSON, "the server rejected it")
	if said.has("tool_use_failed", "error parsing tool call") {
		e = s.fail(Unsupported, calledTool)
	}
	e.transient = true
	return e
}

func (s *service) serverFault(said words, detail string) *Error {
	e := s.fail(ServerError, detail)
	switch {
	case said.has("more system memory", "out of memory"):
		e.Fix = "choose a smaller model, or lower --model-context"
	case said.has("routing requirements"):
		e.rejected = unnamedParameter
	case said.has("schema", "grammar", "required for format"):
		e.rejected = formatParameter // Ollama reports this as its own failure
	default:
		e.transient = true
	}
	return e
}

// badRequest names a 4xx that the same request would meet again.
func (s *service) badRequest(status int, said words, detail string) *Error {
	e := s.fail(Unsupported, detail)
	gone := status == http.StatusNotFound || status == http.StatusGone
	switch {
	case said.has("support tool"):
	case said.has("model_not_found", "model_decommissioned"):
		return s.fail(ModelMissing, detail)
	case said.has("max_tokens", "max_completion_tokens") && said.has("unsupported", "not supported", "unrecognized", "unknown", "not permitted"):
		e.rejected = tokenCapParameter
	case said.has("temperature"):
		e.rejected = temperatureParameter
	case said.has("requested parameters"):
		e.rejected = unnamedParameter
	case said.has("support thinking", "think value"):
		e.rejected = thinkParameter
	case said.has("response_format", "response format", "schema", "json_object", "json mode", "grammar", "guided_json", "nvext",
		"structured output", "invalid format", ".format"):
		e.rejected = formatParameter
	case said.has("model") && (gone || said.has("not found", "not exist", "not a valid model", "invalid model")),
		gone && s.preset.Hosted && s.BaseURL == s.preset.BaseURL,
		gone && said.has("for account", "no endpoints"), status == http.StatusGone:
		if s.Provider == ollamaName {
			detail = "" // it only repeats the name
		}
		return s.fail(ModelMissing, detail)
	case gone || status == http.StatusMethodNotAllowed:
		e = s.fail(Unreachable, detail)
		e.Fix = "check that --model-url is the root of the API, and that --provider and --model are right"
	case status == http.StatusForbidden && s.Provider == "together" && !said.has("key"):
		return s.fail(ContextOverflow, detail) // its documented meaning there
	case status == http.StatusForbidden:
		return s.fail(BadKey, detail)
	}
	return e
}
