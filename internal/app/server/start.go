package server

import (
	"cmp"
	"errors"
	"io"
	"net/http"
	"reflect"
	"slices"
	"time"

	"github.com/casebook/casebook/internal/app/demos"
	"github.com/casebook/casebook/internal/app/desk"
	"github.com/casebook/casebook/internal/app/server/console"
	"github.com/casebook/casebook/internal/store/inputs"
	"github.com/casebook/casebook/runtime"
	"github.com/casebook/casebook/sessions"
)

// startRequest asks for an investigation, or else names a demo.
type startRequest struct {
	desk.Order `json:",inline"`
	Demo       string `json:"demo,omitempty"`
}

// sessionLink names a session that is durable and will be run.
type sessionLink struct {
	Session string `json:"session"`
	URL     string `json:"url"`
}

type demoList struct {
	Demos []demos.Demo `json:"demos"`
}

func listDemos(*call) (demoList, error) {
	all, err := demos.All()
	return demoList{all}, err
}

// errRepeated says that a request has already opened its session.
var errRepeated = errors.New("the request is a repeat")

func (s *server) start(c *call) (sessionLink, error) {
	var uploads []string
	id, err := s.cases.admit(func() (_ job, err error) {
		var o startRequest
		if c.isMultipart() {
			uploads, err = s.receiveForm(c, &o)
		} else {
			err = decode(c.Body, &o)
		}
		if err != nil {
			return job{}, err
		}
		id, err := s.create(c, o, uploads)
		return job{id: id}, err
	})
	if err != nil {
		s.Desk.Discard(uploads...)
	} else {
		s.Log.Info("opened", "session", id, "by", c.caller.Name)
	}
	if err != nil && !errors.Is(err, errRepeated) {
		return sessionLink{}, err
	}
	return sessionLink{id, s.link(id)}, nil
}

// create makes the session. If the request is a repeat, it returns the id of the
// first one's session with errRepeated.
func (s *server) create(c *call, o startRequest, uploads []string) (string, error) {
	key, err := c.repeatKey(o, uploads...)
	if err != nil {
		return "", err
	}
	var id string
	if key != "" {
		defer s.starts.lock(key)()
		ids := occurrence{key: key, memory: repeatHours}.ids(time.Now())
		for _, earlier := range ids {
			err := s.store.Confirm(earlier)
			if _, absent := errors.AsType[*sessions.NotFoundError](err); !absent {
				return earlier, cmp.Or(err, errRepeated)
			}
		}
		id = ids[0]
	}
	request, err := s.requestOf(c, o, uploads)
	if err != nil {
		return "", err
	}
	request.ID = id
	if id, err = s.rt.Create(request); errors.Is(err, sessions.ErrLocked) || errors.Is(err, sessions.ErrExists) {
		err = errBusy // another server is opening it; a retry will find it on disk
	}
	return id, err
}

// receiveForm streams a form's files into the store. It returns them even with an error.
func (s *server) receiveForm(c *call, o any) (uploads []string, err error) {
	parts, err := c.MultipartReader()
	for err == nil {
		part, broken := parts.NextPart()
		_, large := errors.AsType[*http.MaxBytesError](broken)
		switch {
		case broken == io.EOF: // wrapped, it means a form that was cut short
			return uploads, nil
		case large:
			return uploads, broken
		case broken != nil:
			err = broken
		case part.FormName() == "request":
			if err := decode(part, o); err != nil {
				return uploads, err
			}
		case part.FormName() != "file":
			return uploads, refuse(http.StatusBadRequest, `a form has one part named "request", which is JSON, and parts named "file"`)
		case len(uploads) == inputs.MaxFiles:
			return uploads, refuse(http.StatusRequestEntityTooLarge, "a form may hold %d files; send fewer or, for an alert, an archive", inputs.MaxFiles)
		default:
			kept, failed := s.Desk.Upload(len(uploads)+1, part.FileName(), part)
			if failed == nil {
				uploads = append(uploads, kept)
			} else if err = failed; !errors.Is(err, io.ErrUnexpectedEOF) {
				return uploads, err
			}
		}
	}
	return uploads, refuse(http.StatusBadRequest, "the form is malformed or was cut short: %v", err)
}

// requestOf checks what was asked for. A demo has none of the operator's settings,
// so nothing is delivered about it, whatever is approved.
func (s *server) requestOf(c *call, o startRequest, uploads []string) (runtime.Request, error) {
	if o.Demo == "" {
		request, err := s.Desk.Request(c.Context(), o.Order, uploads...)
		if _, ok := errors.AsType[desk.InputError](err); ok {
			err = refuse(http.StatusBadRequest, "%s", console.Advice(err.Error()))
		}
		return request, err
	}
	if !slices.Contains(demos.Names(), o.Demo) || len(uploads) > 0 || !reflect.ValueOf(o.Order).IsZero() {
		return runtime.Request{}, refuse(http.StatusBadRequest, "demo takes no other field or file, and must be one of those at /api/v1/demos")
	}
	return s.Demo(c.Context(), s.store, o.Demo)
}
