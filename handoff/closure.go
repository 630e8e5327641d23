package handoff

import (
	"fmt"
	"net/netip"
	"time"

	"github.com/casebook/casebook/sessions"
	"github.com/casebook/casebook/transcripts"
)

// suppressFor is how long an offered suppression would last.
const suppressFor = 30 * 24 * time.Hour

// Closure is a case's outcome, and what follows from it.
type Closure struct {
	sessions.Closure
	// Suppressions would quiet a false positive's findings. They are only an offer:
	// none is in force until a person puts it in a file of suppressions.
	Suppressions []transcripts.Suppression `json:"offered_suppressions,omitempty"`
}

func closure(closed *sessions.Closure, session string) *Closure {
	if closed == nil {
		return nil
	}
	c := &Closure{Closure: *closed}
	if closed.Outcome != transcripts.FalsePositive {
		return c
	}
	reason := fmt.Sprintf("%s closed case %s as a false positive", closed.By, session)
	if closed.Cause != "" {
		reason += ": " + closed.Cause
	}
	for _, t := range closed.Triggers {
		if _, err := netip.ParsePrefix(t.Entity); err == nil {
			continue // a user named 0.0.0.0/0 would be read as a range, and quiet everyone
		}
		c.Suppressions = append(c.Suppressions, transcripts.Suppression{
			Signal: t.Signal, Entity: t.Entity, Reason: reason, Expires: closed.Time.Add(suppressFor).Truncate(24 * time.Hour),
		})
	}
	return c
}

// outcomes says how this case was closed, and how earlier ones like it were.
func (h Handoff) outcomes() (lines []line) {
	if c := h.Closure; c != nil {
		said := fmt.Sprintf("by %s at %s.", c.By, stamp(c.Time))
		if c.Cause != "" {
			said += " The cause: " + c.Cause + "."
		}
		if c.Label != h.Verdict.Label {
			said += " The verdict was then " + c.Label + "."
		}
		lines = append(lines, line{label: "Closed as " + string(c.Outcome), text: said})
	}
	for _, p := range h.Precedents {
		lines = append(lines, line{text: p.Text, cites: p.Evidence})
	}
	return lines
}

func (c *Closure) offer() []line {
	if c == nil || len(c.Suppressions) == 0 {
		return nil
	}
	lines := []line{{text: fmt.Sprintf("Nothing has been silenced. To quiet this false positive until %s, add these to your --suppress file:",
		c.Suppressions[0].Expires.Format(time.DateOnly))}}
	for _, s := range c.Suppressions {
		lines = append(lines, line{mark: "-", text: s.Signal + " for " + s.Entity})
	}
	return lines
}
