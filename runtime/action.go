package runtime

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"

	"github.com/casebook/casebook/sessions"
	"github.com/casebook/casebook/transcripts"
)

// searchSuffix turns an action's key into that of the read that looks for it.
const searchSuffix = "/search"

// act makes an action, unless the session has already made it under any key, in
// any step and by any build.
func (r *run) act(ctx context.Context, q question) error {
	tool := r.tools[q.Tool]
	q.identity = tool.identity(q.args)
	turn, _ := r.acting.LoadOrStore(q.Tool+cmp.Or(q.identity, q.Key), new(sync.Mutex))
	turn.(*sync.Mutex).Lock()
	defer turn.(*sync.Mutex).Unlock()

	var doubt error
	for _, earlier := range append(r.state.Actions(), r.inherited...) {
		if !earlier.Open() && !earlier.TookEffect() {
			continue
		}
		switch same, sure := r.sameAction(q, earlier.Asked); {
		case same && earlier.Open(): // a parallel branch has just blocked on it
			return r.settle(ctx, asked(earlier), "it gave no result")
		case same:
			return r.recallAction(ctx, q, earlier)
		case !sure:
			doubt = incompatible("this build cannot tell whether %s repeats the earlier action %s %s, so it was not made",
				q.Tool, earlier.Asked.Tool, earlier.Asked.Args)
		}
	}
	if doubt != nil {
		return doubt
	}
	return r.call(ctx, q, "")
}

// sameAction compares a question with a recorded action. It is unsure where another
// build may have spelled the same action in another way.
func (r *run) sameAction(q question, earlier transcripts.PermissionDecision) (same, sure bool) {
	tool, known := r.tools[earlier.Tool]
	switch {
	case earlier.Tool != q.Tool:
		return false, known
	case askedFor(q.Tool, q.args) == askedFor(q.Tool, earlier.Args):
		return true, true
	case q.identity == "":
		return false, !r.beforeUpgrade[earlier.Key] && fits(tool.args, earlier.Args) == nil
	case earlier.Identity != "":
		return earlier.Identity == q.identity, true
	}
	same = tool.identity(earlier.Args) == q.identity
	return same, same || fits(tool.args, earlier.Args) == nil
}

// recallAction answers with what is known of an action that has taken effect.
func (r *run) recallAction(ctx context.Context, q question, earlier sessions.CallState) error {
	const why = "it has taken effect already"
	if earlier.Result != nil && fits(r.tools[q.Tool].result, earlier.Result.Result) == nil {
		return r.reuse(q, *earlier.Result, why)
	}
	failure := earlier.Failure
	if failure == nil {
		if found, err := r.search(ctx, q); err != nil {
			return err
		} else if found != nil {
			return r.reuse(q, *found, why)
		}
		failure = &transcripts.Failure{Code: transcripts.CodeResultLost, Message: q.Tool + " was done, but this build cannot read its result"}
	}
	if err := r.append(rule(transcripts.Allow, "recorded", why).on(q).PermissionDecision); err != nil {
		return err
	}
	return r.append(transcripts.ToolFailed{Call: q.Call, Failure: *failure})
}

// settleOpen settles each action that an earlier run left open. It comes before any
// step runs, since this build's steps may never ask for that action again.
func (r *run) settleOpen(ctx context.Context) error {
	for _, call := range r.state.Calls() {
		if call.Open() {
			if err := r.settle(ctx, asked(call), "the run was interrupted"); err != nil {
				return err
			}
		}
	}
	return nil
}

func asked(call sessions.CallState) question {
	return question{Call: call.Asked.Call, args: call.Asked.Args, identity: call.Asked.Identity}
}

// settle deals with an action that was made and has no result. The read that it
// names may find one; otherwise the session blocks until a person decides.
func (r *run) settle(ctx context.Context, q question, why string) error {
	if found, err := r.search(ctx, q); err != nil {
		return err
	} else if found != nil {
		return r.append(transcripts.ToolResult{Call: q.Call, Result: found.Result, Evidence: found.Evidence})
	}
	unknown := r.failure(transcripts.CodeOutcomeUnknown, fmt.Sprintf("nobody knows whether %s %s took effect: %s", q.Tool, q.args, why))
	if err := r.append(transcripts.ToolFailed{Call: q.Call, Failure: unknown}); err != nil {
		return err
	}
	return &unknown
}

// search looks for an action's result with the read that it names. It returns nil
// if there is no such read, or the read finds nothing.
func (r *run) search(ctx context.Context, q question) (*transcripts.ToolResult, error) {
	finder, ok := r.tools[r.tools[q.Tool].foundBy]
	if !ok || finder.Action {
		return nil, nil
	}
	search := question{args: q.args, Call: transcripts.Call{Key: q.Key + searchSuffix, Tool: finder.Name}}
	if r.state.Call(search.Key).Result == nil {
		if err := r.call(ctx, search, q.Key); err != nil {
			return nil, err
		}
	}
	return r.state.Call(search.Key).Result, nil
}

// outlast notes an action whose work ignored its timeout. See [run.close].
func (r *run) outlast(tool Binding, call *Call, q question, running <-chan returned) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.overdue = append(r.overdue, func() {
		if end := <-running; end.err == nil && r.state.Call(q.Key).Open() {
			_ = r.recordResult(tool, call, q, end.value, 0) // unrecorded, its outcome stays unknown
		}
	})
}

// close ends the run. While an action is still running the session stays locked, so
// that nobody can start it a second time; the lock ends with the action or the process.
func (r *run) close(err error) (*sessions.SessionArtifactContext, error) {
	if len(r.overdue) == 0 {
		return r.state, closeAfter(err, r.session)
	}
	synced := r.session.Sync()
	state, read := r.Store.Read(r.state.ID) // a copy, since r.state may yet change
	go func() {
		for _, wait := range r.overdue {
			wait()
		}
		_ = r.session.Close() // there is nobody left to tell
	}()
	return state, cmp.Or(synced, read, err)
}

// unsettled returns the action that an outcome would settle.
func unsettled(state *sessions.SessionArtifactContext, outcome Outcome) (transcripts.Call, error) {
	if outcome != Done && outcome != Retry {
		return transcripts.Call{}, fmt.Errorf("the outcome %q is neither %s nor %s", outcome, Done, Retry)
	}
	open := slices.DeleteFunc(state.Calls(), func(call sessions.CallState) bool { return !call.Open() })
	if len(open) > 1 {
		open = slices.DeleteFunc(open, func(call sessions.CallState) bool { return call.Asked.Key != state.Awaited })
	}
	if len(open) != 1 {
		return transcripts.Call{}, errors.New("no action is waiting to be told its outcome")
	}
	return open[0].Asked.Call, nil
}
