package crashtest

import (
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strconv"

	"github.com/casebook/casebook/internal/store/disk"
	"github.com/casebook/casebook/runtime"
	"github.com/casebook/casebook/sessions"
	"github.com/casebook/casebook/transcripts"
)

// maxDecisions ends a trial in which the operator's decisions unblock nothing.
const maxDecisions = 200

// trial is the case run in a store of its own, by an operator who sees it through.
type trial struct {
	*suite
	*witness
	dir     string
	disk    *faultyDisk
	runtime *runtime.Runtime
}

func (s *suite) newTrial() *trial {
	return &trial{suite: s, witness: newWitness(s.began), dir: filepath.Join(s.dir, strconv.Itoa(s.crashes))}
}

// boot starts the machine with the given files on its disk.
func (t *trial) boot(content image) (err error) {
	t.disk, err = mount(t.dir, content)
	t.disk.ignoresSync, t.disk.writing = t.ignoresSync, t.writing
	t.runtime = &runtime.Runtime{
		Store:          disk.With(t.disk, t.dir, sessions.NewStore),
		Investigations: t.investigations,
		Skills:         t.skills,
		Hooks:          sessions.Hooks{Now: t.now, Observe: t.observe},
	}
	return err
}

// takeUp resumes the case or, if it never began, starts it again under the same id.
func (t *trial) takeUp() (*sessions.SessionArtifactContext, error) {
	ids, err := t.runtime.Store.IDs()
	if err != nil {
		return nil, err
	}
	if slices.Contains(ids, t.req.ID) {
		return t.runtime.Resume(t.ctx, t.req.ID, runtime.Resumption{})
	}
	return t.runtime.Start(t.ctx, t.req)
}

// finish takes the case to its end from wherever it stands.
func (t *trial) finish() error {
	state, err := t.takeUp()
	for range maxDecisions {
		if !t.acknowledge(state, err) || err == nil {
			return err
		}
		if err := t.unblock(); err != nil {
			return err
		}
		state, err = t.runtime.Resume(t.ctx, t.req.ID, runtime.Resumption{})
	}
	return fmt.Errorf("it is still blocked after %d decisions: %w", maxDecisions, err)
}

// acknowledge reports whether a command ended well or blocked, and if so holds
// the store to all that the command has shown.
func (t *trial) acknowledge(state *sessions.SessionArtifactContext, err error) bool {
	failure, _ := errors.AsType[*transcripts.Failure](err)
	blocked := failure != nil && (failure.Code == transcripts.CodeAwaitsApproval || failure.Code == transcripts.CodeOutcomeUnknown)
	if err != nil && !blocked {
		return false
	}
	t.promise(state.ID, state.Seq)
	return true
}

// unblock answers each session that waits for a person.
func (t *trial) unblock() error {
	ids, err := t.runtime.Store.IDs()
	if err != nil {
		return err
	}
	for _, id := range ids {
		state, err := t.runtime.Store.Read(id)
		if err != nil || state.Status != sessions.Blocked {
			continue // the final audit reports what cannot be read
		}
		if state, err = t.decide(state); !t.acknowledge(state, err) {
			return err
		}
	}
	return nil
}

func (t *trial) decide(state *sessions.SessionArtifactContext) (*sessions.SessionArtifactContext, error) {
	const operator = "operator"
	if state.Call(state.Awaited).Unknown {
		return t.runtime.Resume(t.ctx, state.ID, runtime.Resumption{Outcome: t.outcome(state.ID, state.Awaited), By: operator})
	}
	if approval, proposed := state.Approval(); proposed && approval.Decision == nil {
		return t.runtime.Decide(state.ID, runtime.Decision{Approve: true, By: operator, Reason: "it is part of the case", Digest: approval.Digest})
	}
	return state, nil
}
