package sigma

import (
	"bytes"
	"unicode/utf8"

	"github.com/casebook/casebook/internal/alert/sigma/literal"
)

// A glob is the check for text with wildcards, or in one letter case.
type glob struct {
	segments []segment // the stretches between stars; there is at least one
	cased    bool
}

// A segment is runs of literal text, with any one rune between each two.
type segment [][]byte

// openEnd is the empty stretch beyond a star at either end.
var openEnd = segment{nil}

// A plainText is the check for text in any letter case with no wildcard inside it,
// as nearly all of a rule's values are. It is much smaller than a glob.
type plainText literal.Literal

func (t *plainText) passes(_ *Matcher, v value) bool { return (*literal.Literal)(t).In(v.folded) }

func (t *plainText) needs(field int) needs { return needs{newClause(field, literal.Literal(*t))} }

func newTextCheck(t template, m modifiers) check {
	if !m.cased {
		t.text = literal.Fold(t.text)
	}
	if m.cased || t.wild || t.text == "" {
		return newGlob(t, m)
	}
	return &plainText{Text: t.text, AtStart: !m.openStart, AtEnd: !m.openEnd}
}

// newGlob takes a template that is already folded, unless its case counts.
func newGlob(t template, m modifiers) *glob {
	g := &glob{cased: m.cased, segments: make([]segment, 0, 3)}
	if m.openStart {
		g.segments = append(g.segments, openEnd)
	}
	if t.wild {
		for part := range bytes.SplitSeq([]byte(t.text), []byte(anyRun)) {
			g.segments = append(g.segments, bytes.Split(part, []byte(anyRune)))
		}
	} else {
		g.segments = append(g.segments, segment{[]byte(t.text)})
	}
	if m.openEnd {
		g.segments = append(g.segments, openEnd)
	}
	return g
}

func (g *glob) passes(_ *Matcher, v value) bool {
	if g.cased {
		return g.matches(v.raw)
	}
	return g.matches(v.folded)
}

// matches pins the first and last segments to the ends of s. Each of the others
// may then take its leftmost place, so no choice is ever undone.
func (g *glob) matches(s []byte) bool {
	s, ok := g.segments[0].cutPrefix(s)
	last := len(g.segments) - 1
	if !ok || last == 0 {
		return ok && len(s) == 0
	}
	s, ok = g.segments[last].cutSuffix(s)
	for i := 1; ok && i < last; i++ {
		s, ok = g.segments[i].cutThrough(s)
	}
	return ok
}

func (seg segment) cutPrefix(s []byte) (rest []byte, ok bool) {
	for i, run := range seg {
		if i > 0 {
			if len(s) == 0 {
				return nil, false
			}
			_, size := utf8.DecodeRune(s)
			s = s[size:]
		}
		if s, ok = bytes.CutPrefix(s, run); !ok {
			return nil, false
		}
	}
	return s, true
}

func (seg segment) cutSuffix(s []byte) (rest []byte, ok bool) {
	for i := len(seg) - 1; ; i-- {
		if s, ok = bytes.CutSuffix(s, seg[i]); !ok || i == 0 {
			return s, ok
		}
		if len(s) == 0 {
			return nil, false
		}
		_, size := utf8.DecodeLastRune(s)
		s = s[:len(s)-size]
	}
}

// cutThrough returns what follows the first occurrence of seg.
func (seg segment) cutThrough(s []byte) (rest []byte, ok bool) {
	for {
		i := bytes.Index(s, seg[0])
		if i < 0 {
			return nil, false
		}
		if rest, ok = seg.cutPrefix(s[i:]); ok || i == len(s) {
			return rest, ok
		}
		_, size := utf8.DecodeRune(s[i:])
		s = s[i+size:]
	}
}

func (g *glob) needs(field int) needs {
	var n needs
	for i, seg := range g.segments {
		for j, run := range seg {
			l := literal.Literal{AtStart: i == 0 && j == 0, AtEnd: i == len(g.segments)-1 && j == len(seg)-1}
			if l.Text = string(run); g.cased {
				// Part of a rune may fold differently in its place.
				if !utf8.Valid(run) {
					continue
				}
				l.Text = literal.Fold(l.Text)
			}
			if l.Text != "" || l.AtStart && l.AtEnd {
				n = append(n, newClause(field, l))
			}
		}
	}
	return n.strongest()
}
