package fleet

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"sync"
	"time"

	"go.temporal.io/api/enums/v1"
	"go.temporal.io/api/serviceerror"
	"go.temporal.io/sdk/activity"
	"go.temporal.io/sdk/temporal"
	sdk "go.temporal.io/sdk/worker"
	"go.temporal.io/sdk/workflow"

	"github.com/casebook/casebook/internal/app/desk"
	"github.com/casebook/casebook/internal/base/secrets"
	"github.com/casebook/casebook/runtime"
	"github.com/casebook/casebook/sessions"
	"github.com/casebook/casebook/transcripts"
)

const (
	// beatsPerTakeover sets how often a worker says that it lives, which is also
	// when it hears of a cancellation.
	beatsPerTakeover = 10
	// handOver is how long interrupted sessions have to close and say so.
	handOver = 5 * time.Second
)

// Worker says how one process works.
type Worker struct {
	Runtime *runtime.Runtime
	// Slots is how many sessions run at a time.
	Slots int
	// Takeover is how long a worker may be silent before others try its sessions.
	Takeover time.Duration
	// Drain is how long sessions may go on once the worker is told to stop.
	Drain time.Duration
	Log   *slog.Logger
}

type worker struct {
	Worker
	*Fleet
	// alive ends when the time to drain is up.
	alive context.Context
}

// Work runs sessions until ctx ends. It then takes no more, lets those under way
// finish, and after w.Drain interrupts the rest, which other workers resume.
func (f *Fleet) Work(ctx context.Context, w Worker) error {
	alive, halt := context.WithCancel(context.WithoutCancel(ctx))
	defer halt()
	poller := sdk.New(f.temporal, f.config.Queue, sdk.Options{
		MaxConcurrentActivityExecutionSize: w.Slots,
		WorkerStopTimeout:                  w.Drain + handOver,
		DeadlockDetectionTimeout:           time.Minute, // a busy machine is no deadlock
	})
	ours := &worker{Worker: w, Fleet: f, alive: alive}
	poller.RegisterWorkflowWithOptions(ours.session, workflow.RegisterOptions{Name: workflowName})
	poller.RegisterActivityWithOptions(ours.attempt, activity.RegisterOptions{Name: activityName})

	stop := make(chan any)
	defer context.AfterFunc(ctx, func() {
		w.Log.Info("draining", "for", w.Drain.String())
		time.AfterFunc(w.Drain, halt)
		close(stop)
	})()
	w.Log.Info("working", "temporal", f.config.Address, "namespace", f.config.Namespace, "queue", f.config.Queue, "slots", w.Slots)
	if err := poller.Run(stop); err != nil {
		return f.config.fault(err)
	}
	return nil
}

// attempt is the activity. It does not run under the SDK's context, which ends at
// the first lost heartbeat: to stop for that would turn an action under way into
// one whose outcome a person must settle, and the lock keeps others out anyway.
func (w *worker) attempt(task context.Context, o order) (sessions.Status, error) {
	info := activity.GetInfo(task)
	ctx, stop := context.WithCancel(w.alive)
	var beating sync.WaitGroup
	defer beating.Wait()
	defer stop()
	beating.Go(func() {
		defer stop()
		w.beat(ctx, info)
	})

	status, err := w.resume(ctx, o)
	if err == nil {
		return status, nil
	}
	why, level := codeOf(err), slog.LevelError
	if why == locked || why == interrupted {
		level = slog.LevelInfo
	}
	w.Log.Log(ctx, level, string(why), "session", o.Session, "attempt", info.Attempt, "error", secrets.Without(err.Error(), w.Runtime.Secrets...))
	return "", why.failure(info.Attempt)
}

func (w *worker) resume(ctx context.Context, o order) (_ sessions.Status, err error) {
	defer func() { // or the SDK would put its text in the history
		if cause := recover(); cause != nil {
			err = fmt.Errorf("panic: %v", cause)
		}
	}()
	state, err := w.Runtime.Resume(ctx, o.Session, o.resumption())
	if _, recorded := errors.AsType[*transcripts.Failure](err); err != nil && !recorded {
		return "", err
	}
	h, err := desk.SaveHandoff(w.Runtime.Store, state)
	if err != nil { // it can be rebuilt, so the session has ended all the same
		w.Log.Error("a handoff was not saved", "session", o.Session, "error", err)
	}
	w.Log.Info("ended", "session", o.Session, "kind", h.Kind, "status", h.Status, "verdict", h.Verdict.Label)
	return state.Status, nil
}

func codeOf(err error) code {
	switch {
	case errors.Is(err, sessions.ErrLocked):
		return locked
	case errors.Is(err, context.Canceled):
		return interrupted
	case is[*transcripts.DamageError](err):
		return damaged
	case is[*runtime.RefusedError](err), errors.Is(err, transcripts.ErrNewer):
		return refused
	case is[*sessions.NotFoundError](err):
		return absent
	}
	return faulted
}

// beat sends heartbeats until ctx ends or the session is no longer wanted. An
// attempt that Temporal has given up for dead is wanted while its workflow runs.
func (w *worker) beat(ctx context.Context, info activity.Info) {
	for tick := time.Tick(info.HeartbeatTimeout / beatsPerTakeover); ; {
		select {
		case <-ctx.Done():
			return
		case <-tick:
		}
		err := w.temporal.RecordActivityHeartbeat(ctx, info.TaskToken)
		if temporal.IsCanceledError(err) || is[*serviceerror.NotFound](err) && w.closed(ctx, info.WorkflowExecution) {
			return
		}
	}
}

func (w *worker) closed(ctx context.Context, run workflow.Execution) bool {
	described, err := w.temporal.DescribeWorkflow(ctx, run.ID, run.RunID)
	return err == nil && described.Status != enums.WORKFLOW_EXECUTION_STATUS_RUNNING
}

func is[T error](err error) bool {
	_, ok := errors.AsType[T](err)
	return ok
}
