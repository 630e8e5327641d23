package handoff

import (
	"cmp"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/casebook/casebook/internal/base/text"
	"github.com/casebook/casebook/internal/report/stix"
	"github.com/casebook/casebook/internal/threat/indicator"
	"github.com/casebook/casebook/internal/threat/netscope"
	"github.com/casebook/casebook/sessions/artifacts"
)

// stix gives a report of the observables, indicators and techniques.
func (h Handoff) stix() stix.Bundle {
	var contents []stix.Object
	techniques := h.techniques()
	for _, t := range techniques {
		contents = append(contents, h.attackPattern(t))
	}
	holders := map[artifacts.Indicator][]artifacts.Item{}
	for _, item := range h.Items {
		for _, ioc := range item.IOCs {
			holders[ioc] = append(holders[ioc], item)
		}
	}
	seen := map[string]bool{}
	for _, listed := range h.Indicators {
		// What is masked, or cannot be read back, would match nothing.
		parsed, err := indicator.Parse(listed.Value)
		if err != nil || strings.Contains(listed.Value, "[masked]") || seen[parsed.Value] {
			continue
		}
		seen[parsed.Value] = true
		observable, pattern := stix.Observable(parsed)
		contents = append(append(contents, observable), h.asSeenBy(holders[listed], listed).stixIndicator(listed, pattern, techniques)...)
	}

	report := h.stixObject("report", "")
	report.Name, report.Published, report.Labels = h.prose(h.Title), report.Modified, []string{text.Line(h.Verdict.Label)}
	report.Description, report.Confidence = h.paragraphs(h.account()), h.percent()
	report.References = []stix.Reference{{Source: "casebook", ID: h.Session, Description: "The transcript's head is " + h.Head + "."}}
	for _, o := range contents {
		report.Objects = append(report.Objects, o.ID)
	}
	if contents == nil { // a report must refer to something
		report.Objects = []string{report.CreatedBy}
	}
	objects := append([]stix.Object{producer(), report}, contents...)
	return stix.Bundle{Type: "bundle", ID: stix.ID("bundle", h.Head), Objects: objects}
}

// asSeenBy gives the handoff the verdict of the worst of the items that list a value,
// so that the value is accused only as far as they are.
func (h Handoff) asSeenBy(items []artifacts.Item, ioc artifacts.Indicator) Handoff {
	if len(items) == 0 {
		return h
	}
	h.Findings = nil
	for _, item := range items {
		h.Findings = append(h.Findings, artifacts.Finding{Severity: artifacts.SeverityOf(item.Label), Summary: item.Name + " is " + item.Label + "."})
	}
	worst := slices.MaxFunc(items, func(a, b artifacts.Item) int {
		return cmp.Or(cmp.Compare(artifacts.SeverityOf(a.Label).Rank(), artifacts.SeverityOf(b.Label).Rank()), cmp.Compare(a.Confidence, b.Confidence))
	})
	h.Verdict = artifacts.Verdict{Label: worst.Label, Confidence: worst.Confidence, IOCs: []artifacts.Indicator{ioc}}
	return h
}

// producer is the same object in every bundle.
func producer() stix.Object {
	always := time.Date(2026, time.January, 1, 0, 0, 0, 0, time.UTC)
	o := stix.New("identity", "casebook", always, always)
	o.Name, o.IdentityClass = "casebook", "system"
	return o
}

// stixObject keeps its id as the session goes on, so a later export is a new version of it.
func (h Handoff) stixObject(kind, key string) stix.Object {
	o := stix.New(kind, h.Session+"/"+key, h.Started, h.Generated)
	o.CreatedBy = producer().ID
	return o
}

func (h Handoff) attackPattern(t technique) stix.Object {
	o := h.stixObject("attack-pattern", t.ID)
	o.Name = t.Name
	o.References = []stix.Reference{{Source: "mitre-attack", ID: t.ID, URL: "https://attack.mitre.org/techniques/" + strings.ReplaceAll(t.ID, ".", "/")}}
	for _, tactic := range t.Tactics {
		o.Phases = append(o.Phases, stix.Phase{Chain: "mitre-attack", Name: tactic})
	}
	return o
}

// stixIndicator gives the indicator of a value and its ties to techniques, if the case accuses it.
func (h Handoff) stixIndicator(listed artifacts.Indicator, pattern string, techniques []technique) []stix.Object {
	against := func(f artifacts.Finding) bool { return h.accuses(f, listed) }
	class, _ := netscope.Classify(listed.Value, netscope.Own{})
	if h.Verdict.Abstained || class == netscope.Private || !slices.ContainsFunc(h.Findings, against) {
		return nil
	}
	o := h.stixObject("indicator", pattern)
	o.Name, o.Pattern, o.PatternType, o.ValidFrom, o.Confidence = h.prose(listed.Value), pattern, "stix", o.Created, h.percent()
	o.IndicatorTypes = []string{"anomalous-activity"}
	var reasons []line
	for _, f := range h.Findings {
		if !against(f) {
			continue
		}
		reasons = append(reasons, line{text: f.Summary})
		if min(f.Severity.Rank(), artifacts.SeverityOf(h.Verdict.Label).Rank()) >= artifacts.High.Rank() {
			o.IndicatorTypes = []string{"malicious-activity"}
		}
	}
	o.Description = h.paragraphs(reasons[:min(len(reasons), fewItems)])
	objects := []stix.Object{o}
	for _, t := range techniques {
		if slices.ContainsFunc(t.findings, against) {
			tie := h.stixObject("relationship", pattern+t.ID)
			tie.Relationship, tie.Source, tie.Target = "indicates", o.ID, h.attackPattern(t).ID
			objects = append(objects, tie)
		}
	}
	return objects
}

// accuses reports whether a finding is a reason to hunt for a value. Indicators end
// up in blocklists, so a victim, a bystander or a surveyed domain must not be one.
func (h Handoff) accuses(f artifacts.Finding, i artifacts.Indicator) bool {
	if slices.Contains(h.Verdict.IOCs, i) {
		return f.Severity != artifacts.Info
	}
	// Only a record of activity shows that someone did something.
	if h.Lines == nil || f.Severity.Rank() < artifacts.Medium.Rank() {
		return false
	}
	if f.Entities["forwarded_for"] != "" { // the address may be the user's proxy, and the header forged
		return false
	}
	for role, value := range f.Entities {
		if value == i.Value && role != "host" && role != "user" {
			return true
		}
	}
	return false
}

// account is the report's prose. It is not split into note objects, which the
// OASIS schema of a bundle refuses.
func (h Handoff) account() []line {
	lines, evidence := slices.Concat(h.happened(), h.sureness()), h.evidenceByID()
	for _, f := range h.Findings {
		finding := line{label: f.Signal, tag: string(f.Severity), text: f.Summary}
		if len(f.Evidence) > 0 {
			first := evidence[f.Evidence[0]]
			finding.text += " See " + first.Source + ": " + first.Value
		}
		lines = append(lines, finding)
	}
	var notes []line
	for _, note := range h.Notes {
		notes = append(notes, noteLine(note, note.Text))
	}
	for _, s := range []section{{heading: whatWasNotChecked, lines: h.unchecked()}, {heading: whatToDoNext, lines: h.next()}, {heading: "Notes", lines: notes}} {
		if len(s.lines) > 0 {
			lines = append(append(lines, line{text: s.heading + ":"}), s.lines...)
		}
	}
	return lines
}

func (h Handoff) percent() int {
	if h.Verdict.Abstained {
		return 0
	}
	return int(math.Round(h.Verdict.Confidence * 100))
}

// prose makes investigated text fit for a field that another program shows to people.
func (h Handoff) prose(s string) string { return text.Line(h.defanger()(s)) }

func (h Handoff) paragraphs(lines []line) string {
	said := make([]string, len(lines))
	for i, l := range lines {
		said[i] = words(h.prose(words(l.lead(), l.text)), text.Line(l.code))
	}
	return strings.Join(said, "\n\n")
}
