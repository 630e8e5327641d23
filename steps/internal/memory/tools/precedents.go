package tools

import (
	"fmt"
	"slices"

	"github.com/casebook/casebook/internal/base/text"
	"github.com/casebook/casebook/internal/store/index"
	"github.com/casebook/casebook/runtime"
	"github.com/casebook/casebook/sessions/artifacts"
	"github.com/casebook/casebook/steps/internal/memory"
)

const maxPrecedents = 2

// precedent is a closed case, with this case's triggers that it had and did not have.
type precedent struct {
	index.Entry
	shared, novel []string
}

// precedents cites the closed cases that share the most triggers, and of those the
// latest. It leaves out one that would only repeat the outcome of a closer one.
func precedents(call *runtime.Call, q memory.Question, found []index.Match) (claims []artifacts.Claim) {
	var alike []precedent
	for _, m := range found {
		if p, ok := compare(q, m); ok {
			alike = append(alike, p)
		}
	}
	slices.SortStableFunc(alike, func(a, b precedent) int { return len(b.shared) - len(a.shared) })
	told := map[string]bool{}
	for _, p := range alike {
		if outcome := outcomeOf(p.Entry); !told[outcome] && len(claims) < maxPrecedents {
			told[outcome], claims = true, append(claims, artifacts.Cited(p.sentence(), quote(call, p.Entry)))
		}
	}
	return claims
}

func compare(q memory.Question, m index.Match) (p precedent, alike bool) {
	p.Entry = m.Entry
	for _, t := range q.Triggers {
		if said := t.Signal + " for " + text.Clip(t.Entity, 100); slices.Contains(m.Values, index.TriggerKey(t)) {
			p.shared = append(p.shared, said)
		} else {
			p.novel = append(p.novel, said)
		}
	}
	if len(p.shared) == 0 || !q.Symptoms {
		return p, len(p.shared) > 0
	}
	return p, slices.Contains(m.Values, index.TriggerKey(q.Triggers[0])) && 2*len(p.shared) >= max(len(q.Triggers), m.Triggers)
}

// sentence says what is new too, so that an old false alarm does not excuse it.
func (p precedent) sentence() string {
	said := fmt.Sprintf("A case like this was closed as %s: %s also had %s.", outcomeOf(p.Entry), caseOf(p.Entry), text.Some(p.shared, 3))
	if len(p.novel) > 0 {
		said += " New this time: " + text.Some(p.novel, 3) + "."
	}
	return said
}
