package rulestore

import (
	"cmp"
	"errors"
	"maps"
	"slices"
	"strings"

	"github.com/casebook/casebook/internal/alert/detect"
	"github.com/casebook/casebook/internal/alert/sigma"
	"github.com/casebook/casebook/internal/threat/attack"
)

// Coverage counts the rules that are switched on.
type Coverage struct {
	// Products and Sources are by log source: "windows", and "windows/security".
	Products []Count `json:"products"`
	Sources  []Count `json:"sources"`
	// Techniques are by ATT&CK id. A sub-technique counts towards its parent.
	Techniques []Count `json:"techniques"`
}

// A Count is the number of rules for one log source or technique.
type Count struct {
	Name      string `json:"name"`
	Title     string `json:"title,omitempty"`
	BuiltIn   int    `json:"built_in"`
	Installed int    `json:"installed"`
}

// Coverage counts the built-in rules and those of the release in use, most first.
func (s Store) Coverage(state State) (Coverage, error) {
	installed, err := s.load(state, state.disabledIDs())
	if err != nil && !errors.Is(err, ErrNothingInstalled) {
		return Coverage{}, err
	}
	builtIn, err := detect.BuiltInRules()
	count := func(names func(*sigma.Rule) []string) []Count {
		counts := map[string]Count{}
		for i, r := range slices.Concat(builtIn, installed) {
			if !r.Alerts {
				continue
			}
			for _, name := range names(r) {
				c := counts[name]
				if c.Name = name; i < len(builtIn) {
					c.BuiltIn++
				} else {
					c.Installed++
				}
				counts[name] = c
			}
		}
		return slices.SortedFunc(maps.Values(counts), func(a, b Count) int {
			return cmp.Or(cmp.Compare(b.BuiltIn+b.Installed, a.BuiltIn+a.Installed), cmp.Compare(a.Name, b.Name))
		})
	}
	c := Coverage{
		Products:   count(func(r *sigma.Rule) []string { return sourceNames(r)[:1] }),
		Sources:    count(func(r *sigma.Rule) []string { return []string{strings.Join(sourceNames(r), "/")} }),
		Techniques: count(parentTechniques),
	}
	for i, technique := range c.Techniques {
		if t, ok := attack.Lookup(technique.Name); ok {
			c.Techniques[i].Title = t.Name
		}
	}
	return c, err
}

func sourceNames(r *sigma.Rule) []string {
	if r.Source == (sigma.Source{}) {
		return []string{"any"}
	}
	return slices.DeleteFunc([]string{r.Source.Product, r.Source.Service, r.Source.Category}, func(name string) bool { return name == "" })
}

func parentTechniques(r *sigma.Rule) (ids []string) {
	for _, id := range r.Techniques {
		if t, ok := attack.Lookup(id); ok {
			id = t.ID
		}
		if id, _, _ = strings.Cut(id, "."); !slices.Contains(ids, id) {
			ids = append(ids, id)
		}
	}
	return ids
}
