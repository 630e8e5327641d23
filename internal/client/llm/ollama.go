package llm

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"github.com/ollama/ollama/api"
	"github.com/ollama/ollama/types/model"
)

// ollama speaks Ollama's own API, which alone can set the context size.
type ollama struct{ *service }

func (o ollama) api() *api.Client {
	return api.NewClient(o.base, &http.Client{Transport: o.service})
}

func (o ollama) send(ctx context.Context, p prompt, st style) (answer, *Error) {
	info, e := o.show(ctx)
	if e != nil {
		return answer{}, e
	}
	// The server lowers num_ctx to the trained length without saying so.
	if e := o.checkFit(p, trainedLength(info)); e != nil {
		e.Fix = "choose a model with a longer context"
		return answer{}, e
	}

	var a answer
	var done bool
	err := o.api().Chat(ctx, o.request(p, st, info), func(r api.ChatResponse) error {
		a.content += r.Message.Content
		a.thought = a.thought || r.Message.Thinking != ""
		a.calledTool = a.calledTool || len(r.Message.ToolCalls) > 0
		a.truncated = r.DoneReason == "length"
		a.input, a.output, done = r.PromptEvalCount, r.EvalCount, r.Done
		return nil
	})
	switch {
	case err != nil:
		return answer{}, o.fault(err)
	case !done:
		return answer{}, o.dropped()
	}
	return a, nil
}

func (o ollama) request(p prompt, st style, info *api.ShowResponse) *api.ChatRequest {
	req := &api.ChatRequest{
		Model:    o.Model,
		Messages: []api.Message{{Role: "system", Content: p.system}, {Role: "user", Content: p.user}},
		Stream:   new(false),
		Truncate: new(false),
		Shift:    new(false),
		// num_ctx never varies, since a change reloads the model.
		Options: map[string]any{"num_ctx": o.ContextTokens, "num_predict": p.maxTokens, "temperature": 0, "seed": 1},
	}
	if !st.noThink {
		req.Think = leastThinking(info.Thinking)
	}
	switch f := o.preset.formats[st.formatsRejected]; {
	case info.RemoteHost != "" || isCloudName(o.Model): // cloud models take no format
	case f == looseSchema:
		req.Format = p.schema.Loose()
	case f == anyObject:
		req.Format = json.RawMessage(`"json"`)
	}
	return req
}

// leastThinking turns thinking off or, failing that, down: it spends the
// reply's tokens, and can leave none for the object.
func leastThinking(t *model.Thinking) *api.ThinkValue {
	switch {
	case t == nil || len(t.Values) == 0 || slices.Contains(t.Values, any(false)):
		return &api.ThinkValue{Value: false}
	case slices.Contains(t.Values, any("low")):
		return &api.ThinkValue{Value: "low"}
	}
	return nil
}

// trainedLength returns zero where the server does not say.
func trainedLength(info *api.ShowResponse) int {
	n, _ := info.ModelInfo[fmt.Sprint(info.ModelInfo["general.architecture"], ".context_length")].(float64)
	return int(n)
}

func (o ollama) show(ctx context.Context) (*api.ShowResponse, *Error) {
	info, err := o.api().Show(ctx, &api.ShowRequest{Model: o.Model})
	if err != nil {
		return nil, o.fault(err)
	}
	return info, nil
}

func (o ollama) probe(ctx context.Context) *Error {
	info, e := o.show(ctx)
	switch {
	case e != nil:
		return e
	case len(info.Capabilities) > 0 && !slices.Contains(info.Capabilities, model.CapabilityCompletion):
		return o.fail(Unsupported, "the model does not write text")
	case len(info.Capabilities) == 0 && len(info.ModelInfo) == 0 && info.Modelfile == "" && info.RemoteHost == "":
		return o.foreign()
	}
	return nil
}

func (o ollama) forwards(ctx context.Context) (bool, *Error) {
	info, e := o.show(ctx)
	return e == nil && (info.RemoteHost != "" || info.RemoteModel != ""), e
}

// fault names an error from the api package. The transport has named those with
// a status; the rest are an error line, or some other text, inside a 200.
func (o ollama) fault(err error) *Error {
	if e, ok := errors.AsType[*Error](err); ok {
		return e
	}
	_, notJSON := errors.AsType[*json.SyntaxError](err)
	switch line := strings.TrimSpace(err.Error()); {
	case notJSON || strings.HasPrefix(line, "<"):
		return o.foreign()
	case strings.HasPrefix(line, "{"): // half a line of JSON
		return o.dropped()
	default:
		return o.classify(0, nil, complaint{Message: line})
	}
}

// isCloudName reports whether Ollama would forward this model to ollama.com.
func isCloudName(name string) bool {
	i := strings.LastIndex(name, ":")
	tag := strings.ToLower(strings.TrimSpace(name[i+1:]))
	return i >= 0 && (tag == "cloud" || strings.HasSuffix(tag, "-cloud"))
}
