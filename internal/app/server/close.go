package server

import (
	"github.com/casebook/casebook/evals"
	"github.com/casebook/casebook/transcripts"
)

type closeRequest struct {
	Outcome transcripts.Outcome `json:"outcome" jsonschema:"enum=confirmed,enum=false-positive,enum=missed,enum=wrong-cause,enum=undetermined"`
	// Cause names what was really behind it, such as a service.
	Cause string `json:"cause,omitempty" jsonschema:"maxLength=200"`
}

func (s *server) closeCase(c *call, in closeRequest) (sessionView, error) {
	state, err := s.rt.CloseCase(c.session, transcripts.CaseClosed{Outcome: in.Outcome, Cause: in.Cause, By: c.caller.Name})
	if err != nil {
		return sessionView{}, err
	}
	s.Log.Info("closed", "session", c.session, "by", c.caller.Name, "outcome", in.Outcome)
	s.saveHandoff(state)
	return s.show(c)
}

func (s *server) trackRecord(*call) (evals.TrackRecord, error) { return evals.Closed(s.store) }
