package sigma

import "slices"

// A Class sorts events by what their reader knows of them without a search, such as
// that they hold no request. Events of one class agree in each field that
// [Event.Constant] names, so those fields are searched once for the class.
type Class struct {
	Name  string
	Flags uint32
}

// A shortcut is what is left of a prefilter's work for the events of one class.
type shortcut struct {
	class  Class
	start  []standing
	fields []*fieldIndex // those that vary, and that some rule still needs
	last   ruleSet       // the clauses that a constant field would have settled
}

// maxShortcuts bounds those of one plan.
const maxShortcuts = 64

// shortcut returns the one for the current event, which is of an unmapped prefilter.
func (m *Matcher) shortcut(p *prefilter) *shortcut {
	for _, s := range m.plan.shortcuts {
		if s.class == m.event.Class {
			return s
		}
	}
	s := &shortcut{class: m.event.Class, start: p.fresh(nil)}
	varying := slices.DeleteFunc(slices.Clone(p.fields), func(index *fieldIndex) bool {
		constant := index.field != wholeEvent && m.event.Constant(m.fields[index.field])
		if constant {
			m.search(index, s.start)
			s.last = append(s.last, index.settles...)
		}
		return constant
	})

	// A rule is out if it would fail even with every literal in the fields that vary.
	best := slices.Clone(s.start)
	for _, index := range varying {
		for _, posting := range index.postings {
			posting.meet(best)
		}
	}
	s.last.settle(best)
	for i := range best {
		s.start[i].running = best[i].running
	}
	s.fields = slices.DeleteFunc(varying, func(index *fieldIndex) bool { return !index.readers.anyRunning(best) })
	s.last = slices.DeleteFunc(s.last, func(due ruleBits) bool {
		return due.bits&s.start[due.word].running&^s.start[due.word].met[due.clause] == 0
	})
	m.plan.shortcuts = append(m.plan.shortcuts[:len(m.plan.shortcuts)%maxShortcuts], s)
	return s
}
