package secrets

import (
	"slices"
	"strings"
)

// command is one command of a shell, read as it stands in a log: its quotes may
// be escaped or lost, and it may end at the quote of the field that holds it.
// That is why no shell parser is used.
type command struct {
	// text has each word without its quotes, between single spaces. White space
	// inside a word is innerSpace.
	text  string
	words []string
	// offsets gives the place in the source of each byte of text.
	offsets []int
	// quoted are the parts of the source that may hold further commands.
	quoted []span
	// end is where the command ends in the source.
	end int
}

const innerSpace = "\x01"

// readCommand reads the command that starts at s[i].
func readCommand(s string, i int) command {
	var c command
	text := []byte{' '}
	c.offsets = append(c.offsets, i)
	add := func(b byte, at int) { text, c.offsets = append(text, b), append(c.offsets, at) }
	endWord := func() {
		if text[len(text)-1] != ' ' {
			add(' ', i)
		}
	}
	for i < len(s) {
		rest, atStart := s[i:], text[len(text)-1] == ' '
		if n := separator(rest, atStart); n > 0 {
			endWord()
			i += n
			continue
		}
		quote := quoteLen(rest)
		if quote == 0 {
			if endsCommand(rest, text) {
				break
			}
			// A run of backslashes is taken whole, so that it is measured once.
			for n := max(1, len(rest)-len(strings.TrimLeft(rest, `\`))); n > 0; n, i = n-1, i+1 {
				add(s[i], i)
			}
			continue
		}
		if after := rest[quote:]; !atStart && atBoundary(after) {
			// The quote was opened before the command: around its program or its field.
			if slices.Contains(text[1:], ' ') {
				break
			}
			i += quote
			continue
		}
		start, end, _ := quotedValue(rest)
		if strings.HasPrefix(rest[min(len(rest), end+quote):], ":") && atStart {
			break // the name of the next JSON member
		}
		for at := i + start; at < i+end; at++ {
			if s[at] <= ' ' {
				add(innerSpace[0], at)
			} else {
				add(s[at], at)
			}
		}
		if strings.ContainsAny(rest[start:end], " \t") {
			c.quoted = append(c.quoted, span{i + start, i + end})
		}
		if i += end; quoteLen(s[i:]) > 0 {
			i += quote
		}
		if strings.HasPrefix(s[i:], ",") {
			endWord()
			i++
		} else if strings.HasPrefix(s[i:], "]") || strings.HasPrefix(s[i:], "}") {
			break // the end of a list of arguments
		}
	}
	endWord()
	c.text, c.end = string(text), i
	c.words = strings.FieldsFunc(c.text, func(r rune) bool { return r == ' ' })
	return c
}

// separator returns the length of what parts two words at the start of s: white
// space, a continued line, the comma of a list, or auditd's a1=.
func separator(s string, atStart bool) int {
	switch {
	case s[0] == ' ' || s[0] == '\t' || s[0] == 0:
		return 1
	case s[0] == ',' && quoteLen(strings.TrimPrefix(s[1:], " ")) > 0:
		return 1
	case strings.HasPrefix(s, "\\\n"):
		return 2
	case strings.HasPrefix(s, "\\\r\n"):
		return 3
	case atStart && s[0] == 'a':
		if rest := strings.TrimLeft(s[1:], digits); len(rest) < len(s)-1 && strings.HasPrefix(rest, "=") {
			return len(s) - len(rest) + 1
		}
	}
	return 0
}

// quoteLen returns the length of the quote that opens s, with its backslashes.
func quoteLen(s string) int {
	if body := strings.TrimLeft(s, `\`); body != "" && (body[0] == '"' || body[0] == '\'') {
		return len(s) - len(body) + 1
	}
	return 0
}

// endsCommand reports whether s opens with an operator. Passwords hold the same
// characters, so most count only at the end of a word. read is the text so far.
func endsCommand(s string, read []byte) bool {
	last := read[len(read)-1]
	switch s[0] {
	case '\n', '\r', '|':
		return true
	case ';', '&':
		return atBoundary(s[1:]) || s[1] == '&' || last == ' '
	case ')':
		return atBoundary(s[1:]) && !strings.Contains(string(read[max(0, len(read)-maxName):]), "(")
	case '<':
		return strings.HasPrefix(s, "</")
	}
	return false
}

// source returns where the bytes [start, end) of the text stand in the source.
func (c command) source(start, end int) span {
	if start >= end {
		return span{}
	}
	return span{c.offsets[start], c.offsets[end-1] + 1}
}
