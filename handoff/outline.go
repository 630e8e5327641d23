package handoff

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/casebook/casebook/internal/base/text"
	"github.com/casebook/casebook/internal/report/typeset"
	"github.com/casebook/casebook/internal/threat/indicator"
	"github.com/casebook/casebook/sessions/artifacts"
)

// fewItems is how many items a section shows before the detail.
const fewItems = 5

// outline is what the formats for people say, in order. Its strings are raw:
// each format makes them safe in its own way.
type outline struct {
	title, subtitle string
	sections        []section
}

type section struct {
	heading string
	// layout is for the formats that have a page.
	layout typeset.Layout
	// lead puts it on the first screen, under the verdict.
	lead bool
	// trusted is set where the links are not an attacker's, or are already safe.
	trusted bool
	lines   []line
	// table follows the lines. Its first row is the header.
	table [][]string
}

// line is a paragraph, or an item if it has a mark.
type line struct {
	mark   string // "-" or a number
	depth  int
	label  string // stressed, before the text
	tag    string // a severity or a state, after the label
	text   string
	more   []string // further lines of text, each set on its own
	cites  []artifacts.EvidenceID
	code   string // a command or a quotation, on a line of its own
	quoted bool   // code is a quotation
	chart  *artifacts.Chart
	// from and at are the places of a story's step.
	from, at string
	// anchor is set on the line that citations of that evidence lead to.
	anchor artifacts.EvidenceID
}

// lead is what stands before the text, in the formats that have only words.
func (l line) lead() string {
	switch {
	case l.tag == "":
		return l.label
	case l.label == "":
		return strings.ToUpper(l.tag[:1]) + l.tag[1:] + ":"
	}
	return l.label + " (" + l.tag + "):"
}

func item(claim artifacts.Claim) line {
	return line{mark: "-", text: claim.Text, cites: claim.Evidence}
}

func claims(all []artifacts.Claim) (lines []line) {
	for _, claim := range all {
		lines = append(lines, item(claim))
	}
	return lines
}

func items(texts []string) []line {
	var lines []line
	for _, t := range texts {
		lines = append(lines, line{mark: "-", text: t})
	}
	return lines
}

func (h Handoff) outline() outline {
	return h.arrange(slices.Concat(h.firstScreen(), h.detail()))
}

func (h Handoff) firstScreen() []section {
	notes, _ := h.notes(h.defanger())
	lead := append(h.shown(),
		section{heading: whatWasNotChecked, layout: typeset.Tagged, lines: h.unchecked()},
		section{heading: whatToDoNext, lines: h.next()})
	for i := range lead {
		lead[i].lead = true
	}
	return append([]section{
		{heading: "What changed", lead: true, lines: h.changed()}, {heading: whatHappened, lines: h.happened()}, {heading: howSure, lines: h.sureness()}, notes,
	}, lead...)
}

func (h Handoff) detail() []section {
	_, otherNotes := h.notes(h.defanger())
	return append(h.storiesInDetail(), []section{
		{heading: "Questions", lines: h.questions()},
		{heading: "Written by a model", lines: h.narrative()},
		otherNotes,
		{heading: "Open questions", lines: items(h.OpenQuestions)},
		{heading: "Briefing", lines: claims(h.Briefing)},
		{heading: "Items", table: sessionTable(h.Items)},
		{heading: "Child cases", table: sessionTable(h.Children)},
		{heading: "From cause to symptom", layout: typeset.Path, lines: h.path()},
		{heading: "Suspects", lines: h.suspects()},
		{heading: "Findings", layout: typeset.Tagged, lines: h.findings()},
		{heading: "Suppressed", lines: h.suppressed()},
		{heading: "Timeline", layout: typeset.Timeline, lines: h.timeline()},
		{heading: "Earlier verdicts", lines: h.earlierVerdicts()},
		{heading: "Background", lines: claims(h.Background)},
		{heading: "The case", layout: typeset.Pairs, lines: h.facts()},
		{heading: "Assumptions", lines: items(h.Assumptions)},
		{heading: "Indicators", layout: typeset.Values, lines: h.indicators()},
		{heading: "Trace", table: h.trace()},
		{heading: "Evidence", layout: typeset.Evidence, lines: h.evidence()},
		{heading: "What was checked", layout: typeset.Tagged, lines: checks(h.Coverage, artifacts.Found, artifacts.Clean)},
		{heading: whatWasSent, trusted: true, layout: typeset.Values, lines: h.sent(h.defanger())},
		{heading: "Integrity", lines: []line{{text: "To prove later that the transcript was not rewritten:", code: "casebook verify " + h.Session + " --head " + h.Head}}},
	}...)
}

// arrange gives sections their title, defangs them, and drops those that are empty.
func (h Handoff) arrange(sections []section) outline {
	safe := h.defanger()
	for _, s := range sections {
		if !s.trusted {
			s.rewrite(safe)
		}
	}
	return outline{
		title:    safe(h.Title),
		subtitle: fmt.Sprintf("%s %s, %s, begun %s", h.Kind, h.Session, h.Status, stamp(h.Started)),
		sections: slices.DeleteFunc(sections, func(s section) bool { return len(s.lines)+len(s.table) == 0 }),
	}
}

// The headings of the sections that are treated apart.
const (
	whatHappened      = "What happened"
	howSure           = "How sure we are"
	whatShowsIt       = "What shows it"
	whatWasNotChecked = "What was not checked"
	whatToDoNext      = "What to do next"
	whatWasSent       = "What was sent to whom"
)

// rewrite changes, in place, all of a section but its commands.
func (s section) rewrite(change func(string) string) {
	for i, l := range s.lines {
		s.lines[i].label, s.lines[i].text = change(l.label), change(l.text)
		s.lines[i].from, s.lines[i].at = change(l.from), change(l.at)
		if l.quoted {
			s.lines[i].code = change(l.code)
		}
	}
	for _, row := range s.table {
		for i, cell := range row {
			row[i] = change(cell)
		}
	}
}

// defanger keeps a reader from following an attacker's link by a slip. A verdict
// with a list of suspects, even an empty one, is about the user's own services,
// whose links are there to be followed.
func (h Handoff) defanger() func(string) string {
	if h.Verdict.Suspects != nil {
		return func(s string) string { return s }
	}
	return indicator.Defang
}

func (h Handoff) happened() []line {
	lines := []line{{label: h.Verdict.Label + ":", text: h.Verdict.Summary}}
	lines = append(lines, h.outcomes()...)
	if s := h.Stopped; s != nil {
		where := "The investigation has not finished: it stopped at " + cmp.Or(s.Step, "its end") + "."
		if s.Failure != nil {
			where += " " + s.Failure.Message
		}
		lines = append(lines, line{text: where})
	}
	return lines
}

func (h Handoff) sureness() []line {
	lines := []line{{text: h.confidence() + h.Verdict.Basis}}
	if h.Verdict.Abstained {
		lines[0].text = cmp.Or(h.Verdict.Basis, "Nothing is claimed.")
	}
	if n := h.Narrative; n != nil && n.Rating != "" {
		lines = append(lines, line{text: fmt.Sprintf("In the opinion of %s this is %s. The verdict comes from the checks alone.", n.Model, n.Rating)})
	}
	return lines
}

func (h Handoff) confidence() string { return fmt.Sprintf("Confidence %.2f. ", h.Verdict.Confidence) }

// showing makes the case for the prime suspect, or else gives the first findings.
func (h Handoff) showing() []line {
	var lines []line
	if len(h.Verdict.Suspects) > 0 && !h.Verdict.Abstained {
		return claims(h.Verdict.Suspects[0].For)
	}
	for _, f := range h.Findings[:min(len(h.Findings), fewItems)] {
		lines = append(lines, item(artifacts.Cited(f.Summary, f.Evidence...)))
	}
	if len(lines) == 0 {
		for _, e := range h.Evidence[:min(len(h.Evidence), fewItems)] {
			if slices.Contains(h.Verdict.Evidence, e.ID) {
				lines = append(lines, item(artifacts.Cited(e.Value, e.ID)))
			}
		}
	}
	if len(lines) == 0 {
		return []line{{text: "Nothing was found."}}
	}
	return lines
}

func (h Handoff) unchecked() []line {
	lines := checks(h.Coverage, artifacts.Failed, artifacts.Skipped)
	switch {
	case h.Stopped != nil:
		return append(lines, line{mark: "-", text: "Whatever the remaining steps would check."})
	case len(lines) == 0:
		return []line{{text: "No check was skipped, and none failed."}}
	}
	return lines
}

// checks lists the coverage in the given states. Checks that ended alike share a line.
func checks(coverage []artifacts.Check, states ...artifacts.CheckState) []line {
	var lines []line
	for _, state := range states {
		var reasons []string
		names := map[string][]string{}
		for _, check := range (artifacts.Report{Coverage: coverage}).Checks(state) {
			if names[check.Reason] == nil {
				reasons = append(reasons, check.Reason)
			}
			names[check.Reason] = append(names[check.Reason], check.Name)
		}
		for _, reason := range reasons {
			lines = append(lines, line{mark: "-", label: text.Some(names[reason], 10), tag: string(state), text: reason})
		}
	}
	return lines
}

func (h Handoff) next() []line {
	var lines []line
	if r := h.Recommendation; r != nil {
		summary := r.Summary
		if r.Risk != artifacts.Info {
			summary += fmt.Sprintf(" The risk of doing so is %s.", r.Risk)
		}
		lines = append(lines, line{text: summary})
		for i, step := range r.Steps {
			lines = append(lines, line{mark: fmt.Sprint(i+1, "."), text: step.Text, cites: step.Evidence})
		}
		for i, command := range r.Commands {
			if lines = append(lines, line{code: command}); i == 0 {
				lines[len(lines)-1].text = "To confirm it, with commands that only read:"
			}
		}
	}
	if a := h.Action; a != nil {
		lines = append(lines, line{label: "Action:", text: a.Summary, code: a.Command})
		if a.Undo != "" || a.UndoCommand != "" {
			lines = append(lines, line{label: "To undo:", text: a.Undo, code: a.UndoCommand})
		}
	}
	lines = append(lines, h.Closure.offer()...)
	if h.Approval != nil {
		lines = append(lines, h.Approval.lines(h.Session, h.Generated)...)
	}
	if h.Stopped != nil {
		lines = append(lines, line{text: "To go on:", code: h.Stopped.Next})
	} else if len(h.FailedChecks()) > 0 {
		lines = append(lines, line{text: "To ask the failed checks again:", code: "casebook resume " + h.Session + " --retry-failed"})
	}
	return lines
}

func stamp(t time.Time) string { return t.UTC().Format("2006-01-02 15:04:05 UTC") }

func cited(ids []artifacts.EvidenceID) string {
	var b strings.Builder
	for _, id := range ids {
		fmt.Fprintf(&b, "[%s]", id)
	}
	return strings.ReplaceAll(b.String(), "][", ", ")
}
