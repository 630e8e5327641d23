package server

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"net/http"
	"time"

	"github.com/casebook/casebook/internal/app/desk"
	"github.com/casebook/casebook/runtime"
	"github.com/casebook/casebook/sessions"
	"github.com/casebook/casebook/steps/alert"
	"github.com/casebook/casebook/steps/incident"
	"github.com/casebook/casebook/steps/incident/tools"
)

// receipt says what became of each alert of a delivery. All of it is on disk.
type receipt struct {
	Alerts []outcome `json:"alerts"`
}

type outcome struct {
	// Result is joined for a new alert in a case that was open, and ignored for one that has no case: it was deleted, or only its end was heard.
	Result  string `json:"result" jsonschema:"enum=opened,enum=joined,enum=repeated,enum=resolved,enum=ignored"`
	Session string `json:"session,omitempty"`
	URL     string `json:"url,omitempty"`
}

// occurrence names a firing in a way that every delivery of it shares.
type occurrence struct {
	key string
	// began is zero if the sender did not say. Then the same key counts as a repeat
	// for at least the hours of memory, and after that as a new firing.
	began  time.Time
	memory int
}

// ids returns the id that its session would get now, and then those that it may have had.
func (o occurrence) ids(now time.Time) []string {
	if !o.began.IsZero() {
		return []string{sessions.KeyedID(o.key, o.began)}
	}
	var ids []string
	for hours := range o.memory + 1 {
		ids = append(ids, sessions.KeyedID(o.key, now.Truncate(time.Hour).Add(-time.Duration(hours)*time.Hour)))
	}
	return ids
}

// notified takes the body of an alerting system. verify, unless nil, checks its signature.
func (s *server) notified(verify func(http.Header, []byte) error) func(*call) (receipt, error) {
	return func(c *call) (receipt, error) {
		body, err := io.ReadAll(c.Body)
		if err == nil && verify != nil {
			err = verify(c.Header, body)
		}
		if err != nil {
			return receipt{}, err
		}
		return s.page(c, body)
	}
}

// posted takes a body of the sender's own making.
func (s *server) posted(c *call) (receipt, error) {
	body, err := io.ReadAll(c.Body)
	if err != nil {
		return receipt{}, err
	}
	switch c.parameter("kind", incident.Kind) {
	case incident.Kind:
		return s.page(c, body)
	case alert.Kind:
		one, err := s.open(c, unkeyed(c, alert.Kind, "", body), false, func() (runtime.Request, error) {
			return s.Desk.Request(c.Context(), desk.Order{Kind: alert.Kind, Text: string(body)})
		})
		return receipt{[]outcome{one}}, err
	}
	return receipt{}, refuse(http.StatusBadRequest, "kind must be incident or alert")
}

// unkeyed names a firing whose format has no key, by whatever else the sender gave.
func unkeyed(c *call, kind, id string, body []byte) occurrence {
	if given := cmp.Or(c.Header.Get("Idempotency-Key"), id); given != "" {
		return occurrence{key: kind + " named " + given, memory: 48}
	}
	return occurrence{key: fmt.Sprintf("%s body %x", kind, sha256.Sum256(body)), memory: 1}
}

// page gives a notification's alerts their case.
func (s *server) page(c *call, body []byte) (receipt, error) {
	firings, err := tools.ReadFirings(bytes.NewReader(body))
	if err != nil {
		return receipt{}, refuse(http.StatusBadRequest, "%v", err)
	}
	if len(firings) > 0 && firings[0].Key != "" {
		n := notification{server: s, call: c, group: firings[0].Group, firings: firings} // a body that names no group is one
		err := n.take()
		return n.receipt, err
	}
	all := receipt{Alerts: []outcome{}}
	for _, f := range firings {
		one, failed := s.open(c, unkeyed(c, incident.Kind, f.Page.IncidentID, body), false, func() (runtime.Request, error) { return s.incidentOf(c, f.Page) })
		all.Alerts, err = append(all.Alerts, one), cmp.Or(err, failed)
	}
	return all, err
}

func (s *server) open(c *call, o occurrence, resolved bool, prepare func() (runtime.Request, error)) (outcome, error) {
	defer s.firings.lock(o.key)()

	ids := o.ids(time.Now())
	for _, id := range ids {
		err := s.store.Confirm(id)
		if _, absent := errors.AsType[*sessions.NotFoundError](err); absent {
			continue
		}
		if err != nil || !resolved {
			return outcome{"repeated", id, s.link(id)}, err
		}
		return outcome{"resolved", id, s.link(id)}, s.store.PostKeyedNote(id, "resolved", c.author(), "The sender says that the alert is resolved.")
	}
	if resolved {
		return outcome{Result: "ignored"}, nil
	}

	id, err := s.cases.admit(func() (job, error) {
		request, err := prepare()
		if request.ID = ids[0]; err == nil {
			_, err = s.rt.Create(request)
		}
		if errors.Is(err, sessions.ErrLocked) || errors.Is(err, sessions.ErrExists) {
			err = errBusy // another server is opening it; a retry will find it on disk
		}
		return job{id: request.ID}, err
	})
	if err == nil {
		s.Log.Info("opened", "session", id, "by", c.author())
	}
	return outcome{"opened", id, s.link(id)}, err
}

// author names a webhook's sender: by its token if it has one, else by its route.
func (c *call) author() string {
	if c.caller.Role == sender {
		return c.caller.Name
	}
	return c.URL.Path[1:]
}
