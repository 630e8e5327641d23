package runtime

import (
	"context"
	"encoding/json"

	"github.com/casebook/casebook/internal/client/llm"
	"github.com/casebook/casebook/transcripts"
)

// A ModelClient is a program's own way to a model. Its calls are permitted, recorded
// and checked as those to a built-in provider are.
type ModelClient struct {
	// Complete returns one JSON object that follows the request's schema. It may be
	// called by several sessions at once, and must end when ctx does.
	Complete func(context.Context, ModelRequest) (ModelReply, error)
	// Local says that prompts stay on this machine, so that an offline session may use it.
	Local bool
}

// ModelRequest is one prompt. Credentials in it are masked.
type ModelRequest struct {
	Model, System, User string
	Schema              json.RawMessage
}

// ModelReply is a model's answer, and what it cost if that is known.
type ModelReply struct {
	JSON                      json.RawMessage
	InputTokens, OutputTokens int
}

// completer is what a session needs of a model's client.
type completer interface {
	Complete(context.Context, llm.Request) (llm.Reply, error)
	Local(context.Context) (bool, error)
}

func (rt *Runtime) clientOf(model transcripts.Model) completer {
	if own, ok := rt.ModelClients[model.Provider]; ok {
		return ownClient{own, model.Model}
	}
	return llm.New(llm.Config(model), rt.getenv)
}

type ownClient struct {
	client ModelClient
	model  string
}

func (c ownClient) Complete(ctx context.Context, r llm.Request) (llm.Reply, error) {
	reply, err := c.client.Complete(ctx, ModelRequest{Model: c.model, System: r.System, User: r.User, Schema: r.Schema})
	return llm.Reply(reply), err
}

func (c ownClient) Local(context.Context) (bool, error) { return c.client.Local, nil }
