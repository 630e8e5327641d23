package server

import (
	"errors"
	"io"
	"net/http"
	"reflect"
	"slices"

	"github.com/casebook/casebook/internal/app/demos"
	"github.com/casebook/casebook/internal/app/desk"
	"github.com/casebook/casebook/internal/store/inputs"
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
		if o.Demo != "" {
			return s.openDemo(c, o, uploads)
		}
		request, err := s.Desk.Request(c.Context(), o.Order, uploads...)
		if err != nil {
			return job{}, err
		}
		id, err := s.rt.Create(request)
		return job{id: id}, err
	})
	if err != nil {
		s.Desk.Discard(uploads...)
		return sessionLink{}, err
	}
	s.Log.Info("opened", "session", id, "by", c.caller.Name)
	return sessionLink{id, s.link(id)}, nil
}

// receiveForm streams a form's files into the store. It returns them even with an error.
func (s *server) receiveForm(c *call, o *startRequest) (uploads []string, err error) {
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
			kept, failed := s.Desk.Upload(part.FileName(), part)
			if failed == nil {
				uploads = append(uploads, kept)
			} else if err = failed; !errors.Is(err, io.ErrUnexpectedEOF) {
				return uploads, err
			}
		}
	}
	return uploads, refuse(http.StatusBadRequest, "the form is malformed or was cut short: %v", err)
}

// openDemo opens a demo. It has none of the operator's settings, so nothing is
// delivered about it, whatever is approved.
func (s *server) openDemo(c *call, o startRequest, uploads []string) (job, error) {
	if !slices.Contains(demos.Names(), o.Demo) || len(uploads) > 0 || !reflect.ValueOf(o.Order).IsZero() {
		return job{}, refuse(http.StatusBadRequest, "demo takes no other field or file, and must be one of those at /api/v1/demos")
	}
	request, err := s.Demo(c.Context(), s.store, o.Demo)
	if err != nil {
		return job{}, err
	}
	id, err := s.rt.Create(request)
	return job{id: id}, err
}
