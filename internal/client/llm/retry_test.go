package llm

import (
	"context"
	"slices"
	"testing"
	"testing/synctest"
	"time"
)

func TestRetryWaitsAsLongAsAskedWhileThereIsTime(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
		defer cancel()
		start := time.Now()
		var tries []time.Duration
		limited := &Error{Code: RateLimited, transient: true, wait: 40 * time.Second, waitGiven: true}
		got := retry(ctx, time.Second, func() *Error {
			tries = append(tries, time.Since(start))
			return limited
		})
		if want := []time.Duration{0, limited.wait}; got != limited || !slices.Equal(tries, want) || time.Since(start) != limited.wait {
			t.Errorf("tried at %v and gave up at %s with %v", tries, time.Since(start), got)
		}
	})
}
