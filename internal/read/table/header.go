package table

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode"
)

// maxPreamble is how many lines, empty ones aside, may stand above the header.
const maxPreamble = 50

// Key reduces a name to its letters and digits in lower case, so that
// "Deployed At", "deployed_at" and "deployedAt" are one name.
func Key(name string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsLetter(r) || unicode.IsDigit(r) {
			return unicode.ToLower(r)
		}
		return -1
	}, name)
}

// Keys returns the [Key] of each name.
func Keys(names []string) []string {
	keys := make([]string, len(names))
	for i, name := range names {
		keys[i] = Key(name)
	}
	return keys
}

// Find returns the place among keys of the first synonym that is there, or -1.
// The synonyms are keys too, separated by spaces, the best first.
func Find(keys []string, synonyms string) int {
	for synonym := range strings.FieldsSeq(synonyms) {
		if i := slices.Index(keys, synonym); i >= 0 {
			return i
		}
	}
	return -1
}

// findHeader returns a table without rows, and a scanner at the first of them.
// A header inside a comment counts only where there is no other.
func findHeader(content string, isHeader func([]string) bool) (*Table, scanner, error) {
	for _, commented := range []bool{false, true} {
		s := scanner{rest: content, line: 1}
		for seen := 0; s.rest != "" && seen <= maxPreamble; s.skipLine() {
			if strings.TrimSpace(s.peekLine()) == "" {
				continue
			}
			seen++
			if s.atComment() != commented {
				continue
			}
			if t, body, err := tryHeader(s, isHeader); t != nil || err != nil {
				return t, body, err
			}
		}
	}
	return nil, scanner{}, ErrNoHeader
}

// tryHeader splits a line by each separator, and keeps the widest result that
// is a header. That makes Excel's "sep=;" line just another title.
func tryHeader(start scanner, isHeader func([]string) bool) (best *Table, body scanner, err error) {
	if start.atComment() {
		_, start.rest, _ = strings.Cut(start.rest, "#")
	}
	for _, separator := range []byte("\t;,|") {
		s := start
		s.separator = separator
		row, err := s.row(0)
		row.Cells = trimEmpty(row.Cells)
		switch {
		case errors.Is(err, errTooWide) && isHeader(row.Cells):
			return nil, scanner{}, fmt.Errorf("line %d: %w", row.Line, err)
		case err != nil, best != nil && len(row.Cells) <= len(best.Header.Cells):
		case len(row.Cells) > 0 && isHeader(row.Cells):
			best, body = &Table{Header: row, separator: separator}, s
		}
	}
	return best, body, nil
}
