package artifacts

import (
	"cmp"
	"maps"
	"slices"
)

// Trigger is a finding's signal and the one entity that it is about: the address
// that guessed passwords, the service that slowed, the file's hash.
type Trigger struct {
	Signal string `json:"signal"`
	Entity string `json:"entity"`
}

// Triggers lists those of the findings that are more than information, the
// gravest first and once each. A change that is blamed is a cause, and no trigger.
func (r Report) Triggers() []Trigger {
	findings := slices.Clone(r.Findings)
	slices.SortStableFunc(findings, func(a, b Finding) int { return b.Severity.Rank() - a.Severity.Rank() })
	var triggers []Trigger
	for _, f := range findings {
		if t, ok := r.TriggerOf(f); ok && !slices.Contains(triggers, t) {
			triggers = append(triggers, t)
		}
	}
	return triggers
}

// TriggerOf returns a finding's trigger, if it has one.
func (r Report) TriggerOf(f Finding) (Trigger, bool) {
	t := Trigger{Signal: f.Signal, Entity: cmp.Or(r.Fact("sha256"), f.actor())}
	return t, t.Entity != "" && f.Severity != Info && f.Signal != "change_before_onset"
}

// actor prefers who did something to where it was done, and a client to its proxy.
func (f Finding) actor() string {
	for _, name := range append([]string{"listed", "forwarded_for", "ip", "user", "service", "domain", "host"}, slices.Sorted(maps.Keys(f.Entities))...) {
		if value := f.Entities[name]; value != "" {
			return value
		}
	}
	return ""
}
