package runtime

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/casebook/casebook/internal/base/jsondiff"
	"github.com/casebook/casebook/internal/base/text"
	"github.com/casebook/casebook/sessions"
	"github.com/casebook/casebook/transcripts"
)

// Difference is the first place where a replay left its transcript.
type Difference struct {
	// Line is that of the recorded event, in the given step and round.
	Line  int    `json:"line"`
	Step  string `json:"step"`
	Round int    `json:"round"`
	// What names the thing that differs, such as a field of the artifact.
	What     string `json:"what"`
	Recorded string `json:"recorded"`
	Replayed string `json:"replayed"`
}

func (d *Difference) Error() string {
	return fmt.Sprintf("step %s (round %d, line %d) differs in %s: recorded %s, replayed %s",
		d.Step, d.Round, d.Line, d.What, d.Recorded, d.Replayed)
}

func differ(what, recorded, replayed string) *Difference {
	const quoted = 400
	return &Difference{What: what, Recorded: text.Clip(recorded, quoted), Replayed: text.Clip(replayed, quoted)}
}

// Replay runs every step of a transcript again, with today's code, on the
// results that were recorded. It calls no tool, writes nothing and needs no
// store. Its error is a *Difference if a step now asks, makes or verifies
// something else.
func (rt *Runtime) Replay(ctx context.Context, transcript io.Reader) (*sessions.SessionArtifactContext, error) {
	r := &replay{Runtime: rt}
	return sessions.Fold(transcripts.NewReader(transcript), func(before *sessions.SessionArtifactContext, event transcripts.Event, data transcripts.Data) error {
		r.state = before
		err := r.check(ctx, data)
		if difference, ok := errors.AsType[*Difference](err); ok {
			difference.Line, difference.Step, difference.Round = event.Seq, event.Step, before.Round
		}
		return err
	})
}

// replay is the world as a transcript remembers it.
type replay struct {
	*Runtime
	investigation Investigation
	state         *sessions.SessionArtifactContext
	verified      transcripts.VerifierResult // of the artifact last replayed
}

func (r *replay) check(ctx context.Context, data transcripts.Data) (err error) {
	switch data := data.(type) {
	case transcripts.SessionStarted:
		if r.investigation, err = r.Runtime.investigation(data.Kind); err != nil {
			return err
		}
		if steps := r.investigation.stepNames(); !slices.Equal(steps, data.Steps) {
			return differ("the list of steps", strings.Join(data.Steps, ", "), strings.Join(steps, ", "))
		}
	case transcripts.VerifierRequest:
		return r.step(ctx, data, "")
	case transcripts.StepFailed:
		if data.Code != transcripts.CodeNotVerified {
			return r.step(ctx, transcripts.VerifierRequest{}, data.Code)
		}
	case transcripts.VerifierResult:
		if data.Status != r.verified.Status {
			return differ("verification", string(data.Status), strings.TrimSpace(string(r.verified.Status)+" "+objections(r.verified)))
		}
	}
	return nil
}

// step replays the step under way, which is recorded to have made an offer or
// to have failed with the given code.
func (r *replay) step(ctx context.Context, recorded transcripts.VerifierRequest, code string) error {
	attempt, err := newAttempt(ctx, r, r.investigation, r.state)
	if err != nil {
		return err
	}
	offer, failure := attempt.think()
	switch {
	case attempt.stopped != nil:
		return attempt.stopped
	case failure != nil && failure.Code == code:
		return nil
	case failure != nil:
		return differ("how it ends", cmp.Or(code, "an artifact"), failure.Message)
	case code != "":
		return differ("how it ends", "the failure "+code, "an artifact")
	}
	change, err := jsondiff.First(recorded.Artifact, offer.Artifact)
	if err != nil {
		return err
	}
	if change != nil {
		if change.Others > 0 {
			change.Path += fmt.Sprintf(" (and %s)", text.Count(change.Others, "other field"))
		}
		return differ(change.Path, change.Old, change.New)
	}
	if recorded.Again != offer.Again {
		return differ("the step that it goes back to", fmt.Sprintf("%q", recorded.Again), fmt.Sprintf("%q", offer.Again))
	}
	for _, call := range r.state.Calls() {
		if _, asked := attempt.asked[call.Asked.Key]; !asked && !strings.HasSuffix(call.Asked.Key, searchSuffix) {
			return differ("its calls", call.Asked.Tool+" "+string(call.Asked.Args), jsondiff.Absent)
		}
	}
	r.verified = attempt.verify(offer.Artifact)
	return nil
}

func (r *replay) answer(_ context.Context, q question) (sessions.CallState, error) {
	if call := r.state.Call(q.Key); call.Ended() {
		return call, nil
	}
	// Of the recorded calls to the same tool, the closest shows best what changed.
	var closest *jsondiff.Difference
	for _, call := range r.state.Calls() {
		if call.Asked.Tool != q.Tool {
			continue
		}
		if change, _ := jsondiff.First(call.Asked.Args, q.args); change != nil && (closest == nil || change.Others < closest.Others) {
			closest = change
		}
	}
	if closest != nil {
		return sessions.CallState{}, differ(fmt.Sprintf("the argument %s of %s", closest.Path, q.Tool), closest.Old, closest.New)
	}
	return sessions.CallState{}, differ("its calls", jsondiff.Absent, q.Tool+" "+string(q.args))
}

func (r *replay) wait(context.Context, string, time.Duration) error { return nil }

func (r *replay) tell(transcripts.ModelStep) error { return nil }
