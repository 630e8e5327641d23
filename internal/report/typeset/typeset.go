// Package typeset lays a report out for the eye, as a web page or as a PDF.
//
// The same [Report] always gives the same bytes. Every string in it is taken
// for untrusted text: none becomes markup or a link, and characters that could
// hide or reorder others are spelled out.
package typeset

import (
	"slices"
	"strings"
	"time"

	"github.com/casebook/casebook/internal/base/text"
	"github.com/casebook/casebook/internal/base/walk"
	"github.com/casebook/casebook/sessions/artifacts"
)

// Report is what there is to say, in order.
type Report struct {
	Title, Kind, Session, Status, Begun string
	// Dated goes into a PDF's metadata.
	Dated  time.Time
	Banner Banner
	// Lead completes the first screen, and Detail follows it.
	Lead, Detail []Section
}

// Banner opens a report with its verdict and the confidence in it.
type Banner struct {
	Label      string
	Confidence float64
	Abstained  bool
	// What is set beside the label, and Sure beside the confidence.
	What, Sure Section
}

// Section is a heading and what stands under it.
type Section struct {
	Heading string
	Layout  Layout
	Lines   []Line
	// Columns and Rows are a table, which follows the lines.
	Columns []Column
	Rows    [][]string
}

// Layout says how a section's lines are arranged.
type Layout string

// The layouts.
const (
	Prose    Layout = ""         // paragraphs and lists
	Tagged   Layout = "tagged"   // rows that begin with their tags
	Pairs    Layout = "pairs"    // labels, and their values beside them
	Values   Layout = "values"   // pairs whose values are there to be copied
	Timeline Layout = "timeline" // the labels are times
	Path     Layout = "path"     // a graph in which each line leads to the next
	Story    Layout = "story"    // a sequence diagram: each item is a step, whose label is its time
	Evidence Layout = "evidence" // the rows that citations lead to
)

// Line is a paragraph, or an item if it has a mark.
type Line struct {
	Mark  string // "-" or a number
	Depth int
	Label string
	// Tag is a word, such as a severity, that is coloured by its meaning.
	Tag  string
	Text string
	// More are further lines of text, each set on its own.
	More  []string
	Cites []artifacts.EvidenceID
	// Code is a command or a quotation.
	Code  string
	Chart *artifacts.Chart
	// At is the place of a story's step, and From the place that it came from, if another.
	From, At string
	// Anchor is the evidence that this line gives.
	Anchor artifacts.EvidenceID
}

// Column heads a table's column. Its cells are plain unless it says otherwise.
type Column struct {
	Name      string
	Tag, Code bool
}

// clean makes every string one printable line. It changes the slices in place.
func (r Report) clean() Report {
	walk.Replace(&r, text.Line)
	walk.Replace(&r, func(id artifacts.EvidenceID) artifacts.EvidenceID { return artifacts.EvidenceID(text.Line(string(id))) })
	return r
}

// tone is a colour by its meaning, and in a page the name of a class.
type tone string

const (
	grave   tone = "grave"
	caution tone = "caution"
	notable tone = "notable"
	good    tone = "good"
	neutral tone = "neutral"
)

func toneOf(word string) tone {
	switch word {
	case "critical", "high", "malicious", "failed", "error", "entry", "loss":
		return grave
	case "medium", "suspicious", "skipped", "incomplete", "blocked", "against", "privilege", "credentials", "persistence", "evasion", "collection":
		return caution
	case "low", "found", "for", "movement":
		return notable
	case "benign", "clean":
		return good
	}
	return neutral
}

// tone gives a label that is no severity, such as an incident's hypothesis, a colour too.
func (b Banner) tone() tone {
	if t := toneOf(b.Label); t != neutral || b.Abstained {
		return t
	}
	return notable
}

// Headline is the label in words.
func (b Banner) Headline() string { return sentenceCase(strings.ReplaceAll(b.Label, "_", " ")) }

func sentenceCase(s string) string {
	for i := range s {
		if i > 0 {
			return strings.ToUpper(s[:i]) + s[i:]
		}
	}
	return strings.ToUpper(s)
}

// Role names the ends of a path, given a line's place in it.
func (s Section) Role(i int) string {
	switch {
	case len(s.Lines) == 1:
		return "cause and symptom"
	case i == 0:
		return "cause"
	case i == len(s.Lines)-1:
		return "symptom"
	}
	return "through"
}

// Repeats reports whether a line has the label of the one before it.
func (s Section) Repeats(i int) bool { return i > 0 && s.Lines[i].Label == s.Lines[i-1].Label }

// Runs splits the lines into lists and the paragraphs between them.
func (s Section) Runs() (runs [][]Line) {
	for rest := s.Lines; len(rest) > 0; {
		end := 1
		if rest[0].Mark != "" {
			if end = slices.IndexFunc(rest, func(l Line) bool { return l.Mark == "" }); end < 0 {
				end = len(rest)
			}
		}
		runs, rest = append(runs, rest[:end]), rest[end:]
	}
	return runs
}
