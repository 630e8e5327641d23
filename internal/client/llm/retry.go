package llm

import (
	"context"
	"net/http"
	"time"

	"github.com/cenkalti/backoff/v5"

	"github.com/casebook/casebook/internal/client/fetch"
)

const (
	maxTries         = 3
	defaultFirstWait = 400 * time.Millisecond
)

// retry repeats try while its fault may pass and the wait fits ctx's deadline.
func retry(ctx context.Context, firstWait time.Duration, try func() *Error) *Error {
	deadline, _ := ctx.Deadline()
	waits := backoff.NewExponentialBackOff()
	waits.InitialInterval, waits.Multiplier = firstWait, 2
	var last *Error
	_, _ = backoff.Retry(ctx, func() (none struct{}, _ error) {
		switch last = try(); {
		case last == nil || !last.transient:
			return none, nil
		case last.waitGiven:
			return none, &backoff.RetryAfterError{Duration: last.wait}
		}
		return none, last
	}, backoff.WithBackOff(waits), backoff.WithMaxTries(maxTries), backoff.WithMaxElapsedTime(time.Until(deadline)))
	return last
}

// retryAfter reads how long a server wants us to wait, wherever it says so.
func retryAfter(status int, header http.Header, c complaint, now time.Time) (time.Duration, bool) {
	values := []string{header.Get("Retry-After")}
	if status == http.StatusTooManyRequests { // other replies have these too, and mean no wait
		spent := "Tokens"
		if header.Get("X-RateLimit-Remaining-Requests") == "0" {
			spent = "Requests"
		}
		values = append(values, header.Get("X-RateLimit-Reset"), c.Metadata.Headers["X-RateLimit-Reset"], header.Get("X-RateLimit-Reset-"+spent))
	}
	for _, value := range values {
		if wait, ok := fetch.RetryAfter(value, now); ok {
			return wait, true
		}
	}
	return 0, false
}
