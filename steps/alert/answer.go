package alert

import (
	"fmt"

	"github.com/casebook/casebook/internal/base/text"
	"github.com/casebook/casebook/runtime"
	"github.com/casebook/casebook/sessions/artifacts"
	"github.com/casebook/casebook/steps/alert/internal/calls"
	"github.com/casebook/casebook/steps/internal/answer"
	"github.com/casebook/casebook/steps/internal/lookup"
)

// knowledge lets a question be about anything in the logs, and a model look an indicator up where it may.
func knowledge(s *runtime.Scope) answer.Knowledge {
	input, scanned := runtime.Input[Input](s), runtime.Artifact[scanResult](s)
	desk := lookup.NewDesk(input.Lookups).With(runtime.Artifact[loadedRules](s).Ruleset.Lists).ForSubject(input.isIndicator())
	k := answer.Knowledge{Pivots: pivots(s, desk, scanned)}
	for _, i := range scanned.Indicators {
		k.Names, k.Facts = append(k.Names, i.Value), append(k.Facts, artifacts.Cited("The logs name "+i.Value+".", i.Quote.Evidence))
	}
	k.Search = func(words []string) (map[string]artifacts.Claim, error) {
		query := input.mentionQuery(s)
		query.Words = words
		found, err := calls.FindMentions.Call(s, query)
		claims := map[string]artifacts.Claim{}
		for word, mention := range found.ByWord {
			line, _ := s.Evidence(mention.Evidence) // the call has just cited it
			claims[word] = artifacts.Cited(fmt.Sprintf("The logs name %s, as in %s: %s", word, line.Source, text.Clip(text.Line(line.Value), 200)), line.ID)
		}
		if len(found.Unread) > 0 {
			err = fmt.Errorf("%s can no longer be read", text.Some(found.Unread, 3))
		}
		return claims, err
	}
	return k
}
