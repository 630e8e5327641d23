package handoff

import (
	"fmt"
	"slices"
	"time"

	"github.com/casebook/casebook/sessions"
)

// Approval is the state of the action that awaits a person.
type Approval struct {
	State string `json:"state" jsonschema:"enum=pending,enum=approved,enum=denied"`
	// Action names what is to be approved, and Digest binds a decision to it.
	Action string `json:"action"`
	Digest string `json:"digest"`
	// Expires ends a pending proposal or an approval. A handoff has no clock, so
	// compare it with yours.
	Expires time.Time `json:"expires,omitzero"`
	By      string    `json:"by,omitempty"`
	Reason  string    `json:"reason,omitempty"`
	Decided time.Time `json:"decided_at,omitzero"`
	// History is what people said of the action before its present state, oldest first.
	History []ApprovalChange `json:"history,omitempty"`
}

// ApprovalChange is a renewal, or an approval that is no longer in force.
type ApprovalChange struct {
	Change string    `json:"change" jsonschema:"enum=approved,enum=renewed"`
	By     string    `json:"by"`
	Reason string    `json:"reason"`
	Time   time.Time `json:"time"`
}

func approval(state *sessions.SessionArtifactContext) *Approval {
	standing, ok := state.Approval()
	if !ok {
		return nil
	}
	a := &Approval{State: "pending", Action: standing.Action.Name, Digest: standing.Digest, Expires: standing.Expires}
	if d := standing.Decision; d != nil {
		a.State, a.By, a.Reason, a.Decided, a.Expires = "denied", d.By, d.Reason, d.Time, d.Expires
		if d.Approved {
			a.State = "approved"
		}
	}
	for _, r := range standing.Renewals {
		a.History = append(a.History, ApprovalChange{"renewed", r.By, r.Reason, r.Time})
	}
	for _, d := range standing.Earlier {
		a.History = append(a.History, ApprovalChange{"approved", d.By, d.Reason, d.Time})
	}
	slices.SortStableFunc(a.History, func(x, y ApprovalChange) int { return x.Time.Compare(y.Time) })
	return a
}

// lines says only what holds at any time after asOf, since a handoff may be read much later.
func (a Approval) lines(session string, asOf time.Time) (lines []line) {
	for _, c := range a.History {
		lines = append(lines, line{text: fmt.Sprintf("%s %s it at %s: %s", c.By, c.Change, stamp(c.Time), c.Reason)})
	}
	command := func(verb string) string {
		return fmt.Sprintf(`casebook %s %s --digest %.12s --reason "..."`, verb, session, a.Digest)
	}
	expires, expired := stamp(a.Expires), !asOf.Before(a.Expires)
	switch {
	case a.State == "denied":
		return append(lines, line{text: fmt.Sprintf("%s denied it at %s: %s", a.By, stamp(a.Decided), a.Reason)})
	case a.State == "approved":
		lines = append(lines, line{text: fmt.Sprintf("%s approved it at %s, until %s: %s", a.By, stamp(a.Decided), expires, a.Reason)})
		if expired {
			lines = append(lines, line{text: "That approval has expired. If the action is still needed, renew it:", code: command("renew")})
		}
		return lines
	case expired:
		return append(lines, line{text: "Nothing has been carried out. The proposal expired at " + expires + ". If it still holds, renew it:", code: command("renew")})
	}
	return append(lines, line{text: "Nothing has been carried out. The proposal expires at " + expires + ", and must then be renewed. To approve it:", code: command("approve")})
}
