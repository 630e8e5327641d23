package runtime

import (
	"cmp"
	"crypto/sha256"
	"errors"
	"fmt"
	"reflect"
	"strings"
	"time"

	"github.com/casebook/casebook/sessions"
	"github.com/casebook/casebook/sessions/artifacts"
	"github.com/casebook/casebook/transcripts"
)

// Why a decision is refused.
var (
	ErrNothingProposed = errors.New("no action awaits a decision")
	ErrActionChanged   = errors.New("the proposed action has changed")
	ErrActionExpired   = errors.New("the proposed action has expired")
	ErrNotExpired      = errors.New("the proposed action has not expired")
	ErrAlreadyDecided  = errors.New("the action is already decided")
)

// minDigest is how much of a digest identifies an action.
const minDigest = 8

// Decision is a person's answer to the action that a session proposes.
type Decision struct {
	Approve bool
	// By and Reason are required.
	By, Reason string
	// Digest is that of the action that the person read, or a prefix of it. It
	// may be empty only if the session has never proposed any other.
	Digest string
}

// Decide records a decision. It carries nothing out. An approval can be
// withdrawn by a denial, but a denial stands.
func (rt *Runtime) Decide(id string, d Decision) (*sessions.SessionArtifactContext, error) {
	return rt.answer(id, d, func(approval sessions.Approval, now, expires time.Time) (transcripts.Data, error) {
		resolved := transcripts.ApprovalResolved{Digest: approval.Digest, Approved: d.Approve, By: d.By, Reason: rt.mask(d.Reason)}
		if !d.Approve {
			return resolved, nil
		}
		if err := notApproved(approval, now); err != nil {
			return nil, err
		}
		if !now.Before(approval.Expires) {
			return nil, fmt.Errorf("%w: it stood until %s", ErrActionExpired, approval.Expires.Format(time.RFC3339))
		}
		resolved.Expires = expires
		return resolved, nil
	})
}

// Renewal is a person's word that an expired proposal still holds. Its fields
// are those of a [Decision].
type Renewal struct {
	By, Reason, Digest string
}

// Renew lets a proposal that has expired, or whose approval has, be approved
// again. It approves nothing, and reads no fresh evidence.
func (rt *Runtime) Renew(id string, r Renewal) (*sessions.SessionArtifactContext, error) {
	d := Decision{By: r.By, Reason: r.Reason, Digest: r.Digest}
	return rt.answer(id, d, func(approval sessions.Approval, now, expires time.Time) (transcripts.Data, error) {
		if err := notApproved(approval, now); err != nil {
			return nil, err
		}
		if approval.Decision == nil && now.Before(approval.Expires) {
			return nil, fmt.Errorf("%w: it stands until %s", ErrNotExpired, approval.Expires.Format(time.RFC3339))
		}
		return transcripts.ProposalRenewed{Digest: approval.Digest, By: r.By, Reason: rt.mask(r.Reason), Expires: expires}, nil
	})
}

// answer appends the event that a person's answer becomes, if it is about the
// action that the session proposes and nobody has denied that.
func (rt *Runtime) answer(id string, d Decision, event func(approval sessions.Approval, now, expires time.Time) (transcripts.Data, error)) (*sessions.SessionArtifactContext, error) {
	if strings.TrimSpace(d.By) == "" || strings.TrimSpace(d.Reason) == "" {
		return nil, errors.New("a decision must say who made it and why")
	}
	session, err := rt.Store.Open(id, rt.Hooks)
	if err != nil {
		return nil, err
	}
	var data transcripts.Data
	approval, err := openProposal(session, strings.ToLower(d.Digest))
	if now := rt.now(); err == nil {
		data, err = event(approval, now, now.Add(session.State.Start.Settings.ApprovalTTL))
	}
	if err == nil {
		err = session.Append("", data)
	} else { // the answer that stands in the way may be this one, from a try that died before its sync
		err = cmp.Or(session.Sync(), err)
	}
	return session.State, closeAfter(err, session)
}

func openProposal(session *sessions.Session, digest string) (approval sessions.Approval, err error) {
	approval, proposed := session.State.Approval()
	switch {
	case session.Lost() > 0:
		err = sessions.LostError(session.State, session.Lost())
	case !proposed:
		err = ErrNothingProposed
	case digest != "" && len(digest) < minDigest:
		err = fmt.Errorf("give at least %d characters of the action's digest", minDigest)
	case digest == "" && approval.Changed:
		err = fmt.Errorf("%w since the session first finished, so a decision must name its digest", ErrActionChanged)
	case !strings.HasPrefix(approval.Digest, digest):
		err = fmt.Errorf("%w: its digest is not %s", ErrActionChanged, digest)
	case approval.Decision != nil && !approval.Decision.Approved:
		err = fmt.Errorf("%w: %s denied it", ErrAlreadyDecided, approval.Decision.By)
	}
	return approval, err
}

// notApproved fails while an approval is in force.
func notApproved(approval sessions.Approval, now time.Time) error {
	if d := approval.Decision; d != nil && now.Before(d.Expires) {
		return fmt.Errorf("%w: %s approved it", ErrAlreadyDecided, d.By)
	}
	return nil
}

// propose binds an action, with all that it cites, to this session.
func (r *run) propose(action artifacts.Action) *transcripts.Proposal {
	if n := len(r.state.Amendments); n > 0 && r.state.Amendments[n-1].Proposal != nil {
		// The same action keeps its digest, and so its approval, though other evidence now supports it.
		before, now := *r.state.Amendments[n-1].Proposal, action
		if now.Evidence = before.Action.Evidence; reflect.DeepEqual(now, before.Action) {
			action = now
		}
	}
	encoded, _ := transcripts.Marshal(action) // strings and a bool always encode
	return &transcripts.Proposal{
		Action:  action,
		Digest:  fmt.Sprintf("%x", sha256.Sum256(append([]byte(r.state.ID+"\n"), encoded...))),
		Expires: r.now().Add(r.state.Start.Settings.ApprovalTTL),
	}
}
