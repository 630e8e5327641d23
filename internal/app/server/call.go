package server

import (
	"context"
	"errors"
	"fmt"
	"io"
	"mime"
	"net/http"

	"github.com/go-json-experiment/json"

	"github.com/casebook/casebook/internal/app/desk"
	"github.com/casebook/casebook/internal/base/secrets"
	"github.com/casebook/casebook/internal/base/text"
	"github.com/casebook/casebook/internal/store/purge"
	"github.com/casebook/casebook/runtime"
	"github.com/casebook/casebook/sessions"
	"github.com/casebook/casebook/transcripts"
)

// The most bytes of a request: any, and one with files.
const (
	maxBody   = 4 << 20
	maxUpload = 1 << 30
)

// call is a request that has been admitted.
type call struct {
	*http.Request
	w      http.ResponseWriter
	caller caller
	// session is the whole id of the session in the path, if there is one.
	session string
}

func (c *call) isMultipart() bool {
	media, _, _ := mime.ParseMediaType(c.Header.Get("Content-Type"))
	return media == "multipart/form-data"
}

// decode refuses a field that it does not know, which might have been "offline".
// An empty body is an empty object.
func decode(r io.Reader, into any) error {
	body, err := io.ReadAll(io.LimitReader(r, maxBody+1))
	switch {
	case err != nil || len(body) == 0:
		return err
	case len(body) > maxBody:
		return &http.MaxBytesError{Limit: maxBody}
	}
	if err := json.Unmarshal(body, into, json.RejectUnknownMembers(true)); err != nil {
		return refuse(http.StatusBadRequest, "the request is not the JSON that /openapi.json describes: %s", text.Clip(err.Error(), 300))
	}
	return nil
}

func writeJSON(w http.ResponseWriter, status int, value any) error {
	encoded, err := transcripts.Marshal(value)
	if err != nil {
		return err
	}
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_, _ = w.Write(append(text.SafeJSON(encoded), '\n')) // a caller that has gone cannot be told
	return nil
}

// httpError is the body of every reply that is no success.
type httpError struct {
	status  int
	Message string `json:"error"`
}

func (r httpError) Error() string { return r.Message }

func refuse(status int, format string, args ...any) error {
	return httpError{status, fmt.Sprintf(format, args...)}
}

var errBusy error = httpError{http.StatusServiceUnavailable, "the server has all the work that it may take; try again shortly"}

// fail is the one place where an error becomes a status.
func (s *server) fail(w http.ResponseWriter, err error) int {
	r := httpError{http.StatusInternalServerError, err.Error()}
	if refused, ok := errors.AsType[httpError](err); ok {
		r = refused
	} else if large, ok := errors.AsType[*http.MaxBytesError](err); ok {
		r = httpError{http.StatusRequestEntityTooLarge, fmt.Sprintf("the request is over the limit of %d MiB", large.Limit>>20)}
	} else if _, ok := errors.AsType[*sessions.NotFoundError](err); ok {
		r.status = http.StatusNotFound
	} else if _, ok := errors.AsType[desk.InputError](err); ok || errors.Is(err, runtime.ErrBadQuestion) || errors.Is(err, runtime.ErrBadOutcome) {
		r.status = http.StatusBadRequest
	} else if _, ok := errors.AsType[*runtime.RefusedError](err); ok {
		r.status = http.StatusConflict
	} else if errors.Is(err, context.Canceled) {
		r = httpError{http.StatusServiceUnavailable, "the server is stopping; try again shortly"}
	}
	for _, conflict := range []error{
		sessions.ErrLocked, runtime.ErrNothingProposed, runtime.ErrActionChanged, runtime.ErrActionExpired, runtime.ErrNotExpired, runtime.ErrAlreadyDecided,
		sessions.ErrForeign, runtime.ErrUnfinished, runtime.ErrNoVerdict, purge.ErrRunning, purge.ErrPart,
	} {
		if errors.Is(err, conflict) {
			r.status = http.StatusConflict
		}
	}
	r.Message = secrets.Without(r.Message, s.rt.Secrets...)
	switch r.status {
	case http.StatusInternalServerError:
		s.Log.Error("a request failed", "error", r.Message)
	case http.StatusServiceUnavailable, http.StatusTooManyRequests:
		w.Header().Set("Retry-After", "5")
	}
	_ = writeJSON(w, r.status, r) // a string always encodes
	return r.status
}
