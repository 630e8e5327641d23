package delivery

import (
	"context"
	"sync"
	"time"

	"github.com/casebook/casebook/transcripts"
)

const (
	// slackGap is Slack's rate for an incoming webhook. Other receivers say theirs with Retry-After.
	slackGap = time.Second
	// longestHold bounds what a receiver may ask for, and longestTurn what is waited out within a call.
	longestHold = time.Hour
	longestTurn = 10 * time.Second
)

// pace keeps all of a process's messages to each receiver's rate.
type pace struct {
	mu   sync.Mutex
	next map[string]time.Time // by destination
}

// await waits for a message's turn. If that is far off, it says how far. Nothing has been sent when it fails.
func (p *pace) await(ctx context.Context, to string) error {
	p.mu.Lock()
	wait := max(time.Until(p.next[to]), 0)
	if to == toSlack && wait <= longestTurn {
		p.set(to, wait+slackGap)
	}
	p.mu.Unlock()
	if wait <= longestTurn {
		select {
		case <-time.After(wait):
			return nil
		case <-ctx.Done():
		}
	}
	return &transcripts.Failure{Code: codeBusy, Message: "the receiver has asked for a pause", RetryAfter: wait}
}

// holdOff stops all messages to a receiver for as long as it asked, and returns that time.
func (p *pace) holdOff(to string, asked time.Duration) time.Duration {
	p.mu.Lock()
	defer p.mu.Unlock()
	asked = max(min(asked, longestHold), time.Until(p.next[to]), 0)
	p.set(to, asked)
	return asked
}

func (p *pace) set(to string, after time.Duration) {
	if p.next == nil {
		p.next = map[string]time.Time{}
	}
	p.next[to] = time.Now().Add(after)
}
