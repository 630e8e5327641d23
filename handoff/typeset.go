package handoff

import (
	"strings"

	"github.com/casebook/casebook/internal/report/typeset"
)

// typeset arranges the outline for the formats that have a page: the first two
// sections become the banner, and the rest of the first screen its lead.
func (h Handoff) typeset() typeset.Report {
	o := h.outline()
	r := typeset.Report{
		Title: o.title, Kind: h.Kind, Session: h.Session, Status: string(h.Status), Begun: stamp(h.Started), Dated: h.Generated,
		Banner: typeset.Banner{Label: h.Verdict.Label, Confidence: h.Verdict.Confidence, Abstained: h.Verdict.Abstained},
	}
	for _, s := range o.sections {
		if s.layout == typeset.Path {
			h.charted(s.lines)
		}
		switch set := s.typeset(); {
		case s.heading == whatHappened:
			set.Lines[0].Label = "" // the banner shows it
			r.Banner.What = set
		case s.heading == howSure:
			set.Lines[0].Text = strings.TrimPrefix(set.Lines[0].Text, h.confidence())
			r.Banner.Sure = set
		case s.lead:
			r.Lead = append(r.Lead, set)
		default:
			r.Detail = append(r.Detail, set)
		}
	}
	return r
}

func (s section) typeset() typeset.Section {
	set := typeset.Section{Heading: s.heading, Layout: s.layout}
	for _, l := range s.lines {
		if s.layout != typeset.Prose { // which sets a label apart by its place
			l.label = strings.TrimSuffix(l.label, ":")
		}
		set.Lines = append(set.Lines, typeset.Line{
			Mark: l.mark, Depth: l.depth, Label: l.label, Tag: l.tag, Text: l.text, More: l.more, Cites: l.cites, Code: l.code, Chart: l.chart, Anchor: l.anchor,
			From: l.from, At: l.at,
		})
	}
	if len(s.table) > 0 {
		for _, name := range s.table[0] {
			set.Columns = append(set.Columns, typeset.Column{Name: name, Tag: name == verdictColumn || name == severityColumn || name == endedColumn, Code: name == sessionColumn || name == subjectColumn})
		}
		set.Rows = s.table[1:]
	}
	return set
}
