package handoff

import (
	"bytes"
	"fmt"
	"strings"
	"unicode"

	"github.com/casebook/casebook/internal/base/text"
)

func (o outline) markdown() []byte {
	var b bytes.Buffer
	fmt.Fprintf(&b, "# %s\n\n%s\n", escape(o.title), escape(o.subtitle))
	for _, s := range o.sections {
		fmt.Fprintf(&b, "\n## %s\n", s.heading)
		for i, l := range s.lines {
			if i == 0 || l.mark == "" || s.lines[i-1].mark == "" {
				b.WriteByte('\n')
			}
			label := escape(l.lead())
			if label != "" {
				label = "**" + label + "**"
			}
			b.WriteString(strings.Repeat("   ", l.depth) + words(l.mark, label, escape(l.text), cited(l.cites), codeSpan(l.code), codeSpan(sparkline(l.chart))))
			for _, more := range l.more {
				b.WriteString("  \n  " + escape(more)) // two spaces at its end break a line
			}
			b.WriteByte('\n')
		}
		for i, row := range s.table {
			if i == 0 {
				b.WriteByte('\n')
			}
			for _, cell := range row {
				b.WriteString("| " + escape(cell) + " ")
			}
			if b.WriteString("|\n"); i == 0 {
				b.WriteString(strings.Repeat("|---", len(row)) + "|\n")
			}
		}
	}
	return b.Bytes()
}

// escape keeps text from becoming markup, a link or a mention, with no more
// backslashes than that takes.
func escape(s string) string {
	var b strings.Builder
	runes := []rune(text.Line(s))
	wordAt := func(i int) bool {
		return i >= 0 && i < len(runes) && (unicode.IsLetter(runes[i]) || unicode.IsDigit(runes[i]))
	}
	digitsOnly := true
	for i, r := range runes {
		inWord, rest := wordAt(i-1) && wordAt(i+1), string(runes[i:min(i+3, len(runes))])
		switch {
		case strings.ContainsRune("\\`*[]<>|~#$@", r),
			r == '_' && !inWord,
			r == '&' && strings.ContainsRune(string(runes[i:min(i+33, len(runes))]), ';'),
			rest == "://",
			r == '.' && strings.EqualFold(string(runes[max(i-3, 0):i]), "www"),
			i == 0 && strings.ContainsRune("-+=", r),
			i > 0 && digitsOnly && (rest == "." || strings.HasPrefix(rest, ". ") || r == ')'):
			b.WriteByte('\\')
		}
		digitsOnly = digitsOnly && unicode.IsDigit(r)
		b.WriteRune(r)
	}
	return b.String()
}

// codeSpan quotes text between more backticks than it holds in a row.
func codeSpan(s string) string {
	if s = text.Line(s); s == "" {
		return ""
	}
	fence := "`"
	for strings.Contains(s, fence) {
		fence += "`"
	}
	if len(fence) > 1 {
		s = " " + s + " "
	}
	return fence + s + fence
}
