package runtime

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/casebook/casebook/sessions"
	"github.com/casebook/casebook/transcripts"
)

const (
	// slowCall is how long a call may take before its result earns its own sync.
	slowCall = time.Second
	// windDown is how long a cancelled tool has to return before it is abandoned.
	windDown = 2 * time.Second
)

// answer gives a call's recorded end, making the call first if it has none.
func (r *run) answer(ctx context.Context, q question) (sessions.CallState, error) {
	var err error
	switch recorded, tool := r.state.Call(q.Key), r.tools[q.Tool]; {
	case recorded.Ended() && !recorded.Carried:
	case tool.Action && q.refusal == nil:
		err = r.act(ctx, q)
	case recorded.Request != nil:
		if err = r.failCall(q, transcripts.CodeInterrupted, "the run ended before "+q.Tool+" answered"); err == nil {
			err = r.call(ctx, q, "")
		}
	case len(r.earlier) > 0 && q.poll == 0 && tool.accepts(r.earlier[askedFor(q.Tool, q.args)].Result):
		err = r.reuse(q, *r.earlier[askedFor(q.Tool, q.args)].Result, "it has been answered before")
	case tool.accepts(r.recording[q.Key]):
		err = r.reuse(q, *r.recording[q.Key], "the session's recording answers it")
	default:
		err = r.call(ctx, q, "")
	}
	return r.state.Call(q.Key), err
}

// call decides, requests, works and records. finds is the key of the action
// whose result it looks for, if it does.
func (r *run) call(ctx context.Context, q question, finds string) error {
	ruling := r.permit(ctx, q)
	if err := r.append(ruling.PermissionDecision); err != nil {
		return err
	}
	switch ruling.Decision {
	case transcripts.Ask:
		return &transcripts.Failure{Code: transcripts.CodeAwaitsApproval, Message: ruling.Reason}
	case transcripts.Deny:
		return r.failCall(q, ruling.code, ruling.Reason)
	}
	tool := r.tools[q.Tool].asked(q)
	request := transcripts.ToolRequest{Call: q.Call, Action: tool.Action, Finds: finds, To: r.mask(tool.Endpoint), Sent: ruling.sends}
	if err := r.append(request); err != nil {
		return err
	}
	if tool.Action {
		if err := r.session.Sync(); err != nil {
			return err
		}
	}

	began := r.now()
	call := &Call{Session: r.state.ID, Retry: r.state.Retries > 0, key: q.Key, tool: q.Tool, step: r.state.Step, secrets: r.Secrets}
	value, running, err := tool.perform(ctx, call, q)
	took := r.now().Sub(began)
	if running != nil && tool.Action {
		r.outlast(tool, call, q, running)
		err = fmt.Errorf("%w, and is still running; it cannot be retried until it ends", err)
	}
	switch stop, stops := errors.AsType[unfinished](err); {
	case stops:
		return stop.error
	case err == nil:
		err = r.recordResult(tool, call, q, value, took)
	case ctx.Err() != nil:
		return ctx.Err() // an interruption is no failure of the tool
	default:
		err = r.recordError(ctx, tool, q, err)
	}
	if err == nil && (tool.Action || tool.paid || took >= slowCall) {
		err = r.session.Sync()
	}
	return err
}

// The ways in which a tool's work ends without having returned.
var (
	errTimeout = errors.New("gave no answer in time")
	errPanic   = errors.New("panicked")
)

// returned is how a tool's work ended.
type returned struct {
	value any
	err   error
}

// perform runs a tool's work, which can neither crash nor hang the run. If the work
// is given up on while it still runs, its end will come on running.
func (b Binding) perform(ctx context.Context, call *Call, q question) (_ any, running <-chan returned, _ error) {
	if b.timeout > 0 {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, b.timeout)
		defer cancel()
	}
	done := make(chan returned, 1)
	go func() {
		defer func() {
			if cause := recover(); cause != nil {
				done <- returned{err: fmt.Errorf("%s %w: %v", b.Name, errPanic, cause)}
			}
		}()
		value, err := b.work(ctx, call, q.args)
		done <- returned{value, err}
	}()
	var end returned
	select {
	case end = <-done:
	case <-ctx.Done():
		select {
		case end = <-done:
		case <-time.After(windDown):
			end.err, running = ctx.Err(), done
		}
	}
	if end.err != nil && errors.Is(ctx.Err(), context.DeadlineExceeded) {
		end.err = fmt.Errorf("%s %w (%s)", b.Name, errTimeout, b.timeout)
	}
	return end.value, running, end.err
}

func (r *run) recordResult(tool Binding, call *Call, q question, value any, took time.Duration) error {
	call.mu.Lock()
	defer call.mu.Unlock()
	result := transcripts.ToolResult{Call: q.Call, Stamp: tool.stamp(), Partial: call.partial, Millis: took.Milliseconds()}
	for _, id := range slices.Sorted(maps.Keys(call.evidence)) {
		result.Evidence = append(result.Evidence, call.evidence[id])
	}
	var fault error
	if result.Result, fault = r.record(value, tool.result); fault == nil {
		fault = placed(result.Evidence)
	}
	if fault == nil {
		if fault = r.append(result); !errors.Is(fault, transcripts.ErrTooLarge) {
			return fault
		}
	}
	code := transcripts.CodeMalformedResult
	if tool.Action {
		code = transcripts.CodeResultLost // it did take effect, so no retry may repeat it
	}
	return r.failCall(q, code, fmt.Sprintf("the result of %s is malformed: %v", q.Tool, fault))
}

func (r *run) recordError(ctx context.Context, tool Binding, q question, err error) error {
	if failure, ok := errors.AsType[*transcripts.Failure](err); ok && !reserved(failure.Code) {
		recorded := r.failure(failure.Code, err.Error())
		recorded.RetryAfter = failure.RetryAfter
		return r.append(transcripts.ToolFailed{Call: q.Call, Failure: recorded})
	}
	switch {
	case tool.Action:
		return r.settle(ctx, q, err.Error())
	case errors.Is(err, errTimeout):
		return r.failCall(q, transcripts.CodeTimeout, err.Error())
	case errors.Is(err, errPanic):
		return r.failCall(q, transcripts.CodePanic, err.Error())
	}
	return r.failCall(q, transcripts.CodeToolError, err.Error())
}

// reserved reports the codes that do not end a call, which a tool may not give.
func reserved(code string) bool {
	return code == "" || code == transcripts.CodeInterrupted || code == transcripts.CodeOutcomeUnknown
}

func (r *run) failCall(q question, code, message string) error {
	return r.append(transcripts.ToolFailed{Call: q.Call, Failure: r.failure(code, message)})
}

// reuse copies an earlier result into the step under way, so that the step's own
// events are all that a resume or a replay of it needs.
func (r *run) reuse(q question, result transcripts.ToolResult, why string) error {
	if err := r.append(rule(transcripts.Allow, "recorded", why).on(q).PermissionDecision); err != nil {
		return err
	}
	result.Call, result.Reused, result.Millis = q.Call, true, 0
	return r.append(result)
}
