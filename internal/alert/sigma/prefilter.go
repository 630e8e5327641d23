package sigma

import (
	"cmp"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/casebook/casebook/internal/alert/sigma/literal"
)

// A prefilter picks, from the rules of one log source, those whose needs an
// event meets. It searches each field once, for the literals of all the rules.
type prefilter struct {
	rules []*Rule

	searched atomic.Int64 // bytes of events, until there is an index
	indexing sync.Once
	all      []uint8 // for each rule, a bit for each of its clauses
	always   []int32 // the rules that have none
	fields   []*fieldIndex
}

type fieldIndex struct {
	field    int
	set      *literal.Set
	postings [][]posting // by literal, the clauses that it satisfies
	// readers has each rule that reads the field, with those of its clauses that
	// earlier fields settle. Unless one of them has met these, the field is not
	// fetched: an event's id often rules out every reader.
	readers []posting
}

// A posting names clauses of a rule.
type posting struct {
	rule    int32
	clauses uint8
}

// Indexing many rules takes as long as trying each of them on a short log.
const (
	manyRules  = 100
	shortLog   = 48 << 10
	eventBytes = 256 // what an event counts as, besides its text
)

// indexFor reports whether an event should go through the index, which it builds if need be.
func (p *prefilter) indexFor(event *Event) bool {
	if len(p.rules) >= manyRules && p.searched.Load() <= shortLog && p.searched.Add(int64(eventBytes+len(event.Text))) <= shortLog {
		return false
	}
	p.indexing.Do(p.index)
	return true
}

func (p *prefilter) index() {
	rules := p.rules
	p.all = make([]uint8, len(rules))
	indexes := make(map[int]*fieldIndex)
	literals := make(map[int][]literal.Literal)
	ids := make(map[atom]int)
	needed := make([]needs, len(rules))
	for i, r := range rules {
		needed[i] = r.detection.needs()
		for j, c := range needed[i] {
			p.all[i] |= 1 << j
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
				index.postings[id] = append(index.postings[id], posting{int32(i), 1 << j})
				if n := len(index.readers); n == 0 || index.readers[n-1].rule != int32(i) {
					index.readers = append(index.readers, posting{rule: int32(i)})
				}
			}
		}
		if p.all[i] == 0 {
			p.always = append(p.always, int32(i))
		}
	}
	for _, index := range p.fields {
		index.set = literal.NewSet(literals[index.field])
		for id, list := range index.postings {
			index.postings[id] = slices.Compact(list)
		}
	}
	p.orderFields(needed)
}

// orderFields puts the fields with most readers first, and notes for each reader
// which of its clauses are settled by then.
func (p *prefilter) orderFields(needed []needs) {
	slices.SortStableFunc(p.fields, func(a, b *fieldIndex) int { return cmp.Compare(len(b.readers), len(a.readers)) })
	place := make(map[int]int)
	for i, index := range p.fields {
		place[index.field] = i
	}
	settled := make([][maxClauses]int, len(needed)) // the place of each clause's last field
	for rule, n := range needed {
		for j, c := range n {
			for _, a := range c.atoms {
				settled[rule][j] = max(settled[rule][j], place[a.field])
			}
		}
	}
	for i, index := range p.fields {
		for k, reader := range index.readers {
			for j := range needed[reader.rule] {
				if settled[reader.rule][j] < i {
					index.readers[k].clauses |= 1 << j
				}
			}
		}
	}
}

// candidates returns the places in p.rules of the rules worth evaluating.
func (m *Matcher) candidates(p *prefilter) []int32 {
	m.chosen = m.chosen[:0]
	if m.exhaustive || !p.indexFor(&m.event) {
		for i := range p.rules {
			m.chosen = append(m.chosen, int32(i))
		}
		return m.chosen
	}
	m.chosen = append(m.chosen, p.always...)
	met := m.met[:len(p.rules)]
	clear(met)
	viable := func(reader posting) bool { return met[reader.rule]&reader.clauses == reader.clauses }
	for _, index := range p.fields {
		if !slices.ContainsFunc(index.readers, viable) {
			continue
		}
		for _, v := range m.values(index.field) {
			for _, id := range index.set.Find(v.folded, &m.found) {
				for _, post := range index.postings[id] {
					before := met[post.rule]
					after := before | post.clauses
					met[post.rule] = after
					if after == p.all[post.rule] && after != before {
						m.chosen = append(m.chosen, post.rule)
					}
				}
			}
		}
	}
	return m.chosen
}
