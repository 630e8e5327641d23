package remote

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"
	"time"
)

// ErrTooLarge marks a reply that was longer than its caller allowed.
var ErrTooLarge = errors.New("the reply is over the limit")

// An Error is a reply with a status other than 200.
type Error struct {
	Status int

	said, fix string
	wait      time.Duration
}

func (e *Error) Error() string {
	return fmt.Sprintf("HTTP %d: %s; %s", e.Status, cmp.Or(e.said, http.StatusText(e.Status)), e.fix)
}

func (s *Server) refusal(resp *http.Response, content io.Reader) *Error {
	e := &Error{Status: resp.StatusCode, wait: retryAfter(resp)}
	switch status := e.Status; {
	case status == http.StatusUnauthorized || status == http.StatusForbidden:
		// What comes with these is likeliest to echo part of a credential.
		e.fix = fmt.Sprintf("check %[1]s_TOKEN, or %[1]s_USERNAME and %[1]s_PASSWORD, and %[1]s_HEADERS", s.Prefix)
		return e
	case status/100 == 3:
		e.fix = "redirects are not followed, so give the final URL in " + s.Setting + ", and credentials if it leads to a sign-in page"
		return e
	case status == http.StatusNotFound || status == http.StatusMethodNotAllowed:
		e.fix = "check " + s.Setting + " and its path"
	case status == http.StatusTooManyRequests || status >= http.StatusInternalServerError:
		e.fix = "try again later"
	default:
		e.fix = "correct the request"
	}
	said, _ := io.ReadAll(io.LimitReader(content, 16<<10)) // the status stands without it
	e.said = s.Quote(gist(said))
	return e
}

// gist finds the message in the body of an error, which a web page does not have.
func gist(said []byte) string {
	var fields struct {
		Error, Detail, Message any
		Value                  any `json:"error_value"`
	}
	if json.Unmarshal(said, &fields) == nil {
		for _, field := range []any{fields.Value, fields.Error, fields.Detail, fields.Message} {
			if message, ok := field.(string); ok {
				return message
			}
		}
	}
	if plain := strings.TrimSpace(string(said)); !strings.HasPrefix(plain, "<") {
		return plain
	}
	return ""
}

type unsent struct{ error }

func (u unsent) Unwrap() error { return u.error }

// Unsent reports whether a call failed before it had a connection.
func Unsent(err error) bool {
	_, ok := errors.AsType[unsent](err)
	return ok
}
