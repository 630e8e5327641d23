package patterns

import (
	"cmp"
	"hash/maphash"
	"slices"
	"strings"
)

const (
	// variants is how many different words in one place make it a value.
	variants = 4
	// rounds is how many such places one template can have.
	rounds = 3
)

// A template is one sort of entry in one service.
type template struct {
	service string
	tone
	tokens  []string
	samples []sample
	// relayed is set if it tells of a failed call, and callee if it says to whom.
	relayed bool
	callee  string
	// stated is set if a field of the entry names the callee.
	stated bool
	// undated is set if its entries have no time of their own.
	undated bool
	// repeat is set on the copy that stands for its second time in a row.
	repeat bool
	// hits are the positions of its entries in its service's timeline.
	hits []int
}

// templates merges the shapes. It returns the templates in an order that does
// not depend on that of the lines, and the template of each shape.
func (m *Miner) templates() (all, ofShape []*template) {
	names := newDirectory(m.names())
	ofShape = make([]*template, len(m.shapes))
	for i, s := range m.shapes {
		t := &template{service: s.service, tone: s.tone, undated: s.undated, tokens: strings.Fields(s.tokens)}
		if named, _ := faultIn(s.samples[0].text); named != "" && t.level < failure {
			t.level = failure // a datastore may call it a notice
		}
		if t.weight() > 0 {
			t.callee, t.stated = names.callee(t.tokens, s.service), strings.Contains(s.tokens, "| calling ")
		}
		for at, word := range t.tokens {
			if strings.ContainsAny(word, "0123456789") {
				t.tokens[at] = wildcard
			}
		}
		ofShape[i] = t
	}
	for range rounds {
		if !generalise(distinct(ofShape)) {
			break
		}
	}
	all = distinct(ofShape)
	for i, s := range m.shapes {
		ofShape[i].samples = append(ofShape[i].samples, s.samples...)
	}
	for _, t := range all {
		slices.SortFunc(t.samples, func(a, b sample) int {
			return cmp.Or(cmp.Compare(a.at, b.at), cmp.Compare(a.file, b.file), cmp.Compare(a.line, b.line))
		})
		if t.relayed = t.weight() > 0 && (failedCall().MatchString(t.samples[0].text) || t.stated); !t.relayed && !t.slow {
			t.callee = ""
		}
	}
	return all, ofShape
}

func (t *template) compare(u *template) int {
	return cmp.Or(strings.Compare(t.service, u.service), slices.Compare(t.tokens, u.tokens),
		cmp.Compare(t.level, u.level), cmp.Compare(t.weight(), u.weight()), falseFirst(t.slow, u.slow), strings.Compare(t.callee, u.callee),
		falseFirst(t.repeat, u.repeat))
}

func falseFirst(a, b bool) int {
	switch {
	case a == b:
		return 0
	case b:
		return -1
	}
	return 1
}

// distinct returns the different templates, sorted, and points every element of
// list at one of them.
func distinct(list []*template) []*template {
	all := slices.SortedFunc(slices.Values(list), (*template).compare)
	all = slices.CompactFunc(all, func(a, b *template) bool { return a.compare(b) == 0 })
	for i, t := range list {
		at, _ := slices.BinarySearchFunc(all, t, (*template).compare)
		list[i] = all[at]
	}
	return all
}

// generalise puts a wildcard wherever enough templates differ in one word
// alone, and reports whether it did. Words of trouble stay, or a new exception
// would hide among the usual ones.
func generalise(all []*template) (changed bool) {
	type slot struct {
		at   int
		word string
	}
	type family struct {
		service, callee string
		tone
	}
	seed := maphash.MakeSeed()
	// without calls each with a hash of all of t but the word at one place.
	without := func(t *template, each func(at int, rest uint64)) {
		whole := maphash.Comparable(seed, family{t.service, t.callee, t.tone})
		for at, word := range t.tokens {
			whole += maphash.Comparable(seed, slot{at, word})
		}
		for at, word := range t.tokens {
			if inWord(word[0]) && !alarming([]byte(strings.ToLower(word))) {
				each(at, whole-maphash.Comparable(seed, slot{at, word}))
			}
		}
	}
	alike := map[uint64]int32{}
	for _, t := range all {
		without(t, func(_ int, rest uint64) { alike[rest]++ })
	}
	for _, t := range all {
		without(t, func(at int, rest uint64) {
			if alike[rest] >= variants {
				t.tokens[at], changed = wildcard, true
			}
		})
	}
	return changed
}
