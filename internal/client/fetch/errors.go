package fetch

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"net/http"
	"time"
)

// A Code is a stable name for a kind of failure.
type Code string

// The ways in which a call fails.
const (
	RateLimited    Code = "rate_limited"
	BadKey         Code = "bad_key"
	Timeout        Code = "timeout"
	Unreachable    Code = "unreachable"
	MalformedReply Code = "malformed_reply"
	TooLarge       Code = "too_large"
	ServerError    Code = "server_error"
	// Refused is a request that the service rejected, or that was not sent
	// because of where it would have gone.
	Refused Code = "refused"
)

// An Error is a failed call. It wraps nothing and quotes no reply, because the
// errors of net/http hold whole URLs and a reply may echo a key.
type Error struct {
	Service string
	Code    Code
	Problem string
	Fix     string

	again bool          // another attempt may succeed
	wait  time.Duration // what the service asked for before it
}

func (e *Error) Error() string { return e.Service + ": " + e.Problem + "; " + e.Fix }

// CodeOf returns the code of the [*Error] in err, or "".
func CodeOf(err error) Code {
	if e, ok := errors.AsType[*Error](err); ok {
		return e.Code
	}
	return ""
}

const tryLater = "try again later"

func (s *Service) fail(code Code, problem, fix string) *Error {
	return &Error{Service: s.config.Name, Code: code, Problem: problem, Fix: fix}
}

func (s *Service) urlSetting() string { return cmp.Or(s.config.URLVar, "the base URL") }

func (s *Service) limited(wait time.Duration) *Error {
	if wait <= 0 {
		return s.fail(RateLimited, "the rate limit or quota is used up", tryLater)
	}
	return s.fail(RateLimited, "the rate limit or quota is used up", fmt.Sprintf("try again in %s", max(time.Second, wait.Round(time.Second))))
}

// judge returns nil for a reply that carries an answer.
func (s *Service) judge(r Reply) *Error {
	wait, told := RetryAfter(r.Header.Get("Retry-After"), time.Now())
	throttled := r.Status == http.StatusTooManyRequests
	if s.config.Throttled != nil {
		if own, ok := s.config.Throttled(r); ok {
			throttled, wait, told = true, max(wait, own), told || own > 0
		}
	}
	status := fmt.Sprintf("HTTP %d", r.Status)
	var e *Error
	switch {
	case throttled:
		e = s.limited(wait)
		e.again = told // some services block those who guess
	case s.answers(r.Status):
		return nil
	case r.Status >= http.StatusInternalServerError:
		e = s.fail(ServerError, "the service failed with "+status, tryLater)
		e.again = r.Status != http.StatusNotImplemented
	case (r.Status == http.StatusUnauthorized || r.Status == http.StatusForbidden) && s.config.Key != "":
		e = s.fail(BadKey, "the key was rejected with "+status, "check "+cmp.Or(s.config.KeyVar, "the key"))
	default:
		e = s.fail(Refused, "the request was rejected with "+status, "check the value and "+s.urlSetting())
	}
	e.wait = wait
	return e
}

// broken describes a connection to host that failed.
func (s *Service) broken(ctx context.Context, host string, err error) *Error {
	if ctx.Err() != nil {
		return s.timedOut()
	}
	if errors.Is(err, errOffLimits) {
		return s.offLimits(host, "it resolves to a private address or to the subject of the look-up")
	}
	if _, ok := errors.AsType[*tls.CertificateVerificationError](err); ok {
		return s.fail(Unreachable, "the certificate of "+host+" is not trusted", "check the clock and the system's root certificates")
	}
	fix := "check the network, any proxy and " + s.urlSetting()
	if _, ok := errors.AsType[*net.DNSError](err); ok {
		return s.fail(Unreachable, host+" did not resolve", fix)
	}
	e := s.fail(Unreachable, "the connection to "+host+" failed", fix)
	e.again = true
	return e
}

func (s *Service) timedOut() *Error {
	return s.fail(Timeout, fmt.Sprintf("no answer came within %s", s.config.Timeout), tryLater)
}

func (s *Service) offLimits(host, why string) *Error {
	return s.fail(Refused, host+" was not contacted, because "+why, "use another source for this value")
}
