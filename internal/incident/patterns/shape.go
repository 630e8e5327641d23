package patterns

import (
	"strings"
	"time"
)

const (
	// wildcard stands for a value. No token can equal it.
	wildcard = "<>"
	// untimed is the time of an entry that has none.
	untimed = 0

	// Past maxShapes, routine lines of a new shape are told apart only by their
	// service and tone. Trouble has as many again, so that it is not crowded out.
	maxShapes = 50_000
	// A shape keeps a line to quote from each period of sampleEvery, until all
	// samples together reach maxQuoted bytes. After that it keeps its latest.
	sampleEvery = 2 * time.Second
	maxQuoted   = 32 << 20
)

// An entry is what is kept of every line, or stack trace.
type entry struct {
	at      int64
	request uint64
	shape   int32
}

// A shape is what entries have in common once the plain values are taken out.
// Templates are made of shapes when all the services and lines are known.
type shape struct {
	service string
	tone
	// tokens are separated by spaces.
	tokens  string
	undated bool // its first entry had no time of its own
	samples []sample
}

type sample struct {
	place
	at   int64
	text string
}

func (m *Miner) keep(service string, d *draft) {
	t := m.scanner.scan(d.head, d.level)
	t.alarmed = t.alarmed || d.stack
	t.slow = t.weight() <= lead && (d.slow || m.scanner.tookLong())
	m.key = append(append(m.key[:0], service...), 0, byte(t.level), byte(2*t.weight()), byte(falseFirst(t.slow, false)))
	prefix := len(m.key)
	m.key = m.scanner.appendShape(m.key, t.weight() > 0)
	id, ok := m.byKey[string(m.key)]
	if !ok && len(m.shapes) >= maxShapes && (t.weight() == 0 || len(m.shapes) >= 2*maxShapes) {
		// The shape that takes the rest is new only because the room ran out, so it
		// must not weigh more than a lead.
		m.key, t = m.key[:prefix], tone{level: min(t.level, warning)}
		id, ok = m.byKey[string(m.key)]
	}
	if !ok {
		if m.byKey == nil {
			m.byKey = map[string]int32{}
		}
		key := string(m.key)
		id = int32(len(m.shapes))
		m.byKey[key] = id
		m.shapes = append(m.shapes, &shape{service: service, tone: t, undated: d.undated, tokens: strings.TrimSpace(key[prefix:])})
	}
	e := entry{d.at, d.request, id}
	if e.request == 0 {
		e.request = m.scanner.request
	}
	m.entries = append(m.entries, e)
	m.sample(m.shapes[id], d)
}

func (m *Miner) sample(s *shape, d *draft) {
	if n := len(s.samples); n > 0 {
		last := s.samples[n-1]
		if last.at/int64(sampleEvery) == d.at/int64(sampleEvery) {
			return
		}
		if m.quoted > maxQuoted && n > 1 {
			s.samples = s.samples[:n-1]
			m.quoted -= len(last.text)
		}
	}
	s.samples = append(s.samples, sample{d.place, d.at, string(d.head)})
	m.quoted += len(d.head)
}
