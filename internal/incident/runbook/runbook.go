// Package runbook reads the sections and steps of a runbook in Markdown or
// plain text. The text stays as written: it is untrusted, and is never run.
package runbook

import (
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/casebook/casebook/internal/base/text"
)

const maxSize = 4 << 20

// Runbook is a document's sections, in order.
type Runbook struct {
	Title    string // the first heading, or else the first line
	Sections []Section
}

// Section is what follows one heading. Text before any heading has none.
type Section struct {
	Heading string
	Line    int    // counted from 1
	Text    string // the whole body, steps included
	Steps   []Step
}

// Step is a list item. A fenced command after it is joined on, on lines of its own.
type Step struct {
	Text string
	Line int
}

var (
	hashes = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^ {0,3}#{1,6}[ \t]+(\S.*?)(?:[ \t]+#+)?$`) })
	item   = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`^\s*(?:[-*+•]|\d{1,3}[.)]|(?i:step) \d+[.:)])\s+(?:\[[ xX]\]\s+)?(\S.*)$`)
	})
)

// Read reads a runbook of at most 4 MiB.
func Read(r io.Reader) (Runbook, error) {
	data, err := io.ReadAll(io.LimitReader(text.NewReader(r), maxSize+1))
	switch {
	case err != nil:
		return Runbook{}, fmt.Errorf("read the runbook: %w", err)
	case len(data) > maxSize:
		return Runbook{}, fmt.Errorf("the runbook is over %d MiB; give only the part for this service", maxSize>>20)
	case slices.Contains(data, 0):
		return Runbook{}, errors.New("the runbook is not text; save it as Markdown or plain text in UTF-8")
	}
	lines := splitLines(string(data))
	var book Runbook
	for i := bodyStart(lines); i < len(lines); {
		if lines[i] == "" {
			i++
			continue
		}
		s := Section{Line: i + 1}
		heading, size := headingAt(lines, i)
		s.Heading = heading
		i = s.readBody(lines, i+size)
		book.Sections = append(book.Sections, s)
	}
	if len(book.Sections) == 0 {
		return Runbook{}, errors.New("the runbook is empty")
	}
	book.Title = title(book.Sections)
	return book, nil
}

func title(sections []Section) string {
	first, _, _ := strings.Cut(sections[0].Text, "\n")
	for _, s := range sections {
		// A line of plain text above "Steps:" is the title; a comment or badge is not.
		if s.Heading != "" {
			return s.Heading
		}
		if !strings.ContainsAny(first[:1], "<[!>") {
			break
		}
	}
	return first
}

// readBody reads from line start to the next heading, whose index it returns.
func (s *Section) readBody(lines []string, start int) int {
	var step []string // the parts of the last step, while it can still grow
	finish := func() {
		if step != nil {
			s.Steps[len(s.Steps)-1].Text, step = strings.Join(step, ""), nil
		}
	}
	i := start
	for ; i < len(lines); i++ {
		line := lines[i]
		if code, last, ok := fenceAt(lines, i); ok {
			if i = last; step != nil && code != "" {
				step = append(step, "\n", code)
			}
			continue
		}
		if _, size := headingAt(lines, i); size > 0 {
			break
		}
		switch m := item().FindStringSubmatch(line); {
		case line == "":
		case strings.Trim(line, "-*_ ") == "": // a horizontal rule
			finish()
		case m != nil:
			finish()
			s.Steps, step = append(s.Steps, Step{Line: i + 1}), []string{m[1]}
		case step != nil && (lines[i-1] != "" || indented(line)):
			step = append(step, " ", strings.TrimSpace(line))
		default:
			finish()
		}
	}
	finish()
	s.Text = strings.TrimSpace(strings.Join(lines[start:i], "\n"))
	return i
}

// headingAt returns the heading at line i and the lines it takes, which are 0
// if there is none. In plain text a heading is a short label: "Steps:".
func headingAt(lines []string, i int) (heading string, size int) {
	line := lines[i]
	if m := hashes().FindStringSubmatch(line); m != nil {
		return m[1], 1
	}
	if line == "" || indented(line) || i > 0 && lines[i-1] != "" || item().MatchString(line) {
		return "", 0
	}
	next := ""
	if i+1 < len(lines) {
		next = lines[i+1]
	}
	if len(next) >= 3 && (strings.Trim(next, "=") == "" || strings.Trim(next, "-") == "") {
		return line, 2
	}
	if label, ok := strings.CutSuffix(line, ":"); ok && label != "" && strings.Count(label, " ") < 3 && plainText(lines, i) {
		return label, 1
	}
	return "", 0
}

// plainText reports whether the lines before i look unlike Markdown, where
// "Then run:" is prose. A Markdown document has a heading near its top.
func plainText(lines []string, i int) bool {
	return !slices.ContainsFunc(lines[:min(i, 40)], func(line string) bool { return strings.HasPrefix(line, "#") })
}

// fenceAt returns the code in the fence that opens at line i, and its last line.
func fenceAt(lines []string, i int) (code string, last int, ok bool) {
	open := strings.TrimLeft(lines[i], " \t")
	info := strings.TrimLeft(open, "`~")
	fence, indent := open[:len(open)-len(info)], lines[i][:len(lines[i])-len(open)]
	if len(fence) < 3 || strings.Contains(info, "`") {
		return "", i, false
	}
	var body []string
	for last = i + 1; last < len(lines); last++ {
		if line := strings.TrimSpace(lines[last]); len(line) >= len(fence) && strings.Trim(line, fence[:1]) == "" {
			break
		}
		body = append(body, strings.TrimPrefix(lines[last], indent))
	}
	return strings.TrimSpace(strings.Join(body, "\n")), min(last, len(lines)-1), true
}

// bodyStart blanks the front matter and returns the first line after it.
func bodyStart(lines []string) int {
	first := slices.IndexFunc(lines, func(line string) bool { return line != "" })
	if first < 0 || lines[first] != "---" && lines[first] != "+++" {
		return 0
	}
	end := first + 1 + slices.Index(lines[first+1:], lines[first]) + 1
	clear(lines[:end])
	return end
}

func splitLines(s string) []string {
	lines := strings.Split(strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(s), "\n")
	for i, line := range lines {
		if lines[i] = strings.TrimRight(line, " \t"); strings.TrimSpace(line) == "" {
			lines[i] = ""
		}
	}
	return lines
}

func indented(line string) bool { return line[0] == ' ' || line[0] == '\t' }
