// Package literal finds which of many fixed strings occur in a text.
//
// A [Set] files each string under its rarest four bytes, and tests every
// position of the text against a small table of their hashes. Unlike the steps
// of an automaton these tests do not wait on one another, and the table stays in
// the processor's cache with thousands of strings.
//
// Comparison is byte for byte. To ignore case, pass both the strings and the
// text through [Fold].
package literal

import (
	"bytes"
	"slices"
)

// A Literal is a string to look for, and where in the text it must stand.
type Literal struct {
	Text           string
	AtStart, AtEnd bool
}

// A Set is immutable and safe for concurrent use.
type Set struct {
	literals []Literal
	whole    map[string][]int32 // those anchored at both ends
	outlines [32]uint64         // of the keys of whole: by first byte, a bit for each length
	few      []int32            // those tried one by one
	tables   []*gramTable
}

// oneByOne is the most strings for which separate searches, which use vector
// instructions, beat a pass with a table.
const oneByOne = 3

// NewSet prepares a search for literals, which it numbers from 0.
func NewSet(literals []Literal) *Set {
	s := &Set{literals: slices.Clone(literals), whole: make(map[string][]int32)}
	var short, long []int32
	for i, l := range literals {
		switch id := int32(i); {
		case l.AtStart && l.AtEnd:
			s.whole[l.Text] = append(s.whole[l.Text], id)
			first, length := outline([]byte(l.Text))
			s.outlines[first] |= length
		case len(l.Text) >= 4:
			long = append(long, id)
		case len(l.Text) >= 2:
			short = append(short, id)
		default:
			s.few = append(s.few, id)
		}
	}
	s.file(long, 4)
	s.file(short, 2)
	return s
}

// outline tells most strings apart for less than the cost of hashing them.
func outline(text []byte) (first byte, length uint64) {
	if len(text) > 0 {
		first = text[0] % 32
	}
	return first, 1 << (len(text) % 64)
}

func (s *Set) file(ids []int32, width int) {
	if len(ids) <= oneByOne {
		s.few = append(s.few, ids...)
	} else {
		s.tables = append(s.tables, newGramTable(s.literals, ids, width))
	}
}

// Found collects the result of a search. Its zero value is ready to use, and
// reusing it saves allocation.
type Found struct {
	ids  []int32
	seen []bool
}

func (f *Found) add(id int32) {
	f.seen[id] = true
	f.ids = append(f.ids, id)
}

// Find returns the numbers of the literals that occur in text, each once. The
// result lasts until f is used again.
func (s *Set) Find(text []byte, f *Found) []int32 {
	for _, id := range f.ids {
		f.seen[id] = false
	}
	f.ids = f.ids[:0]
	if len(f.seen) < len(s.literals) {
		f.seen = make([]bool, len(s.literals))
	}
	if first, length := outline(text); s.outlines[first]&length != 0 {
		for _, id := range s.whole[string(text)] {
			f.add(id)
		}
	}
	for _, id := range s.few {
		if s.literals[id].In(text) {
			f.add(id)
		}
	}
	for _, t := range s.tables {
		t.scan(text, f)
	}
	return f.ids
}

// In reports whether the literal stands in text.
func (l *Literal) In(text []byte) bool {
	switch {
	case l.AtStart:
		return l.at(text, 0)
	case l.AtEnd:
		return l.at(text, len(text)-len(l.Text))
	}
	return bytes.Contains(text, []byte(l.Text))
}

func (l *Literal) at(text []byte, start int) bool {
	end := start + len(l.Text)
	return start >= 0 && end <= len(text) &&
		(!l.AtStart || start == 0) && (!l.AtEnd || end == len(text)) &&
		string(text[start:end]) == l.Text
}
