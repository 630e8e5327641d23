package secrets

import (
	"slices"
	"strings"
)

// In a table, only the header says that a cell is a credential.

// IsColumn reports whether a table's column of this name holds credentials.
func IsColumn(name string) bool {
	name = strings.Trim(name, ` "#)`)
	return kindOf(name) != ordinary && !strings.EqualFold(name, "pwd") || hasSuffix(flatten(name), "cookie", "authorization")
}

// MaskRow masks the cells of a row whose columns hold credentials, and nothing else.
func MaskRow(row string, columns []string, separator byte) string {
	return replace(row, secretCells(row, span{0, len(row)}, columns, separator))
}

func secretCells(s string, row span, columns []string, separator byte) (found []span) {
	for i, cell := range cells(s, row, separator) {
		if i >= len(columns) || !IsColumn(columns[i]) {
			continue
		}
		if value := cell.of(s); len(value) > 1 && enclosed(value, `"`, `"`) {
			cell = span{cell.start + 1, cell.end - 1}
		}
		if value := cell.of(s); !harmless(columns[i], value) && value != "(empty)" && !injection().MatchString(value) {
			found = append(found, cell)
		}
	}
	return found
}

// cells splits a row, and keeps the quotes round a cell.
func cells(s string, row span, separator byte) (all []span) {
	start, quoted := row.start, false
	for i := row.start; i <= row.end; i++ {
		switch {
		case i == row.end || s[i] == separator && !quoted:
			cell := s[start:i]
			from := i - len(strings.TrimLeft(cell, " "))
			all, start = append(all, span{from, from + len(strings.TrimSpace(cell))}), i+1
		case s[i] == '"' && (quoted || strings.TrimSpace(s[start:i]) == "" || s[i-1] == '"'):
			quoted = !quoted
		}
	}
	return all
}

// tableCells finds the credentials in the rows under each header in s.
func tableCells(s string) (found []span) {
	var columns []string
	var separator byte
	for _, line := range lineSpans(s, span{0, len(s)}) {
		if names, by := secretHeader(s, line); names != nil && (columns == nil || s[line.start] == '#' || slices.Equal(names, columns)) {
			columns, separator = names, by
		} else if columns != nil && len(cells(s, line, separator)) == len(columns) {
			found = append(found, secretCells(s, line, columns, separator)...)
		}
	}
	return found
}

// secretHeader returns the columns of a header that has one of credentials.
func secretHeader(s string, line span) (names []string, separator byte) {
	const longestName = 40
	separators := ",;\t|"
	if directive := line.of(s); strings.HasPrefix(directive, "#Fields: ") || strings.HasPrefix(directive, "#fields\t") {
		separators = strings.TrimPrefix(directive[len("#fields"):], ":")[:1]
		line.start += strings.Index(directive, separators) + 1
	}
	for _, separator := range []byte(separators) {
		if strings.IndexByte(line.of(s), separator) < 0 {
			continue
		}
		names = nil
		for _, cell := range cells(s, line, separator) {
			names = append(names, strings.Trim(cell.of(s), `"`))
		}
		spaces := 2
		if strings.Contains(line.of(s), ", ") { // as in a sentence
			spaces = 0
		}
		if slices.ContainsFunc(names, IsColumn) && !slices.ContainsFunc(names, func(name string) bool {
			return len(name) > longestName || strings.Count(name, " ") > spaces || strings.ContainsAny(name, `:="{`) || strings.IndexAny(name, digits) == 0
		}) {
			return names, separator
		}
	}
	return nil, 0
}
