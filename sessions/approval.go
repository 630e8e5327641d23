package sessions

import (
	"errors"
	"slices"
	"time"

	"github.com/casebook/casebook/transcripts"
)

// Approval is the proposal that stands now.
type Approval struct {
	transcripts.Proposal
	// Decision is nil while nobody has approved or denied it.
	Decision *Decision
	// Changed reports that the session has proposed another action before.
	Changed bool
}

// Decision is a person's answer to a proposal.
type Decision struct {
	transcripts.ApprovalResolved
	Time time.Time `json:"time"`
}

// Approval returns the proposal that stands now: a finished session's action, or
// a call that waits for permission. A decision on an earlier one has no force.
func (c *SessionArtifactContext) Approval() (Approval, bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.proposal == nil {
		return Approval{}, false
	}
	approval := Approval{Proposal: *c.proposal, Changed: len(c.proposed) > 1}
	if decision, ok := c.decisions[c.proposal.Digest]; ok {
		approval.Decision = &decision
	}
	return approval, true
}

// Decision returns the latest answer to the proposal with that digest.
func (c *SessionArtifactContext) Decision(digest string) (Decision, bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	decision, ok := c.decisions[digest]
	return decision, ok
}

func (c *SessionArtifactContext) propose(proposal *transcripts.Proposal) {
	c.proposal = proposal
	if proposal != nil && !slices.Contains(c.proposed, proposal.Digest) {
		c.proposed = append(c.proposed, proposal.Digest)
	}
}

func (c *SessionArtifactContext) resolve(event transcripts.Event, resolved transcripts.ApprovalResolved) error {
	if c.proposal == nil || c.proposal.Digest != resolved.Digest {
		return errors.New("it decides on an action that is not the one proposed")
	}
	c.decisions[resolved.Digest] = Decision{ApprovalResolved: resolved, Time: event.Time}
	return nil
}

// Decided reports whether the session is blocked on a call that a person has since
// denied, or approved with an approval that still stands. A resume will unblock it.
func (c *SessionArtifactContext) Decided(now time.Time) bool {
	approval, _ := c.Approval()
	d := approval.Decision
	return c.Status == Blocked && c.Failure.Code == transcripts.CodeAwaitsApproval && d != nil && (!d.Approved || now.Before(d.Expires))
}
