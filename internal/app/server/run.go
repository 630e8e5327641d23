package server

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/casebook/casebook/handoff"
	"github.com/casebook/casebook/internal/app/delivery"
	"github.com/casebook/casebook/internal/app/desk"
	"github.com/casebook/casebook/internal/store/index"
	"github.com/casebook/casebook/runtime"
	"github.com/casebook/casebook/sessions"
	"github.com/casebook/casebook/transcripts"
)

// retryAfter is how long a session that a fault stopped waits for another try.
const retryAfter = 30 * time.Second

// requeue queues whatever was interrupted, or was decided on and not yet resumed. A
// batch resumes its own items.
func (s *server) requeue() error {
	for _, status := range []sessions.Status{sessions.Incomplete, sessions.Blocked} {
		entries, err := s.index.Find(index.Query{Status: string(status)})
		if err != nil {
			return err
		}
		for _, e := range slices.Backward(entries) {
			switch {
			case s.store.Foreign(e.Session):
			case status == sessions.Blocked:
				s.requeueIfIncomplete(e.Session)
			case e.Parent == "" || e.Kind == delivery.Kind:
				s.queueOf(e.Kind).push(job{id: e.Session})
			}
		}
	}
	return nil
}

// queueOf keeps a receiver that is down from holding up investigations.
func (s *server) queueOf(kind string) *queue {
	if kind == delivery.Kind {
		return s.deliveries
	}
	return s.cases
}

// active reports whether a session is running, here or elsewhere, or is about to.
func (s *server) active(id string) bool {
	return s.cases.holds(id) || s.deliveries.holds(id) || s.store.Running(id)
}

func (s *server) run(ctx context.Context, j job) {
	resume := s.rt.Dispatch
	if s.deliveries.holds(j.id) {
		resume = s.rt.Resume // only this process need know the receivers' URLs
	}
	began := time.Now()
	state, err := resume(ctx, j.id, runtime.Resumption{})
	_, recorded := errors.AsType[*transcripts.Failure](err)
	_, damaged := errors.AsType[*transcripts.DamageError](err)
	_, refused := errors.AsType[*runtime.RefusedError](err)
	switch {
	case refused || errors.Is(err, transcripts.ErrNewer):
		s.Log.Error("this build cannot resume a session, and will not try again", "session", j.id, "error", err)
	case err == nil || recorded:
		s.metrics.ended(state, time.Since(began))
		s.ended(state)
	case ctx.Err() != nil || errors.Is(err, sessions.ErrForeign):
	case errors.Is(err, context.Canceled):
		s.Log.Info("cancelled", "session", j.id)
	case errors.Is(err, sessions.ErrLocked):
		// Its holder may be a note that is being appended, or a run that is yet to die.
		time.AfterFunc(time.Second, func() { s.requeueIfIncomplete(j.id) })
	case damaged:
		s.Log.Error("a transcript is damaged; casebook verify says where", "session", j.id, "error", err)
	default:
		s.Log.Error("a session stopped", "session", j.id, "error", err)
		time.AfterFunc(retryAfter, func() { s.requeueIfIncomplete(j.id) })
	}
}

// requeueIfIncomplete queues a session that still has work to do.
func (s *server) requeueIfIncomplete(id string) {
	switch state, err := s.store.Read(id); {
	case sessions.Passing(err):
		time.AfterFunc(retryAfter, func() { s.requeueIfIncomplete(id) })
	case err == nil && (state.Status == sessions.Incomplete || state.Decided(time.Now())):
		s.queueOf(state.Start.Kind).push(job{id: id})
	}
}

// saveHandoff only logs its error, since a handoff can be rebuilt.
func (s *server) saveHandoff(state *sessions.SessionArtifactContext) handoff.Handoff {
	h, err := desk.SaveHandoff(s.store, state)
	if err != nil {
		s.Log.Error("a handoff was not saved", "session", state.ID, "error", err)
	}
	return h
}

// ended follows up a session that has gone as far as it goes.
func (s *server) ended(state *sessions.SessionArtifactContext) {
	h := s.saveHandoff(state)
	s.Log.Info("ended", "session", state.ID, "kind", h.Kind, "status", h.Status, "verdict", h.Verdict.Label)
	if h.Kind == delivery.Kind {
		s.acknowledge(h)
	} else {
		_ = s.deliver(state) // the sweep tries again
	}
}
