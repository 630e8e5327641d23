package handoff

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/casebook/casebook/internal/base/text"
	"github.com/casebook/casebook/internal/threat/attack"
	"github.com/casebook/casebook/sessions/artifacts"
)

// technique is an ATT&CK technique and the findings that show it.
type technique struct {
	attack.Technique
	findings []artifacts.Finding
}

// techniques lists them by id. A revoked one counts as its successor, and one that
// ATT&CK does not know is left out.
func (h Handoff) techniques() []technique {
	byID := map[string]technique{}
	for _, f := range h.Findings {
		counted := map[string]bool{}
		for _, id := range f.Attack {
			if t, ok := attack.Lookup(id); ok && !counted[t.ID] {
				byID[t.ID], counted[t.ID] = technique{t, append(byID[t.ID].findings, f)}, true
			}
		}
	}
	return slices.SortedFunc(maps.Values(byID), func(a, b technique) int { return cmp.Compare(a.ID, b.ID) })
}

// layer is version 4.5 of the ATT&CK Navigator's format.
type layer struct {
	Name        string `json:"name"`
	Description string `json:"description"`
	Domain      string `json:"domain"`
	Versions    struct {
		Attack    string `json:"attack"`
		Navigator string `json:"navigator"`
		Layer     string `json:"layer"`
	} `json:"versions"`
	Techniques []layerCell `json:"techniques"`
	Gradient   struct {
		Colors []string `json:"colors"`
		Min    int      `json:"minValue"`
		Max    int      `json:"maxValue"`
	} `json:"gradient"`
	Legend   []layerLegend    `json:"legendItems"`
	Metadata []artifacts.Fact `json:"metadata"`
}

type layerCell struct {
	ID      string `json:"techniqueID"`
	Score   int    `json:"score,omitempty"`
	Comment string `json:"comment,omitempty"`
	Unfold  bool   `json:"showSubtechniques,omitempty"`
}

type layerLegend struct {
	Label string `json:"label"`
	Color string `json:"color"`
}

// navigator scores each technique by its gravest finding, from 1 for info to 5 for critical.
func (h Handoff) navigator() layer {
	l := layer{
		Name: h.prose(h.Title), Description: h.paragraphs(h.happened()), Domain: "enterprise-attack", Techniques: []layerCell{},
		Metadata: []artifacts.Fact{{Name: "session", Value: h.Session}, {Name: "head", Value: h.Head}},
	}
	l.Versions.Attack, l.Versions.Navigator, l.Versions.Layer = attack.Version, "5.1.0", "4.5"
	l.Legend = []layerLegend{{"info", "#dde3ea"}, {"low", "#fff0b3"}, {"medium", "#ffc266"}, {"high", "#ff8566"}, {"critical", "#e03c31"}}
	l.Gradient.Min, l.Gradient.Max = 1, len(l.Legend)
	for _, step := range l.Legend {
		l.Gradient.Colors = append(l.Gradient.Colors, step.Color)
	}
	for _, t := range h.techniques() {
		// A sub-technique is hidden unless its parent is listed as unfolded.
		if parent, _, sub := strings.Cut(t.ID, "."); sub {
			if at := slices.IndexFunc(l.Techniques, func(c layerCell) bool { return c.ID == parent }); at >= 0 {
				l.Techniques[at].Unfold = true
			} else {
				l.Techniques = append(l.Techniques, layerCell{ID: parent, Unfold: true})
			}
		}
		cell := layerCell{ID: t.ID}
		var said []line
		for _, f := range t.findings {
			cell.Score, said = max(cell.Score, f.Severity.Rank()+1), append(said, line{text: f.Summary})
		}
		if more := len(said) - fewItems; more > 0 {
			said = append(said[:fewItems], line{text: "And " + text.Count(more, "more finding") + "."})
		}
		cell.Comment = h.paragraphs(said)
		l.Techniques = append(l.Techniques, cell)
	}
	return l
}
