package sample

import (
	"slices"

	"github.com/casebook/casebook/internal/base/text"
	"github.com/casebook/casebook/internal/file/sample/trait"
)

// How much of each kind an inspection keeps.
const (
	keptPerSignal  = 3
	keptActed      = 48 // indicators, if the sample would use them
	keptIndicators = 16
	keptGaps       = 12
	keptMembers    = 24
	keptSections   = 16
	keptText       = 300 // characters of a quote or a reason
	keptPlace      = 600
)

// trim bounds an inspection, keeping what matters most, and makes its text
// safe to show.
func trim(r trait.Inspection) trait.Inspection {
	slices.SortStableFunc(r.Traits, trait.Heavier)
	all, perSignal := len(r.Traits), map[[2]string]int{}
	r.Traits = slices.DeleteFunc(r.Traits, func(t trait.Trait) bool {
		key := [2]string{t.Family, t.Signal}
		perSignal[key]++
		return perSignal[key] > keptPerSignal
	})
	r.Omitted.Traits = all - len(r.Traits)
	for i := range r.Traits {
		tidy(&r.Traits[i].Observation)
	}

	indicators, acted := first(r.Indicators, func(i trait.Indicator) bool { return i.Acted })
	indicators = distinct(indicators, func(i trait.Indicator) string { return i.Value })
	r.Indicators = keep(indicators, max(min(acted, keptActed), keptIndicators), &r.Omitted.Indicators)
	for i := range r.Indicators {
		tidy(&r.Indicators[i].Observation)
	}

	gaps, _ := first(r.Gaps, func(g trait.Gap) bool { return g.Fault })
	r.Gaps = keep(distinct(gaps, func(g trait.Gap) trait.Gap { return g }), keptGaps, &r.Omitted.Gaps)
	for i, g := range r.Gaps {
		r.Gaps[i].Place, r.Gaps[i].Reason = line(g.Place, keptPlace), line(g.Reason, keptText)
	}

	members, _ := first(r.Members, func(m trait.Member) bool {
		return slices.ContainsFunc(r.Traits, func(t trait.Trait) bool { return m.Holds(t.Place) })
	})
	r.Members = keep(members, keptMembers, &r.Omitted.Members)
	if p := r.Facts.Program; p != nil {
		p.Sections = keep(p.Sections, keptSections, &r.Omitted.Sections)
	}
	return r
}

// first moves the n items that are wanted to the front, keeping their order.
func first[T any](items []T, wanted func(T) bool) (ordered []T, n int) {
	var rest []T
	for _, item := range items {
		if wanted(item) {
			ordered = append(ordered, item)
		} else {
			rest = append(rest, item)
		}
	}
	return append(ordered, rest...), len(ordered)
}

func distinct[T any, K comparable](items []T, key func(T) K) []T {
	seen := map[K]bool{}
	return slices.DeleteFunc(items, func(item T) bool {
		repeat := seen[key(item)]
		seen[key(item)] = true
		return repeat
	})
}

func keep[T any](items []T, n int, omitted *int) []T {
	n = min(n, len(items))
	*omitted += len(items) - n
	return slices.Clone(items[:n])
}

func tidy(s *trait.Observation) { s.Place, s.Quote = line(s.Place, keptPlace), line(s.Quote, keptText) }

func line(s string, limit int) string { return text.Clip(text.Line(s), limit) }
