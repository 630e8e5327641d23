package sigma

import (
	"cmp"
	"slices"
)

type op uint8

const (
	opTest    op = iota // some value of the field passes some check
	opPresent           // the field has a value
	opExists            // the event has the field, even if it is null
	opNot
	opAnd
	opOr
)

// An expr is a node of a rule's logic. Nodes are shared, and are not changed
// once a rule is parsed.
type expr struct {
	op       op
	operands []*expr
	field    int
	checks   []check
	size     int // terms below it, a shared node counting each time
	cost     int // a rough measure of the work to evaluate it
}

func (e *expr) add(checks []check) {
	e.checks = append(e.checks, checks...)
	e.size += len(checks)
	for _, c := range checks {
		e.cost++
		if _, slow := c.(*regexpCheck); slow {
			e.cost += 100
		}
	}
}

func not(e *expr) *expr {
	return &expr{op: opNot, operands: []*expr{e}, size: e.size + 1, cost: e.cost}
}

func allOf(operands ...*expr) *expr { return join(opAnd, operands) }
func anyOf(operands ...*expr) *expr { return join(opOr, operands) }

// join puts the cheapest operands first, since evaluation stops early.
func join(o op, operands []*expr) *expr {
	if len(operands) == 1 {
		return operands[0]
	}
	e := &expr{op: o, operands: slices.Clone(operands)}
	for _, operand := range operands {
		e.size += operand.size
		e.cost += operand.cost
	}
	slices.SortStableFunc(e.operands, func(a, b *expr) int { return cmp.Compare(a.cost, b.cost) })
	return e
}

// wholeEvent is the field that keywords search.
const wholeEvent = 0

// A fieldTable numbers the field names that rules use.
type fieldTable struct {
	names []string
	ids   map[string]int
}

func (t *fieldTable) id(name string) int {
	if t.ids == nil {
		t.names, t.ids = []string{wholeEvent: ""}, map[string]int{"": wholeEvent}
	}
	id, ok := t.ids[name]
	if !ok {
		id = len(t.names)
		t.names, t.ids[name] = append(t.names, name), id
	}
	return id
}
