package runtime

import (
	"context"
	"fmt"
	"slices"

	"github.com/casebook/casebook/sessions"
	"github.com/casebook/casebook/sessions/artifacts"
	"github.com/casebook/casebook/transcripts"
)

// Outcome is a person's word on an action whose result was lost.
type Outcome string

// The outcomes.
const (
	Done  Outcome = "done"  // it took effect, so it must not be made again
	Retry Outcome = "retry" // it did not, so make it again
)

// Resumption says how to go on with a session. The zero value just goes on.
type Resumption struct {
	// RetryFailed starts the steps again. Only the calls that failed, and polls, are
	// made again.
	RetryFailed bool
	// Outcome settles the action that blocks the session, and By says who did.
	Outcome Outcome
	By      string
	// Seen, unless 0, is the number of the last event when this was asked. What
	// has been done since is not done again, so the request is safe to repeat.
	Seen int
}

// once reports whether it asks for something that must not happen twice.
func (how Resumption) once() bool { return how.RetryFailed || how.Outcome != "" }

// Resume takes up a session from its transcript alone, and runs it as far as it
// goes. A session with nothing left to do is not changed. See [Runtime.Start]
// for the results.
//
// If another revision of the investigation ran it, its steps are run again: each
// result that still fits is kept, the rest are read again, and no action is
// repeated. The error is a *RefusedError if this build must not run it at all.
func (rt *Runtime) Resume(ctx context.Context, id string, how Resumption) (*sessions.SessionArtifactContext, error) {
	return rt.takeUp(id, func(r *run) error {
		if due, err := r.accept(how); err != nil || !due {
			return err
		}
		return r.goOn(ctx)
	})
}

// Accept is the first half of [Runtime.Resume]: it makes the request durable, and
// runs nothing. If the session is then incomplete, any plain Resume carries it out.
func (rt *Runtime) Accept(id string, how Resumption) (*sessions.SessionArtifactContext, error) {
	return rt.takeUp(id, func(r *run) error {
		_, err := r.accept(how)
		return err
	})
}

func (rt *Runtime) takeUp(id string, work func(*run) error) (state *sessions.SessionArtifactContext, err error) {
	session, err := rt.Store.Open(id, rt.Hooks)
	if err != nil {
		return nil, err
	}
	inv, err := rt.investigation(session.State.Start.Kind)
	if err != nil {
		return session.State, closeAfter(err, session)
	}
	r := rt.newRun(inv, session)
	defer func() { state, err = r.close(err) }() // also for a caller that survives a panic
	return nil, work(r)
}

// accept records what was asked, and reports whether there is work to do.
func (r *run) accept(how Resumption) (due bool, _ error) {
	// Lost reads can be made again, but a lost event may have been an action.
	acts := slices.ContainsFunc(r.investigation.Tools, func(tool Binding) bool { return tool.Action })
	if lost := r.session.Lost(); lost > 0 && (acts || r.state.Status == sessions.Complete) {
		return false, sessions.LostError(r.state, lost)
	}
	how, err := r.outstanding(how)
	if err != nil {
		return false, err
	}
	if r.state.Status == sessions.Complete && how.Outcome == "" && (!how.RetryFailed || len(r.state.Report().Checks(artifacts.Failed)) == 0) {
		return false, r.session.Sync() // the run that finished the session may have died before its last
	}
	resumed, err := r.resumption()
	if err != nil {
		return false, err
	}
	resumed.RetryFailed = how.RetryFailed && r.state.Asking() == nil
	if how.Outcome != "" {
		if err := r.decideOutcome(how); err != nil {
			return false, err
		}
	}
	return true, r.session.Append("", resumed)
}

// resumption returns the event with which this build takes the session up, if it may.
func (r *run) resumption() (resumed transcripts.ResumeStarted, err error) {
	if r.Store.Foreign(r.state.ID) {
		return resumed, fmt.Errorf("session %s: %w", r.state.ID, sessions.ErrForeign)
	}
	if err := r.refusal(); err != nil {
		return resumed, err
	}
	resumed = transcripts.ResumeStarted{Offline: r.Offline, NoThirdParty: r.NoThirdParty, Build: r.thisBuild()}
	if r.state.Asking() == nil { // a question must not change the verdict
		resumed.Upgrade, err = r.upgrade()
	}
	return resumed, err
}

func (r *run) goOn(ctx context.Context) error {
	if (r.state.Retries+len(r.state.Upgrades)+len(r.state.Amendments) > 0 || r.state.Start.Fork != nil) && r.state.Asking() == nil {
		if err := r.recall(); err != nil {
			return err
		}
	}
	if err := r.settleOpen(ctx); err != nil {
		return err
	}
	if err := r.readableInput(); err != nil && r.state.Step != "" {
		return r.fail(transcripts.CodeIncompatible, err.Error())
	}
	return r.steps(ctx)
}

// outstanding takes from how what the transcript has overtaken. An outcome is a
// word on one making of an action, and never on a later one.
func (r *run) outstanding(how Resumption) (Resumption, error) {
	if !how.once() || how.Seen == 0 || how.Seen >= r.state.Seq {
		return how, nil
	}
	_, err := r.Store.Scan(r.state.ID, func(before *sessions.SessionArtifactContext, event transcripts.Event, data transcripts.Data) error {
		if event.Seq <= how.Seen {
			return nil
		}
		switch data := data.(type) {
		case transcripts.OutcomeDecided:
			how.Outcome = ""
		case transcripts.ToolResult:
			if request := before.Call(data.Key).Request; request != nil && request.Action {
				how.Outcome = ""
			}
		case transcripts.ResumeStarted:
			how.RetryFailed = how.RetryFailed && !data.RetryFailed
		}
		return nil
	})
	return how, err
}

func (r *run) decideOutcome(how Resumption) error {
	call, err := unsettled(r.state, how.Outcome)
	if err != nil {
		return err
	}
	return r.append(transcripts.OutcomeDecided{Call: call, Done: how.Outcome == Done, By: how.By})
}
