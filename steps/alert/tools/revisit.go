package tools

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
	"time"

	"github.com/casebook/casebook/internal/alert/detect"
	"github.com/casebook/casebook/internal/alert/detect/digest"
	"github.com/casebook/casebook/internal/base/secrets"
	"github.com/casebook/casebook/internal/store/inputs"
	"github.com/casebook/casebook/sessions"
	"github.com/casebook/casebook/steps/alert"
	"github.com/casebook/casebook/steps/alert/internal/calls"
	"github.com/casebook/casebook/transcripts"
)

// The analyst's next questions. Their answers are too big for a transcript, so
// they read the session's inputs again, and add nothing to it.

// Event is one record of a log.
type Event struct {
	Time   time.Time `json:"time,omitzero"`
	Source string    `json:"source"`
	// Text has its credentials masked.
	Text string `json:"text"`
}

// Pivot gives yield every record in a session's inputs that names an address, a
// user or an address in a range, matched or not, in time order. A file that cannot
// be read to its end does not stop the rest, and is among unread.
func Pivot(ctx context.Context, state *sessions.SessionArtifactContext, value string, yield func(Event) error) (unread []error, err error) {
	input, err := inputOf(state)
	if err != nil {
		return nil, err
	}
	pivot, err := detect.NewPivot(value)
	if err != nil {
		return nil, err
	}
	defer pivot.Close()
	unopened, err := revisit(ctx, input, func(content inputs.Opened, options detect.Options) error {
		faults, err := pivot.Search(ctx, content, content.Size(), content.File.Name, options)
		unread = append(unread, faults...)
		return err
	})
	if err != nil {
		return nil, err
	}
	return append(unopened, unread...), pivot.List(func(s detect.PivotEvent) error { return yield(Event(s)) })
}

// WriteTimeline writes every match in a session's inputs, in time order, as the
// CSV or the JSON lines that Timesketch imports. Inputs that cannot be read are
// reported after the rest has been written.
func WriteTimeline(ctx context.Context, store *sessions.Store, id string, w io.Writer, jsonLines bool) error {
	// A brute force may show only when the files are taken together.
	var digests []digest.Digest
	var across []digest.Group // so may any other count
	state, err := store.Scan(id, func(_ *sessions.SessionArtifactContext, _ transcripts.Event, data transcripts.Data) error {
		var matches calls.Matches
		switch d := data.(type) {
		case transcripts.ResumeStarted:
			if d.Restarts() {
				digests, across = nil, nil
			}
		case transcripts.ToolResult:
			if d.Tool == calls.MatchLog.Name && json.Unmarshal(d.Result, &matches) == nil {
				if matches.Overview == "" {
					across = matches.Digest.Groups
				} else {
					digests = append(digests, matches.Digest)
				}
			}
		}
		return nil
	})
	if err != nil {
		return err
	}
	input, err := inputOf(state)
	if err != nil {
		return err
	}
	detector, err := new(toolbox).compile(ctx, input.Ruleset, state.Retries > 0)
	if err != nil {
		return err
	}
	known, timeline := digest.Merge(digests).Groups, new(detect.Timeline)
	defer timeline.Close()
	for _, g := range across {
		if slices.ContainsFunc(known, func(k digest.Group) bool { return calls.GroupKey(k) == calls.GroupKey(g) }) {
			continue
		}
		for _, m := range detect.CitedMatches(&g) {
			if err := timeline.Add(m); err != nil {
				return err
			}
		}
	}
	unopened, err := revisit(ctx, input, func(content inputs.Opened, options detect.Options) error {
		return detector.Matches(ctx, content, content.Size(), content.File.Name, options, known, timeline.Add)
	})
	if err != nil {
		return err
	}
	if jsonLines {
		return errors.Join(timeline.WriteJSONL(w), errors.Join(unopened...))
	}
	return errors.Join(timeline.WriteCSV(w), errors.Join(unopened...))
}

func inputOf(state *sessions.SessionArtifactContext) (input alert.Input, err error) {
	if state.Start.Kind != alert.Kind {
		return input, fmt.Errorf("session %s is of the kind %s, and only an alert has logs", state.ID, state.Start.Kind)
	}
	err = json.Unmarshal(state.Start.Input, &input)
	for i, source := range input.Sources {
		if source.Modified.IsZero() {
			input.Sources[i].Modified = state.AsOf
		}
	}
	return input, err
}

// revisit passes over the sources that are gone or have changed, and says why.
func revisit(ctx context.Context, input alert.Input, read func(inputs.Opened, detect.Options) error) (unopened []error, err error) {
	for _, source := range input.Sources {
		if source.Sample {
			continue
		}
		options, err := reading(input.Reading, source)
		if err != nil {
			return nil, err
		}
		if content, fault := open(ctx, source, false); fault != nil {
			unopened = append(unopened, fmt.Errorf("%s: %w", secrets.Mask(source.File.Name), fault))
		} else {
			err = errors.Join(read(content, options), content.Close())
		}
		if err = cmp.Or(ctx.Err(), err); err != nil {
			return nil, err
		}
	}
	return unopened, nil
}
