// Package notebook collects what the analyser of a script, a document or a mail
// has to say, in the order it is said. However often a sample repeats itself,
// the notes stay small, and every quotation is one printable line.
package notebook

import (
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
	maxPerSignal  = 3
	maxIndicators = 200
	maxGaps       = 20
	maxQuote      = 240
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

// At returns the trait of one sighting of s.
func (s Signal) At(seen trait.Sighting) trait.Trait {
	return trait.Trait{Signal: s.Name, Family: s.Family, Weight: s.Weight, Summary: s.Summary, Attack: strings.Fields(s.Attack), Sighting: seen}
}

// A Book holds the notes on one part. Its methods take a spot, which is added
// to the part's place: "", ":12" or "!Module1:3".
type Book struct {
	part   trait.Part
	notes  trait.Notes
	counts map[string]int
}

// New opens an empty book on p.
func New(p trait.Part) *Book { return &Book{part: p, counts: map[string]int{}} }

// Notes returns all that has been noted.
func (b *Book) Notes() trait.Notes { return b.notes }

// Trait notes a sighting of s. Only the first few of each signal are kept.
func (b *Book) Trait(s Signal, spot, quote string) {
	if b.counts[s.Name] == maxPerSignal {
		return
	}
	seen := b.sighting(spot, quote)
	if seen.Quote == "" {
		seen.Quote = s.Name
	}
	if slices.ContainsFunc(b.notes.Traits, func(t trait.Trait) bool { return t.Signal == s.Name && t.Sighting == seen }) {
		return
	}
	b.counts[s.Name]++
	b.notes.Traits = append(b.notes.Traits, s.At(seen))
}

// Target notes one URL or address that the sample would use, if value is one.
func (b *Book) Target(spot, value string) {
	if found, err := indicator.Parse(value); err == nil {
		b.indicator(found, spot, value, true)
	}
}

// Indicators notes those in s. With acted, its URLs and addresses count as ones
// that the sample would use.
func (b *Book) Indicators(spot, s string, acted bool) {
	for _, found := range indicator.Find(s) {
		b.indicator(found, spot, found.Value, acted && (found.Type == indicator.URL || found.Type == indicator.IP))
	}
}

func (b *Book) indicator(found indicator.Indicator, spot, quote string, acted bool) {
	value := artifacts.Indicator{Type: string(found.Type), Value: found.Value}
	if i := slices.IndexFunc(b.notes.Indicators, func(k trait.Indicator) bool { return k.Indicator == value }); i >= 0 {
		b.notes.Indicators[i].Acted = b.notes.Indicators[i].Acted || acted
	} else if len(b.notes.Indicators) < maxIndicators {
		b.notes.Indicators = append(b.notes.Indicators, trait.Indicator{Indicator: value, Acted: acted, Sighting: b.sighting(spot, quote)})
	}
}

// Gap notes something that could not be looked into.
func (b *Book) Gap(spot, format string, args ...any) {
	seen := b.sighting(spot, fmt.Sprintf(format, args...))
	gap := trait.Gap{Place: seen.Place, Reason: seen.Quote}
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

func (b *Book) sighting(spot, quote string) trait.Sighting {
	return trait.Sighting{Place: b.part.Place + shown(spot), Quote: shown(quote)}
}

func shown(s string) string {
	s = strings.TrimSpace(s)
	return text.Clip(text.Line(strings.ToValidUTF8(s[:min(len(s), 16*maxQuote)], "?")), maxQuote)
}
