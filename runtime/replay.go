package runtime

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/casebook/casebook/internal/base/jsondiff"
	"github.com/casebook/casebook/internal/base/text"
	"github.com/casebook/casebook/sessions"
	"github.com/casebook/casebook/sessions/artifacts"
	"github.com/casebook/casebook/transcripts"
)

// Difference is a place where a replay left its transcript.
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

// Comparison is what a replay found besides a changed conclusion.
type Comparison struct {
	// State is the session as it was recorded. It is nil if it cannot be read.
	State *sessions.SessionArtifactContext
	// Wording has the first difference of each step whose conclusions are unchanged.
	Wording []*Difference
	// Build says how this build differs from the one that ran the session, or is empty.
	Build string
}

// Compare runs every step of a transcript again, with today's code, on the results
// that were recorded. It calls no tool, writes nothing and needs no store. Its error
// is a *Difference if a step now asks, concludes or verifies something else.
func (rt *Runtime) Compare(ctx context.Context, transcript io.Reader) (Comparison, error) {
	r := &replay{Runtime: rt, state: new(sessions.SessionArtifactContext)}
	state, err := sessions.Fold(transcripts.NewReader(transcript), func(before *sessions.SessionArtifactContext, event transcripts.Event, data transcripts.Data) error {
		if resumed, _ := data.(transcripts.ResumeStarted); resumed.Upgrade != nil {
			r.changed = nil // the steps that follow replace those of the earlier build
		}
		if r.changed == nil {
			r.at = Difference{Line: event.Seq, Step: event.Step, Round: before.Round}
			err := r.check(ctx, &event, data)
			if changed, ok := errors.AsType[*Difference](err); ok {
				r.changed = r.placed(changed)
			} else if err != nil {
				return err
			}
		}
		return r.state.Apply(event)
	})
	if r.State = state; err == nil && r.changed != nil {
		err = r.changed
	}
	return r.Comparison, err
}

// Replay is [Runtime.Compare], for which changed wording is a *Difference too.
func (rt *Runtime) Replay(ctx context.Context, transcript io.Reader) (*sessions.SessionArtifactContext, error) {
	compared, err := rt.Compare(ctx, transcript)
	if err == nil && len(compared.Wording) > 0 {
		return nil, compared.Wording[0]
	}
	return compared.State, err
}

// replay is the world as a transcript remembers it.
type replay struct {
	*Runtime
	Comparison
	investigation Investigation
	// state is the transcript's, but with today's artifacts, which later steps read.
	state    *sessions.SessionArtifactContext
	verified transcripts.VerifierResult // of the artifact last replayed
	// prompts has the keys of the calls to models in the step under way, in order.
	prompts []string
	// answered has the keys of the recorded calls that the attempt has been given.
	answered sync.Map
	// otherRevision says that another revision of the investigation ran these steps.
	otherRevision bool
	// at is the place of the event being checked.
	at Difference
	// changed is the first changed conclusion since the session began or was upgraded.
	changed *Difference
}

func (r *replay) placed(d *Difference) *Difference {
	d.Line, d.Step, d.Round = r.at.Line, r.at.Step, r.at.Round
	return d
}

// check replays the step that an event ends. It puts today's artifact into an offer.
func (r *replay) check(ctx context.Context, event *transcripts.Event, data transcripts.Data) (err error) {
	switch data := data.(type) {
	case transcripts.SessionStarted:
		if r.investigation, err = r.Runtime.investigation(data.Kind); err != nil {
			return err
		}
		return r.begin(data.Build, data.Steps)
	case transcripts.ResumeStarted:
		if data.Restarts() {
			r.prompts = nil
		}
		if data.Upgrade != nil {
			return r.begin(data.Build, data.Upgrade.Steps)
		}
	case transcripts.CheckpointWritten, transcripts.QuestionAsked:
		r.prompts = nil
	case transcripts.PermissionDecision:
		if slices.Contains(modelTools, data.Tool) && !slices.Contains(r.prompts, data.Key) {
			r.prompts = append(r.prompts, data.Key)
		}
	case transcripts.VerifierRequest:
		if data, err = r.step(ctx, data, ""); err == nil {
			event.Data, err = transcripts.Marshal(data)
		}
	case transcripts.StepFailed:
		if data.Code != transcripts.CodeNotVerified && data.Code != transcripts.CodeIncompatible {
			_, err = r.step(ctx, transcripts.VerifierRequest{}, data.Code)
		}
	case transcripts.VerifierResult:
		if data.Status != r.verified.Status {
			return differ("verification", string(data.Status), strings.TrimSpace(string(r.verified.Status)+" "+objections(r.verified)))
		}
	}
	return err
}

func (r *replay) begin(build transcripts.Build, recorded []string) error {
	r.Build, r.Wording = buildChange(build, r.build(r.investigation)), nil
	r.otherRevision = max(build.Revision, 1) != r.build(r.investigation).Revision
	if steps := r.investigation.stepNames(); !slices.Equal(steps, recorded) {
		return differ("the list of steps", strings.Join(recorded, ", "), strings.Join(steps, ", "))
	}
	return nil
}

// step replays the step under way, which is recorded to have made an offer or
// to have failed with the given code.
func (r *replay) step(ctx context.Context, recorded transcripts.VerifierRequest, code string) (offer transcripts.VerifierRequest, _ error) {
	attempt, err := newAttempt(ctx, r, r.investigation, r.state)
	if err != nil {
		return offer, err
	}
	r.answered.Clear()
	offer, failure := attempt.think()
	switch unreadable, stopped := errors.AsType[incompatibility](attempt.stopped); {
	case stopped:
		return offer, differ("how it ends", cmp.Or(code, "an artifact"), unreadable.Error())
	case attempt.stopped != nil:
		return offer, attempt.stopped
	case failure != nil && failure.Code == code:
		return offer, nil
	case failure != nil:
		return offer, differ("how it ends", cmp.Or(code, "an artifact"), failure.Message)
	case code != "":
		return offer, differ("how it ends", "the failure "+code, "an artifact")
	}
	if err := r.compareArtifacts(recorded.Artifact, offer.Artifact); err != nil {
		return offer, err
	}
	if recorded.Again != offer.Again {
		return offer, differ("the step that it goes back to", fmt.Sprintf("%q", recorded.Again), fmt.Sprintf("%q", offer.Again))
	}
	for _, call := range r.state.Calls() {
		if _, asked := r.answered.Load(call.Asked.Key); !asked && !r.otherRevision && !call.Carried && !strings.HasSuffix(call.Asked.Key, searchSuffix) {
			return offer, differ("its calls", call.Asked.Tool+" "+string(call.Asked.Args), jsondiff.Absent)
		}
	}
	r.verified = attempt.verify(offer.Artifact)
	return offer, nil
}

// compareArtifacts returns a changed conclusion, and notes any other change.
func (r *replay) compareArtifacts(recorded, replayed json.RawMessage) error {
	wording, err := firstDifference(recorded, replayed)
	if wording == nil {
		return err
	}
	if changed, err := firstDifference(r.conclusions(recorded), r.conclusions(replayed)); err != nil {
		return err
	} else if changed != nil {
		return changed
	}
	r.Wording = append(r.Wording, r.placed(wording))
	return nil
}

func firstDifference(recorded, replayed json.RawMessage) (*Difference, error) {
	change, err := jsondiff.First(recorded, replayed)
	if change == nil {
		return nil, err
	}
	if change.Others > 0 {
		change.Path += fmt.Sprintf(" (and %s)", text.Count(change.Others, "other field"))
	}
	return differ(change.Path, change.Old, change.New), nil
}

// conclusions encodes an artifact's report without its prose.
func (r *replay) conclusions(artifact json.RawMessage) json.RawMessage {
	var carrier struct {
		Report artifacts.Report `json:"report"`
	}
	_ = json.Unmarshal(artifact, &carrier) // the fold refuses a report that cannot be read
	if carrier.Report = carrier.Report.Conclusions(); r.otherRevision {
		carrier.Report = verdictAndFindings(carrier.Report)
	}
	encoded, _ := json.Marshal(carrier) // what was decoded encodes
	return encoded
}

func (r *replay) answer(_ context.Context, q question) (sessions.CallState, error) {
	call := r.state.Call(q.Key)
	if !call.Ended() && slices.Contains(modelTools, q.Tool) {
		call = r.nextPrompt(q.Tool) // a prompt quotes the findings, so it is reworded with them
	}
	if !call.Ended() && r.otherRevision {
		call = r.standIn(q)
	}
	if !call.Ended() {
		return call, r.unrecorded(q)
	}
	r.answered.Store(call.Asked.Key, true)
	return call, nil
}

func (r *replay) nextPrompt(tool string) sessions.CallState {
	for _, key := range r.prompts {
		if _, used := r.answered.Load(key); !used && r.state.Call(key).Asked.Tool == tool {
			return r.state.Call(key)
		}
	}
	return sessions.CallState{}
}

// unrecorded describes a call that has no recorded answer. Of the recorded calls to
// the same tool, the closest shows best what changed.
func (r *replay) unrecorded(q question) *Difference {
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
		return differ(fmt.Sprintf("the argument %s of %s", closest.Path, q.Tool), closest.Old, closest.New)
	}
	return differ("its calls", jsondiff.Absent, q.Tool+" "+string(q.args))
}

func (r *replay) wait(context.Context, string, time.Duration) error { return nil }

func (r *replay) tell(transcripts.ModelStep) error { return nil }
