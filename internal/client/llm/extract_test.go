package llm_test

import (
	"testing"

	"github.com/casebook/casebook/internal/client/llm"
	"github.com/casebook/casebook/internal/dev/llmtest"
)

func TestTheObjectIsFound(t *testing.T) {
	const tricky = "{\"n\":12345678901234567890,\"note\":\"</think> ``` {\\\"a\\\":1}\"}"
	for content, want := range map[string]string{
		"{\n  \"risk\": \"low\"\n}\n":                     ok,
		"```json\r\n" + ok + "\r\n```":                    ok,
		"```JSON\n" + ok + "\n```\nHope that helps.":      ok,
		"Here it is:\n```\n" + ok + "\n```":               ok,
		`<think>Maybe {"risk":"high"}?</think>` + ok:      ok,
		`Maybe {"risk":"high"}?</think>` + "\n```\n" + ok: ok,
		tricky:                            tricky,
		"```json\n" + tricky + "\n```":    tricky,
		"<think>Hm.</think>\n\n" + tricky: tricky,
	} {
		client, _ := scripted(t, "groq", llmtest.Answer{Content: content})
		if got, err := client.Complete(t.Context(), request()); string(got.JSON) != want {
			t.Errorf("%q gives %s, %v", content, got.JSON, err)
		}
	}
}

func TestNoObjectIsGuessedAt(t *testing.T) {
	for _, tt := range []struct{ content, code, says string }{
		{"", llm.NotJSON, "empty"},
		{"The risk is low.", llm.NotJSON, "holds none"},
		{"null", llm.NotJSON, "holds none"},
		{"[" + ok + "]", llm.NotJSON, "a list"},
		{`{"risk":"low",}`, llm.NotJSON, "syntax"},
		{`{risk: "high", inner: ` + ok + `}`, llm.NotJSON, "syntax"},
		{"The log says " + ok + ` but I say {"risk":"high"}`, llm.NotJSON, "several"},
		{"<think>" + ok + "</think>", llm.NotJSON, "empty"},
		{"<think>Perhaps " + ok, llm.CutOff, "midway"},
		{`{"claims":[` + ok, llm.CutOff, "midway"},
	} {
		client, _ := scripted(t, "groq", llmtest.Answer{Content: tt.content})
		_, err := client.Complete(t.Context(), request())
		wantFault(t, err, tt.code, tt.says)
	}
}
