package cape

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/casebook/casebook/internal/base/text"
	"github.com/casebook/casebook/internal/file/capture"
	"github.com/casebook/casebook/internal/file/notebook"
	"github.com/casebook/casebook/internal/file/sample/trait"
	"github.com/casebook/casebook/internal/threat/indicator"
)

// The score is made of the signatures, so together they count once.
const family = "sandbox"

func (r *report) note(book *notebook.Book) {
	if !r.ran || r.status == "Failed" {
		book.Gap("", "the sample did not run in the sandbox: %s", cmp.Or(strings.Join(r.guestErrors, "; "), "no process was traced"))
	}
	if max(len(r.signatures), len(r.hosts), len(r.domains), len(r.urls), len(r.configs)) >= maxItems {
		book.Gap("", "a list in the report reaches the limit of %d items, and any later ones were left out; see the sandbox's own report", maxItems)
	}
	for _, name := range r.families {
		if name != "" {
			book.Add(trait.Trait{
				Signal: "sandbox_family", Family: family, Weight: 0.95,
				Summary: "The sandbox recognises the malware family " + name + ".", Observation: trait.Observation{Quote: name},
			})
		}
	}
	if r.score >= 0 {
		book.Add(trait.Trait{
			Signal: "sandbox_score", Family: family, Weight: r.scoreWeight(),
			Summary:     fmt.Sprintf("The sandbox scores what the sample did %.1f out of 10.", r.score),
			Observation: trait.Observation{Quote: strings.TrimSpace(fmt.Sprintf("malscore %.1f %s", r.score, r.status))},
		})
	}
	for _, s := range r.signatures {
		book.Add(trait.Trait{
			Signal: "sandbox_signature", Family: family, Weight: r.signatureWeight(s),
			Summary:     "In the sandbox: " + strings.TrimSuffix(cmp.Or(s.description, s.name), ".") + ".",
			Attack:      slices.DeleteFunc(slices.Clone(r.techniques[s.name]), func(id string) bool { return !isTechnique(id) }),
			Observation: trait.Observation{Quote: s.name},
		})
	}
	r.noteActivity(book)
	r.noteNetwork(book)
}

// scoreWeight takes CAPE's word where it gives one. Its bare score is a sum
// that a busy installer or Office itself can run up, so that is never conclusive.
func (r *report) scoreWeight() float64 {
	switch {
	case r.status == "Malicious" && r.score >= 8:
		return trait.Malicious
	case r.status == "Malicious", r.score >= 7:
		return 0.75
	case r.status == "Suspicious", r.score >= 4:
		return trait.Suspicious
	}
	return 0
}

// signatureWeight is suspicious only for a grave signature that CAPE is sure
// of, in a report that it does not call clean.
func (r *report) signatureWeight(s signature) float64 {
	var weight float64
	switch {
	case s.isGrave() && r.status != "Clean":
		return 0.7
	case s.severity >= 3:
		weight = 0.3
	case s.severity >= 2:
		weight = 0.1
	}
	return math.Round(weight*s.confidence) / 100
}

func (s signature) isGrave() bool {
	grave := strings.Fields("malware ransomware infostealer rat trojan rootkit bootkit wiper banker keylogger")
	return s.severity >= 3 && s.confidence > 70 && slices.ContainsFunc(s.categories, func(c string) bool { return slices.Contains(grave, c) })
}

// isTechnique tells an ATT&CK id from those of the other catalogues in the list.
func isTechnique(id string) bool {
	shape := strings.Map(func(r rune) rune {
		if r >= '0' && r <= '9' {
			return '0'
		}
		return r
	}, id)
	return shape == "T0000" || shape == "T0000.000"
}

func (r *report) noteActivity(book *notebook.Book) {
	for _, kind := range []struct {
		signal, did string
		examples    []string
	}{
		{"sandbox_command", "ran commands", r.commands},
		{"sandbox_file", "wrote files", r.files},
		{"sandbox_registry", "wrote to the registry", r.keys},
		{"sandbox_service", "created services", r.services},
		{"sandbox_mutex", "took mutexes", r.mutexes},
	} {
		if kind.examples != nil {
			book.Add(trait.Trait{
				Signal: kind.signal, Family: family, Summary: "In the sandbox it " + kind.did + ".",
				Observation: trait.Observation{Quote: text.List(kind.examples)},
			})
		}
	}
}

// noteNetwork leaves out what the guest's own system asks for.
func (r *report) noteNetwork(book *notebook.Book) {
	contact := func(value, how string) {
		if found, err := indicator.Parse(value); err == nil && !found.Type.IsHash() && !capture.Ordinary(found.Host()) {
			book.Indicator(found.Value, true, trait.Observation{Quote: how + " " + value})
		}
	}
	for _, value := range r.configs {
		for _, found := range indicator.Find(value) {
			// A bare name may as well be that of a file to drop.
			if !found.Type.IsHash() && !capture.Ordinary(found.Host()) {
				book.Indicator(found.Value, found.Type != indicator.Domain || found.Value != value, trait.Observation{Quote: "its configuration holds " + found.Value})
			}
		}
	}
	ordinary := map[string]bool{}
	for _, d := range r.domains {
		ordinary[d.address] = ordinary[d.address] || capture.Ordinary(d.name)
		contact(d.name, "looked up")
	}
	for _, url := range r.urls {
		contact(url, "requested")
	}
	for _, address := range r.hosts {
		if !ordinary[address] {
			contact(address, "connected to")
		}
	}
}
