package handoff

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/casebook/casebook/internal/base/text"
	"github.com/casebook/casebook/sessions/artifacts"
)

// record is a row of the one table. Its kind says what the other cells mean.
type record struct {
	kind, name, rating, text    string
	confidence, count, entities string
	time                        time.Time
	attack                      []string
	cites                       []artifacts.EvidenceID
	source                      string
}

func (h Handoff) csv() []byte {
	rows := [][]string{{"session", "record", "name", "rating", "text", "confidence", "count", "time", "entities", "attack", "evidence", "source"}}
	for _, r := range h.records() {
		var at string
		if !r.time.IsZero() {
			at = r.time.UTC().Format(time.RFC3339)
		}
		cites := strings.Trim(cited(r.cites), "[]")
		row := []string{h.Session, r.kind, r.name, r.rating, r.text, r.confidence, r.count, at, r.entities, strings.Join(r.attack, ", "), cites, r.source}
		rows = append(rows, row)
	}
	return text.CSV(rows)
}

func (h Handoff) records() []record {
	v := h.Verdict
	all := []record{{
		kind: "verdict", name: h.Title, rating: v.Label, text: v.Summary, confidence: fmt.Sprintf("%.2f", v.Confidence),
		time: h.Generated, attack: v.Attack, cites: v.Evidence, source: h.Head,
	}}
	if s := h.Stopped; s != nil {
		all = append(all, record{kind: "stopped", name: s.Step, rating: string(h.Status), text: s.Next})
	}
	for _, s := range v.Suspects {
		all = append(all, record{kind: "suspect", name: s.Service, cites: s.Evidence})
	}
	evidence := h.evidenceByID()
	for _, f := range h.Findings {
		r := record{kind: "finding", name: f.Signal, rating: string(f.Severity), text: f.Summary, attack: f.Attack, cites: f.Evidence}
		for _, role := range slices.Sorted(maps.Keys(f.Entities)) {
			r.entities = words(r.entities, role+"="+f.Entities[role])
		}
		if f.Count > 0 {
			r.count = fmt.Sprint(f.Count)
		}
		if len(f.Evidence) > 0 {
			r.source = evidence[f.Evidence[0]].Source
		}
		all = append(all, r)
	}
	for _, item := range h.Items {
		r := record{kind: "item", name: item.Name, rating: item.Label, text: item.Error, source: item.Session}
		if item.Session != "" {
			r.confidence = fmt.Sprintf("%.2f", item.Confidence)
		}
		if item.SHA256 != "" {
			r.entities = "sha256=" + item.SHA256
		}
		all = append(all, r)
	}
	if a := h.Action; a != nil {
		r := record{kind: "action", name: a.Name, text: a.Summary, cites: a.Evidence}
		if h.Approval != nil {
			r.rating, r.time = h.Approval.State, h.Approval.Decided
		}
		all = append(all, r)
	}
	for _, note := range h.Notes {
		all = append(all, record{kind: "note", name: note.By, text: note.Text, time: note.Time})
	}
	for _, i := range h.Indicators {
		all = append(all, record{kind: "indicator", name: i.Type, text: i.Value})
	}
	for _, m := range h.Timeline {
		all = append(all, record{kind: "moment", text: m.Text, time: m.Time, cites: m.Evidence})
	}
	for _, c := range h.Coverage {
		all = append(all, record{kind: "check", name: c.Name, rating: string(c.State), text: c.Reason})
	}
	for _, e := range h.Evidence {
		all = append(all, record{kind: "evidence", name: e.Kind, text: e.Value, cites: []artifacts.EvidenceID{e.ID}, source: e.Source})
	}
	return all
}

func (h Handoff) evidenceByID() map[artifacts.EvidenceID]Evidence {
	byID := make(map[artifacts.EvidenceID]Evidence, len(h.Evidence))
	for _, e := range h.Evidence {
		byID[e.ID] = e
	}
	return byID
}
