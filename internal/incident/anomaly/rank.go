package anomaly

import (
	"cmp"
	"math"
	"slices"
)

// faint is the strength below which an anomaly is not worth a reader's time.
const faint = 0.5

// Strongest returns the strongest anomaly of each kind and symptom in each service or call,
// strongest first, without the faintest. Strengths are rounded to two decimals,
// and the result does not depend on the order of found.
func Strongest(found []Anomaly) []Anomaly {
	all := slices.Clone(found)
	for i := range all {
		all[i].Strength = math.Round(min(all[i].Strength, MaxStrength)*100) / 100
	}
	slices.SortFunc(all, func(a, b Anomaly) int {
		return cmp.Or(cmp.Compare(b.Strength, a.Strength), a.Onset.Compare(b.Onset),
			cmp.Compare(a.Service, b.Service), cmp.Compare(a.Kind, b.Kind), cmp.Compare(a.What, b.What),
			cmp.Compare(a.File, b.File), cmp.Compare(a.Line, b.Line))
	})
	type key struct {
		service  string
		kind     Kind
		symptom  Symptom
		outbound bool
		peer     Peer
	}
	seen := map[key]bool{}
	var kept []Anomaly
	for _, a := range all {
		if k := (key{a.Service, a.Kind, a.Symptom, a.Outbound, a.Peer}); a.Strength >= faint && !seen[k] {
			seen[k] = true
			kept = append(kept, a)
		}
	}
	return kept
}
