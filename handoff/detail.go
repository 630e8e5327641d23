package handoff

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	"github.com/casebook/casebook/internal/base/text"
	"github.com/casebook/casebook/sessions/artifacts"
)

// The sections that follow the first screen.

// The columns that a page sets apart.
const verdictColumn, severityColumn, sessionColumn, subjectColumn, endedColumn = "Verdict", "Severity", "Session", "Asked about", "Ended"

func (h Handoff) narrative() (lines []line) {
	if n := h.Narrative; n != nil {
		lines = append(claims(n.Claims), line{text: fmt.Sprintf(
			"%s wrote this. Its names, times and numbers were checked against the evidence, and its reasoning was not. Dropped as unsupported: %s.",
			n.Model, text.Count(n.Dropped, "claim"))})
	}
	if use := h.Model; use != nil && use.Calls > 0 {
		lines = append(lines, line{text: fmt.Sprintf("Cost: %s, %d tokens in and %d out, %.1f s.",
			text.Count(use.Calls, "call"), use.InputTokens, use.OutputTokens, float64(use.LatencyMS)/1000)})
	}
	return lines
}

func sessionTable(items []artifacts.Item) [][]string {
	if len(items) == 0 {
		return nil
	}
	rows := [][]string{{"Name", verdictColumn, "Confidence", sessionColumn}}
	for _, item := range items {
		if item.Session == "" {
			rows = append(rows, []string{item.Name, item.Label, "", item.Error})
		} else {
			rows = append(rows, []string{item.Name, item.Label, fmt.Sprintf("%.2f", item.Confidence), item.Session})
		}
	}
	return rows
}

func (h Handoff) trace() [][]string {
	if len(h.Trace) == 0 {
		return nil
	}
	rows := [][]string{{"Tool", subjectColumn, "Chosen by", endedColumn, "Rows"}}
	for _, move := range h.Trace {
		rows = append(rows, []string{move.Tool, move.Subject, move.ChosenBy, string(move.State), fmt.Sprint(move.Rows)})
	}
	return rows
}

func (h Handoff) path() (lines []line) {
	for i, hop := range h.Path {
		lines = append(lines, line{mark: fmt.Sprint(i+1, "."), label: hop.Service + ":", text: hop.Text, cites: hop.Evidence})
	}
	return lines
}

func (h Handoff) suspects() (lines []line) {
	for i, suspect := range h.Verdict.Suspects {
		name := line{mark: fmt.Sprint(i+1, "."), label: suspect.Service, text: strings.ReplaceAll(suspect.Fault, "_", " ")}
		if suspect.Probability > 0 {
			name.text = strings.TrimPrefix(fmt.Sprintf("%s, probability %.2f", name.text, suspect.Probability), ", ")
		}
		if h.Verdict.Abstained {
			name.text = words(name.text, "(only a lead)")
		}
		lines = append(lines, name)
		for _, claim := range suspect.For {
			lines = append(lines, line{mark: "-", depth: 1, tag: "for", text: claim.Text, cites: claim.Evidence})
		}
		for _, claim := range suspect.Against {
			lines = append(lines, line{mark: "-", depth: 1, tag: "against", text: claim.Text, cites: claim.Evidence})
		}
	}
	return lines
}

// findings leaves out those that a briefing or the case for a suspect has already made.
func (h Handoff) findings() (lines []line) {
	said := map[string]bool{}
	for _, claim := range h.Briefing {
		said[claim.Text] = true
	}
	for _, suspect := range h.Verdict.Suspects {
		for _, claim := range suspect.For {
			said[claim.Text] = true
		}
	}
	for _, f := range h.Findings {
		if said[f.Summary] {
			continue
		}
		finding := line{mark: "-", label: f.Signal, tag: string(f.Severity), text: f.Summary, cites: f.Evidence}
		if f.Story > 0 {
			finding.text += " Part of " + strings.ToLower(h.storyHeading(f.Story-1)) + "."
		}
		if r := f.Rule; r != nil {
			finding.text += fmt.Sprintf(" Rule: %s, by %s.", r.Title, cmp.Or(r.Author, "an unnamed author"))
		}
		if len(f.Attack) > 0 {
			finding.text += " ATT&CK " + strings.Join(f.Attack, ", ") + "."
		}
		lines = append(lines, finding)
	}
	return lines
}

func (h Handoff) suppressed() (lines []line) {
	for _, s := range h.Suppressed {
		lines = append(lines, line{mark: "-", label: s.Signal + ":", text: fmt.Sprintf("%s about %s, until %s: %s",
			text.Count(s.Count, "finding"), s.Entity, s.Expires.Format(time.DateOnly), s.Reason)})
	}
	return lines
}

func (h Handoff) timeline() (lines []line) {
	for _, moment := range h.Timeline {
		lines = append(lines, line{mark: "-", label: stamp(moment.Time), text: moment.Text, cites: moment.Evidence})
	}
	return lines
}

func (h Handoff) facts() (lines []line) {
	if h.Authority != "" {
		lines = append(lines, line{mark: "-", label: "authority:", code: h.Authority})
	}
	for _, fact := range h.Facts {
		lines = append(lines, line{mark: "-", label: strings.ReplaceAll(fact.Name, "_", " ") + ":", text: fact.Value})
	}
	if h.FinishReason != "" {
		lines = append(lines, line{mark: "-", label: "finish reason:", text: string(h.FinishReason)})
	}
	if len(h.Branch) > 1 {
		lines = append(lines, line{mark: "-", label: "branch:", text: strings.Join(h.Branch, " → ")})
	}
	return lines
}

func (h Handoff) indicators() (lines []line) {
	for _, indicator := range h.Indicators {
		lines = append(lines, line{mark: "-", label: indicator.Type + ":", text: indicator.Value})
	}
	return lines
}

func (h Handoff) evidence() (lines []line) {
	for _, e := range h.Evidence {
		source := e.Source
		if e.Confidence > 0 {
			source += fmt.Sprintf(" (%s, confidence %.2f)", e.Tool, e.Confidence)
		}
		lines = append(lines, line{mark: "-", label: cited([]artifacts.EvidenceID{e.ID}), text: source, code: e.Value, quoted: true, chart: e.Chart, anchor: e.ID})
	}
	return lines
}

func (h Handoff) sent(safe func(string) string) (lines []line) {
	for _, sent := range h.Sent {
		lines = append(lines, line{mark: "-", label: sent.Tool + ":", text: safe(sent.Value) + " to " + sent.To})
	}
	return lines
}
