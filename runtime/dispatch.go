package runtime

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/casebook/casebook/sessions"
	"github.com/casebook/casebook/transcripts"
)

const (
	// delegatedItems bounds the items of a batch that are with the Delegate at a time.
	delegatedItems = 512
	// relayEvery is how often a delegated session is looked at until it is taken up.
	relayEvery = 200 * time.Millisecond
)

// Dispatch is [Runtime.Resume], done by the Delegate if there is one. The hooks
// see the events as they reach the transcript. A batch stays in this process and
// dispatches its items, so that no worker is ever taken up with waiting for another.
func (rt *Runtime) Dispatch(ctx context.Context, id string, how Resumption) (*sessions.SessionArtifactContext, error) {
	return rt.dispatch(ctx, id, how, rt.Hooks.Observe != nil)
}

func (rt *Runtime) dispatch(ctx context.Context, id string, how Resumption, watched bool) (*sessions.SessionArtifactContext, error) {
	if rt.Delegate == nil {
		return rt.Resume(ctx, id, how)
	}
	state, err := rt.Store.Read(id)
	if err != nil {
		return nil, err
	}
	if inv, err := rt.investigation(state.Start.Kind); err != nil || inv.isBatch() || rt.Store.Foreign(id) {
		return rt.Resume(ctx, id, how)
	}
	if how.Outcome == "" {
		how.By = ""
	} else if _, err := unsettled(state, how.Outcome); err != nil {
		return state, err
	}
	if how.once() {
		how.Seen = cmp.Or(how.Seen, state.Seq)
	} else if state.Status == sessions.Complete {
		return state, nil
	}

	if watched {
		defer rt.relay(ctx, id, state.Seq)()
	}
	delegated := rt.Delegate(ctx, id, how)
	after, err := rt.Store.Read(id)
	switch {
	case err != nil || delegated != nil:
		return cmp.Or(after, state), cmp.Or(ctx.Err(), err, delegated)
	case after.Status == sessions.Incomplete:
		return after, fmt.Errorf("session %s has not ended here: do the workers share this store?", id)
	case after.Status != sessions.Complete:
		return after, after.Failure
	}
	return after, nil
}

// relay shows the hooks what other processes append after the event seen, until
// stop has shown them the last of it.
func (rt *Runtime) relay(ctx context.Context, id string, seen int) (stop func()) {
	ctx, cancel := context.WithCancel(context.WithoutCancel(ctx))
	show := func(event transcripts.Event) error {
		if event.Seq <= seen {
			return nil
		}
		data, err := event.Decode()
		if seen = event.Seq; err == nil {
			rt.Hooks.Observe(event, data)
		}
		return err
	}
	var following sync.WaitGroup
	following.Go(func() {
		for last := false; !last; {
			select {
			case <-ctx.Done():
				last = true
			case <-time.After(relayEvery):
			}
			if err := rt.Store.Follow(ctx, id, show); err != nil && !errors.Is(err, context.Canceled) {
				return // the dispatch meets the same fault, and reports it
			}
		}
	})
	return func() {
		cancel()
		following.Wait()
	}
}
