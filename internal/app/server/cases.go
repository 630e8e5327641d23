package server

import (
	"bytes"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/casebook/casebook/handoff"
	"github.com/casebook/casebook/internal/app/desk"
	"github.com/casebook/casebook/internal/app/server/console"
	"github.com/casebook/casebook/internal/report/typeset"
	"github.com/casebook/casebook/internal/store/bundle"
	"github.com/casebook/casebook/internal/store/index"
)

type sessionList struct {
	Sessions []index.Entry `json:"sessions"`
	// Next, unless empty, asks for the next page as the parameter before.
	Next string `json:"next,omitempty"`
}

func (s *server) list(c *call) (sessionList, error) {
	limit, err := strconv.Atoi(c.parameter("limit", "50"))
	if err != nil || limit < 1 || limit > 500 {
		return sessionList{}, refuse(http.StatusBadRequest, "limit must be from 1 to 500")
	}
	q := index.Query{
		Text: c.parameter("q", ""), Kind: c.parameter("kind", ""), Status: c.parameter("status", ""),
		Label: c.parameter("label", ""), Before: c.parameter("before", ""), Limit: limit + 1,
		Outcome: c.parameter("outcome", ""), Approval: c.parameter("approval", ""),
	}
	if q.Outcome != "" && !slices.Contains(index.Outcomes(), q.Outcome) {
		return sessionList{}, refuse(http.StatusBadRequest, "outcome must be one of %s", strings.Join(index.Outcomes(), ", "))
	}
	if q.Approval != "" && !slices.Contains(index.Approvals(), q.Approval) {
		return sessionList{}, refuse(http.StatusBadRequest, "approval must be one of %s", strings.Join(index.Approvals(), ", "))
	}
	found, err := s.index.Find(q)
	page := sessionList{Sessions: append([]index.Entry{}, found[:min(limit, len(found))]...)}
	if len(found) > limit {
		page.Next = found[limit-1].Session
	}
	for i, e := range page.Sessions {
		page.Sessions[i].Running = e.Running || s.cases.holds(e.Session)
	}
	return page, err
}

// sessionView is a session's current state.
type sessionView struct {
	Handoff handoff.Handoff `json:"handoff"`
	// Running says that it is being worked on, or waits its turn.
	Running bool     `json:"running"`
	Steps   []string `json:"steps"`
	// Formats are those in which the handoff can be downloaded.
	Formats []handoff.Format `json:"formats"`
}

func (s *server) show(c *call) (sessionView, error) {
	running := s.active(c.session) // asked first, so that false means that the handoff is the last
	state, err := s.store.Read(c.session)
	if err != nil {
		return sessionView{}, err
	}
	h, err := handoff.New(state)
	return sessionView{Handoff: h, Running: running, Steps: state.Start.Steps, Formats: handoff.Formats()}, err
}

func (s *server) download(c *call) error {
	format := handoff.Format(strings.ToLower(c.parameter("format", string(handoff.JSON))))
	if format.MediaType() == "" {
		return refuse(http.StatusBadRequest, "format must be one of %v", handoff.Formats())
	}
	h, err := desk.Handoff(s.store, c.session)
	if err != nil {
		return err
	}
	content, err := h.Render(format)
	if err == nil {
		c.attach(format.MediaType(), format.Extension(), content)
	}
	return err
}

func (s *server) report(c *call) error {
	h, err := desk.Handoff(s.store, c.session)
	if err != nil {
		return err
	}
	page, err := console.Report(h, time.Now())
	if err == nil {
		c.w.Header().Set("Content-Type", handoff.HTML.MediaType())
		_, _ = c.w.Write([]byte(typeset.Body(page))) // a caller that has gone cannot be told
	}
	return err
}

// archive is built whole before it is sent, so that a fault is never a short file.
func (s *server) archive(c *call) error {
	secret, err := bundle.HoldsSecret(s.store, c.session)
	switch {
	case err != nil:
		return err
	case secret && !c.caller.Role.may(analyst):
		return refuse(http.StatusForbidden, "this transcript holds a credential, so a reader can't download it; the handoff is masked")
	case secret:
		c.w.Header().Set("X-Casebook-Holds-Secret", "true") // the console asks for confirmation
	}
	var content bytes.Buffer
	err = bundle.Write(&content, s.store, c.session)
	if err == nil {
		c.attach(bundle.MediaType, bundle.Extension, content.Bytes())
	}
	return err
}

func (c *call) attach(media, extension string, content []byte) {
	c.w.Header().Set("Content-Type", media)
	c.w.Header().Set("Content-Disposition", fmt.Sprintf(`attachment; filename="%s%s"`, c.session, extension))
	_, _ = c.w.Write(content) // a caller that has gone cannot be told
}

func (s *server) evidence(c *call) (desk.Context, error) {
	return s.Desk.Context(c.Context(), c.session, c.PathValue("evidence"))
}
