package server

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/casebook/casebook/handoff"
	"github.com/casebook/casebook/internal/app/delivery"
	"github.com/casebook/casebook/internal/store/index"
	"github.com/casebook/casebook/sessions"
)

const (
	// deliveryWorkers is how many deliveries are under way at a time.
	deliveryWorkers = 4
	// sweepEvery is how soon an approval at the command line is delivered.
	sweepEvery = 10 * time.Second
	// staleAfter is how old news may be, after an outage, and still be delivered.
	staleAfter = 24 * time.Hour
)

// deliver opens each delivery that a session calls for and has not had. It logs
// its error.
func (s *server) deliver(state *sessions.SessionArtifactContext) error {
	if s.store.Foreign(state.ID) { // anyone could have written its approval
		return nil
	}
	owed, err := delivery.Owed(state, s.link(state.ID), time.Now())
	for _, request := range owed {
		switch id, failed := s.rt.Create(request); {
		case failed == nil:
			s.deliveries.push(job{id: id})
		case !errors.Is(failed, sessions.ErrExists) && !errors.Is(failed, sessions.ErrLocked):
			err = errors.Join(err, failed)
		}
	}
	if err != nil {
		s.Log.Error("a delivery could not be created", "session", state.ID, "error", err)
	}
	return err
}

// acknowledge notes on a case how a delivery of it ended.
func (s *server) acknowledge(h handoff.Handoff) {
	said := h.Verdict.Summary
	if h.Stopped != nil {
		said = "It is not known whether a message about this case arrived. Ask its receiver, then run: " + h.Stopped.Next
	}
	note := fmt.Sprintf("%s (delivery %s)", said, h.Session)
	if err := s.store.PostKeyedNote(h.Parent, note, "casebook", note, s.rt.Secrets...); err != nil {
		s.Log.Error("a delivery was not noted on its case", "session", h.Parent, "error", err)
	}
}

// sweep finds the deliveries that this process did not see fall due: a crash came
// between a session's end and its delivery, or another process approved it.
func (s *server) sweep(ctx context.Context) {
	if len(s.Desk.Settings.Deliver) == 0 {
		return
	}
	since := time.Now().Add(-staleAfter)
	for tick := time.Tick(sweepEvery); ; {
		began := time.Now()
		if err := s.deliverSince(ctx, since); err != nil {
			s.Log.Error("checking for due deliveries failed, and will be retried", "error", err)
		} else {
			since = began.Add(-sweepEvery) // another machine's clock may lag
		}
		select {
		case <-ctx.Done():
			return
		case <-tick:
		}
	}
}

// deliverSince returns an error if any session that changed since then may still be owed a delivery.
func (s *server) deliverSince(ctx context.Context, since time.Time) error {
	entries, missed := s.index.Find(index.Query{Limit: 2000})
	for _, e := range entries {
		if e.Parent != "" || e.Updated.Before(since) || ctx.Err() != nil {
			continue
		}
		state, err := s.store.Read(e.Session)
		if err == nil {
			err = s.deliver(state)
		}
		if sessions.Passing(err) {
			missed = err
		}
	}
	return missed
}
