package logs

import (
	"bytes"
	"strings"
	"time"
)

// maxTitleLines is how far down a CSV file's header may be.
const maxTitleLines = 20

// findCSV returns the table that head starts with, or nil. The header is the
// line near the top with the most names, so that a title is not taken for it.
func findCSV(head []byte) *table {
	var best *table
	bestScore, n := 0, int64(0)
	for line := range bytes.Lines(head) {
		if line = firstLine(line); n == maxTitleLines || startsOtherFormat(skipSpace(line)) {
			break
		}
		for _, separator := range []byte(",;\t|") {
			if columns, score := headerColumns(line, separator); score > bestScore {
				best, bestScore = (&table{format: CSV, separator: separator, columns: columns, header: string(line), titles: n}).withCredentials(), score
			}
		}
		n++
	}
	return best
}

// startsOtherFormat reports whether line can be neither a title nor a header.
func startsOtherFormat(line []byte) bool {
	p := parser{stream: &stream{Options: Options{Location: time.UTC}}}
	p.parse(line, span{})
	return p.Format != Text || at(line, 0) == '{' || string(line) == "[" || at(line, 0) == '<' ||
		hasPrefix(line, "#Fields:") || hasPrefix(line, "#fields")
}

// headerColumns scores a line as a header: 0 unless its cells look like names,
// and two of them, or one of many, are names that logs use.
func headerColumns(line []byte, separator byte) (columns []string, score int) {
	if len(line) > 64<<10 {
		return nil, 0
	}
	var p parser
	named, familiar := 0, 0
	for more := true; more; {
		var cell []byte
		cell, line, more = p.cell(line, separator)
		name := strings.TrimLeft(string(cell), "# ")
		if len(name) > 64 || strings.ContainsAny(name, `={}"<>`) || strings.Contains(name, ": ") || isDigit(at([]byte(name), 0)) {
			return nil, 0
		}
		if name = windowsColumn(name); name != "" {
			named++
		}
		if roleOf("", name) != noRole {
			familiar++
		}
		columns = append(columns, name)
	}
	if familiar < 2 && (familiar == 0 || named < 3) {
		return nil, 0
	}
	return columns, named + 4*familiar
}

// frameRow takes a row, which goes on past a line's end inside a quoted cell.
func (s *Splitter) frameRow(c *Chunk, w []byte) {
	t, line := s.table, firstLine(w)
	switch {
	case string(line) == t.header, len(bytes.Trim(line, string(t.separator)+`" `)) == 0, len(line) == 5 && hasPrefix(line, "sep="):
		s.skip(len(line))
		return
	case s.line > t.titles && bytes.IndexByte(line, '"') >= 0:
		if n := rowExtent(w, t.separator); n > len(line) {
			s.take(c, w, 0, n, true)
			return
		}
	}
	s.frameLine(c, w)
}

// rowExtent returns the length of the row that b starts with, or 0 if a quote in
// it is not closed where a cell ends.
func rowExtent(b []byte, separator byte) int {
	starts := true
	for i := 0; i < len(b); i++ {
		switch c := b[i]; {
		case c == '\n' || c == '\r':
			return i
		case c == '"' && starts:
			if i = closingQuote(b, i+1); i < 0 {
				return 0
			}
			if next := at(bytes.TrimLeft(b[i+1:], " "), 0); next != separator && next >= ' ' {
				return 0
			}
			starts = false
		default:
			starts = c == separator || starts && c == ' '
		}
	}
	return len(b)
}

// closingQuote returns the index of the first quote from i on that is not doubled, or -1.
func closingQuote(b []byte, i int) int {
	for {
		n := bytes.IndexByte(b[i:], '"')
		if n < 0 {
			return -1
		}
		if i += n; at(b, i+1) != '"' {
			return i
		}
		i += 2
	}
}

// cell splits off the first cell of a row, without its quotes and padding.
func (p *parser) cell(b []byte, separator byte) (value, rest []byte, more bool) {
	b = bytes.TrimLeft(b, " ")
	end := -1
	if at(b, 0) == '"' {
		end = closingQuote(b, 1)
	}
	value, rest, more = bytes.Cut(b[end+1:], []byte{separator})
	if end > 0 {
		if value = b[1:end]; contains(value, `""`) {
			start := len(p.scratch)
			for doubled := true; doubled; {
				var part []byte
				if part, value, doubled = cut(value, `""`); doubled {
					part = part[:len(part)+1]
				}
				p.scratch = append(p.scratch, part...)
			}
			value = p.since(start)
		}
	}
	return bytes.TrimSpace(value), rest, more
}

// readCSV reads a row. One with more cells than the header, or with half as many
// or fewer, is not taken for a row: its cells would land under the wrong names.
func readCSV(p *parser, b []byte) bool {
	t := p.table
	if p.Line <= t.titles {
		return false
	}
	n, fits := 0, true
	for more := true; more && fits; n++ {
		var cell []byte
		switch cell, b, more = p.cell(b, t.separator); {
		case len(cell) == 0:
		case n == len(t.columns) && t.columns[n-1] == "Task Category": // Event Viewer names no column for it
			p.add("Message", cell)
		case n < len(t.columns):
			p.add(t.columns[n], cell)
		default:
			fits = false
		}
	}
	if !fits || 2*n <= len(t.columns) {
		p.fields = p.fields[:0]
		return false
	}
	p.readFields(0, CSV)
	return true
}

// windowsColumn restores the spelling of a column that marks an export of Windows or of Entra ID.
func windowsColumn(name string) string {
	var got, want [16]byte
	for _, known := range [...]string{"EventID", "Task Category", "Date and Time", "Channel", "LogName", "ProviderName", "MachineName", "TimeCreated", "Sign-in error code"} {
		if bytes.Equal(fold(got[:], name), fold(want[:], known)) {
			return known
		}
	}
	return name
}
