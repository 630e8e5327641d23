package sessions

import (
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/casebook/casebook/sessions/artifacts"
	"github.com/casebook/casebook/transcripts"
)

// CallState is what the transcript says of one call in the unfinished step.
type CallState struct {
	// Asked is the latest permission decision. It holds the arguments.
	Asked transcripts.PermissionDecision
	// Request is set from the moment the call is made until it has ended, or a
	// person has said that it may be made again.
	Request *transcripts.ToolRequest
	// Unknown marks an action that was made and whose outcome nobody knows.
	Unknown bool
	// Carried marks an action that was open when its own step was started afresh.
	Carried bool
	// One of Result and Failure is set once the call has ended.
	Result  *transcripts.ToolResult
	Failure *transcripts.Failure
}

// Ended reports whether the call has an answer that a step can be given.
func (s CallState) Ended() bool { return s.Result != nil || s.Failure != nil }

// Open reports an action that was requested and has no outcome yet.
func (s CallState) Open() bool { return s.Request != nil && s.Request.Action }

// TookEffect reports whether an action is known to have happened.
func (s CallState) TookEffect() bool {
	return s.Result != nil || s.Failure != nil && s.Failure.Code == transcripts.CodeResultLost
}

// Actions returns each action that the session has requested, in any step, round,
// retry or revision, in the order of their keys.
func (c *SessionArtifactContext) Actions() []CallState {
	c.mu.Lock()
	defer c.mu.Unlock()
	return byKey(c.actions)
}

func byKey(calls map[string]CallState) []CallState {
	var sorted []CallState
	for _, key := range slices.Sorted(maps.Keys(calls)) {
		sorted = append(sorted, calls[key])
	}
	return sorted
}

// Call returns the state of the call with that key, which is zero if the
// unfinished step has not made it.
func (c *SessionArtifactContext) Call(key string) CallState {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.calls[key]
}

// Calls returns the calls of the unfinished step, in the order of their keys.
func (c *SessionArtifactContext) Calls() []CallState {
	c.mu.Lock()
	defer c.mu.Unlock()
	return byKey(c.calls)
}

// Wait returns the end of a wait that the unfinished step has begun.
func (c *SessionArtifactContext) Wait(key string) (until time.Time, begun bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	until, begun = c.waits[key]
	return until, begun
}

// Told reports whether the unfinished step already has this event.
func (c *SessionArtifactContext) Told(step transcripts.ModelStep) bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	return slices.Contains(c.told, step)
}

func (c *SessionArtifactContext) applyToCall(event transcripts.Event, data transcripts.Data) error {
	switch data := data.(type) {
	case transcripts.ModelStep:
		c.told = append(c.told, data)
		return nil
	case transcripts.WaitStarted:
		c.waits[data.Key] = data.Until
		return nil
	case transcripts.PermissionDecision:
		c.calls[data.Key] = CallState{Asked: data}
		if data.Decision == transcripts.Ask {
			c.propose(data.Proposal)
			c.block(data.Key, transcripts.Failure{Code: transcripts.CodeAwaitsApproval, Message: data.Reason})
		}
		return nil
	case transcripts.ToolRequest:
		if c.calls[data.Key].Asked.Decision != transcripts.Allow {
			return fmt.Errorf("it calls %s without permission", data.Tool)
		}
		if data.Action {
			c.actions[data.Key] = CallState{}
		}
		c.disclose(data)
		return c.update(data.Call, func(s *CallState) { s.Request = &data })
	case transcripts.ToolResult:
		return c.update(data.Call, func(s *CallState) { *s = CallState{Asked: s.Asked, Result: &data} })
	case transcripts.ToolFailed:
		return c.update(data.Call, func(s *CallState) { c.fail(s, data.Failure) })
	case transcripts.OutcomeDecided:
		return c.update(data.Call, func(s *CallState) {
			*s = CallState{Asked: s.Asked}
			if data.Done {
				s.Failure = &transcripts.Failure{
					Code:    transcripts.CodeResultLost,
					Message: fmt.Sprintf("%s says that %s was done, but its result was lost", data.By, data.Tool),
				}
			}
		})
	}
	return fmt.Errorf("%s does not belong in a step", event.Type)
}

func (c *SessionArtifactContext) update(call transcripts.Call, change func(*CallState)) error {
	state, ok := c.calls[call.Key]
	if !ok {
		return fmt.Errorf("the call to %s has no permission decision", call.Tool)
	}
	carried := state.Carried
	change(&state)
	state.Carried = carried
	c.calls[call.Key] = state
	if action, ok := c.actions[call.Key]; ok && !action.TookEffect() {
		c.actions[call.Key] = state
	}
	if c.Status == Blocked && c.Awaited == call.Key && !state.Unknown && state.Asked.Decision != transcripts.Ask {
		c.Status, c.Failure = Incomplete, nil // it has the outcome that it waited for
	}
	return nil
}

func (c *SessionArtifactContext) fail(s *CallState, failure transcripts.Failure) {
	switch failure.Code {
	case transcripts.CodeInterrupted:
		s.Request = nil
	case transcripts.CodeOutcomeUnknown:
		s.Unknown = true
		c.block(s.Asked.Key, failure)
	default:
		*s = CallState{Asked: s.Asked, Failure: &failure}
	}
}

func (c *SessionArtifactContext) block(key string, why transcripts.Failure) {
	c.Status, c.Awaited, c.Failure = Blocked, key, &why
}

func (c *SessionArtifactContext) disclose(request transcripts.ToolRequest) {
	for _, value := range request.Sent {
		if sent := (Disclosure{To: request.To, Tool: request.Tool, Value: value}); !slices.Contains(c.Sent, sent) {
			c.Sent = append(c.Sent, sent)
		}
	}
}

// callEvidence gathers the evidence that the unfinished step's calls made.
func (c *SessionArtifactContext) callEvidence() map[artifacts.EvidenceID]artifacts.Evidence {
	found := map[artifacts.EvidenceID]artifacts.Evidence{}
	for _, key := range slices.Sorted(maps.Keys(c.calls)) {
		if result := c.calls[key].Result; result != nil {
			for _, evidence := range result.Evidence {
				found[evidence.ID] = evidence
			}
		}
	}
	return found
}
