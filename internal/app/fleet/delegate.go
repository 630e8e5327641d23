package fleet

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/cenkalti/backoff/v5"
	"go.temporal.io/api/serviceerror"
	"go.temporal.io/sdk/client"
	"go.temporal.io/sdk/temporal"
	"google.golang.org/grpc/codes"

	"github.com/casebook/casebook/runtime"
	"github.com/casebook/casebook/transcripts"
)

// cancelPatience is how long a cancellation is waited for.
const cancelPatience = 10 * time.Second

// Run fits runtime.Runtime.Delegate. When ctx ends it cancels the work, and waits
// a little for the worker to let go of the session.
func (f *Fleet) Run(ctx context.Context, id string, how runtime.Resumption) error {
	f.runs.RLock()
	defer f.runs.RUnlock()
	grace, end := context.WithCancel(context.WithoutCancel(ctx))
	defer end()
	defer context.AfterFunc(ctx, func() { time.AfterFunc(cancelPatience, end) })()

	err := f.delegate(ctx, grace, newOrder(id, how))
	if err == nil || ctx.Err() == nil {
		return err
	}
	if err = f.temporal.CancelWorkflow(grace, workflowID(id), ""); err == nil {
		err = f.temporal.GetWorkflow(grace, workflowID(id), "").Get(grace, nil)
	}
	if err != nil && !is[*temporal.WorkflowExecutionError](err) && !is[*serviceerror.NotFound](err) {
		f.unconfirmed.Do(func() {
			f.config.Warn("no worker has confirmed the cancellation; casebook list shows what is still running")
		})
	}
	return ctx.Err()
}

// Submit is Run, but when ctx ends the work goes on. A later call joins it.
func (f *Fleet) Submit(ctx context.Context, id string, how runtime.Resumption) error {
	return f.delegate(ctx, ctx, newOrder(id, how))
}

// delegate waits for a workflow that carries out the order. It starts one under
// starting, which may outlast ctx so that no start is left to overtake a cancellation.
func (f *Fleet) delegate(ctx, starting context.Context, o order) error {
	for ctx.Err() == nil {
		var run client.WorkflowRun
		var suits bool
		err := f.patiently(ctx, func() (err error) {
			run, suits, err = f.start(starting, o)
			return err
		})
		if err == nil {
			err = f.patiently(ctx, func() error { return run.Get(ctx, nil) })
		}
		switch ended := err == nil || is[*temporal.WorkflowExecutionError](err); {
		case ended && suits:
			return explain(o.Session, err)
		case !ended && ctx.Err() == nil && !is[*serviceerror.NotFound](err): // which says that the server has lost its data
			return f.config.fault(err)
		}
	}
	return ctx.Err()
}

// start starts the session's workflow, or finds the one under way. That one does
// not suit if it is being cancelled, or may have been asked for less.
func (f *Fleet) start(ctx context.Context, o order) (run client.WorkflowRun, suits bool, err error) {
	id := workflowID(o.Session)
	run, err = f.temporal.ExecuteWorkflow(ctx, client.StartWorkflowOptions{
		ID: id, TaskQueue: f.config.Queue, WorkflowExecutionErrorWhenAlreadyStarted: true,
	}, workflowName, o)
	other, running := errors.AsType[*serviceerror.WorkflowExecutionAlreadyStarted](err)
	if !running {
		return run, true, err
	}
	described, err := f.temporal.DescribeWorkflow(ctx, id, other.RunId)
	suits = err == nil && o == order{Session: o.Session} && !described.RawResponse.GetWorkflowExtendedInfo().GetCancelRequested()
	return f.temporal.GetWorkflow(ctx, id, other.RunId), suits, err
}

// patiently calls until the server answers, for as long as ctx lasts.
func (f *Fleet) patiently(ctx context.Context, call func() error) error {
	pauses := backoff.NewExponentialBackOff()
	pauses.MaxInterval = 10 * time.Second
	_, err := backoff.Retry(ctx, func() (none struct{}, _ error) {
		err := call()
		if err == nil || ctx.Err() != nil || !passing(err) {
			return none, backoff.Permanent(err)
		}
		f.outage.Do(func() { f.config.Warn(f.config.fault(err).Error() + "; waiting for it") })
		return none, err
	}, backoff.WithBackOff(pauses), backoff.WithMaxElapsedTime(0))
	return err
}

// passing reports whether an error is of a server that is down or busy.
func passing(err error) bool {
	if is[*temporal.WorkflowExecutionError](err) {
		return false
	}
	switch serviceerror.ToStatus(err).Code() {
	case codes.Unavailable, codes.DeadlineExceeded, codes.ResourceExhausted, codes.Canceled, codes.Aborted, codes.Internal:
		return true
	}
	return false
}

// explain words how a workflow ended.
func explain(id string, err error) error {
	var why code
	if failure, ok := errors.AsType[*temporal.ApplicationError](err); ok {
		why = code(failure.Type())
	}
	switch {
	case err == nil:
		return nil
	case temporal.IsCanceledError(err) || temporal.IsTerminatedError(err):
		return fmt.Errorf("session %s was stopped in Temporal: %w", id, context.Canceled)
	case why == damaged:
		return fmt.Errorf("session %s: %w", id, &transcripts.DamageError{Reason: "a worker found it so, and casebook verify says where"})
	case why == absent:
		return fmt.Errorf("the workers do not have session %s: do they share this store?", id)
	case why == refused:
		return fmt.Errorf("session %s: %w", id, &runtime.RefusedError{Failure: transcripts.Failure{
			Code: transcripts.CodeIncompatible, Message: "the workers' build cannot run it, and their logs say why; upgrade them",
		}})
	case why == faulted:
		return fmt.Errorf("the workers could not run session %s; their logs say why", id)
	}
	return fmt.Errorf("session %s: %w", id, err)
}
