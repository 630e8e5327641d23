package fleet

import (
	"cmp"
	"time"

	"go.temporal.io/sdk/temporal"
	"go.temporal.io/sdk/workflow"

	"github.com/casebook/casebook/runtime"
	"github.com/casebook/casebook/sessions"
)

// Workflows outlive the program that started them, so these names, the JSON of
// an order and the workflow's one command must stay as they are.
const (
	workflowName = "casebook.session"
	activityName = "casebook.resume"
)

func workflowID(session string) string { return "casebook-" + session }

// order is all that Temporal is told.
type order struct {
	Session     string          `json:"session"`
	RetryFailed bool            `json:"retry_failed,omitempty"`
	Outcome     runtime.Outcome `json:"outcome,omitempty"`
	By          string          `json:"by,omitempty"`
	Seen        int             `json:"seen,omitempty"`
}

func newOrder(id string, how runtime.Resumption) order {
	return order{Session: id, RetryFailed: how.RetryFailed, Outcome: how.Outcome, By: how.By, Seen: how.Seen}
}

func (o order) resumption() runtime.Resumption {
	return runtime.Resumption{RetryFailed: o.RetryFailed, Outcome: o.Outcome, By: o.By, Seen: o.Seen}
}

// code is all that Temporal is told of why an attempt did not end its session.
type code string

const (
	locked      code = "locked"      // another process holds the session
	interrupted code = "interrupted" // the worker is stopping, or the run was cancelled
	damaged     code = "damaged"
	absent      code = "absent"  // the worker's store has no such session
	refused     code = "refused" // the worker's build must not run it
	faulted     code = "faulted"
)

// faultAttempts is the attempt from which a fault is final. It may have been one
// worker's disk, or a shared volume's late view of a new file.
const faultAttempts = 3

func (c code) failure(attempt int32) error {
	options := temporal.ApplicationErrorOptions{NonRetryable: c == damaged || attempt >= faultAttempts}
	if c == locked || c == interrupted {
		options = temporal.ApplicationErrorOptions{Category: temporal.ApplicationErrorCategoryBenign}
	}
	return temporal.NewApplicationErrorWithOptions(string(c), string(c), options)
}

// session is the workflow. Between attempts it takes up no worker.
func (w *worker) session(ctx workflow.Context, o order) (status sessions.Status, err error) {
	ctx = workflow.WithActivityOptions(ctx, workflow.ActivityOptions{
		StartToCloseTimeout: 30 * 24 * time.Hour, // Temporal wants one; tools have their own
		HeartbeatTimeout:    w.Takeover,
		WaitForCancellation: true, // so that the session is free when the workflow ends
		RetryPolicy:         &temporal.RetryPolicy{InitialInterval: time.Second, BackoffCoefficient: 2, MaximumInterval: w.Takeover},
	})
	if err = workflow.ExecuteActivity(ctx, activityName, o).Get(ctx, &status); err != nil {
		return "", cmp.Or(ctx.Err(), err)
	}
	return status, nil
}
