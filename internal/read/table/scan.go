package table

import (
	"errors"
	"fmt"
	"strings"
)

var (
	errTooWide  = errors.New("too many columns")
	errUnclosed = errors.New(`a cell opens with a quote that does not close it; write a quote inside a cell as ""`)
)

// A scanner splits text into cells. It stands in for encoding/csv, which either
// refuses padding after a quote or lets a stray quote swallow the rows below.
type scanner struct {
	rest      string
	line      int
	separator byte
}

func (s *scanner) peekLine() string {
	for i := range len(s.rest) {
		if c := s.rest[i]; c == '\n' || c == '\r' {
			return s.rest[:i]
		}
	}
	return s.rest
}

func (s *scanner) skipLine() {
	s.rest = s.rest[len(s.peekLine()):]
	s.rest = strings.TrimPrefix(strings.TrimPrefix(s.rest, "\r"), "\n")
	s.line++
}

// atComment tells a comment from a row that begins with a number like #142.
func (s *scanner) atComment() bool {
	after, found := strings.CutPrefix(strings.TrimLeft(s.rest, " "), "#")
	return found && (after == "" || after[0] < '0' || after[0] > '9')
}

// atRule reports whether the line is empty, a ruled line or a Markdown fence.
func (s *scanner) atRule() bool {
	after := strings.TrimLeft(s.rest, " \t-=+:`|,;")
	return after == "" || after[0] == '\n' || after[0] == '\r'
}

// row consumes a record, or a line of it if there is an error.
func (s *scanner) row(width int) (Row, error) {
	defer s.skipLine()
	row := Row{Line: s.line, Cells: make([]string, 0, width)}
	for len(row.Cells) < MaxColumns {
		cell, err := s.cell()
		if err != nil {
			return row, err
		}
		row.Cells = append(row.Cells, strings.TrimSpace(cell))
		if s.rest == "" || s.rest[0] != s.separator {
			return row, nil
		}
		s.rest = s.rest[1:]
	}
	return row, fmt.Errorf("%w: the limit is %d; export fewer at a time", errTooWide, MaxColumns)
}

func (s *scanner) cell() (string, error) {
	s.skipPadding()
	if strings.HasPrefix(s.rest, `"`) {
		return s.quoted()
	}
	end := 0
	for ; !s.endsCell(end); end++ {
		if s.rest[end] == '{' {
			end += labelsLength(s.rest[end+1:])
		}
	}
	cell := s.rest[:end]
	s.rest = s.rest[end:]
	return cell, nil
}

// labelsLength measures the a="1",b="2" that follows a brace. Typed by hand it
// lacks quotes round it, yet its commas do not separate cells.
func labelsLength(s string) int {
	end := strings.IndexAny(s, "{}\r\n")
	if end < 0 || s[end] != '}' || !strings.Contains(s[:end], "=") {
		return 0
	}
	return end
}

func (s *scanner) quoted() (string, error) {
	end := 1
	for {
		i := strings.IndexByte(s.rest[end:], '"')
		if i < 0 {
			return "", errUnclosed
		}
		if end += i + 1; !strings.HasPrefix(s.rest[end:], `"`) {
			break
		}
		end++
	}
	cell := strings.ReplaceAll(s.rest[1:end-1], `""`, `"`)
	s.rest = s.rest[end:]
	if strings.ContainsAny(cell, "\r\n") {
		cell = strings.ReplaceAll(strings.ReplaceAll(cell, "\r\n", "\n"), "\r", "\n")
		s.line += strings.Count(cell, "\n")
	}
	if s.skipPadding(); !s.endsCell(0) {
		return "", errUnclosed
	}
	return cell, nil
}

func (s *scanner) skipPadding() {
	for s.rest != "" && (s.rest[0] == ' ' || s.rest[0] == '\t' && s.separator != '\t') {
		s.rest = s.rest[1:]
	}
}

func (s *scanner) endsCell(i int) bool {
	return i == len(s.rest) || s.rest[i] == s.separator || s.rest[i] == '\n' || s.rest[i] == '\r'
}
