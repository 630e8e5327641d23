package llm

import (
	"context"
	"net/http"
	"strconv"
	"time"

	"github.com/cenkalti/backoff/v5"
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
		if wait, ok := parseWait(value, now); ok {
			const year = 365 * 24 * time.Hour // leaves room to add to it
			return min(max(wait, 0), year), true
		}
	}
	return 0, false
}

// parseWait reads seconds, a duration such as 1.5s, a date or a Unix time.
func parseWait(value string, now time.Time) (time.Duration, bool) {
	if date, err := http.ParseTime(value); err == nil {
		return date.Sub(now), true
	}
	switch n, _ := strconv.ParseInt(value, 10, 64); {
	case n > 1e12:
		return time.UnixMilli(n).Sub(now), true
	case n > 1e9:
		return time.Unix(n, 0).Sub(now), true
	}
	if _, err := strconv.ParseFloat(value, 64); err == nil {
		value += "s"
	}
	wait, err := time.ParseDuration(value)
	return wait, err == nil
}
