package sigma

import (
	"cmp"
	"math"
	"slices"

	"github.com/casebook/casebook/internal/alert/sigma/literal"
)

// An atom says that a field, once folded, holds a literal.
type atom struct {
	field int
	literal.Literal
}

// A clause holds if any of its atoms does.
type clause struct {
	atoms []atom
	// strength guesses how seldom it holds, by the length of its weakest atom.
	strength int
}

// needs are clauses that all hold whenever a rule matches, strongest first.
// Dropping a clause is always safe, and no clauses at all promise nothing.
type needs []clause

const (
	maxClauses = 6 // more rule out too little to repay the search
	weak       = 3 // a clause below this strength holds for most events
	short      = 4 // and below this it is slower to search for
)

func newClause(field int, literals ...literal.Literal) clause {
	c := clause{strength: math.MaxInt}
	for _, l := range literals {
		strength := len(l.Text)
		if l.AtStart && l.AtEnd {
			strength += weak
		}
		c.atoms, c.strength = append(c.atoms, atom{field, l}), min(c.strength, strength)
	}
	return c
}

func (c clause) outdoneBy(other clause) bool {
	elsewhere := func(a atom) bool { return a.field != c.atoms[0].field }
	return other.strength >= short && !slices.ContainsFunc(c.atoms, elsewhere) && !slices.ContainsFunc(other.atoms, elsewhere)
}

// strongest keeps the clauses that are worth searching for. It reorders n.
func (n needs) strongest() needs {
	slices.SortStableFunc(n, func(a, b clause) int { return cmp.Compare(b.strength, a.strength) })
	n = n[:min(len(n), maxClauses)]
	// Short literals cost a second pass over the field, which a stronger clause
	// for the same field makes needless.
	for i := len(n) - 1; i > 0; i-- {
		if n[i].strength < short && slices.ContainsFunc(n[:i], n[i].outdoneBy) {
			n = slices.Delete(n, i, i+1)
		}
	}
	for len(n) > 1 && n[len(n)-1].strength < weak && n[0].strength >= weak {
		n = n[:len(n)-1]
	}
	return n
}

// either gives needs that hold whenever those of some alternative do. A clause
// made of one clause from each alternative is such a need.
func either(alternatives []needs) needs {
	count := 0
	for _, a := range alternatives {
		if len(a) == 0 {
			return nil
		}
		count = max(count, len(a))
	}
	n := make(needs, count)
	for i := range n {
		n[i].strength = math.MaxInt
		for _, a := range alternatives {
			c := a[i%len(a)]
			n[i].atoms, n[i].strength = append(n[i].atoms, c.atoms...), min(n[i].strength, c.strength)
		}
	}
	return n.strongest()
}

func (e *expr) needs() needs {
	var parts []needs
	switch e.op {
	case opTest:
		for _, c := range e.checks {
			parts = append(parts, c.needs(e.field))
		}
	case opAnd, opOr:
		for _, operand := range e.operands {
			parts = append(parts, operand.needs())
		}
	}
	if e.op == opAnd {
		return slices.Concat(parts...).strongest()
	}
	return either(parts)
}
