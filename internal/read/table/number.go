package table

import (
	"errors"
	"fmt"
	"net/netip"
	"strconv"
	"strings"
	"unicode"

	"github.com/casebook/casebook/internal/base/text"
)

// ErrNotNumber reports a cell that does not begin with a number.
var ErrNotNumber = errors.New("not a number")

// marks is a set of decimal marks.
type marks uint8

const (
	point marks = 1 << iota
	comma
	either = point | comma
)

// wholeTable stands for every column at once.
const wholeTable = -1

// Number reads the finite number with which a cell begins, and returns the
// text after it, such as a unit.
//
// Decimal commas and thousands separators are understood. Where a value such
// as 1,234 could be either, the other cells of its column decide, and failing
// those the rest of the table. If nothing does, a point is a decimal mark
// unless cells are separated by semicolons, and anything else is an error.
func (t *Table) Number(row Row, column int) (value float64, suffix string, err error) {
	cell := row.Cell(column)
	if value, ok := plainDecimal(cell); ok {
		return value, "", nil
	}
	number, suffix := cutNumber(cell)
	value, fits := readings(number)
	if fits == either && strings.ContainsAny(number, ".,") {
		mark := t.decimalMark(column, number)
		if mark == either {
			return 0, "", fmt.Errorf("line %d: %q is ambiguous: its mark may set off decimals or thousands; write numbers like 1234 or 1.2340", row.Line, number)
		}
		value, _ = parseNumber(number, mark)
	}
	if fits == 0 {
		return 0, "", fmt.Errorf("line %d: %q under %q is %w; correct it or leave the cell empty",
			row.Line, text.Clip(cell, 40), text.Clip(t.Header.Cell(column), 60), ErrNotNumber)
	}
	return value, suffix, nil
}

// plainDecimal is the fast path for what programs write: digits, and perhaps a
// point that cannot set off thousands. Up to 15 digits the division is exact.
func plainDecimal(cell string) (float64, bool) {
	if cell == "" || cell == "." || len(cell) > 15 {
		return 0, false
	}
	var digits, scale int64
	for i := range len(cell) {
		switch c := cell[i]; {
		case c >= '0' && c <= '9':
			digits, scale = digits*10+int64(c-'0'), scale*10
		case c == '.' && scale == 0:
			scale = 1
		default:
			return 0, false
		}
	}
	return float64(digits) / float64(max(scale, 1)), scale != 1000 || cell[0] == '0'
}

func (t *Table) decimalMark(column int, number string) marks {
	proven := t.provenMarks(column)
	if proven == 0 {
		proven = t.provenMarks(wholeTable)
	}
	switch {
	case proven != 0:
		return proven
	case t.separator != ';' && strings.Contains(number, "."):
		return point
	}
	return either
}

// provenMarks returns the marks of those numbers that have only one reading.
func (t *Table) provenMarks(column int) marks {
	proven, known := t.marks[column]
	if known {
		return proven
	}
	for _, row := range t.Rows {
		cells := row.Cells
		if column != wholeTable {
			cells = []string{row.Cell(column)}
		}
		for _, cell := range cells {
			if proven == point && strings.IndexByte(cell, ',') < 0 && strings.Count(cell, ".") < 2 {
				continue // cannot prove a decimal comma
			}
			number, _ := cutNumber(cell)
			if _, err := netip.ParseAddr(number); err == nil {
				continue // its points set off no thousands
			}
			if _, fits := readings(number); fits != either {
				proven |= fits
			}
		}
	}
	if t.marks == nil {
		t.marks = map[int]marks{}
	}
	t.marks[column] = proven
	return proven
}

// cutNumber splits a cell where the characters of a number end.
func cutNumber(cell string) (number, suffix string) {
	if digits, found := strings.CutPrefix(cell, "−"); found {
		cell = "-" + digits
	}
	for i, r := range cell {
		switch {
		case r >= '0' && r <= '9', r == '.', r == ',', r == '-', r == '+', r == '\'', r == '’', unicode.IsSpace(r):
		case (r == 'e' || r == 'E') && i+1 < len(cell) && strings.IndexByte("+-0123456789", cell[i+1]) >= 0:
		default:
			return strings.TrimSpace(cell[:i]), cell[i:]
		}
	}
	return cell, ""
}

// readings returns the decimal marks under which number is well formed, and
// its value under one of them.
func readings(number string) (value float64, fits marks) {
	value, ok := parseNumber(number, point)
	if ok {
		fits = point
	}
	if other, ok := parseNumber(number, comma); ok {
		return other, fits | comma
	}
	return value, fits
}

func parseNumber(number string, mark marks) (float64, bool) {
	decimal := "."
	if mark == comma {
		decimal = ","
	}
	whole, decimals, _ := strings.Cut(number, decimal)
	if strings.ContainsFunc(whole, isGrouping) {
		if !wellGrouped(strings.TrimLeft(whole, "+-")) {
			return 0, false
		}
		number = strings.Join(strings.FieldsFunc(whole, isGrouping), "") + "." + decimals
	} else if mark == comma {
		number = strings.Replace(number, ",", ".", 1)
	}
	value, err := strconv.ParseFloat(number, 64)
	return value, err == nil
}

func isGrouping(r rune) bool {
	return r == ',' || r == '.' || r == '\'' || r == '’' || r <= ' ' || r >= '\u00a0'
}

// wellGrouped accepts digits in threes, or in the twos and a three of India.
func wellGrouped(digits string) bool {
	run, groups := 0, 0
	for _, r := range digits {
		switch {
		case r >= '0' && r <= '9':
			run++
		case !isGrouping(r), run == 0, run > 3, groups > 0 && run != 3 && (run != 2 || r != ','):
			return false
		default:
			run, groups = 0, groups+1
		}
	}
	return run == 3 && digits[0] != '0'
}
