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
	// Earlier are the approvals of it that have since been withdrawn or replaced, oldest first.
	Earlier []Decision
	// Renewals are the times that it was renewed, oldest first.
	Renewals []Renewal
	// Changed reports that the session has proposed another action before.
	Changed bool
}

// Decision is a person's answer to a proposal.
type Decision struct {
	transcripts.ApprovalResolved
	Time time.Time `json:"time"`
}

// Renewal is a person's word that an expired proposal still holds.
type Renewal struct {
	transcripts.ProposalRenewed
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
	approval.Earlier = slices.DeleteFunc(slices.Clone(c.replaced), func(d Decision) bool { return d.Digest != approval.Digest })
	approval.Renewals = slices.DeleteFunc(slices.Clone(c.renewals), func(r Renewal) bool { return r.Digest != approval.Digest })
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
	c.setAside(resolved.Digest)
	c.decisions[resolved.Digest] = Decision{ApprovalResolved: resolved, Time: event.Time}
	return nil
}

func (c *SessionArtifactContext) renew(event transcripts.Event, renewed transcripts.ProposalRenewed) error {
	if c.proposal == nil || c.proposal.Digest != renewed.Digest {
		return errors.New("it renews an action that is not the one proposed")
	}
	if decision, ok := c.decisions[renewed.Digest]; ok && !decision.Approved {
		return errors.New("it renews an action that was denied")
	}
	c.setAside(renewed.Digest)
	c.proposal = &transcripts.Proposal{Action: c.proposal.Action, Digest: renewed.Digest, Expires: renewed.Expires}
	c.renewals = append(c.renewals, Renewal{ProposalRenewed: renewed, Time: event.Time})
	return nil
}

// setAside ends the force of the decision on a proposal, and keeps it as history.
func (c *SessionArtifactContext) setAside(digest string) {
	if decision, ok := c.decisions[digest]; ok {
		c.replaced = append(c.replaced, decision)
		delete(c.decisions, digest)
	}
}

// Decided reports whether the session is blocked on a call that a person has since
// denied, or approved with an approval that still stands. A resume will unblock it.
func (c *SessionArtifactContext) Decided(now time.Time) bool {
	approval, _ := c.Approval()
	d := approval.Decision
	return c.Status == Blocked && c.Failure.Code == transcripts.CodeAwaitsApproval && d != nil && (!d.Approved || now.Before(d.Expires))
}
