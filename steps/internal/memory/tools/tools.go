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
		seen, whole, err := cases.Seen(ctx, call.Session, q.Subjects, perSubject)
		answer := memory.Answer{Partial: !whole}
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
	outcome := cmp.Or(s.Label, "no verdict")
	said := fmt.Sprintf("Seen before: %s, in the %s case %s of %s (%s).",
		text.Some(named, 3), s.Kind, s.Session, s.Started.UTC().Format("2006-01-02 15:04 UTC"), outcome)
	quoted := fmt.Sprintf("%s. %s: %s", s.Title, outcome, cmp.Or(s.Summary, "it is "+s.Status+"."))
	if s.Note != "" {
		said += " Its latest note: " + s.Note
		quoted += " Note: " + s.Note
	}
	return artifacts.Cited(said, call.Cite(artifacts.Evidence{Kind: "sighting", Value: quoted, Source: "session " + s.Session}))
}
