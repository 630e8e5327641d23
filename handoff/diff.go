package handoff

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"github.com/casebook/casebook/sessions/artifacts"
)

// Difference is what changed between two investigations of one kind.
type Difference struct {
	Kind   string `json:"kind"`
	Before string `json:"before"`
	After  string `json:"after"`
	// Changes has the verdict first, then a batch's items, or else the findings and
	// the evidence.
	Changes []Change `json:"changes"`

	verdict artifacts.Verdict // the later one
}

// Change is one thing that differs.
type Change struct {
	// State is "not_rechecked" where the later investigation could not have seen
	// it, and "first_checked" where the earlier one could not.
	State string `json:"state" jsonschema:"enum=appeared,enum=went,enum=changed,enum=not_rechecked,enum=first_checked"`
	// What is "verdict", "item", "finding" or "evidence". Name is an item's, a
	// signal, or a tool and a kind.
	What   string `json:"what"`
	Name   string `json:"name,omitempty"`
	Before string `json:"before,omitempty"`
	After  string `json:"after,omitempty"`
}

// Compare says what appeared, went and changed from one handoff to another.
func Compare(before, after Handoff) (Difference, error) {
	d := Difference{Kind: before.Kind, Before: before.Session, After: after.Session, Changes: []Change{}, verdict: after.Verdict}
	if before.Kind != after.Kind {
		return d, fmt.Errorf("only investigations of one kind can be compared, and these are %s and %s", before.Kind, after.Kind)
	}
	earlier, later := before.blindSpots(after), after.blindSpots(before)
	for _, part := range []func(Handoff) []entry{Handoff.verdictEntries, Handoff.itemEntries, Handoff.findingEntries, Handoff.evidenceEntries} {
		d.Changes = append(d.Changes, match(part(before), part(after), earlier, later)...)
	}
	return d, nil
}

// entry is one thing that a handoff says, as it is compared.
type entry struct {
	what, name string
	// identity is equal for entries about one thing, and said for those that agree.
	identity, said string
	// grounds are the evidence that it is, or that it rests on.
	grounds []Evidence
}

func (e entry) places() (places []place) {
	for _, g := range e.grounds {
		places = append(places, placeOf(g))
	}
	return places
}

// cited returns the evidence of those numbers.
func (h Handoff) cited(ids []artifacts.EvidenceID) (evidence []Evidence) {
	for _, id := range ids {
		if i := slices.IndexFunc(h.Evidence, func(e Evidence) bool { return e.ID == id }); i >= 0 {
			evidence = append(evidence, h.Evidence[i])
		}
	}
	return evidence
}

func (h Handoff) verdictEntries() []entry {
	if h.Verdict.Label == pending {
		return nil
	}
	said := h.Verdict.Label
	if len(h.Verdict.Suspects) > 0 && !h.Verdict.Abstained {
		said += " (" + h.Verdict.Suspects[0].Service + ")"
	}
	return []entry{{what: "verdict", said: said, grounds: h.cited(h.Verdict.Evidence)}}
}

// itemEntries has the items of a batch that were investigated.
func (h Handoff) itemEntries() (entries []entry) {
	for _, item := range h.Items {
		if item.Session == "" {
			continue
		}
		e := entry{what: "item", name: item.Name, identity: item.Name, said: item.Label}
		e.grounds = []Evidence{{Evidence: artifacts.Evidence{Source: item.Name}}}
		if item.SHA256 != "" {
			e.said += fmt.Sprintf(" (SHA-256 %.12s)", item.SHA256)
		}
		entries = append(entries, e)
	}
	return entries
}

func (h Handoff) findingEntries() (entries []entry) {
	if h.Items != nil { // a batch's only repeat its items
		return nil
	}
	for _, f := range h.Findings {
		e := entry{what: "finding", name: f.Signal, identity: f.Signal, said: fmt.Sprintf("(%s) %s", f.Severity, f.Summary), grounds: h.cited(f.Evidence)}
		for _, name := range slices.Sorted(maps.Keys(f.Entities)) {
			e.identity += "\x00" + f.Entities[name]
		}
		entries = append(entries, e)
	}
	return entries
}

func (h Handoff) evidenceEntries() (entries []entry) {
	if h.Items != nil {
		return nil
	}
	for _, e := range h.Evidence {
		if e.Kind == "sighting" { // it tells of the store, and not of the subject
			continue
		}
		entries = append(entries, entry{
			what: "evidence", name: e.Tool + " " + e.Kind, identity: e.Tool + "\x00" + e.Kind + "\x00" + e.Source, said: e.Value,
			grounds: []Evidence{e},
		})
	}
	return entries
}

// match drops what both sides say, and calls it a change where one entry about
// a thing is left on each side.
func match(old, now []entry, before, after blindSpots) (changes []Change) {
	old, now = without(old, now), without(now, old)
	oldAbout, nowAbout := byIdentity(old), byIdentity(now)
	paired := func(e entry) bool { return len(oldAbout[e.identity]) == 1 && len(nowAbout[e.identity]) == 1 }
	for _, e := range now {
		change := Change{State: "appeared", What: e.what, Name: e.name, After: e.said}
		if paired(e) {
			was := oldAbout[e.identity][0]
			change.State, change.Before = "changed", was.said
			// What has only lost evidence that nobody looked for again has not changed.
			if after.misses(was.places()) && !slices.ContainsFunc(e.grounds, func(g Evidence) bool { return !before.seen[g.Value] }) {
				change.State = "not_rechecked"
			}
		} else if before.misses(e.places()) {
			change.State = "first_checked"
		}
		changes = append(changes, change)
	}
	for _, e := range slices.DeleteFunc(old, paired) {
		change := Change{State: "went", What: e.what, Name: e.name, Before: e.said}
		if after.misses(e.places()) {
			change.State = "not_rechecked"
		}
		changes = append(changes, change)
	}
	return changes
}

func without(these, those []entry) []entry {
	said := map[string]bool{}
	for _, e := range those {
		said[e.name+"\x00"+e.said] = true
	}
	return slices.DeleteFunc(slices.Clone(these), func(e entry) bool { return said[e.name+"\x00"+e.said] })
}

func byIdentity(entries []entry) map[string][]entry {
	grouped := map[string][]entry{}
	for _, e := range entries {
		grouped[e.identity] = append(grouped[e.identity], e)
	}
	return grouped
}

// Render writes the difference for people, in [Markdown] or [Text].
func (d Difference) Render(format Format) []byte {
	o := outline{title: "What changed", subtitle: fmt.Sprintf("from %s %s to %s", d.Kind, d.Before, d.After)}
	for _, group := range [][2]string{
		{"changed", "Changed"}, {"appeared", "Appeared"}, {"went", "Went"}, {"not_rechecked", "Not rechecked"}, {"first_checked", "Checked for the first time"},
	} {
		s := section{heading: group[1]}
		for _, c := range d.Changes {
			if c.State != group[0] {
				continue
			}
			said := cmp.Or(c.After, c.Before)
			if c.Before != "" && c.After != "" {
				said = c.Before + " → " + c.After
			}
			s.lines = append(s.lines, line{mark: "-", label: words(c.What, c.Name) + ":", text: said})
		}
		if s.rewrite(Handoff{Verdict: d.verdict}.defanger()); len(s.lines) > 0 {
			o.sections = append(o.sections, s)
		}
	}
	if len(o.sections) == 0 {
		o.sections = []section{{heading: "No change", lines: []line{{text: "The two say the same."}}}}
	}
	if format == Markdown {
		return o.markdown()
	}
	return o.plain()
}
