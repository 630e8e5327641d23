// Package tools answers an investigation's questions about the other cases in its store.
package tools

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/casebook/casebook/internal/base/text"
	"github.com/casebook/casebook/internal/store/index"
	"github.com/casebook/casebook/runtime"
	"github.com/casebook/casebook/sessions"
	"github.com/casebook/casebook/sessions/artifacts"
	"github.com/casebook/casebook/steps/internal/memory"
)

const (
	// perSubject is how many of a subject's latest cases are considered.
	perSubject   = 3
	maxSightings = 5
)

// Bind returns the seen_before tool. A nil store has no other cases.
func Bind(store *sessions.Store) runtime.Binding {
	var cases *index.Index
	if store != nil {
		cases = index.Open(store)
	}
	return memory.SeenBefore.Bind(func(ctx context.Context, call *runtime.Call, q memory.Question) (memory.Answer, error) {
		if cases == nil {
			return memory.Answer{}, nil
		}
		values := slices.Clone(q.Subjects)
		for _, t := range q.Triggers {
			values = append(values, index.TriggerKey(t))
		}
		found, whole, err := cases.Seen(ctx, call.Session, values, perSubject)
		found = slices.DeleteFunc(found, func(m index.Match) bool { return m.Parent == call.Session }) // a child is part of this case
		answer := memory.Answer{Precedents: precedents(call, q, found), Partial: !whole}
		var seen []index.Match
		for _, m := range found {
			if m.Values = slices.DeleteFunc(m.Values, func(v string) bool { return !slices.Contains(q.Subjects, v) }); len(m.Values) > 0 {
				seen = append(seen, m)
			}
		}
		if !whole {
			call.Partial()
		}
		slices.SortStableFunc(seen, func(a, b index.Match) int { // the weightiest subject's come first
			return slices.Index(q.Subjects, a.Values[0]) - slices.Index(q.Subjects, b.Values[0])
		})
		for _, s := range seen[:min(len(seen), maxSightings)] {
			answer.Sightings = append(answer.Sightings, cite(call, s))
		}
		return answer, err
	})
}

func cite(call *runtime.Call, s index.Match) artifacts.Claim {
	var named []string
	for _, value := range s.Values {
		named = append(named, text.Clip(value, 100))
	}
	said := fmt.Sprintf("Seen before: %s, in %s (%s).", text.Some(named, 3), caseOf(s.Entry), cmp.Or(s.Label, "no verdict"))
	if s.Outcome != "" {
		said += " It was closed as " + outcomeOf(s.Entry) + "."
	}
	if s.Note != "" {
		said += " Its latest note: " + s.Note
	}
	return artifacts.Cited(said, quote(call, s.Entry))
}

func caseOf(e index.Entry) string {
	return fmt.Sprintf("the %s case %s of %s", e.Kind, e.Session, e.Started.UTC().Format("2006-01-02 15:04 UTC"))
}

func outcomeOf(e index.Entry) string {
	if e.Cause == "" {
		return e.Outcome
	}
	return fmt.Sprintf("%s (the cause: %s)", e.Outcome, e.Cause)
}

// quote makes evidence of another case.
func quote(call *runtime.Call, e index.Entry) artifacts.EvidenceID {
	quoted := fmt.Sprintf("%s. %s: %s", e.Title, cmp.Or(e.Label, "no verdict"), cmp.Or(e.Summary, "it is "+e.Status+"."))
	if e.Outcome != "" {
		quoted += " Closed as " + outcomeOf(e) + "."
	}
	if e.Note != "" {
		quoted += " Note: " + e.Note
	}
	return call.Cite(artifacts.Evidence{Kind: index.Sighting, Value: quoted, Source: "session " + e.Session})
}
