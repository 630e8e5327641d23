package sigma

import (
	"cmp"
	"math/bits"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/casebook/casebook/internal/alert/sigma/literal"
)

// A prefilter picks, from the rules of one log source, those whose needs an
// event meets. It searches each field once, for the literals of all the rules, and
// keeps a bit for each rule, so that it rules out 64 of them at a time.
type prefilter struct {
	rules []*Rule

	searched atomic.Int64 // bytes of events, until there is an index
	indexing sync.Once
	fields   []*fieldIndex
}

type fieldIndex struct {
	field    int
	set      *literal.Set
	postings []ruleSet // by literal, the clauses that it satisfies
	// readers are the rules that read the field. Unless one of them is still in the
	// running, the field is not fetched: an event's id often rules out every reader.
	readers ruleSet
	settles ruleSet // the clauses that no later field can satisfy
}

// A ruleSet is a sparse set of rules, or of their clauses.
type ruleSet []ruleBits

// ruleBits names some of the 64 rules in one word, and the same clause of each.
type ruleBits struct {
	word, clause int32
	bits         uint64
}

// add takes rules in ascending order.
func (s *ruleSet) add(rule, clause int) {
	word, bit := int32(rule/64), uint64(1)<<(rule%64)
	for i := len(*s) - 1; i >= 0 && (*s)[i].word == word; i-- {
		if (*s)[i].clause == int32(clause) {
			(*s)[i].bits |= bit
			return
		}
	}
	*s = append(*s, ruleBits{word, int32(clause), bit})
}

// A standing is how 64 rules have fared with the current event.
type standing struct {
	running uint64             // none of their clauses has failed
	met     [maxClauses]uint64 // by clause
}

// Indexing rules takes as long as trying each of them on a short log.
const (
	shortLog   = 48 << 10
	eventBytes = 256 // what an event counts as, besides its text
)

// isShort counts an event, and reports whether there have been too few to repay an index.
func (p *prefilter) isShort(event *Event) bool {
	return p.searched.Load() <= shortLog && p.searched.Add(int64(eventBytes+len(event.Text))) <= shortLog
}

func (p *prefilter) index() {
	indexes := make(map[int]*fieldIndex)
	literals := make(map[int][]literal.Literal)
	ids := make(map[atom]int)
	needed := make([]needs, len(p.rules))
	for i, r := range p.rules {
		needed[i] = r.detection.needs()
		for j, c := range needed[i] {
			for _, a := range c.atoms {
				index := indexes[a.field]
				if index == nil {
					index = &fieldIndex{field: a.field}
					indexes[a.field], p.fields = index, append(p.fields, index)
				}
				id, ok := ids[a]
				if !ok {
					id = len(index.postings)
					ids[a], index.postings = id, append(index.postings, nil)
					literals[a.field] = append(literals[a.field], a.Literal)
				}
				index.postings[id].add(i, j)
				index.readers.add(i, 0)
			}
		}
	}
	for _, index := range p.fields {
		index.set = literal.NewSet(literals[index.field])
	}
	p.orderFields(needed)
}

// orderFields puts the fields with most readers first, and notes for each which
// clauses are settled by then.
func (p *prefilter) orderFields(needed []needs) {
	slices.SortStableFunc(p.fields, func(a, b *fieldIndex) int { return cmp.Compare(b.readers.size(), a.readers.size()) })
	place := make(map[int]int)
	for i, index := range p.fields {
		place[index.field] = i
	}
	for rule, n := range needed {
		for j, c := range n {
			last := 0
			for _, a := range c.atoms {
				last = max(last, place[a.field])
			}
			p.fields[last].settles.add(rule, j)
		}
	}
}

func (s ruleSet) size() (n int) {
	for _, part := range s {
		n += bits.OnesCount64(part.bits)
	}
	return n
}

func (s ruleSet) anyRunning(standings []standing) bool {
	for _, part := range s {
		if standings[part.word].running&part.bits != 0 {
			return true
		}
	}
	return false
}

// meet notes that these clauses hold.
func (s ruleSet) meet(standings []standing) {
	for _, part := range s {
		standings[part.word].met[part.clause] |= part.bits
	}
}

// settle rules out each rule with one of these clauses that does not hold.
func (s ruleSet) settle(standings []standing) {
	for _, part := range s {
		at := &standings[part.word]
		at.running &^= part.bits &^ at.met[part.clause]
	}
}

// fresh appends standings in which every rule is running.
func (p *prefilter) fresh(standings []standing) []standing {
	for left := len(p.rules); left > 0; left -= 64 {
		standings = append(standings, standing{running: 1<<min(64, left) - 1})
	}
	return standings
}

// candidates returns which of p.rules are worth evaluating, 64 at a time.
func (m *Matcher) candidates(p *prefilter) []standing {
	if m.exhaustive || !m.indexed && p.isShort(&m.event) {
		return p.fresh(m.standings[:0])
	}
	p.indexing.Do(p.index)
	if m.event.Constant == nil || m.mapping != unmapped {
		return m.sift(p.fields, p.fresh(m.standings[:0]))
	}
	s := m.shortcut(p)
	standings := m.sift(s.fields, append(m.standings[:0], s.start...))
	s.last.settle(standings)
	return standings
}

// sift searches each field that a rule still needs.
func (m *Matcher) sift(fields []*fieldIndex, standings []standing) []standing {
	for _, index := range fields {
		if index.readers.anyRunning(standings) {
			m.search(index, standings)
			index.settles.settle(standings)
		}
	}
	return standings
}

func (m *Matcher) search(index *fieldIndex, standings []standing) {
	for _, v := range m.values(index.field) {
		for _, id := range index.set.Find(v.folded, &m.found) {
			index.postings[id].meet(standings)
		}
	}
}
