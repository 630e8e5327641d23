package runtime

import (
	"bytes"
	"encoding/json"
	"errors"
	"maps"
	"slices"

	"github.com/casebook/casebook/sessions"
	"github.com/casebook/casebook/transcripts"
)

// askedFor is the same for two calls that differ only in the order of their members.
func askedFor(tool string, args json.RawMessage) string {
	var value any
	decoder := json.NewDecoder(bytes.NewReader(args))
	decoder.UseNumber()
	if decoder.Decode(&value) == nil {
		args, _ = json.Marshal(value) // what was decoded encodes
	}
	return transcripts.CallKey(tool, args, 0)
}

// reads are the results of calls that only read, by askedFor.
type reads map[string]sessions.CallState

// gather takes the results of the step that an event ends, or starts afresh.
func (a reads) gather(before *sessions.SessionArtifactContext, data transcripts.Data) {
	resumed, _ := data.(transcripts.ResumeStarted)
	if _, commits := data.(transcripts.CheckpointWritten); !commits && !resumed.Restarts() {
		return
	}
	for _, call := range before.Calls() {
		if call.Result != nil && call.Asked.Poll == 0 {
			a[askedFor(call.Asked.Tool, call.Asked.Args)] = call
		}
	}
}

// recall gathers what the session knew when its steps were last started again. The
// state holds only the unfinished step's calls, so this reads the transcript once more.
func (r *run) recall() error {
	kept, err := r.inherit()
	if err != nil {
		return err
	}
	r.earlier, r.beforeUpgrade = maps.Clone(kept), map[string]bool{}
	_, err = r.Store.Scan(r.state.ID, func(before *sessions.SessionArtifactContext, _ transcripts.Event, data transcripts.Data) error {
		kept.gather(before, data)
		resumed, _ := data.(transcripts.ResumeStarted)
		if resumed.Restarts() {
			// Evidence is added to what was known, whole or not. Anything else asks again for what is partial.
			if resumed.Amendment == nil || resumed.Amendment.Fresh {
				maps.DeleteFunc(kept, func(_ string, call sessions.CallState) bool { return call.Result.Partial })
			}
			r.earlier = maps.Clone(kept)
		}
		if resumed.Upgrade != nil {
			for _, action := range before.Actions() {
				r.beforeUpgrade[action.Asked.Key] = true
			}
		}
		return nil
	})
	return err
}

// inherit returns what a fork may use of the session that it runs again. If that has
// been deleted, all is read again, and each action needs a person's approval.
func (r *run) inherit() (reads, error) {
	kept := reads{}
	if r.state.Start.Fork == nil {
		return kept, nil
	}
	of, err := r.Store.Scan(r.state.Start.Fork.Of, func(before *sessions.SessionArtifactContext, _ transcripts.Event, data transcripts.Data) error {
		kept.gather(before, data)
		return nil
	})
	if _, deleted := errors.AsType[*sessions.NotFoundError](err); deleted {
		return reads{}, nil
	} else if err != nil {
		return nil, err
	}
	sameModels := slices.Equal(of.Start.Settings.Models, r.state.Start.Settings.Models)
	maps.DeleteFunc(kept, func(_ string, call sessions.CallState) bool {
		// A child has its parent's settings, so its result depends on them all.
		return call.Asked.Tool == investigate.Name || !sameModels && slices.Contains(modelTools, call.Asked.Tool)
	})
	r.inherited, err = r.actionsBehind(of)
	return kept, err
}

// actionsBehind returns the actions that took effect in a session, and in those that it is a fork of.
func (r *run) actionsBehind(of *sessions.SessionArtifactContext) (made []sessions.CallState, err error) {
	for seen := map[string]bool{}; !seen[of.ID]; { // imported sessions could name each other
		seen[of.ID] = true
		made = append(made, slices.DeleteFunc(of.Actions(), func(call sessions.CallState) bool { return !call.TookEffect() })...)
		if of.Start.Fork == nil {
			break
		}
		of, err = r.Store.Read(of.Start.Fork.Of)
		if _, deleted := errors.AsType[*sessions.NotFoundError](err); deleted {
			break
		} else if err != nil {
			return nil, err
		}
	}
	return made, nil
}
