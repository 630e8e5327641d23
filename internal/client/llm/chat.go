package llm

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"strings"

	"github.com/casebook/casebook/internal/base/text"
)

// chat speaks OpenAI's chat completions.
type chat struct{ *service }

type chatRequest struct {
	Model               string          `json:"model"`
	Messages            []chatMessage   `json:"messages"`
	MaxTokens           int             `json:"max_tokens,omitempty"`
	MaxCompletionTokens int             `json:"max_completion_tokens,omitempty"`
	Temperature         *float64        `json:"temperature,omitempty"`
	ResponseFormat      responseFormat  `json:"response_format,omitzero"`
	GuidedJSON          json.RawMessage `json:"guided_json,omitempty"`
	NVExt               struct {
		GuidedJSON json.RawMessage `json:"guided_json"`
	} `json:"nvext,omitzero"`
	Provider struct {
		RequireParameters bool `json:"require_parameters"`
	} `json:"provider,omitzero"`
}

type chatMessage struct {
	Role    string `json:"role"`
	Content string `json:"content"`
}

type responseFormat struct {
	Type       string      `json:"type"`
	JSONSchema namedSchema `json:"json_schema,omitzero"`
}

type namedSchema struct {
	Name   string          `json:"name"`
	Strict bool            `json:"strict,omitempty"`
	Schema json.RawMessage `json:"schema"`
}

type chatReply struct {
	Error   *json.RawMessage `json:"error"`
	Choices []struct {
		Error        *json.RawMessage `json:"error"`
		FinishReason string           `json:"finish_reason"`
		Message      struct {
			Content          chatContent       `json:"content"`
			Reasoning        chatContent       `json:"reasoning"`
			ReasoningContent chatContent       `json:"reasoning_content"`
			Refusal          string            `json:"refusal"`
			ToolCalls        []json.RawMessage `json:"tool_calls"`
		} `json:"message"`
	} `json:"choices"`
	Usage struct {
		PromptTokens     int `json:"prompt_tokens"`
		CompletionTokens int `json:"completion_tokens"`
	} `json:"usage"`
}

// chatContent is a message's text, which Mistral may send as a list of parts.
type chatContent string

func (c *chatContent) UnmarshalJSON(data []byte) error {
	if data[0] == '"' {
		return json.Unmarshal(data, (*string)(c))
	}
	var parts []struct{ Type, Text string }
	_ = json.Unmarshal(data, &parts) // any other form holds no text
	for _, part := range parts {
		if part.Type == "text" {
			*c += chatContent(part.Text)
		}
	}
	return nil
}

func (c chat) send(ctx context.Context, p prompt, st style) (answer, *Error) {
	var reply chatReply
	if e := c.post(ctx, c.request(p, st), &reply); e != nil {
		return answer{}, e
	}
	a := answer{input: reply.Usage.PromptTokens, output: reply.Usage.CompletionTokens}
	// OpenRouter has sent its 200 by the time a model fails.
	if reply.Error != nil {
		return a, c.failedMidway(*reply.Error)
	}
	if len(reply.Choices) == 0 {
		return a, c.classify(0, nil, complaint{Message: "the reply has no choices"})
	}
	choice := reply.Choices[0]
	switch {
	case choice.Error != nil:
		return a, c.failedMidway(*choice.Error)
	case choice.FinishReason == "error":
		return a, c.classify(0, nil, complaint{Message: "the model stopped with an error"})
	case choice.FinishReason == "content_filter":
		return a, c.fail(Refused, "its content filter stopped the reply")
	case choice.Message.Refusal != "":
		return a, c.fail(Refused, "the model refused")
	}
	reasoning := string(cmp.Or(choice.Message.ReasoningContent, choice.Message.Reasoning))
	a.content, a.thought = string(choice.Message.Content), reasoning != ""
	a.truncated = choice.FinishReason == "length" || choice.FinishReason == "model_length"
	// LM Studio applies the schema to the reasoning, which is then the whole answer.
	if strings.TrimSpace(a.content) == "" && json.Valid([]byte(unfence(reasoning))) {
		a.content = reasoning
	}
	a.calledTool = len(choice.Message.ToolCalls) > 0
	return a, nil
}

func (c chat) failedMidway(cause json.RawMessage) *Error {
	said := readComplaint(cause)
	said.Message = cmp.Or(said.Message, scalar(cause))
	return c.classify(0, nil, said)
}

func (c chat) request(p prompt, st style) chatRequest {
	req := chatRequest{Model: c.Model, Messages: []chatMessage{{"system", p.system}, {"user", p.user}}}
	if c.preset.completionTokens != st.otherTokenCap {
		req.MaxCompletionTokens = p.maxTokens
	} else {
		req.MaxTokens = p.maxTokens
	}
	if !st.noTemperature {
		req.Temperature = new(0.0)
	}

	f := c.preset.formats[st.formatsRejected]
	req.Provider.RequireParameters = c.preset.routes && f != plainText
	switch f {
	case strictSchema, looseSchema:
		named := namedSchema{Name: wireName(p.name), Schema: p.schema.Loose()}
		if strict, ok := p.schema.Strict(); ok && f == strictSchema {
			named.Schema, named.Strict = strict, true
		}
		req.ResponseFormat = responseFormat{Type: "json_schema", JSONSchema: named}
	case guidedJSON:
		req.GuidedJSON = p.schema.Loose()
	case nvextGuidedJSON:
		req.NVExt.GuidedJSON = p.schema.Loose()
	case anyObject:
		req.ResponseFormat.Type = "json_object"
	}
	return req
}

// wireName fits a schema's name to OpenAI's rule, [a-zA-Z0-9_-]{1,64}.
func wireName(name string) string {
	name = strings.Map(func(r rune) rune {
		if r == '-' || '0' <= r && r <= '9' || 'a' <= r && r <= 'z' || 'A' <= r && r <= 'Z' {
			return r
		}
		return '_'
	}, cmp.Or(name, "reply"))
	return name[:min(len(name), 64)]
}

// probe asks for a few tokens, as nothing cheaper proves anything: several
// servers list their models to anyone, and llama-server answers to any name.
func (c chat) probe(ctx context.Context) *Error {
	p := prompt{system: "This is a connection test.", user: "Say OK.", maxTokens: 16}
	st := style{formatsRejected: len(c.preset.formats) - 1, noTemperature: true}
	_, e := c.send(ctx, p, st)
	if e != nil && e.rejected == tokenCapParameter {
		_, e = c.send(ctx, p, st.without(e.rejected, c.preset.formats))
	}
	if e != nil && e.Code == CutOff && !e.transient {
		return nil // a reasoning model spent the few tokens, so it is there
	}
	if e != nil && e.Code == ModelMissing {
		if names := c.models(ctx); 0 < len(names) && len(names) <= 5 {
			e.Fix = "set --model to one it has: " + c.keys.quote(text.List(names))
		}
	}
	return e
}

// models lists what the server offers, or nothing if it will not say.
func (c chat) models(ctx context.Context) []string {
	var body json.RawMessage
	if c.exchange(ctx, http.MethodGet, "models", nil, &body) != nil {
		return nil
	}
	var list struct {
		Data []struct{ ID string } `json:"data"`
	}
	if json.Unmarshal(body, &list) != nil {
		_ = json.Unmarshal(body, &list.Data) // Together's is a bare array
	}
	var names []string
	for _, m := range list.Data {
		names = append(names, m.ID)
	}
	return names
}

// forwards asks in Ollama's protocol, because Ollama serves chat completions
// too, cloud models included. Any other server declines the question.
func (c chat) forwards(ctx context.Context) (bool, *Error) {
	root := *c.service
	root.base = c.base.JoinPath("..")
	forwards, e := ollama{&root}.forwards(ctx)
	if e != nil && e.answered && !e.transient {
		return false, nil
	}
	return forwards, e
}

func (c chat) post(ctx context.Context, req chatRequest, reply *chatReply) *Error {
	body, err := json.Marshal(req)
	if err != nil {
		return c.fail(Unsupported, err.Error())
	}
	return c.exchange(ctx, http.MethodPost, "chat/completions", body, reply)
}

func (c chat) exchange(ctx context.Context, method, path string, body []byte, reply any) *Error {
	req, err := http.NewRequestWithContext(ctx, method, c.base.JoinPath(path).String(), bytes.NewReader(body))
	if err != nil {
		return c.fail(Unreachable, err.Error())
	}
	req.Header.Set("Content-Type", "application/json")
	req.Header.Set("User-Agent", "casebook")
	resp, e := c.roundTrip(req)
	if e != nil {
		return e
	}
	defer resp.Body.Close()
	switch err := json.NewDecoder(resp.Body).Decode(reply); {
	case errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF):
		return c.dropped()
	case err != nil:
		return c.foreign()
	}
	return nil
}
