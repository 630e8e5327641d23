package sessions

import (
	"errors"
	"maps"
	"time"

	"github.com/casebook/casebook/sessions/artifacts"
	"github.com/casebook/casebook/transcripts"
)

// An Amendment is one time that a finished case was reasoned again, with what it had concluded until then.
type Amendment struct {
	Time       time.Time
	By, Reason string
	Fresh      bool

	Verdict  artifacts.Verdict
	Triggers []artifacts.Trigger
	Proposal *transcripts.Proposal
}

// Previous returns a step's artifact as it stood before the last amendment.
func (c *SessionArtifactContext) Previous(step string) (Artifact, bool) {
	artifact, ok := c.previous[step]
	return artifact, ok
}

// Reversals counts the amendments after which the verdict named another label or cause.
// One that is still under way does not count.
func (c *SessionArtifactContext) Reversals() int { return c.ReversalsSince(time.Time{}) }

// ReversalsSince counts those that were begun after a time.
func (c *SessionArtifactContext) ReversalsSince(t time.Time) (n int) {
	after := c.Report().Verdict
	for i := len(c.Amendments) - 1; i >= 0 && c.Amendments[i].Time.After(t); i-- {
		before := &c.Amendments[i].Verdict
		if after != nil && !before.Agrees(*after) {
			n++
		}
		after = before
	}
	return n
}

func (c *SessionArtifactContext) amend(event transcripts.Event, amended transcripts.Amendment) error {
	report := c.Report()
	if c.Status != Complete || report.Verdict == nil {
		return errors.New("it amends a case that has no final verdict")
	}
	c.Amendments = append(c.Amendments, Amendment{
		Time: event.Time, By: amended.By, Reason: amended.Reason, Fresh: amended.Fresh,
		Verdict: *report.Verdict, Triggers: report.Triggers(), Proposal: c.proposal,
	})
	c.Start.Input, c.previous = amended.Input, maps.Clone(c.artifacts)
	if amended.Fresh {
		c.AsOf = event.Time
	}
	return nil
}

// withdraw ends the approval of an action that the last amendment has dropped, so that
// it does not come back into force if the action does. A denial stands.
func (c *SessionArtifactContext) withdraw() {
	if len(c.Amendments) == 0 {
		return
	}
	was := c.Amendments[len(c.Amendments)-1].Proposal
	if was != nil && c.decisions[was.Digest].Approved && (c.proposal == nil || c.proposal.Digest != was.Digest) {
		c.setAside(was.Digest)
	}
}
