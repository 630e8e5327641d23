package alert

import (
	"github.com/casebook/casebook/runtime"
	"github.com/casebook/casebook/sessions/artifacts"
	"github.com/casebook/casebook/steps/internal/answer"
	"github.com/casebook/casebook/steps/internal/lookup"
)

// knowledge lets a question be about any indicator in the logs, and a model look it up where it may.
func knowledge(s *runtime.Scope) answer.Knowledge {
	input, scanned := runtime.Input[Input](s), runtime.Artifact[scanResult](s)
	desk := lookup.NewDesk(input.Lookups).With(runtime.Artifact[loadedRules](s).Ruleset.Lists).ForSubject(input.isIndicator())
	k := answer.Knowledge{Pivots: pivots(s, desk, scanned)}
	for _, i := range scanned.Indicators {
		k.Names, k.Facts = append(k.Names, i.Value), append(k.Facts, artifacts.Cited("The logs name "+i.Value+".", i.Quote.Evidence))
	}
	return k
}
