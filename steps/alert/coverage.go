package alert

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/casebook/casebook/internal/alert/detect/digest"
	"github.com/casebook/casebook/internal/base/text"
	"github.com/casebook/casebook/sessions/artifacts"
	"github.com/casebook/casebook/steps/alert/internal/calls"
)

// fewSignIns is how many sign-ins that could not be counted might be a brute force.
const fewSignIns = 5

// A gap is an input that was not checked, or not all of it.
type gap struct {
	Input string `json:"input"`
	// Problem follows the input's name in a sentence, and ends with what to do.
	Problem string `json:"problem"`
	// Unread says that the input gave no record.
	Unread bool `json:"unread,omitempty"`
	// Decisive says that it rules out an all-clear, however much else was checked.
	Decisive bool `json:"decisive,omitempty"`
}

// findGap says why a stream was not checked. Its Problem is empty if it was.
func findGap(stream digest.Stream) gap {
	g, lines := gap{Input: stream.Name}, stream.Lines
	known := lines.Searched() - lines.Unknown
	switch {
	case stream.Error != "" && lines.Read == 0:
		g.Problem, g.Unread = "could not be read: "+stream.Error, true
	case stream.Error != "" && !stream.NearlyWhole:
		g.Problem, g.Decisive = "could not be read to its end: "+stream.Error, true
	case lines.Cut > 0:
		g.Problem = fmt.Sprintf("has %s searched only in part, being over 1 MiB, cut short, split over lines, or several run together; export one whole event to a line", text.Count(lines.Cut, "record"))
		g.Decisive = true
	case lines.Undated >= fewSignIns:
		g.Problem = fmt.Sprintf("has %s with a date that was not understood; export it with ISO 8601 times", text.Count(lines.Undated, "failed sign-in"))
		g.Decisive = true
	case lines.Unclear >= fewSignIns || lines.Unclear > known:
		g.Problem = fmt.Sprintf("has %s whose wording was not understood%s; export it in English, or write the outcomes as success and failure",
			text.Count(lines.Unclear, "possible sign-in"), quoteAll(stream.OutcomeWords))
		g.Decisive = lines.Unclear >= fewSignIns
	case 5*lines.Unknown > lines.Searched() && (lines.Unknown > 1 || known < 2): // one stray line may be a title or a prompt
		g.Problem = fmt.Sprintf("was not understood (%d of %s%s); check that it holds events, and export them in a format listed in docs/log-formats.md",
			lines.Unknown, text.Count(lines.Searched(), "record"), parsedAs(stream.Formats))
	case 2*lines.WithoutRules > known:
		g.Problem = "comes from a source that no rule applies to; install SigmaHQ's with casebook rules update, or give your own with --rules"
	}
	return g
}

func quoteAll(words []string) string {
	if len(words) == 0 {
		return ""
	}
	quoted := make([]string, len(words))
	for i, word := range words {
		quoted[i] = strconv.Quote(word)
	}
	return " (" + strings.Join(quoted, ", ") + ")"
}

// parsedAs tells apart a file that has unknown fields from one of an unknown layout.
func parsedAs(formats []string) string {
	if len(formats) == 0 || !slices.Contains([]string{"json", "csv", "key-value"}, formats[0]) {
		return ""
	}
	return ", " + formats[0] + " with unknown fields"
}

// cover says what was checked of each stream, and what was not.
func (w *scanResult) cover(story digest.Story, parts []digest.Digest) {
	w.Indicators, w.SignIns = story.Indicators, len(story.Clients) > 0
	w.Report.Lines = &artifacts.Lines{Read: story.Lines.Read, Understood: story.Lines.Understood}

	matched := map[string]bool{}
	for _, d := range append(parts, story.Digest) {
		for _, g := range d.Groups {
			for _, quote := range g.Quotes {
				matched[quote.Source[:max(strings.LastIndexByte(quote.Source, ':'), 0)]] = true
			}
		}
	}
	for _, stream := range story.Streams {
		w.coverStream(stream, matched[stream.Name])
		w.Structured = w.Structured || slices.ContainsFunc(stream.Formats, func(format string) bool { return format != "text" })
	}
	for _, limit := range story.Gaps {
		w.check("limits", artifacts.Skipped, limit)
	}
	w.Report.Assumptions = assumptions(story.Streams)
}

func (w *scanResult) coverStream(stream digest.Stream, matched bool) {
	g, lines, read := findGap(stream), stream.Lines, calls.Describe(stream)
	examined := artifacts.Examined{Input: stream.Name, Records: lines.Searched(), Understood: lines.Searched() - lines.Unknown, Checks: stream.Rules}
	if g.Unread {
		examined.Records = 1
	}
	w.Report.Examined = append(w.Report.Examined, examined)
	if g.Problem != "" {
		w.Gaps = append(w.Gaps, g)
	} else if examined.Checked() {
		w.Checked++
	}

	switch {
	case g.Unread:
		w.check(stream.Name, artifacts.Failed, stream.Error)
		return
	case stream.Error != "":
		w.check(stream.Name, artifacts.Failed, stream.Error+"; until then: "+read)
		return
	case matched:
		w.check(stream.Name, artifacts.Found, read)
	case g.Problem != "":
		w.check(stream.Name, artifacts.Skipped, "it "+g.Problem+"; "+read)
		return
	default:
		w.check(stream.Name, artifacts.Clean, read)
	}
	switch rest := "the rest of " + stream.Name; {
	case g.Problem != "":
		w.check(rest, artifacts.Skipped, "it "+g.Problem)
	case lines.Undated > 0:
		w.check(rest, artifacts.Skipped, "the date of "+text.Count(lines.Undated, "failed sign-in")+" was not understood")
	case lines.Unknown > 0:
		w.check(rest, artifacts.Skipped, text.Count(lines.Unknown, "record")+" not understood, and searched only as text")
	}
}

func (w *scanResult) check(name string, state artifacts.CheckState, reason string) {
	w.Report.Coverage = append(w.Report.Coverage, artifacts.Check{Name: name, State: state, Reason: reason})
}

// assumptions states each once, with the streams that it was made of.
func assumptions(streams []digest.Stream) (stated []string) {
	madeOf := map[string][]string{}
	for _, stream := range streams {
		for _, assumption := range stream.Assumptions {
			if madeOf[assumption] == nil {
				stated = append(stated, assumption)
			}
			madeOf[assumption] = append(madeOf[assumption], stream.Name)
		}
	}
	for i, assumption := range stated {
		stated[i] = text.Some(madeOf[assumption], 3) + ": " + assumption
	}
	return stated
}

// unchecked returns the sentence that rules out an all-clear, or "" if enough was checked.
func (w scanResult) unchecked() string {
	worst := slices.IndexFunc(w.Gaps, func(g gap) bool { return g.Decisive })
	switch {
	case worst < 0 && w.Checked > len(w.Gaps) && w.Report.SupportsAllClear():
		return ""
	case len(w.Gaps) == 0:
		return "There was no line to search: the logs are empty, or lie outside the period."
	}
	g := w.Gaps[max(worst, 0)]
	said := g.Input + " " + strings.TrimSuffix(g.Problem, ".") + "."
	if more := len(w.Gaps) - 1; more > 0 {
		said += fmt.Sprintf(" The coverage lists %s not fully checked.", text.Count(more, "more file"))
	}
	return said + " No attack was seen in what could be read."
}

// gapNames names the inputs that were not checked.
func (w scanResult) gapNames() string {
	var names []string
	for _, g := range w.Gaps {
		names = append(names, g.Input)
	}
	return text.Some(names, 3)
}

// countRules says how many of the rules apply to what was read, since most are for other sources.
func (w *scanResult) countRules() {
	least, most := math.MaxInt, 0
	for _, e := range w.Report.Examined {
		least, most = min(least, e.Checks), max(most, e.Checks)
	}
	said := strconv.Itoa(most)
	if least < most {
		said = fmt.Sprintf("from %d to %d, by log", least, most)
	}
	w.Report.Facts = append(w.Report.Facts, artifacts.Fact{Name: "rules_that_apply", Value: said})
}
