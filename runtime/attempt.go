package runtime

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/casebook/casebook/sessions"
	"github.com/casebook/casebook/sessions/artifacts"
	"github.com/casebook/casebook/transcripts"
	"github.com/casebook/casebook/verifiers"
)

// question is one call as a step asks it.
type question struct {
	transcripts.Call
	args json.RawMessage
	poll int
	// identity is that of an action, if its tool gives one.
	identity string
	// refusal is set for a call that a model asked for and may not make.
	refusal *ruling
}

// world answers a step: for real in a run, and from the transcript in a replay.
// Any error from it stops the attempt.
type world interface {
	// answer returns a call that has ended.
	answer(ctx context.Context, q question) (sessions.CallState, error)
	wait(ctx context.Context, key string, d time.Duration) error
	tell(transcripts.ModelStep) error
}

// attempt is one execution of one step's function.
type attempt struct {
	ctx           context.Context
	world         world
	investigation Investigation
	state         *sessions.SessionArtifactContext
	step          Step
	branches      int // of one Each that run at a time

	mu      sync.Mutex
	stopped error // the first error of the world; nothing more is asked after it
	asked   map[string]func() (sessions.CallState, error)
	seen    map[artifacts.EvidenceID]artifacts.Evidence
	again   string
	cost    cost
}

// cost is what a step's calls have taken, by their record.
type cost struct {
	calls  int // that tools, not models, answered
	millis int64
}

func (a *attempt) spent() cost {
	a.mu.Lock()
	defer a.mu.Unlock()
	return a.cost
}

// newAttempt prepares the step that state says is next.
func newAttempt(ctx context.Context, w world, inv Investigation, state *sessions.SessionArtifactContext) (*attempt, error) {
	step, err := inv.step(state.Step)
	return &attempt{
		ctx: ctx, world: w, investigation: inv, state: state, step: step, branches: parallelCalls,
		asked: map[string]func() (sessions.CallState, error){},
		seen:  map[artifacts.EvidenceID]artifacts.Evidence{},
	}, err
}

// think runs the step. It gives an artifact to verify or the step's own failure.
// If a.stopped is then set, both are meaningless.
func (a *attempt) think() (offer transcripts.VerifierRequest, failure *transcripts.Failure) {
	defer func() {
		if cause := recover(); cause != nil {
			failure = &transcripts.Failure{Code: transcripts.CodePanic, Message: fmt.Sprintf("step %s panicked: %v", a.step.name, cause)}
		}
	}()
	artifact, err := a.step.think(&Scope{attempt: a})
	if err == nil {
		offer.Artifact, err = transcripts.Marshal(artifact)
	}
	if err != nil {
		return offer, &transcripts.Failure{Code: transcripts.CodeStepError, Message: fmt.Sprintf("step %s: %v", a.step.name, err)}
	}
	offer.Cites, offer.Again = verifiers.Cited(artifact), a.again
	return offer, nil
}

// do runs f unless the attempt has stopped, and stops it if f fails.
func (a *attempt) do(f func() error) error {
	a.mu.Lock()
	err := cmp.Or(a.stopped, a.ctx.Err())
	a.mu.Unlock()
	if err == nil {
		err = f()
	}
	if err != nil {
		a.mu.Lock()
		a.stopped = cmp.Or(a.stopped, err)
		a.mu.Unlock()
	}
	return err
}

// ask puts each distinct question to the world once, however many branches ask it.
func (a *attempt) ask(q question) (sessions.CallState, error) {
	a.mu.Lock()
	answer, ok := a.asked[q.Key]
	if !ok {
		answer = sync.OnceValues(func() (call sessions.CallState, err error) {
			err = a.do(func() (err error) {
				call, err = a.world.answer(a.ctx, q)
				return err
			})
			a.learn(call.Result)
			return call, err
		})
		a.asked[q.Key] = answer
	}
	a.mu.Unlock()
	return answer()
}

func (a *attempt) learn(result *transcripts.ToolResult) {
	if result == nil {
		return
	}
	a.mu.Lock()
	defer a.mu.Unlock()
	a.cost.millis += result.Millis
	if !slices.Contains(modelTools, result.Tool) {
		a.cost.calls++
	}
	for _, evidence := range result.Evidence {
		a.seen[evidence.ID] = evidence
	}
}

func (a *attempt) evidence(id artifacts.EvidenceID) (artifacts.Evidence, bool) {
	a.mu.Lock()
	defer a.mu.Unlock()
	if evidence, ok := a.seen[id]; ok {
		return evidence, true
	}
	return a.state.Evidence(id)
}
