package server

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"github.com/casebook/casebook/internal/app/delivery"
	"github.com/casebook/casebook/internal/app/desk"
	"github.com/casebook/casebook/internal/store/index"
	"github.com/casebook/casebook/sessions"
	"github.com/casebook/casebook/transcripts"
)

// retryAfter is how long a session that a fault stopped waits for another try.
const retryAfter = 30 * time.Second

// requeue queues whatever was interrupted. A batch resumes its own items.
func (s *server) requeue() error {
	entries, err := s.index.Find(index.Query{Status: string(sessions.Incomplete)})
	for _, e := range slices.Backward(entries) {
		if (e.Parent == "" || e.Kind == delivery.Kind) && !s.store.Foreign(e.Session) {
			s.queueOf(e.Kind).push(job{id: e.Session})
		}
	}
	return err
}

// queueOf keeps a receiver that is down from holding up investigations.
func (s *server) queueOf(kind string) *queue {
	if kind == delivery.Kind {
		return s.parcels
	}
	return s.cases
}

// active reports whether a session is running, here or elsewhere, or is about to.
func (s *server) active(id string) bool {
	return s.cases.holds(id) || s.parcels.holds(id) || s.store.Running(id)
}

func (s *server) run(ctx context.Context, j job) {
	if j.strike != nil {
		defer j.strike()
	}
	rt := cmp.Or(j.staged, s.rt)
	resume := rt.Dispatch
	if s.parcels.holds(j.id) {
		resume = rt.Resume // only this process need know the receivers' URLs
	}
	began := time.Now()
	state, err := resume(ctx, j.id, j.how)
	_, recorded := errors.AsType[*transcripts.Failure](err)
	_, damaged := errors.AsType[*transcripts.DamageError](err)
	switch {
	case err == nil || recorded:
		s.metrics.ended(state, time.Since(began))
		s.ended(state)
	case ctx.Err() != nil || errors.Is(err, sessions.ErrForeign):
	case errors.Is(err, context.Canceled):
		s.Log.Info("cancelled", "session", j.id)
	case errors.Is(err, sessions.ErrLocked):
		// Its holder may be a note that is being appended, or a run that is yet to die.
		time.AfterFunc(time.Second, func() { s.again(j.id) })
	case damaged:
		s.Log.Error("a transcript is damaged; casebook verify says where", "session", j.id, "error", err)
	default:
		s.Log.Error("a session stopped", "session", j.id, "error", err)
		time.AfterFunc(retryAfter, func() { s.again(j.id) })
	}
}

// again queues a session that still has work to do.
func (s *server) again(id string) {
	if state, err := s.store.Read(id); err == nil && state.Status == sessions.Incomplete {
		s.queueOf(state.Start.Kind).push(job{id: id})
	}
}

// ended follows up a session that has gone as far as it goes.
func (s *server) ended(state *sessions.SessionArtifactContext) {
	h, err := desk.SaveHandoff(s.store, state)
	if err != nil {
		s.Log.Error("a handoff was not saved", "session", state.ID, "error", err)
	}
	s.Log.Info("ended", "session", state.ID, "kind", h.Kind, "status", h.Status, "verdict", h.Verdict.Label)
	if h.Kind == delivery.Kind {
		s.acknowledge(h)
	} else {
		s.deliver(state)
	}
}
