// Package view puts a session's events into words for a terminal: a timeline,
// lines of progress, or a live dashboard. Whatever it prints of investigated text
// is one printable line.
package view

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/casebook/casebook/internal/base/text"
	"github.com/casebook/casebook/transcripts"
)

const quoted = 160 // characters of a call's arguments or a message

// Line writes one event of a timeline.
func Line(event transcripts.Event, data transcripts.Data) string {
	return fmt.Sprintf("%4d  %s  %-14s  %s", event.Seq, event.Time.Format("15:04:05.000"), text.Line(event.Step), text.Line(describe(event, data)))
}

func describe(event transcripts.Event, data transcripts.Data) string {
	switch d := data.(type) {
	case transcripts.SessionStarted:
		return began(event, d)
	case transcripts.ResumeStarted:
		if a := d.Amendment; a != nil {
			return a.Reason + " (" + a.By + "); the steps run again"
		}
		if d.Upgrade != nil {
			return "resumed and upgraded, because " + d.Upgrade.Reason + "; the steps run again on the results that still fit"
		}
		if d.RetryFailed {
			return "resumed, to ask the failed checks again"
		}
		return "resumed"
	case transcripts.LogRecovered:
		return recovered(d)
	case transcripts.StepStarted:
		return fmt.Sprintf("started, round %d", d.Round)
	case transcripts.VerifierRequest:
		return fmt.Sprintf("offers an artifact that cites %s of evidence", text.Count(len(d.Cites), "piece"))
	case transcripts.VerifierResult:
		return verified(d)
	case transcripts.CheckpointWritten:
		return "checkpoint; next: " + cmp.Or(d.Next, "nothing")
	case transcripts.StepFailed:
		return fmt.Sprintf("FAILED (%s): %s", d.Code, d.Message)
	case transcripts.SessionFinished:
		if d.Proposal != nil {
			return fmt.Sprintf("finished; %s (%.12s) awaits approval", d.Proposal.Action.Name, d.Proposal.Digest)
		}
		return "finished"
	case transcripts.ApprovalResolved:
		return fmt.Sprintf("%s %s %.12s: %s", d.By, either(d.Approved, "approved", "denied"), d.Digest, d.Reason)
	case transcripts.CaseClosed:
		return fmt.Sprintf("%s closed the case as %s%s", d.By, d.Outcome, either(d.Cause != "", "; the cause: "+d.Cause, ""))
	case transcripts.ProposalRenewed:
		return fmt.Sprintf("%s renewed %.12s: %s", d.By, d.Digest, d.Reason)
	case transcripts.QuestionAsked:
		return fmt.Sprintf("%s asks: %s", d.By, d.Text)
	case transcripts.NoteAdded:
		return fmt.Sprintf("note from %s: %s", d.By, d.Text)
	}
	return cmp.Or(describeCall(data), event.Type)
}

func describeCall(data transcripts.Data) string {
	switch d := data.(type) {
	case transcripts.PermissionDecision:
		return fmt.Sprintf("%s %s %s (%s: %s)", d.Decision, d.Tool, arguments(d.Args), d.Rule, d.Reason)
	case transcripts.ToolRequest:
		return "calls " + d.Tool + either(d.To != "", " at "+d.To, "")
	case transcripts.ToolResult:
		return fmt.Sprintf("%s %s, with %s of evidence%s", d.Tool, either(d.Reused, "had answered before", fmt.Sprintf("answered in %d ms", d.Millis)),
			text.Count(len(d.Evidence), "piece"), either(d.Partial, " and some gaps", ""))
	case transcripts.ToolFailed:
		return fmt.Sprintf("%s gave no answer (%s): %s", d.Tool, d.Code, d.Message)
	case transcripts.OutcomeDecided:
		return fmt.Sprintf("%s says that %s %s", d.By, d.Tool, either(d.Done, "was done", "may be made again"))
	case transcripts.ModelStep:
		return fmt.Sprintf("model %s %d: %s", d.Phase, d.Turn, d.Text)
	case transcripts.WaitStarted:
		return "waits until " + d.Until.Format("15:04:05")
	}
	return ""
}

func began(event transcripts.Event, d transcripts.SessionStarted) string {
	parts := []string{fmt.Sprintf("%s %s began on %s UTC: %s", d.Kind, event.Session, event.Time.Format("2006-01-02"), d.Title)}
	for _, skill := range d.Skills {
		parts = append(parts, fmt.Sprintf("(skill %s %.12s)", skill.Name, skill.Digest))
	}
	return strings.Join(parts, " ")
}

func verified(result transcripts.VerifierResult) string {
	var passed, others []string
	for _, v := range result.Verifiers {
		if v.Status == transcripts.Pass {
			passed = append(passed, v.Name)
		} else {
			others = append(others, fmt.Sprintf("%s %s (%s)", either(v.Status == transcripts.Fail, "FAILS", "is UNVERIFIED by"), v.Name, strings.Join(v.Reasons, "; ")))
		}
	}
	if len(passed) > 0 {
		others = append(others, "passes "+text.List(passed))
	}
	return "the artifact " + strings.Join(others, "; ")
}

func recovered(d transcripts.LogRecovered) string {
	var parts []string
	if d.TornBytes > 0 {
		parts = append(parts, fmt.Sprintf("an unfinished last line of %s was set aside in %s", text.Count(d.TornBytes, "byte"), d.TornFile))
	}
	if d.LostEvents > 0 {
		parts = append(parts, fmt.Sprintf("the transcript had lost at least %s that its checkpoint saw", text.Count(d.LostEvents, "event")))
	}
	return strings.Join(parts, "; ")
}

func either(condition bool, yes, no string) string {
	if condition {
		return yes
	}
	return no
}
