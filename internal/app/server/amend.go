package server

import (
	"bytes"
	"path/filepath"
	"slices"
)

type evidenceRequest struct {
	Paths []string `json:"paths,omitempty"`
}

func (s *server) addEvidence(c *call) (sessionLink, error) {
	var uploads []string
	_, err := s.cases.admit(func() (_ job, err error) {
		var in evidenceRequest
		if c.isMultipart() {
			uploads, err = s.receiveForm(c, &in)
		} else {
			err = decode(c.Body, &in)
		}
		if err == nil {
			err = s.Desk.Add(c.Context(), c.session, c.caller.Name, in.Paths, uploads...)
		}
		return job{id: c.session}, err
	})
	if err != nil && !s.names(c.session, uploads) {
		s.Desk.Discard(uploads...)
	}
	return sessionLink{c.session, s.link(c.session)}, err
}

// names reports whether a case may have taken some uploads, as it can though the disk then failed.
func (s *server) names(id string, uploads []string) bool {
	state, err := s.store.Read(id)
	return err != nil || slices.ContainsFunc(uploads, func(kept string) bool {
		return bytes.Contains(state.Start.Input, []byte(filepath.Base(filepath.Dir(filepath.Dir(kept)))))
	})
}

type questionRequest struct {
	Text string `json:"text" jsonschema:"minLength=1,maxLength=1000"`
}

func (s *server) ask(c *call, in questionRequest) (sessionLink, error) {
	_, err := s.cases.admit(func() (job, error) {
		_, err := s.rt.Ask(c.session, c.caller.Name, in.Text)
		return job{id: c.session}, err
	})
	return sessionLink{c.session, s.link(c.session)}, err
}
