package monitor

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/casebook/casebook/internal/client/remote"
)

// A period runs from one time up to another.
type period struct{ from, to time.Time }

// divide cuts a range into at most n equal periods.
func divide(from, to time.Time, n int) []period {
	var all []period
	length := to.Sub(from)/time.Duration(n) + 1
	for ; from.Before(to); from = from.Add(length) {
		all = append(all, period{from, from.Add(min(length, to.Sub(from)))})
	}
	return all
}

// pauses are the waits before each round of asking a server that was busy.
var pauses = []time.Duration{0, time.Second, 2 * time.Second}

// mostFailures ends a round early, so that a server in trouble is left in peace.
const mostFailures = 2 * AtOnce

// An outcome says how many parts of a range could not be read, and why.
type outcome struct {
	parts, missing int
	err            error
}

// inParts reads each of n parts, a few at a time. Those that meet a busy server are
// tried again after a pause. Any other error stops it, but what was read stands.
func inParts(ctx context.Context, n int, read func(ctx context.Context, part int) error) outcome {
	pending := make([]int, n)
	for i := range pending {
		pending[i] = i
	}
	var err error
	for _, pause := range pauses {
		select {
		case <-ctx.Done():
			return outcome{n, len(pending), ctx.Err()}
		case <-time.After(pause):
		}
		if pending, err = round(ctx, pending, read); !isBusy(err) {
			break
		}
	}
	return outcome{n, len(pending), err}
}

// round returns the parts that are still to read, those that it never tried first.
func round(ctx context.Context, parts []int, read func(context.Context, int) error) (left []int, err error) {
	var mu sync.Mutex
	var failed []int
	var group errgroup.Group
	group.SetLimit(AtOnce)
	for i, part := range parts {
		mu.Lock()
		stop := len(failed) >= mostFailures || err != nil && !isBusy(err)
		mu.Unlock()
		if stop {
			left = parts[i:]
			break
		}
		group.Go(func() error {
			if failure := read(ctx, part); failure != nil {
				mu.Lock()
				defer mu.Unlock()
				if failed = append(failed, part); err == nil || isBusy(err) {
					err = failure
				}
			}
			return nil
		})
	}
	_ = group.Wait() // the parts' errors are in err
	return slices.Concat(left, failed), err
}

func isBusy(err error) bool {
	reply, ok := errors.AsType[*remote.Error](err)
	return ok && (reply.Status == http.StatusTooManyRequests || reply.Status >= http.StatusInternalServerError)
}

// report is an error if nothing was read, and a warning if something is missing.
func (o outcome) report(ctx context.Context) (warnings []string, err error) {
	switch {
	case ctx.Err() != nil, o.missing == o.parts:
		return nil, cmp.Or(ctx.Err(), o.err)
	case o.missing > 0:
		warnings = []string{fmt.Sprintf("%d of %d parts of the range could not be read (%v)", o.missing, o.parts, o.err)}
	}
	return warnings, nil
}
