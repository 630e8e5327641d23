package file

import (
	"cmp"
	"slices"
	"strings"

	"github.com/casebook/casebook/internal/base/text"
	"github.com/casebook/casebook/internal/file/sample/trait"
	"github.com/casebook/casebook/internal/threat/indicator"
	"github.com/casebook/casebook/runtime"
	"github.com/casebook/casebook/sessions/artifacts"
	"github.com/casebook/casebook/steps/file/internal/calls"
)

// observations are what some checks had to say.
type observations struct {
	Signs      []sign            `json:"signs,omitempty"`
	Indicators []trait.Indicator `json:"indicators,omitempty"`
}

// sign is a trait and the check that found it.
type sign struct {
	trait.Trait
	Source string `json:"source"`
}

// add takes in the end of one check, and returns its coverage.
func (o *observations) add(check string, seen calls.Observed, err error) []artifacts.Check {
	switch {
	case err != nil:
		return []artifacts.Check{runtime.Gap(check, err)}
	case seen.Skipped != "":
		return []artifacts.Check{{Name: check, State: artifacts.Skipped, Reason: seen.Skipped}}
	}
	ended := artifacts.Check{Name: check, State: artifacts.Clean, Reason: "no sign of harm"}
	for _, t := range seen.Traits {
		if o.Signs = append(o.Signs, sign{Trait: t, Source: check}); t.Weight > 0 {
			ended.State, ended.Reason = artifacts.Found, "see the findings"
		}
	}
	o.Indicators = append(o.Indicators, seen.Indicators...)
	coverage := []artifacts.Check{ended}
	if len(seen.Gaps) > 0 && ended.State == artifacts.Clean {
		coverage[0].Reason += " in what could be read"
	}
	for _, gap := range seen.Gaps {
		unseen := artifacts.Check{Name: text.Clip(cmp.Or(gap.Place, check), 200), State: artifacts.Skipped, Reason: gap.Reason}
		if gap.Fault {
			unseen.State = artifacts.Failed
		}
		coverage = append(coverage, unseen)
	}
	return coverage
}

// gathered returns all that the steps so far have seen, less what the operator has suppressed.
func gathered(s *runtime.Scope, suppressor *runtime.Suppressor) observations {
	id := runtime.Artifact[identity](s)
	name := runtime.Input[Input](s).Sample.Name
	var all observations
	for _, o := range []observations{id.Seen, runtime.Artifact[staticResult](s).Seen, runtime.Artifact[behaviour](s).Seen} {
		all.Signs, all.Indicators = append(all.Signs, o.Signs...), append(all.Indicators, o.Indicators...)
	}
	all.Signs = slices.DeleteFunc(all.Signs, func(x sign) bool { return suppressor.Suppresses(x.Signal, id.SHA256, name) })
	slices.SortStableFunc(all.Signs, func(a, b sign) int { return trait.Heavier(a.Trait, b.Trait) })
	return all
}

func (o observations) score() (float64, []trait.Trait) {
	traits := make([]trait.Trait, len(o.Signs))
	for i, s := range o.Signs {
		traits[i] = s.Trait
	}
	return trait.Score(traits)
}

// accuses reports whether a sign of harm was seen in the same place as an indicator, or names it.
func (o observations) accuses(i trait.Indicator) bool {
	return slices.ContainsFunc(o.Signs, func(x sign) bool {
		return x.Weight > 0 && (x.Place == i.Place || slices.ContainsFunc(indicator.Find(x.Quote+" "+x.Summary), func(named indicator.Indicator) bool {
			return named.Value == i.Value || named.Host() == i.Value || strings.Contains(i.Value, "//"+named.Value+"/")
		}))
	})
}

// acted lists the indicators that the sample would use or did, once each.
func (o observations) acted() []artifacts.Indicator {
	listed := []artifacts.Indicator{}
	for _, i := range o.Indicators {
		if i.Acted && !slices.Contains(listed, i.Indicator) {
			listed = append(listed, i.Indicator)
		}
	}
	return listed
}
