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
	r := commandReader{s: s, i: i}
	r.add(' ', i)
	for more := true; more && r.i < len(s); {
		more = r.step()
	}
	r.endWord()
	r.text, r.end = string(r.read), r.i
	r.words = strings.FieldsFunc(r.text, func(r rune) bool { return r == ' ' })
	return r.command
}

type commandReader struct {
	command
	s    string
	i    int
	read []byte // the text so far
}

func (r *commandReader) add(b byte, at int) {
	r.read, r.offsets = append(r.read, b), append(r.offsets, at)
}

func (r *commandReader) inWord() bool { return r.read[len(r.read)-1] != ' ' }

func (r *commandReader) endWord() {
	if r.inWord() {
		r.add(' ', r.i)
	}
}

// step reads a separator, a character or a quotation, and reports whether the command goes on.
func (r *commandReader) step() bool {
	rest := r.s[r.i:]
	switch gap, quote := separator(rest, !r.inWord()), quoteLen(rest); {
	case gap > 0:
		r.endWord()
		r.i += gap
	case quote > 0 && r.inWord() && atBoundary(rest[quote:]):
		// The quote was opened before the command: around its program, or around its field.
		if slices.Contains(r.read[1:], ' ') {
			return false
		}
		r.i += quote
	case quote > 0:
		return r.quotation(quote)
	case endsCommand(rest, r.read):
		return false
	default:
		// A run of backslashes is taken whole, so that it is measured once.
		for range max(1, len(rest)-len(strings.TrimLeft(rest, `\`))) {
			r.add(r.s[r.i], r.i)
			r.i++
		}
	}
	return true
}

// quotation reads what stands between quotes of that length.
func (r *commandReader) quotation(quote int) bool {
	rest := r.s[r.i:]
	start, end, _ := quotedValue(rest)
	if !r.inWord() && strings.HasPrefix(rest[min(len(rest), end+quote):], ":") {
		return false // the name of the next JSON member
	}
	for at := start; at < end; at++ {
		if rest[at] <= ' ' {
			r.add(innerSpace[0], r.i+at)
		} else {
			r.add(rest[at], r.i+at)
		}
	}
	if strings.ContainsAny(rest[start:end], " \t") {
		r.quoted = append(r.quoted, span{r.i + start, r.i + end})
	}
	if r.i += end; quoteLen(r.s[r.i:]) > 0 {
		r.i += quote
	}
	after := r.s[r.i:]
	if strings.HasPrefix(after, ",") {
		r.endWord()
		r.i++
	}
	return !strings.HasPrefix(after, "]") && !strings.HasPrefix(after, "}") // which end a list of arguments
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
