package llm

import "context"

// maxReasoningTokens is the most room that a reply is ever given.
const maxReasoningTokens = 32 << 10

// withRoomToReason sends p, and sends it again with twice the room for as long as
// the model runs out while it is reasoning. Later prompts start with the room that
// was enough. The answer counts the tokens of every attempt.
func (c *client) withRoomToReason(ctx context.Context, p prompt) (answer, *Error) {
	asked, limit := p.maxTokens, maxReasoningTokens
	if c.ContextTokens > 0 {
		limit = min(limit, c.ContextTokens-p.tokens())
	}
	p.maxTokens = max(asked, min(int(c.enoughTokens.Load()), limit))
	var input, output int
	for grown := false; ; {
		a, e := c.negotiate(ctx, p)
		input, output = input+a.input, output+a.output
		a.input, a.output = input, output
		ranOut := e == nil && a.cutOff() && a.reasoned() || e != nil && e.Code == CutOff && !e.transient
		refused := e != nil && (e.Code == ContextOverflow || e.Code == Unsupported)
		switch {
		case ranOut && p.maxTokens < limit:
			p.maxTokens, grown = min(2*p.maxTokens, limit), true
		case refused && grown:
			return a, c.fail(CutOff, hitTokenLimit+", and the server allows no more")
		case refused && p.maxTokens > asked: // what fitted beside an earlier prompt does not fit beside this one
			p.maxTokens = asked
		default:
			if grown && e == nil && !ranOut {
				c.enoughTokens.Store(int64(p.maxTokens))
			}
			return a, e
		}
	}
}
