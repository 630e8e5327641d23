package handoff

import (
	"fmt"
	"slices"
	"time"

	"github.com/casebook/casebook/sessions"
	"github.com/casebook/casebook/sessions/artifacts"
)

// Amendment is one time that the finished case was reasoned again.
type Amendment struct {
	Time   time.Time `json:"time"`
	By     string    `json:"by"`
	Reason string    `json:"reason"`
	// Before is the verdict until then.
	Before Gist `json:"before"`
	// NewFindings and Withdrawn are given for the latest amendment, once it is complete.
	NewFindings []artifacts.Claim `json:"new_findings,omitempty"`
	// Withdrawn is the action that was proposed until then, if it no longer is.
	Withdrawn string `json:"withdrawn,omitempty"`
}

// Gist is a verdict in short.
type Gist struct {
	Label      string  `json:"label"`
	Cause      string  `json:"cause,omitempty"`
	Confidence float64 `json:"confidence"`
	Summary    string  `json:"summary"`
}

func gistOf(v artifacts.Verdict) Gist {
	return Gist{Label: v.Label, Cause: v.Cause(), Confidence: v.Confidence, Summary: v.Summary}
}

func (g Gist) name() string {
	if g.Cause == "" {
		return g.Label
	}
	return g.Label + " in " + g.Cause
}

func amendments(state *sessions.SessionArtifactContext, report artifacts.Report) (all []Amendment) {
	for _, a := range state.Amendments {
		all = append(all, Amendment{Time: a.Time, By: a.By, Reason: a.Reason, Before: gistOf(a.Verdict)})
	}
	if len(all) == 0 || !state.Concluded() {
		return all
	}
	latest, was := &all[len(all)-1], state.Amendments[len(all)-1]
	for _, f := range report.Findings {
		if trigger, ok := report.TriggerOf(f); ok && !slices.Contains(was.Triggers, trigger) && len(latest.NewFindings) < fewItems {
			latest.NewFindings = append(latest.NewFindings, artifacts.Cited(f.Summary, f.Evidence...))
		}
	}
	if now, _ := state.Approval(); was.Proposal != nil && was.Proposal.Digest != now.Digest {
		latest.Withdrawn = was.Proposal.Action.Summary
	}
	return all
}

func (a Amendment) told() string {
	return fmt.Sprintf("At %s, %s (%s).", stamp(a.Time), a.Reason, a.By)
}

// changed opens an amended case's handoff.
func (h Handoff) changed() []line {
	if len(h.Amendments) == 0 {
		return nil
	}
	latest, now := h.Amendments[len(h.Amendments)-1], gistOf(h.Verdict)
	outcome := fmt.Sprintf("The verdict went from %s to %s.", latest.Before.name(), now.name())
	switch {
	case h.Stopped != nil:
		outcome = "The case has not finished with that, so the verdict may be the earlier one."
	case latest.Before.name() == now.name() && latest.Before.Confidence == now.Confidence:
		outcome = "The verdict stands."
	case latest.Before.name() == now.name():
		outcome = fmt.Sprintf("The verdict stands, and its confidence went from %.2f to %.2f.", latest.Before.Confidence, now.Confidence)
	}
	lines := []line{{text: latest.told() + " " + outcome}}
	for _, f := range latest.NewFindings {
		lines = append(lines, line{mark: "-", label: "New:", text: f.Text, cites: f.Evidence})
	}
	if latest.Withdrawn != "" {
		lines = append(lines, line{mark: "-", label: "Withdrawn, with any approval of it:", text: latest.Withdrawn})
	}
	return lines
}

func (h Handoff) earlierVerdicts() (lines []line) {
	for _, a := range h.Amendments {
		lines = append(lines, line{mark: "-", label: a.Before.name() + ":", text: a.Before.Summary, more: []string{a.told()}})
	}
	return lines
}
