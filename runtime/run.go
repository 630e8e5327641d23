package runtime

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/casebook/casebook/sessions"
	"github.com/casebook/casebook/transcripts"
)

// run takes one session as far as it goes. It is the real world of its steps.
type run struct {
	*Runtime
	investigation Investigation
	session       *sessions.Session
	state         *sessions.SessionArtifactContext
	tools         map[string]Binding
	thisBuild     func() transcripts.Build
	// earlier holds the reads that need not be made again, by askedFor: those from before
	// the steps were started again, or those of the session that this is a fork of.
	earlier reads
	// inherited holds the actions of the session that this is a fork of.
	inherited []sessions.CallState
	// recording answers in place of services, if the settings name one.
	recording map[string]*transcripts.ToolResult
	// beforeUpgrade holds the keys of the actions that an earlier build requested.
	beforeUpgrade map[string]bool
	// acting holds a *sync.Mutex for each action's identity.
	acting sync.Map

	mu sync.Mutex
	// overdue waits for each action that outlived its timeout, and records its end.
	overdue []func()
}

func (rt *Runtime) newRun(inv Investigation, session *sessions.Session) *run {
	r := &run{Runtime: rt, investigation: inv, session: session, state: session.State, tools: map[string]Binding{}}
	for _, tool := range inv.Tools {
		r.tools[tool.Name] = tool
	}
	if len(inv.Children) > 0 {
		r.tools[investigate.Name] = investigate.Bind(r.child)
	}
	r.thisBuild = sync.OnceValue(func() transcripts.Build { return rt.build(inv) })
	r.bindModels()
	r.recording = r.recorded()
	return r
}

// steps runs each step that is left, with one sync after each.
func (r *run) steps(ctx context.Context) error {
	for r.state.Step != "" {
		if err := ctx.Err(); err != nil {
			return err
		}
		if err := r.session.TakeNotes(); err != nil {
			return err
		}
		if err := r.step(ctx); err != nil {
			return err
		}
		if r.state.Step == "" {
			break // the last step shares its sync with the finish
		}
		if err := r.session.Sync(); err != nil {
			return err
		}
	}
	var finished transcripts.SessionFinished
	if action := r.state.Report().Action; action != nil && action.NeedsApproval && r.state.Asking() == nil {
		finished.Proposal = r.propose(*action)
	}
	if err := r.session.Append("", finished); err != nil {
		return err
	}
	return r.session.Sync()
}

// step thinks, verifies and checkpoints.
func (r *run) step(ctx context.Context) error {
	attempt, err := newAttempt(ctx, r, r.investigation, r.state)
	if err != nil {
		return err
	}
	if r.Delegate != nil && r.investigation.isBatch() {
		attempt.branches = delegatedItems
	}
	if err := r.append(transcripts.StepStarted{Round: r.state.Round}); err != nil {
		return err
	}
	offer, failure := attempt.think()
	if stop, ok := errors.AsType[incompatibility](attempt.stopped); ok {
		return r.fail(transcripts.CodeIncompatible, stop.Error())
	} else if attempt.stopped != nil {
		return attempt.stopped
	}
	if failure != nil {
		return r.fail(failure.Code, failure.Message)
	}
	if err := r.append(offer); errors.Is(err, transcripts.ErrTooLarge) {
		return r.fail(transcripts.CodeStepError, err.Error())
	} else if err != nil {
		return err
	}
	result := attempt.verify(offer.Artifact)
	if err := r.append(result); err != nil {
		return err
	}
	if result.Status != transcripts.Pass {
		return r.fail(transcripts.CodeNotVerified, fmt.Sprintf("the artifact of step %s failed verification: %s", r.state.Step, objections(result)))
	}
	return r.append(r.onward(offer.Again))
}

// onward says what follows the step that has just passed.
func (r *run) onward(again string) transcripts.CheckpointWritten {
	if again != "" {
		return transcripts.CheckpointWritten{Next: again, NextRound: r.state.Round + 1}
	}
	checkpoint := transcripts.CheckpointWritten{NextRound: r.state.Round}
	if steps, i := r.state.Start.Steps, slices.Index(r.state.Start.Steps, r.state.Step); i >= 0 && i+1 < len(steps) {
		checkpoint.Next = steps[i+1]
	}
	return checkpoint
}

// append adds an event to the step under way.
func (r *run) append(data transcripts.Data) error { return r.session.Append(r.state.Step, data) }

// fail records that the step has failed, and returns that as the run's error.
func (r *run) fail(code, message string) error {
	failure := r.failure(code, message)
	if err := r.append(transcripts.StepFailed{Failure: failure}); err != nil {
		return err
	}
	return &failure
}

func (r *run) wait(ctx context.Context, key string, d time.Duration) error {
	until, begun := r.state.Wait(key)
	if !begun {
		until = r.now().Add(d)
		if err := r.append(transcripts.WaitStarted{Key: key, Until: until}); err != nil {
			return err
		}
	}
	timer := time.NewTimer(min(until.Sub(r.now()), d)) // no longer, if the clock has been set back
	defer timer.Stop()
	select {
	case <-timer.C:
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}
