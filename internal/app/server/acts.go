package server

import (
	"net/http"
	"strings"

	"github.com/casebook/casebook/runtime"
	"github.com/casebook/casebook/sessions"
	"github.com/casebook/casebook/transcripts"
)

type resumeRequest struct {
	// RetryFailed asks the failed checks again.
	RetryFailed bool `json:"retry_failed,omitempty"`
	// Outcome settles an action whose result was lost. It takes an approver.
	Outcome runtime.Outcome `json:"outcome,omitempty" jsonschema:"enum=done,enum=retry"`
}

func (s *server) resume(c *call, in resumeRequest) (sessionLink, error) {
	state, err := s.store.Read(c.session)
	if err != nil {
		return sessionLink{}, err
	}
	switch unknown := state.Failure != nil && state.Failure.Code == transcripts.CodeOutcomeUnknown; {
	case in.Outcome != "" && in.Outcome != runtime.Done && in.Outcome != runtime.Retry:
		return sessionLink{}, refuse(http.StatusBadRequest, "outcome must be done or retry")
	case in.Outcome != "" && !c.caller.Role.may(approver):
		return sessionLink{}, refuse(http.StatusForbidden, "only an approver may set the outcome of an action")
	case in.Outcome != "" && !unknown:
		return sessionLink{}, refuse(http.StatusConflict, "no action has an unknown outcome")
	case s.store.Foreign(c.session):
		return sessionLink{}, refuse(http.StatusConflict, "%v; the operator can resume it with --trust", sessions.ErrForeign)
	case s.active(c.session):
		return sessionLink{}, refuse(http.StatusConflict, "the session is already running")
	}
	id, err := s.queueOf(state.Start.Kind).admit(func() (job, error) {
		_, err := s.rt.Accept(c.session, runtime.Resumption{RetryFailed: in.RetryFailed, Outcome: in.Outcome, By: c.caller.Name})
		return job{id: c.session}, err
	})
	return sessionLink{id, s.link(id)}, err
}

type noteRequest struct {
	Text string `json:"text" jsonschema:"minLength=1,maxLength=16000"`
}

func (s *server) note(c *call, in noteRequest) (sessionView, error) {
	if strings.TrimSpace(in.Text) == "" || len([]rune(in.Text)) > 16000 {
		return sessionView{}, refuse(http.StatusBadRequest, "a note takes from 1 to 16,000 characters")
	}
	key, err := c.repeatKey(in)
	if key != "" {
		err = s.store.PostKeyedNote(c.session, key, c.caller.Name, in.Text, s.rt.Secrets...)
	} else if err == nil {
		err = s.store.PostNote(c.session, c.caller.Name, in.Text, s.rt.Secrets...)
	}
	if err != nil {
		return sessionView{}, err
	}
	return s.show(c)
}

type decision struct {
	// Digest is that of the action as it was read, in the handoff's approval.
	Digest string `json:"digest" jsonschema:"minLength=64,maxLength=64"`
	Reason string `json:"reason" jsonschema:"minLength=1,maxLength=2000"`
}

func (d decision) check() error {
	if len(d.Digest) != 64 || strings.TrimSpace(d.Reason) == "" || len([]rune(d.Reason)) > 2000 {
		return refuse(http.StatusBadRequest, "a decision needs the whole digest of the action that you read, and a reason of up to 2,000 characters")
	}
	return nil
}

func (s *server) renew(c *call, in decision) (sessionView, error) {
	if err := in.check(); err != nil {
		return sessionView{}, err
	}
	state, err := s.rt.Renew(c.session, runtime.Renewal{By: c.caller.Name, Reason: in.Reason, Digest: in.Digest})
	if err != nil {
		return sessionView{}, err
	}
	s.Log.Info("renewed", "session", c.session, "by", c.caller.Name)
	s.saveHandoff(state)
	return s.show(c)
}

func (s *server) decide(approve bool) func(*call, decision) (sessionView, error) {
	return func(c *call, in decision) (sessionView, error) {
		if err := in.check(); err != nil {
			return sessionView{}, err
		}
		state, err := s.rt.Decide(c.session, runtime.Decision{Approve: approve, By: c.caller.Name, Reason: in.Reason, Digest: in.Digest})
		if err != nil {
			return sessionView{}, err
		}
		s.Log.Info("decided", "session", c.session, "by", c.caller.Name, "approved", approve)
		s.saveHandoff(state)
		if state.Status == sessions.Blocked {
			// A restart finds it by the decision, which is on disk.
			s.queueOf(state.Start.Kind).push(job{id: c.session})
		} else {
			_ = s.deliver(state) // the sweep tries again
		}
		return s.show(c)
	}
}
