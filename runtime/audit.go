package runtime

import (
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/casebook/casebook/sessions"
	"github.com/casebook/casebook/transcripts"
	"github.com/casebook/casebook/verifiers"
)

// Audit checks that a stored session is whole, and changes nothing: the chain, the
// order of events, each event's schema and the checkpoint file. An artifact is held
// to its schema only if it was made with the schemas that this build has, since to
// be of another revision is no damage. If head is not empty it must be the hash of
// one of the events, which proves that nothing up to there was rewritten.
func (rt *Runtime) Audit(id, head string) (sessions.Inspection, error) {
	var offered json.RawMessage
	headFound := head == ""
	found, err := rt.Store.Inspect(id, func(before *sessions.SessionArtifactContext, event transcripts.Event, data transcripts.Data) error {
		headFound = headFound || strings.EqualFold(event.Hash, head)
		fault := eventFault(event, data)
		switch data := data.(type) {
		case transcripts.VerifierRequest:
			offered = data.Artifact
		case transcripts.CheckpointWritten:
			if fault == nil {
				fault = rt.artifactFault(before, offered)
			}
		}
		if fault != nil {
			return &transcripts.DamageError{Line: event.Seq, Reason: fmt.Sprintf("its %s breaks a schema: %v", event.Type, fault)}
		}
		return nil
	})
	switch {
	case err != nil:
	case found.Lost > 0:
		err = sessions.LostError(found.State, found.Lost)
	case !headFound:
		err = fmt.Errorf("session %s has no event with the hash %s, so it was rewritten or cut short since that head was taken", id, head)
	}
	return found, err
}

// eventFault holds an event to its schema, apart from members that a later build added.
func eventFault(event transcripts.Event, data transcripts.Data) error {
	faults, err := verifiers.SchemaOf(reflect.TypeOf(data)).Validate(event.Data)
	start, _ := data.(transcripts.SessionStarted)
	faults = slices.DeleteFunc(faults, func(fault string) bool {
		return strings.Contains(fault, "additionalProperties") || start.Unknown != "" && strings.HasPrefix(fault, "/settings/")
	})
	if len(faults) > 0 {
		return errors.New(strings.Join(faults, "; "))
	}
	return err
}

// artifactFault holds the artifact of the step under way to its schema, if this build has it.
func (rt *Runtime) artifactFault(state *sessions.SessionArtifactContext, artifact json.RawMessage) error {
	for _, inv := range rt.Investigations {
		if step, err := inv.step(state.Step); err == nil && inv.Kind == state.Start.Kind && inv.SchemaDigest() == state.Start.Build.Schemas {
			return fits(verifiers.SchemaOf(step.artifact), artifact)
		}
	}
	return nil
}
