package llm

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/casebook/casebook/internal/client/llm/internal/schema"
)

const (
	defaultMaxTokens = 1024
	maxPromptBytes   = 4 << 20
	// Prose has about four bytes to a token, and logs and JSON have fewer.
	bytesPerToken = 3
)

// protocol is what differs between Ollama and chat completions.
type protocol interface {
	send(ctx context.Context, p prompt, st style) (answer, *Error)
	probe(ctx context.Context) *Error
	// forwards reports whether a loopback server passes prompts on.
	forwards(ctx context.Context) (bool, *Error)
}

// prompt is a Request made ready to send.
type prompt struct {
	system, user string
	name         string
	schema       *schema.Schema
	maxTokens    int
}

// tokens estimates the prompt's length.
func (p prompt) tokens() int { return (len(p.system) + len(p.user)) / bytesPerToken }

// answer is what a model said, in either protocol.
type answer struct {
	content       string
	thought       bool // the server sent reasoning beside the content
	truncated     bool
	calledTool    bool
	input, output int
}

// cutOff reports whether the token limit ended the answer before its object was whole.
func (a answer) cutOff() bool { return a.truncated && !json.Valid([]byte(a.content)) }

// reasoned reports whether tokens went to reasoning, which some servers do not show.
func (a answer) reasoned() bool {
	return a.thought || strings.Contains(a.content, "think>") || strings.TrimSpace(a.content) == "" || a.output > 2*len(a.content)
}

type client struct {
	*service
	protocol  protocol
	firstWait time.Duration

	mu      sync.Mutex
	learned style
	// enoughTokens is the cap under which a reasoning model last finished.
	enoughTokens atomic.Int64
}

func (c *client) Complete(ctx context.Context, r Request) (Reply, error) {
	var reply Reply
	err := c.call(ctx, func(ctx context.Context) *Error {
		p, e := c.prepare(r)
		if e != nil {
			return e
		}
		return retry(ctx, c.firstWait, func() *Error {
			a, e := c.withRoomToReason(ctx, p)
			reply.InputTokens += a.input
			reply.OutputTokens += a.output
			if e == nil {
				reply.JSON, e = c.object(a, p.schema)
			}
			return e
		})
	})
	if e, ok := errors.AsType[*Error](err); ok {
		e.InputTokens, e.OutputTokens = reply.InputTokens, reply.OutputTokens
	}
	if err != nil {
		return Reply{}, err
	}
	return reply, nil
}

func (c *client) Probe(ctx context.Context) error {
	return c.call(ctx, c.protocol.probe)
}

func (c *client) Local(ctx context.Context) (bool, error) {
	if c.preset.Hosted || !isLoopback(c.base.Hostname()) || isCloudName(c.Model) {
		return false, nil
	}
	var forwards bool
	err := c.call(ctx, func(ctx context.Context) (e *Error) {
		forwards, e = c.protocol.forwards(ctx)
		return e
	})
	return err == nil && !forwards, err
}

// call runs do under the time-out, and tells that from the caller giving up.
func (c *client) call(ctx context.Context, do func(context.Context) *Error) error {
	bounded, cancel := context.WithTimeout(ctx, c.Timeout)
	defer cancel()
	e := c.checkKey()
	if e == nil {
		e = do(bounded)
	}
	switch {
	case e == nil:
		return nil
	case ctx.Err() != nil:
		return ctx.Err()
	case bounded.Err() != nil:
		return c.fail(Timeout, "")
	}
	return e
}

func (c *client) checkKey() *Error {
	variable := c.preset.KeyVariable
	switch {
	case c.key == "" && c.preset.Hosted:
		return &Error{Code: BadKey, Message: variable + " is not set", Fix: "set it to your " + c.Provider + " key"}
	case strings.ContainsFunc(c.key, func(r rune) bool { return r <= ' ' || r > '~' }):
		return &Error{Code: BadKey, Message: variable + " holds a space or a character that no key has", Fix: "set it to the key alone"}
	}
	return nil
}

func (c *client) prepare(r Request) (prompt, *Error) {
	s, err := schema.Parse(r.Schema)
	if err != nil {
		return prompt{}, &Error{Code: Unsupported, Message: c.keys.quote(err.Error()), Fix: "correct the request's schema"}
	}
	// A grammar steers sampling but tells the model nothing, and some servers
	// ignore it. The word JSON must also appear for OpenAI's json_object mode.
	system := r.System + "\n\nReply with one JSON object and nothing else. It must follow this JSON Schema:\n" + s.String()
	p := prompt{system: strings.TrimSpace(system), user: r.User, name: r.SchemaName, schema: s, maxTokens: r.MaxTokens}
	if p.maxTokens <= 0 {
		p.maxTokens = defaultMaxTokens
	}
	if len(p.system)+len(p.user) > maxPromptBytes {
		return prompt{}, c.fail(ContextOverflow, "it is over 4 MiB")
	}
	return p, c.checkFit(p, c.ContextTokens)
}

// checkFit guards against servers that cut a long prompt without saying so.
// A limit of zero is unknown.
func (s *service) checkFit(p prompt, limit int) *Error {
	need := p.tokens() + p.maxTokens
	if limit > 0 && need > limit {
		return s.fail(ContextOverflow, fmt.Sprintf("with its reply it needs about %d tokens, and there is room for %d", need, limit))
	}
	return nil
}

// negotiate sends p, giving up one rejected parameter at a time. Only a style
// that the server took is remembered, so a misread error teaches nothing.
func (c *client) negotiate(ctx context.Context, p prompt) (answer, *Error) {
	c.mu.Lock()
	st := c.learned
	c.mu.Unlock()
	for {
		a, e := c.protocol.send(ctx, p, st)
		if e == nil {
			c.mu.Lock()
			c.learned = st
			c.mu.Unlock()
			return a, nil
		}
		next := st.without(e.rejected, c.preset.formats)
		if next == st {
			return a, e
		}
		st = next
	}
}
