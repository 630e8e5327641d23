// Package notebook collects what an analyser, a scanner or the sandbox has to say
// of a sample. However often a sample repeats itself, the notes stay small, and
// every quotation is one printable line.
package notebook

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/casebook/casebook/internal/base/text"
	"github.com/casebook/casebook/internal/file/sample/ration"
	"github.com/casebook/casebook/internal/file/sample/trait"
	"github.com/casebook/casebook/internal/threat/indicator"
	"github.com/casebook/casebook/sessions/artifacts"
)

const (
	maxPerSignal = 3
	maxTraits    = 100
	maxGaps      = 20
	maxValue     = 2048 // bytes of an indicator
)

// A Signal is a kind of trait. Its fields are those of trait.Trait, with the
// ATT&CK techniques separated by spaces.
type Signal struct {
	Name, Family    string
	Weight          float64
	Attack, Summary string
}

// NewSignal makes a Signal, so that a table of them has one a line.
func NewSignal(name, family string, weight float64, attack, summary string) Signal {
	return Signal{Name: name, Family: family, Weight: weight, Attack: attack, Summary: summary}
}

// At returns the trait of one observation of s.
func (s Signal) At(seen trait.Observation) trait.Trait {
	return trait.Trait{Signal: s.Name, Family: s.Family, Weight: s.Weight, Summary: s.Summary, Attack: strings.Fields(s.Attack), Observation: seen}
}

// A Book holds the notes on one part. Its methods take a spot, which is added
// to the part's place: "", ":12" or "!Module1:3".
type Book struct {
	part   trait.Part
	notes  trait.Notes
	counts map[string]int
	// maxQuote is in characters.
	maxIndicators, maxQuote int
}

// New opens an empty book on p.
func New(p trait.Part) *Book {
	return &Book{part: p, counts: map[string]int{}, maxIndicators: 200, maxQuote: 240}
}

// For opens an empty book on a whole sample or recording, which has room for more.
func For(place string) *Book {
	b := New(trait.Part{Place: place})
	b.maxIndicators, b.maxQuote = 500, 300
	return b
}

// Notes returns all that has been noted.
func (b *Book) Notes() trait.Notes { return b.notes }

// Trait notes an observation of s. Only the first few of each signal are kept.
func (b *Book) Trait(s Signal, spot, quote string) {
	if b.counts[s.Name] == maxPerSignal {
		return
	}
	seen := b.observed(spot, quote)
	if seen.Quote == "" {
		seen.Quote = s.Name
	}
	if slices.ContainsFunc(b.notes.Traits, func(t trait.Trait) bool { return t.Signal == s.Name && t.Observation == seen }) {
		return
	}
	b.counts[s.Name]++
	b.notes.Traits = append(b.notes.Traits, s.At(seen))
}

// Add notes a trait that another program reported, if it is among the heaviest, so
// that a flood of trivia cannot push out what decides the verdict.
func (b *Book) Add(t trait.Trait) {
	t.Summary, t.Observation = b.shown(t.Summary), b.placed(t.Observation)
	at, repeat := slices.BinarySearchFunc(b.notes.Traits, t, func(x, y trait.Trait) int {
		return cmp.Or(trait.Heavier(x, y), cmp.Compare(x.Quote, y.Quote))
	})
	if !repeat {
		kept := slices.Insert(b.notes.Traits, at, t)
		b.notes.Traits = kept[:min(len(kept), maxTraits)]
	}
}

// Indicator notes a value that another program reported, if it is an indicator.
func (b *Book) Indicator(value string, acted bool, seen trait.Observation) {
	if found, err := indicator.Parse(value); err == nil && len(found.Value) <= maxValue && !b.indicator(found, b.placed(seen), acted) {
		b.Add(trait.Trait{ // and no gap, since everything was still looked into
			Signal: "indicators_omitted", Family: "context", Summary: "There are more indicators than are listed.",
			Observation: trait.Observation{Quote: fmt.Sprint("more than ", b.maxIndicators)},
		})
	}
}

// Target notes one URL or address that the sample would use, if value is one.
func (b *Book) Target(spot, value string) {
	if found, err := indicator.Parse(value); err == nil {
		b.indicator(found, b.observed(spot, value), true)
	}
}

// Indicators notes those in s. With acted, its URLs and addresses count as ones
// that the sample would use.
func (b *Book) Indicators(spot, s string, acted bool) {
	for _, found := range indicator.Find(s) {
		b.indicator(found, b.observed(spot, found.Value), acted && (found.Type == indicator.URL || found.Type == indicator.IP))
	}
}

// indicator keeps a value where it was first seen, or first acted on. It reports
// whether there was room.
func (b *Book) indicator(found indicator.Indicator, seen trait.Observation, acted bool) bool {
	noted := trait.Indicator{Indicator: artifacts.Indicator{Type: string(found.Type), Value: found.Value}, Acted: acted, Observation: seen}
	switch i := slices.IndexFunc(b.notes.Indicators, func(k trait.Indicator) bool { return k.Indicator == noted.Indicator }); {
	case i < 0 && len(b.notes.Indicators) == b.maxIndicators:
		return false
	case i < 0:
		b.notes.Indicators = append(b.notes.Indicators, noted)
	case acted && !b.notes.Indicators[i].Acted:
		b.notes.Indicators[i] = noted
	}
	return true
}

// Gap notes something that could not be looked into.
func (b *Book) Gap(spot, format string, args ...any) {
	b.gap(b.observed(spot, fmt.Sprintf(format, args...)), trait.Gap{})
}

// Doubt notes something that was read, and may be harmful in another form.
func (b *Book) Doubt(spot, format string, args ...any) {
	b.gap(b.observed(spot, fmt.Sprintf(format, args...)), trait.Gap{Doubt: true})
}

// Fault notes a gap that is due to a failing tool, and not to the content.
func (b *Book) Fault(reason string) { b.gap(b.observed("", reason), trait.Gap{Fault: true}) }

func (b *Book) gap(seen trait.Observation, gap trait.Gap) {
	gap.Place, gap.Reason = seen.Place, seen.Quote
	if len(b.notes.Gaps) < maxGaps && !slices.Contains(b.notes.Gaps, gap) {
		b.notes.Gaps = append(b.notes.Gaps, gap)
	}
}

// Stopped reports whether ctx has ended, and notes the gap if it has.
func (b *Book) Stopped(ctx context.Context) bool {
	if ctx.Err() != nil {
		b.Gap("", "the analysis was stopped before the end")
	}
	return ctx.Err() != nil
}

// Nested hands on something found inside the part.
func (b *Book) Nested(name string, content io.Reader) {
	if b.part.Nested != nil {
		b.part.Nested(name, content)
	}
}

// Content returns up to limit bytes of the part, as Read does.
func (b *Book) Content(limit int) []byte {
	return b.Read("", io.NewSectionReader(b.part.Content, 0, b.part.Content.Size()), limit)
}

// Read returns up to limit bytes of r, and notes a gap if that is not all of it.
func (b *Book) Read(spot string, r io.Reader, limit int) []byte {
	data, err := ration.ReadAll(r, int64(limit)+1)
	if err != nil {
		b.Gap(spot, "it is damaged or cut off: %v", err)
	}
	if len(data) > limit {
		b.Gap(spot, "only the first %d MiB were read", limit>>20)
		return data[:limit]
	}
	return data
}

func (b *Book) observed(spot, quote string) trait.Observation {
	return trait.Observation{Place: b.part.Place + b.shown(spot), Quote: b.shown(quote)}
}

func (b *Book) placed(s trait.Observation) trait.Observation {
	return trait.Observation{Place: cmp.Or(s.Place, b.part.Place), Quote: cmp.Or(b.shown(s.Quote), "(no text)")}
}

func (b *Book) shown(s string) string {
	s = strings.TrimSpace(s)
	return text.Clip(text.Line(strings.ToValidUTF8(s[:min(len(s), 16*b.maxQuote)], "?")), b.maxQuote)
}
