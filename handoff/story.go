package handoff

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/casebook/casebook/internal/base/text"
	"github.com/casebook/casebook/internal/report/typeset"
	"github.com/casebook/casebook/sessions/artifacts"
)

// What the first screen has room for.
const (
	fewFindings = 20 // a case with more is large
	fewStories  = 3
	fewHosts    = 8
)

func (h Handoff) large() bool { return len(h.Findings) > fewFindings }

// leadsWithSteps reports whether the case is small and has one story.
func (h Handoff) leadsWithSteps() bool { return len(h.Stories) == 1 && !h.large() }

// shown is the part of the first screen that bears out the verdict.
func (h Handoff) shown() []section {
	if len(h.Stories) == 0 {
		return append([]section{{heading: whatShowsIt, lines: h.charted(h.showing())}}, h.gravestHosts()...)
	}
	if h.leadsWithSteps() {
		steps := section{heading: whatShowsIt, layout: typeset.Story, lines: stepsOf(h.Stories[0])}
		return []section{steps, {heading: "Apart from the story", lines: h.apart(fewItems)}}
	}
	var lines []line
	for i, story := range h.Stories[:min(len(h.Stories), fewStories)] {
		told := line{mark: "-", label: h.storyHeading(i), tag: string(story.Severity), text: story.Summary, cites: story.Steps[0].Evidence}
		if strings.HasPrefix(h.Verdict.Summary, story.Summary) {
			told.text = "As above, in " + text.Count(len(story.Steps), "step") + "."
		}
		lines = append(lines, told)
	}
	if more := len(h.Stories) - fewStories; more > 0 {
		lines = append(lines, line{text: fmt.Sprintf("These are the gravest of %d stories.", len(h.Stories))})
	}
	sections := []section{{heading: whatShowsIt, lines: lines}}
	if hosts := h.gravestHosts(); hosts != nil {
		return append(sections, hosts...)
	}
	return append(sections, section{heading: "Apart from the stories", lines: h.apart(fewStories)})
}

// apart lists the first findings that are part of no story.
func (h Handoff) apart(limit int) (lines []line) {
	for _, f := range h.Findings {
		if f.Story == 0 && f.Severity != artifacts.Info && len(lines) < limit {
			lines = append(lines, line{mark: "-", tag: string(f.Severity), text: f.Summary, cites: f.Evidence})
		}
	}
	return lines
}

func (h Handoff) storyHeading(i int) string {
	if len(h.Stories) == 1 {
		return "The story"
	}
	return fmt.Sprint("Story ", i+1)
}

// storiesInDetail has the steps and the hosts that the first screen left out.
func (h Handoff) storiesInDetail() (sections []section) {
	for i, story := range h.Stories {
		if !h.leadsWithSteps() {
			lines := append([]line{{text: story.Summary}}, stepsOf(story)...)
			sections = append(sections, section{heading: h.storyHeading(i), layout: typeset.Story, lines: lines})
		}
	}
	if len(h.Hosts) > fewHosts || len(h.Hosts) > 2 && !h.large() {
		sections = append(sections, section{heading: "All hosts", table: hostTable(h.Hosts)})
	}
	return sections
}

// stepsOf gives a step's date only where it differs from that of the step before.
func stepsOf(story artifacts.Story) (lines []line) {
	if story.Omitted > 0 {
		lines = append(lines, line{text: "This leaves out " + text.Count(story.Omitted, "lesser step") + "."})
	}
	var day string
	for i, step := range story.Steps {
		when := step.Time.UTC().Format(time.TimeOnly)
		if date := step.Time.UTC().Format(time.DateOnly); date != day {
			day, when = date, stamp(step.Time)
		}
		lines = append(lines, line{mark: fmt.Sprint(i+1, "."), label: when, tag: step.Stage, text: step.Text, cites: step.Evidence, from: step.From, at: step.At})
	}
	return lines
}

// gravestHosts is the table with which a large case leads.
func (h Handoff) gravestHosts() []section {
	if !h.large() || len(h.Hosts) < 2 {
		return nil
	}
	s := section{heading: "By host", table: hostTable(h.Hosts[:min(len(h.Hosts), fewHosts)])}
	if len(h.Hosts) > fewHosts {
		s.heading = fmt.Sprintf("The gravest %d of %d hosts", fewHosts, len(h.Hosts))
	}
	return []section{s}
}

func hostTable(hosts []artifacts.Host) [][]string {
	rows := [][]string{{"Host", severityColumn, "Findings", "Latest", "Gravest"}}
	for _, host := range hosts {
		var latest string
		if !host.Last.IsZero() {
			latest = host.Last.UTC().Format(time.DateOnly)
		}
		rows = append(rows, []string{host.Name, string(host.Severity), fmt.Sprint(host.Findings), latest, text.Clip(host.Signal, 32)})
	}
	return rows
}

// brief is the whole outline of a small case. Of a large one it is the first screen,
// and the command that prints the rest.
func (h Handoff) brief() outline {
	if !h.large() || len(h.Stories)+len(h.Hosts) == 0 {
		return h.outline()
	}
	sections := h.firstScreen()
	unchecked := &sections[slices.IndexFunc(sections, func(s section) bool { return s.heading == whatWasNotChecked })]
	if len(unchecked.lines) > fewStories {
		unchecked.lines = nil
		for _, state := range []artifacts.CheckState{artifacts.Failed, artifacts.Skipped} {
			var names []string
			for _, check := range (artifacts.Report{Coverage: h.Coverage}).Checks(state) {
				names = append(names, text.Clip(check.Name, 24))
			}
			if names != nil {
				unchecked.lines = append(unchecked.lines, line{mark: "-", tag: string(state), text: text.Some(names, fewStories) + "."})
			}
		}
	}
	next := &sections[len(sections)-1]
	next.lines = append(next.lines, line{
		text: fmt.Sprintf("For all %d findings, with each story's steps, the evidence and what was not checked:", len(h.Findings)),
		code: "casebook handoff " + h.Session + " --format txt",
	})
	return h.arrange(sections)
}
