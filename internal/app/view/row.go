package view

import (
	"slices"
	"strings"
	"unicode"

	"golang.org/x/text/width"

	"github.com/casebook/casebook/internal/base/text"
)

// A style is a parameter of the terminal's SGR sequence. The colours are the
// basic ones, which follow the user's theme.
type style string

const (
	plain  style = ""
	bold   style = "1"
	dim    style = "2"
	italic style = "3"
	red    style = "31"
	green  style = "32"
	yellow style = "33"
	cyan   style = "36"
)

// A row is a line of the dashboard, or a part of one. Text enters a row only
// through [style.of], so none of it can command the terminal.
type row []span

type span struct {
	style style
	text  string
}

func (s style) of(words string) row { return row{{s, text.Line(words)}} }

func gap(n int) row { return row{{plain, strings.Repeat(" ", max(0, n))}} }

// spaced joins the parts that are not empty.
func spaced(between row, parts ...row) (joined row) {
	for _, part := range parts {
		if part.width() == 0 {
			continue
		}
		if len(joined) > 0 {
			joined = append(joined, between...)
		}
		joined = append(joined, part...)
	}
	return joined
}

// cells is the number of columns that a character takes.
func cells(r rune) int {
	if unicode.In(r, unicode.Mn, unicode.Me) {
		return 0
	}
	if kind := width.LookupRune(r).Kind(); kind == width.EastAsianWide || kind == width.EastAsianFullwidth {
		return 2
	}
	return 1
}

func (r row) width() (n int) {
	for _, s := range r {
		for _, c := range s.text {
			n += cells(c)
		}
	}
	return n
}

// clip shortens r to at most n columns, the last of which marks the cut.
func (r row) clip(n int) row {
	switch {
	case r.width() <= n:
		return r
	case n <= 0:
		return nil
	}
	for i, s := range r {
		for end, c := range s.text {
			if n -= cells(c); n < 1 {
				return append(r[:i:i], span{s.style, s.text[:end] + "…"})
			}
		}
	}
	return r
}

// fit makes r exactly n columns wide.
func (r row) fit(n int) row {
	r = r.clip(n)
	return slices.Concat(r, gap(n-r.width()))
}

// justify puts right at the end of n columns, and left in what remains.
func justify(left, right row, n int) row {
	if right.width() == 0 || right.width() > n/2 {
		return left.clip(n)
	}
	return slices.Concat(left.fit(n-right.width()-2), gap(2), right)
}

// wrap breaks words into at most limit rows of n columns.
func (s style) wrap(words string, n, limit int) (rows []row) {
	for word := range strings.FieldsSeq(words) {
		next, last := s.of(word), len(rows)-1
		if last >= 0 && (len(rows) == limit || rows[last].width()+1+next.width() <= n) {
			rows[last] = s.of(rows[last][0].text + " " + word)
		} else {
			rows = append(rows, next)
		}
	}
	return rows
}

func (r row) String() string {
	var b strings.Builder
	for _, s := range r {
		if s.style == plain {
			b.WriteString(s.text)
		} else {
			b.WriteString("\x1b[" + string(s.style) + "m" + s.text + "\x1b[m")
		}
	}
	return b.String()
}
