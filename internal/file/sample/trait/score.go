package trait

import (
	"cmp"
	"math"
	"slices"
)

// The scores, and the weights, at which a verdict changes.
const (
	Suspicious = 0.5
	Malicious  = 0.9
)

// several is how many strong families can stand in for a conclusive trait.
const several = 3

// Score weighs traits, from 0 to 1 in hundredths, and returns those that
// counted: the heaviest of each family, heaviest first.
//
// Families combine as independent chances do, but within a band. Weak traits,
// however many, stay under [Suspicious]. [Malicious] takes one trait of that
// weight, or three families that are each suspicious and reach it together.
func Score(traits []Trait) (score float64, counted []Trait) {
	sorted := slices.Clone(traits)
	slices.SortStableFunc(sorted, Heavier)

	seen := map[string]bool{}
	doubt, ceiling := 1.0, Suspicious-0.01
	for _, t := range sorted {
		if seen[t.Family] || !(t.Weight > 0) {
			continue
		}
		seen[t.Family] = true
		counted = append(counted, t)
		doubt *= 1 - min(t.Weight, 1)
		switch {
		case t.Weight < Suspicious:
		case t.Weight >= Malicious, len(counted) >= several && hundredths(1-doubt) >= Malicious:
			ceiling = 1
		default:
			ceiling = max(ceiling, Malicious-0.01)
		}
	}
	return min(hundredths(1-doubt), ceiling), counted
}

// Heavier orders traits by falling weight, and then by signal.
func Heavier(a, b Trait) int {
	return cmp.Or(cmp.Compare(b.Weight, a.Weight), cmp.Compare(a.Signal, b.Signal))
}

func hundredths(x float64) float64 { return math.Round(x*100) / 100 }
