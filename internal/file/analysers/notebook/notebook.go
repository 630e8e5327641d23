// Package notebook gathers [trait.Notes] from output that a sample can shape.
//
// Whatever is written, the notes stay bounded, printable and free of repeats,
// and a limit that was reached is itself noted.
package notebook

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/casebook/casebook/internal/base/text"
	"github.com/casebook/casebook/internal/file/sample/trait"
	"github.com/casebook/casebook/internal/threat/indicator"
	"github.com/casebook/casebook/sessions/artifacts"
)

const (
	maxTraits     = 100
	maxIndicators = 500
	maxGaps       = 20
	maxText       = 300
	maxValue      = 2048
)

// A Book holds the notes on one place.
type Book struct {
	place string
	notes trait.Notes
	seen  map[indicator.Indicator]int // position in notes.Indicators
}

// New returns an empty book. Its place stands in wherever none is given.
func New(place string) *Book {
	return &Book{place: place, seen: map[indicator.Indicator]int{}}
}

// Trait keeps t if it is among the heaviest, so that a flood of trivia cannot
// push out what decides the verdict.
func (b *Book) Trait(t trait.Trait) {
	t.Summary, t.Sighting = tidy(t.Summary), b.sighting(t.Sighting)
	at, repeat := slices.BinarySearchFunc(b.notes.Traits, t, func(x, y trait.Trait) int {
		return cmp.Or(cmp.Compare(y.Weight, x.Weight), cmp.Compare(x.Signal, y.Signal), cmp.Compare(x.Quote, y.Quote))
	})
	if !repeat {
		kept := slices.Insert(b.notes.Traits, at, t)
		b.notes.Traits = kept[:min(len(kept), maxTraits)]
	}
}

// Indicator keeps the first sighting of value, or the first in which it was
// acted on. A value that is no indicator is dropped.
func (b *Book) Indicator(value string, acted bool, s trait.Sighting) {
	found, err := indicator.Parse(value)
	if err != nil || len(found.Value) > maxValue {
		return
	}
	at, repeat := b.seen[found]
	switch {
	case repeat:
		if kept := &b.notes.Indicators[at]; acted && !kept.Acted {
			kept.Acted, kept.Sighting = true, b.sighting(s)
		}
	case len(b.seen) == maxIndicators:
		// No gap: everything was still looked into.
		b.Trait(trait.Trait{
			Signal: "indicators_omitted", Family: "context", Summary: "There are more indicators than are listed.",
			Sighting: trait.Sighting{Quote: fmt.Sprint("more than ", maxIndicators)},
		})
	default:
		b.seen[found] = len(b.notes.Indicators)
		b.notes.Indicators = append(b.notes.Indicators, trait.Indicator{
			Indicator: artifacts.Indicator{Type: string(found.Type), Value: found.Value},
			Acted:     acted,
			Sighting:  b.sighting(s),
		})
	}
}

// Gap notes something that could not be looked into.
func (b *Book) Gap(reason string) { b.gap(reason, false) }

// Fault notes a gap that is due to a failing tool, and not to the content.
func (b *Book) Fault(reason string) { b.gap(reason, true) }

func (b *Book) gap(reason string, fault bool) {
	gap := trait.Gap{Place: b.place, Reason: tidy(reason), Fault: fault}
	if len(b.notes.Gaps) < maxGaps && !slices.Contains(b.notes.Gaps, gap) {
		b.notes.Gaps = append(b.notes.Gaps, gap)
	}
}

// Notes returns the traits, heaviest first, and the rest in the order written.
func (b *Book) Notes() trait.Notes { return b.notes }

func (b *Book) sighting(s trait.Sighting) trait.Sighting {
	return trait.Sighting{Place: cmp.Or(s.Place, b.place), Quote: cmp.Or(tidy(s.Quote), "(no text)")}
}

func tidy(s string) string { return text.Clip(text.Line(s), maxText) }
