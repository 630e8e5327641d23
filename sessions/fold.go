package sessions

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/casebook/casebook/checkpoints"
	"github.com/casebook/casebook/internal/base/recorded"
	"github.com/casebook/casebook/sessions/artifacts"
	"github.com/casebook/casebook/transcripts"
)

// offer is an artifact on its way to a checkpoint.
type offer struct {
	transcripts.VerifierRequest
	passed bool
}

// Apply folds in the next event. One that the runtime could not have written
// there, such as a checkpoint without a pass, is a *transcripts.DamageError.
func (c *SessionArtifactContext) Apply(event transcripts.Event) error {
	data, err := event.Decode()
	if err != nil {
		return err
	}
	return c.apply(event, data)
}

func (c *SessionArtifactContext) apply(event transcripts.Event, data transcripts.Data) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	var err error
	switch _, starts := data.(transcripts.SessionStarted); {
	case starts != (c.Seq == 0):
		err = errors.New("session_started must come first, and only once")
	case event.Step == "":
		err = c.applyToSession(event, data)
	case event.Step != c.Step:
		err = fmt.Errorf("it belongs to step %q, which is not the one under way", event.Step)
	default:
		err = c.applyToStep(event, data)
	}
	if err != nil {
		return &transcripts.DamageError{Line: event.Seq, Reason: err.Error()}
	}
	c.Seq, c.Head, c.Updated = event.Seq, event.Hash, event.Time
	return nil
}

func (c *SessionArtifactContext) applyToSession(event transcripts.Event, data transcripts.Data) error {
	switch data := data.(type) {
	case transcripts.SessionStarted:
		return c.begin(event, data)
	case transcripts.ResumeStarted:
		return c.resume(event, data)
	case transcripts.SessionFinished:
		if c.Step != "" {
			return fmt.Errorf("the session finishes before step %q has", c.Step)
		}
		if c.asking {
			c.endQuestion(nil)
			break
		}
		c.Status = Complete
		c.propose(data.Proposal)
		c.withdraw()
		maps.DeleteFunc(c.artifacts, func(_ string, a Artifact) bool { return a.Stale })
	case transcripts.ApprovalResolved:
		return c.resolve(event, data)
	case transcripts.ProposalRenewed:
		return c.renew(event, data)
	case transcripts.NoteAdded:
		c.Notes = append(c.Notes, Note{NoteAdded: data, Time: event.Time})
	case transcripts.CaseClosed:
		return c.close(event, data)
	case transcripts.QuestionAsked:
		return c.ask(event, data)
	case transcripts.LogRecovered:
	default:
		return fmt.Errorf("%s names no step", event.Type)
	}
	return nil
}

func (c *SessionArtifactContext) applyToStep(event transcripts.Event, data transcripts.Data) error {
	switch data := data.(type) {
	case transcripts.StepStarted:
		c.offered = nil
		if len(c.calls) == 0 {
			c.Heard = len(c.Notes)
		}
	case transcripts.VerifierRequest:
		c.offered = &offer{VerifierRequest: data}
	case transcripts.VerifierResult:
		if c.offered == nil {
			return errors.New("it verifies no artifact")
		}
		c.offered.passed = data.Status == transcripts.Pass
	case transcripts.CheckpointWritten:
		return c.commit(event, data)
	case transcripts.StepFailed:
		if c.asking {
			c.endQuestion(&data.Failure)
			break
		}
		c.Status, c.Failure = Failed, &data.Failure
	default:
		return c.applyToCall(event, data)
	}
	return nil
}

func (c *SessionArtifactContext) begin(event transcripts.Event, start transcripts.SessionStarted) error {
	if len(start.Steps) == 0 {
		return errors.New("the session has no steps")
	}
	c.ID, c.Start, c.Started, c.AsOf = event.Session, start, event.Time, event.Time
	if start.Fork != nil {
		c.AsOf = start.Fork.AsOf
	}
	c.Status, c.Step, c.Round = Incomplete, start.Steps[0], 1
	c.artifacts = map[string]Artifact{}
	c.evidence = map[artifacts.EvidenceID]artifacts.Evidence{}
	c.calls = map[string]CallState{}
	c.actions = map[string]CallState{}
	c.waits = map[string]time.Time{}
	c.decisions = map[string]Decision{}
	return nil
}

func (c *SessionArtifactContext) resume(event transcripts.Event, resumed transcripts.ResumeStarted) error {
	if c.asking && resumed.Restarts() {
		return errors.New("it starts the steps again while a question is being answered")
	}
	if resumed.Amendment != nil {
		if err := c.amend(event, *resumed.Amendment); err != nil {
			return err
		}
	}
	if upgrade := resumed.Upgrade; upgrade != nil {
		if len(upgrade.Steps) == 0 {
			return errors.New("the upgrade has no steps")
		}
		c.Upgrades = append(c.Upgrades, Upgrade{Time: event.Time, From: c.Start.Build, To: resumed.Build, Reason: upgrade.Reason})
		c.Start.Steps, c.Start.Skills, c.Start.Build = upgrade.Steps, upgrade.Skills, resumed.Build
	}
	c.Status, c.Failure = Incomplete, nil
	c.Start.Unknown = cmp.Or(c.Start.Unknown, resumed.Unknown)
	c.restrict(resumed.Offline, resumed.NoThirdParty)
	if resumed.RetryFailed {
		c.Retries++
	}
	if resumed.Restarts() {
		c.rewind()
	}
	return nil
}

// restrict turns privacy settings on. Only the end of a question turns its own off.
func (c *SessionArtifactContext) restrict(offline, noThirdParty bool) {
	settings := &c.Start.Settings
	settings.Offline, settings.NoThirdParty = settings.Offline || offline, settings.NoThirdParty || noThirdParty
}

// rewind goes back to the first step.
func (c *SessionArtifactContext) rewind() {
	c.Step, c.Round = c.Start.Steps[0], 1
	c.forgetStep()
	for step, artifact := range c.artifacts {
		artifact.Stale = true
		c.artifacts[step] = artifact
	}
}

// commit makes the artifact that passed visible, with the evidence that it cites.
func (c *SessionArtifactContext) commit(event transcripts.Event, data transcripts.CheckpointWritten) error {
	if c.offered == nil || !c.offered.passed {
		return errors.New("it is a checkpoint of no artifact that passed")
	}
	if data.Next != "" && !slices.Contains(c.Start.Steps, data.Next) {
		return fmt.Errorf("the session has no step %q", data.Next)
	}
	for _, call := range c.calls {
		if call.Open() && event.V > 1 { // format version 1 allowed it
			return fmt.Errorf("it is a checkpoint while the action %s has no outcome", call.Asked.Tool)
		}
	}
	var carrier struct {
		Report artifacts.Report `json:"report"`
	}
	if err := recorded.Decode(c.offered.Artifact, &carrier); err != nil {
		return fmt.Errorf("the artifact's report cannot be read: %w", err)
	}
	found := c.callEvidence()
	for _, id := range c.offered.Cites {
		if evidence, ok := found[id]; ok {
			c.evidence[id] = evidence
		} else if _, ok := c.evidence[id]; !ok {
			return fmt.Errorf("the artifact cites %s, which no tool made", id)
		}
	}
	if c.asking {
		c.Asking().Answer = &carrier.Report
	} else {
		c.artifacts[event.Step] = Artifact{Step: event.Step, Data: c.offered.Artifact, Report: carrier.Report}
	}
	c.checkpoint = checkpoints.Checkpoint{
		Session: c.ID, Seq: event.Seq, Hash: event.Hash, Time: event.Time, Step: event.Step, Next: data.Next,
	}
	c.Step, c.Round = data.Next, data.NextRound
	c.forgetStep()
	return nil
}

// forgetStep drops all of the step under way but its open actions, which must be settled.
func (c *SessionArtifactContext) forgetStep() {
	if c.offered = nil; !c.asking {
		c.proposal = nil
	}
	maps.DeleteFunc(c.calls, func(_ string, call CallState) bool { return !call.Open() })
	for key, call := range c.calls {
		call.Carried = true
		c.calls[key] = call
	}
	clear(c.waits)
	c.told = nil
}
