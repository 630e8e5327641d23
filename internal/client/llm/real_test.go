package llm_test

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/invopop/jsonschema"
	validator "github.com/santhosh-tekuri/jsonschema/v5"

	"github.com/casebook/casebook/internal/client/llm"
	"github.com/casebook/casebook/internal/dev/llmtest"
)

type step struct {
	Thought   string            `json:"thought" jsonschema:"maxLength=100000"`
	Tool      string            `json:"tool" jsonschema:"enum=search_logs,enum=finish"`
	Query     string            `json:"query" jsonschema:"pattern=^\\w*$"`
	Limit     int               `json:"limit" jsonschema:"minimum=1,maximum=50"`
	Service   *string           `json:"service" jsonschema:"nullable"`
	Arguments map[string]string `json:"arguments"`
	Since     string            `json:"since,omitempty" jsonschema:"format=date-time"`
}

type claim struct {
	Text     string   `json:"text"`
	Evidence []string `json:"evidence" jsonschema:"minItems=1,maxItems=5000"`
}

type summary struct {
	Claims []claim `json:"claims" jsonschema:"minItems=2,maxItems=8"`
	Risk   string  `json:"risk" jsonschema:"enum=low,enum=high"`
	Doubt  *claim  `json:"doubt,omitempty"`
}

func TestRealServers(t *testing.T) {
	for name, start := range map[string]func(testing.TB) llm.Config{"ollama": llmtest.Ollama, "llama-server": llmtest.LlamaServer} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			config := start(t)
			client := llm.New(config, noEnv)
			if err := client.Probe(t.Context()); err != nil {
				t.Fatal(err)
			}
			if local, err := client.Local(t.Context()); !local {
				t.Errorf("not local: %v", err)
			}

			t.Run("reflected schemas constrain the reply", func(t *testing.T) {
				wantValid(t, client, step{})
				wantValid(t, client, summary{})
			})
			t.Run("the strict form, by chat completions", func(t *testing.T) {
				config := config
				config.Provider = "groq"
				wantValid(t, llm.New(config, withKeys), summary{})
			})
			t.Run("token cap", func(t *testing.T) {
				r := request()
				r.MaxTokens = 4
				_, err := client.Complete(t.Context(), r)
				if e := wantFault(t, err, llm.CutOff, "token limit"); e.OutputTokens != 4 {
					t.Errorf("spent %d tokens, want 4", e.OutputTokens)
				}
			})
			t.Run("overflow", func(t *testing.T) {
				// The client's estimate lets this through, so the refusal is the server's.
				r := request()
				r.User = strings.Repeat("x", llmtest.ContextTokens+100)
				_, err := client.Complete(t.Context(), r)
				wantFault(t, err, llm.ContextOverflow, "HTTP 400")
			})
			t.Run("missing model", func(t *testing.T) {
				config := config
				config.Model = "absent"
				client := llm.New(config, noEnv)
				_, err := client.Complete(t.Context(), request())
				wantFault(t, err, llm.ModelMissing, `"absent"`)
				wantFault(t, client.Probe(t.Context()), llm.ModelMissing, `"absent"`)
			})
		})
	}
}

func wantValid(t *testing.T, client llm.Client, shape any) {
	t.Helper()
	r := request()
	var err error
	if r.Schema, err = json.Marshal(jsonschema.Reflect(shape)); err != nil {
		t.Fatal(err)
	}
	reply := complete(t, client, r)
	t.Logf("%s", reply.JSON)
	var value any
	if err := json.Unmarshal(reply.JSON, &value); err != nil {
		t.Fatal(err)
	}
	if err := validator.MustCompileString("mem://reply.json", string(r.Schema)).Validate(value); err != nil {
		t.Errorf("%s: %v", reply.JSON, err)
	}
	// A token is a byte, so a smaller count means that some of the prompt was lost.
	if sent := len(r.System) + len(r.User) + len(r.Schema); reply.InputTokens < sent || reply.OutputTokens < len(reply.JSON) {
		t.Errorf("counted %d and %d tokens for %d and %d bytes", reply.InputTokens, reply.OutputTokens, sent, len(reply.JSON))
	}
}
