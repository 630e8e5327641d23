package llmtest

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
)

// readPrompt reads a request in either protocol.
func readPrompt(r *http.Request) (Prompt, error) {
	body, err := io.ReadAll(r.Body)
	if err != nil {
		return Prompt{}, err
	}
	var req struct {
		Model          string
		Messages       []struct{ Role, Content string }
		Format         json.RawMessage
		ResponseFormat struct {
			JSONSchema struct {
				Name   string
				Schema json.RawMessage
			} `json:"json_schema"`
		} `json:"response_format"`
	}
	if err := json.Unmarshal(body, &req); err != nil {
		return Prompt{}, err
	}
	named := req.ResponseFormat.JSONSchema
	p := Prompt{Model: req.Model, SchemaName: named.Name, Schema: named.Schema, Header: r.Header.Clone(), Body: body}
	if bytes.HasPrefix(req.Format, []byte("{")) {
		p.Schema = req.Format
	}
	for _, m := range req.Messages {
		if m.Role == "system" {
			p.System += m.Content
		} else {
			p.User += m.Content
		}
	}
	return p, nil
}

func ollamaBody(a Answer) string {
	return fmt.Sprintf(`{"model":%q,"message":%s,"done":true,"done_reason":%q,"prompt_eval_count":%d,"eval_count":%d}`+"\n",
		Model, a.message(`{}`), a.finishReason(), a.InputTokens, a.OutputTokens)
}

func chatBody(a Answer) string {
	return fmt.Sprintf(`{"choices":[{"index":0,"message":%s,"finish_reason":%q}],"usage":{"prompt_tokens":%d,"completion_tokens":%d}}`,
		a.message(`"{}"`), a.finishReason(), a.InputTokens, a.OutputTokens)
}

// message takes a tool call's arguments, which the protocols spell differently.
func (a Answer) message(arguments string) string {
	calls := ""
	if a.ToolCall != "" {
		calls = fmt.Sprintf(`,"tool_calls":[{"id":"call_1","type":"function","function":{"name":%s,"arguments":%s}}]`, quote(a.ToolCall), arguments)
	}
	return fmt.Sprintf(`{"role":"assistant","content":%s%s}`, quote(a.Content), calls)
}

func (a Answer) finishReason() string {
	if a.CutOff {
		return "length"
	}
	return "stop"
}

func quote(s string) []byte {
	data, _ := json.Marshal(s) // a string always encodes
	return data
}
