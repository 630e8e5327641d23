package runtime

import (
	"context"
	"encoding/json"
	"errors"
	"slices"
	"strings"

	"github.com/casebook/casebook/internal/client/llm"
	"github.com/casebook/casebook/internal/threat/netscope"
	"github.com/casebook/casebook/transcripts"
)

// A model is asked through an ordinary paid call, so it is permitted, recorded,
// reused after a crash and replayed as any tool is. modelTools names the call
// for each model in the settings.
var modelTools = []string{"model", "fallback_model"}

type prompt struct {
	System     string          `json:"system"`
	User       string          `json:"user"`
	SchemaName string          `json:"schema_name"`
	Schema     json.RawMessage `json:"schema"`
}

// completion is what a model said and what that cost. A reply that was paid for
// and cannot be used has a Fault in its place, so that its cost is on record too.
type completion struct {
	Reply        json.RawMessage      `json:"reply,omitempty"`
	Fault        *transcripts.Failure `json:"fault,omitempty"`
	InputTokens  int                  `json:"input_tokens"`
	OutputTokens int                  `json:"output_tokens"`
}

const (
	// replyTokens leaves a reasoning model room to think before it answers.
	replyTokens = 2048
	// replyBytes bounds the reply of a server that ignores replyTokens.
	replyBytes = 64 << 10
)

// resolveModels checks the models of a request, and fills in their defaults so
// that a resume does not depend on the environment for them.
func (rt *Runtime) resolveModels(models []transcripts.Model) ([]transcripts.Model, error) {
	if len(models) > len(modelTools) {
		return nil, errors.New("a session takes one model and one fallback")
	}
	models = slices.Clone(models)
	for i, model := range models {
		if _, own := rt.ModelClients[model.Provider]; own {
			continue
		}
		resolved, err := llm.Resolve(llm.Config(model), rt.getenv)
		if err != nil {
			return nil, err
		}
		models[i] = transcripts.Model(resolved)
	}
	return models, nil
}

func (rt *Runtime) getenv(name string) string {
	if rt.Getenv == nil {
		return ""
	}
	return rt.Getenv(name)
}

func (r *run) bindModels() {
	models := r.state.Start.Settings.Models
	for i, model := range models[:min(len(models), len(modelTools))] {
		client := r.clientOf(model)
		tool := Tool[prompt, completion]{Name: modelTools[i], Paid: true}
		binding := tool.Bind(func(ctx context.Context, call *Call, p prompt) (completion, error) {
			c, err := send(ctx, client, p)
			if c.Fault != nil {
				call.Partial() // so that a retry asks again
			}
			return c, err
		})
		binding.Endpoint = model.BaseURL
		binding.permit = func(ctx context.Context) ruling { return permitModel(ctx, model, client, r.state.Start.Settings) }
		r.tools[tool.Name] = binding
	}
}

func send(ctx context.Context, client completer, p prompt) (completion, error) {
	reply, err := client.Complete(ctx, llm.Request{
		System: p.System, User: p.User, SchemaName: p.SchemaName, Schema: p.Schema, MaxTokens: replyTokens,
	})
	if fault, ok := errors.AsType[*llm.Error](err); ok {
		failure := &transcripts.Failure{Code: fault.Code, Message: fault.Error()}
		if fault.InputTokens+fault.OutputTokens == 0 {
			return completion{}, failure
		}
		return completion{Fault: failure, InputTokens: fault.InputTokens, OutputTokens: fault.OutputTokens}, nil
	}
	c := completion{Reply: reply.JSON, InputTokens: reply.InputTokens, OutputTokens: reply.OutputTokens}
	if err == nil && (len(c.Reply) > replyBytes || !answers(p.SchemaName, c.Reply)) {
		c.Reply, c.Fault = nil, &transcripts.Failure{
			Code: llm.NotJSON, Message: "the model's reply does not follow the schema; choose a model that supports structured output",
		}
	}
	return c, err
}

// permitModel decides whether a prompt may go to a model. An address on this
// machine is not enough for that, since Ollama passes some models on to its cloud.
func permitModel(ctx context.Context, model transcripts.Model, client completer, settings transcripts.Settings) ruling {
	restricted := settings.Offline || settings.NoThirdParty
	if restricted {
		ctx = context.WithoutCancel(ctx) // or an interruption would be recorded as a denial, and outlast the resume
	}
	local, err := client.Local(ctx)
	fault, failed := errors.AsType[*llm.Error](err)

	allowed := rule(transcripts.Allow, "model", "the operator chose this model")
	if !local && err == nil {
		allowed.sends = []string{"findings and evidence, with credentials masked"}
	}
	switch {
	case failed && (restricted || fault.Code == llm.Timeout):
		return rule(transcripts.Deny, "unavailable", fault.Error()).failsAs(fault.Code)
	case local || !restricted:
		return allowed
	case settings.Offline:
		return rule(transcripts.Deny, "offline", "--offline allows only a model that runs on this machine")
	case onOwnNetwork(model, settings):
		return allowed
	}
	return rule(transcripts.Deny, "no-third-party", "--no-third-party allows only a model on this machine or your own network")
}

// onOwnNetwork reports whether a model that is not local runs on a server of the operator's.
func onOwnNetwork(model transcripts.Model, settings transcripts.Settings) bool {
	name := strings.ToLower(model.Model)
	if strings.HasSuffix(name, ":cloud") || strings.HasSuffix(name, "-cloud") || netscope.Loopback(model.BaseURL) ||
		slices.ContainsFunc(llm.Providers(), func(p llm.Provider) bool { return p.Hosted && p.Name == model.Provider }) {
		return false
	}
	own, _ := netscope.ParseOwn(settings.Own) // checked when the session began
	class, _ := netscope.Classify(model.BaseURL, own)
	return class == netscope.Private || class == netscope.Internal || class == netscope.Owned
}

// tell shows what a model is doing, unless an earlier attempt already has.
func (r *run) tell(step transcripts.ModelStep) error {
	if step.Text = r.failure("", step.Text).Message; r.state.Told(step) {
		return nil
	}
	return r.append(step)
}
