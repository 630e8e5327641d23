package lookup

import (
	"slices"
	"time"

	"github.com/casebook/casebook/internal/base/text"
	"github.com/casebook/casebook/runtime"
	"github.com/casebook/casebook/sessions/artifacts"
)

// ThreatIntel asks this machine, before any service is asked.
var ThreatIntel = runtime.Tool[Screening, Screened]{
	Name: "threat_intel", Reach: runtime.Local, Timeout: 5 * time.Minute,
	Description: "Holds indicators against your lists, and names against abused TLDs and the names that they imitate.",
}

// Screening asks what is known on this machine of some indicators.
type Screening struct {
	Indicators []artifacts.Indicator `json:"indicators"`
	Lists      artifacts.Lists       `json:"lists,omitzero"`
	// Own are the user's domains, whose imitations are suspect.
	Own []string `json:"own,omitempty"`
}

// Screened is what this machine knows.
type Screened struct {
	// Findings are about one indicator each, which is their only entity.
	Findings []artifacts.Finding `json:"findings,omitempty"`
	// Allowed lists the values that an allowlist covers.
	Allowed []string `json:"allowed,omitempty"`
}

// With has the desk hold every indicator against the user's lists.
func (d *Desk) With(lists artifacts.Lists) *Desk {
	d.lists = lists
	return d
}

// Allowed reports whether the desk has found a value on an allowlist.
func (d *Desk) Allowed(value string) bool { return slices.Contains(d.screened.Allowed, value) }

// Screen holds indicators against the lists, and asks no service about them.
func (d *Desk) Screen(s *runtime.Scope, subjects []artifacts.Indicator) { d.screen(s, subjects) }

// screen returns the subjects that no allowlist covers.
func (d *Desk) screen(s *runtime.Scope, subjects []artifacts.Indicator) []artifacts.Indicator {
	fresh := slices.DeleteFunc(slices.Clone(subjects), func(i artifacts.Indicator) bool { return slices.Contains(d.seen, i) })
	if len(fresh) > 0 {
		known, err := ThreatIntel.Call(s, Screening{Indicators: fresh, Lists: d.lists, Own: s.Own()})
		if err != nil {
			d.unscreened = err
		}
		d.seen = append(d.seen, fresh...)
		d.screened.Findings = append(d.screened.Findings, known.Findings...)
		d.screened.Allowed = append(d.screened.Allowed, known.Allowed...)
	}
	return slices.DeleteFunc(slices.Clone(subjects), func(i artifacts.Indicator) bool { return d.Allowed(i.Value) })
}

func (d *Desk) screenCheck() artifacts.Check {
	check := artifacts.Check{Name: ThreatIntel.Name, State: artifacts.Clean, Reason: "no indicator has a suspect name"}
	var suspects []string
	for _, f := range d.screened.Findings {
		suspects = append(suspects, Subject(f))
	}
	switch {
	case d.unscreened != nil:
		return runtime.Gap(ThreatIntel.Name, d.unscreened)
	case len(suspects) > 0:
		check.State, check.Reason = artifacts.Found, "blocklisted or suspect by name: "+text.Some(slices.Compact(suspects), 3)
	case len(d.lists.Block) > 0:
		check.Reason = "no indicator is on your blocklists or has a suspect name"
	}
	return check
}
