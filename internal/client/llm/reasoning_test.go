package llm_test

import (
	"cmp"
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/casebook/casebook/internal/client/llm"
	"github.com/casebook/casebook/internal/dev/llmtest"
)

// room returns the cap on the reply that a prompt carries, in either protocol.
func room(p llmtest.Prompt) int {
	var body struct {
		Max     int `json:"max_tokens"`
		Options struct {
			Max int `json:"num_predict"`
		}
	}
	_ = json.Unmarshal(p.Body, &body) // the server has decoded it once
	return cmp.Or(body.Max, body.Options.Max)
}

func rooms(srv *llmtest.Server) string {
	var all []int
	for _, p := range srv.Prompts() {
		all = append(all, room(p))
	}
	return fmt.Sprint(all)
}

// thinker needs that many tokens before it answers.
func thinker(needs int, partial string) func(llmtest.Prompt) llmtest.Answer {
	return func(p llmtest.Prompt) llmtest.Answer {
		if room(p) < needs {
			return llmtest.Answer{Content: partial, CutOff: true, OutputTokens: room(p)}
		}
		return llmtest.Answer{Content: ok, OutputTokens: needs}
	}
}

func TestAReasoningModelIsGivenMoreRoom(t *testing.T) {
	eachProtocol(t, func(t *testing.T, provider string) {
		for _, partial := range []string{"", "<think>" + strings.Repeat("Let me see. ", 100), `{"ri`} {
			srv := llmtest.New(t, thinker(700, partial))
			c := llm.New(srv.Config(provider), noEnv)
			if reply := complete(t, c, request()); string(reply.JSON) != ok || reply.OutputTokens != 200+400+700 {
				t.Errorf("got %s for %d tokens", reply.JSON, reply.OutputTokens)
			}
			if complete(t, c, request()); rooms(srv) != "[200 400 800 800]" {
				t.Errorf("the caps were %s", rooms(srv))
			}
		}
	})
}

func TestRoomToReasonEndsWithTheContext(t *testing.T) {
	srv := llmtest.New(t, thinker(5000, ""))
	config := srv.Config("ollama")
	config.ContextTokens = 1024
	_, err := llm.New(config, noEnv).Complete(t.Context(), request())
	wantFault(t, err, llm.CutOff, "token limit")
	if all := srv.Prompts(); len(all) != 4 || room(all[3]) >= 1024 {
		t.Errorf("the caps were %s", rooms(srv))
	}

	c, _ := scripted(t, "openai-compatible", llmtest.Answer{CutOff: true}, llmtest.Answer{Status: 400, Body: `{"error":"the maximum context length is 300"}`})
	_, err = c.Complete(t.Context(), request())
	wantFault(t, err, llm.CutOff, "allows no more")
}

func TestTheObjectIsFoundWhereOtherServersPutIt(t *testing.T) {
	object, _ := json.Marshal(ok)
	for name, message := range map[string]string{
		"LM Studio":          `{"content":"","reasoning_content":§}`,
		"vLLM":               `{"content":null,"reasoning":§}`,
		"Mistral":            `{"content":[{"type":"thinking","thinking":[{"type":"text","text":"{\"risk\":\"high\"}?"}]},{"type":"text","text":§}]}`,
		"reasoning and text": `{"content":§,"reasoning_content":"{\"risk\":\"high\"}"}`,
	} {
		c, _ := scripted(t, "openai-compatible", llmtest.Answer{Body: `{"choices":[{"finish_reason":"stop","message":` + strings.Replace(message, "§", string(object), 1) + `}]}`})
		if got := complete(t, c, request()).JSON; string(got) != ok {
			t.Errorf("%s: got %s", name, got)
		}
	}
	// An object that the model only mused about, or quoted from a log, is no answer.
	c, _ := scripted(t, "openai-compatible", llmtest.Answer{Body: `{"choices":[{"finish_reason":"stop","message":{"reasoning_content":"The log says {\"risk\":\"low\"}"}}]}`})
	_, err := c.Complete(t.Context(), request())
	wantFault(t, err, llm.NotJSON, "empty")
}

func TestOpenRouterLosesTheTemperatureBeforeTheSchema(t *testing.T) {
	srv := llmtest.New(t, func(p llmtest.Prompt) llmtest.Answer {
		if body := string(p.Body); strings.Contains(body, "require_parameters") && strings.Contains(body, `"temperature"`) {
			return llmtest.Answer{Status: 404, Body: `{"error":{"code":404,"message":"No endpoints found that can handle the requested parameters."}}`}
		}
		return llmtest.Answer{Content: ok}
	})
	complete(t, llm.New(srv.Config("openrouter"), withKeys), request())
	if all := srv.Prompts(); len(all) != 2 || !strings.Contains(string(all[1].Body), `"strict":true`) {
		t.Errorf("after %d requests it sent %s", len(all), all[len(all)-1].Body)
	}
}
