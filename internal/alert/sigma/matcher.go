package sigma

import (
	"cmp"
	"math/bits"
	"slices"
	"strings"

	"github.com/casebook/casebook/internal/alert/sigma/literal"
)

// An Event is one log record. The Matcher changes none of its bytes.
type Event struct {
	// Source is in lower case. It is zero for an event of unknown origin.
	Source Source
	// Text is the record as written, which keywords search. If it has JSON
	// escapes, they search it with those decoded too.
	Text []byte
	// Decoded is optional further text for keywords, such as a decoded URL.
	Decoded []byte
	// Fields is nil for plain text.
	Fields Fields
	// Constant, unless nil, reports whether a field is the same in all events of the Class.
	Class    Class
	Constant func(field string) bool
}

// Fields gives the fields of an event.
type Fields interface {
	// AppendValues appends each value of the named field to dst: none if it is
	// absent or null, and several if it is a list. The values are decoded, and
	// stay valid until the next event.
	AppendValues(dst [][]byte, name string) [][]byte
	// IsNull reports whether the event names the field, but gives it no value.
	IsNull(name string) bool
}

// A Matcher runs an engine's detection rules. It is for one goroutine, and once
// its buffers have grown it does not allocate.
type Matcher struct {
	engine              *Engine
	exhaustive, indexed bool
	plans               map[route]*plan

	event   Event
	plan    *plan
	mapping mapping // how rules' field names are now read

	// A field is fetched and folded once for each epoch.
	epoch  uint64
	fields []string // names, by number
	slots  []slot
	raw    [][]byte
	folded []value
	text   []byte // backs the folded and derived values

	address   lastAddress
	found     literal.Found
	standings []standing
	matches   []*Rule
}

type slot struct {
	epoch  uint64
	values []value
}

// A plan holds the rules for one route: those that read the event's own field
// names, and those that read them through the route's mapping. Either may be nil.
type plan struct {
	route
	direct, mapped *prefilter
	shortcuts      []*shortcut // through direct
}

// maxPlans bounds a Matcher's cache, since a log can make up service names.
const maxPlans = 1024

// NewMatcher returns a Matcher for the calling goroutine.
func (e *Engine) NewMatcher() *Matcher {
	return &Matcher{
		engine:    e,
		plans:     make(map[route]*plan),
		standings: make([]standing, len(e.rules)/64+1),
	}
}

// UsePrefilter makes m use the prefilter for every event or for none, where by default
// it starts once a log proves long. The results are the same, which it is there to show.
func (m *Matcher) UsePrefilter(always bool) { m.indexed, m.exhaustive = always, !always }

// Match returns the detection rules that the event matches, in the order of
// [Engine.Rules]. The slice is reused by the next call.
func (m *Matcher) Match(event Event) []*Rule {
	m.event, m.matches = event, m.matches[:0]
	m.follow(m.findRoute())
	m.run(m.plan.direct, unmapped)
	if m.plan.mapped != nil {
		m.run(m.plan.mapped, m.plan.mapping)
		slices.SortFunc(m.matches, func(a, b *Rule) int { return cmp.Compare(a.Index, b.Index) })
	}
	return m.matches
}

// A Scope is the detection rules whose log source covers an event. Events with the
// same source and category have equal scopes.
type Scope struct{ plan *plan }

// Scope returns that of the last event.
func (m *Matcher) Scope() Scope { return Scope{m.plan} }

// Rules returns the scope's rules.
func (s Scope) Rules() (rules []*Rule) {
	for _, p := range [...]*prefilter{s.plan.direct, s.plan.mapped} {
		if p != nil {
			rules = append(rules, p.rules...)
		}
	}
	return rules
}

// AppendValues appends an [Observation]'s values for a rule that the last event
// matched. They are views of that event, and last until m is next used.
func (m *Matcher) AppendValues(dst []string, r *Rule) []string {
	m.begin(m.plan.mappingFor(r.Source))
	for _, field := range r.observed {
		first := ""
		if all := m.fetch(field); len(all) > 0 {
			first = view(all[0])
		}
		dst = append(dst, first)
	}
	return dst
}

// follow makes m.plan the plan for r. Most events share it with the one before.
func (m *Matcher) follow(r route) {
	if m.plan != nil && m.plan.route == r {
		return
	}
	if m.plan = m.plans[r]; m.plan != nil {
		return
	}
	if len(m.plans) == maxPlans {
		clear(m.plans)
	}
	// The names may be views of a buffer that the caller reuses.
	r.Source = Source{strings.Clone(r.Product), strings.Clone(r.Category), strings.Clone(r.Service)}
	m.plan = &plan{
		route:  r,
		direct: m.engine.prefilter(func(s Source) bool { return r.admits(s) && r.mappingFor(s) == unmapped }),
		mapped: m.engine.prefilter(func(s Source) bool { return r.admits(s) && r.mappingFor(s) != unmapped }),
	}
	m.plans[r], m.fields = m.plan, m.engine.fieldNames()
	m.slots = append(m.slots, make([]slot, len(m.fields)-len(m.slots))...)
}

func (m *Matcher) run(p *prefilter, names mapping) {
	if p == nil {
		return
	}
	m.begin(names)
	standings := m.candidates(p)
	for word := range standings {
		for left := standings[word].running; left != 0; left &= left - 1 {
			if r := p.rules[64*word+bits.TrailingZeros64(left)]; m.holds(r.detection) {
				m.matches = append(m.matches, r)
			}
		}
	}
}

func (m *Matcher) begin(names mapping) {
	m.epoch++
	m.mapping, m.folded, m.text = names, m.folded[:0], m.text[:0]
}

// values returns those of a field, which stay valid for the epoch.
func (m *Matcher) values(field int) []value {
	s := &m.slots[field]
	if s.epoch != m.epoch {
		first := len(m.folded)
		for _, raw := range m.fetch(field) {
			start := len(m.text)
			m.text = literal.AppendFold(m.text, raw)
			m.folded = append(m.folded, value{raw, m.text[start:]})
		}
		s.epoch, s.values = m.epoch, m.folded[first:]
	}
	return s.values
}

func (m *Matcher) holds(e *expr) bool {
	switch e.op {
	case opPresent:
		return len(m.values(e.field)) > 0
	case opExists:
		return len(m.values(e.field)) > 0 || m.event.Fields != nil && m.event.Fields.IsNull(m.fields[e.field])
	case opNot:
		return !m.holds(e.operands[0])
	case opTest:
		for _, v := range m.values(e.field) {
			for _, c := range e.checks {
				if c.passes(m, v) {
					return true
				}
			}
		}
		return false
	}
	decisive := e.op == opOr
	for _, operand := range e.operands {
		if m.holds(operand) == decisive {
			return decisive
		}
	}
	return !decisive
}
