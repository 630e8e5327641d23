package view

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/casebook/casebook/transcripts"
)

// maxLabel bounds the column of tools, and that of kinds of evidence.
const maxLabel = 24

// panel puts a blank row and a heading above rows, if there are any.
func panel(title string, note row, columns int, rows []row) []row {
	if len(rows) == 0 {
		return nil
	}
	heading := spaced(gap(2), bold.of(title), note)
	rule := dim.of(strings.Repeat("─", max(0, columns-heading.width()-1)))
	return append([]row{nil, spaced(gap(1), heading, rule).clip(columns)}, rows...)
}

func (b *board) callsPanel(now time.Time, columns, limit int) []row {
	busy := slices.DeleteFunc(slices.Clone(b.calls), func(c *call) bool { return c.state != running })
	calls := newest(slices.DeleteFunc(slices.Clone(b.calls), func(c *call) bool { return c.state == pending }), limit)
	if b.items > 0 { // ordinary items go by too fast to read
		calls = slices.Concat(last(b.notable, limit/2), busy)
	}
	label := min(maxLabel, b.longestTool)
	var rows []row
	for _, c := range calls[:min(len(calls), limit)] {
		name, detail, note := plain.of(c.Tool).fit(label), dim.of(c.subject()), row(nil)
		switch {
		case b.items > 0 && c.state == failed:
			name, detail = plain.of(c.subject()), red.of(shown(c.outcome))
		case b.items > 0:
			name, detail, note = plain.of(c.subject()), nil, labelStyle(c.outcome).of(c.outcome)
		case c.state == failed:
			detail = red.of(shown(c.outcome))
		case c.state == skipped:
			name, detail = dim.of(c.Tool).fit(label), dim.of(shown(c.outcome))
		case c.found > 0:
			note = plain.of(fmt.Sprint("+", c.found))
		}
		left := spaced(gap(1), c.state.sign(spinner(now)), spaced(gap(2), name, detail))
		rows = append(rows, justify(left, slices.Concat(note, c.timing(now)), columns))
	}
	return panel(either(b.items > 0, "Items", "Calls"), b.tally(len(busy)), columns, rows)
}

func (c *call) timing(now time.Time) row {
	took := dim.of(clock(c.took))
	switch c.state {
	case skipped:
		return nil
	case running:
		took = cyan.of(clock(now.Sub(c.began)))
	}
	return slices.Concat(gap(max(1, 6-took.width())), took)
}

// tally counts the calls by state, and a batch's answers by verdict.
func (b *board) tally(busy int) row {
	var parts []row
	count := func(s style, n int, what string) {
		if n > 0 {
			parts = append(parts, s.of(fmt.Sprint(n, " ", what)))
		}
	}
	count(cyan, busy, "running")
	for _, label := range slices.Sorted(maps.Keys(b.labels)) {
		count(labelStyle(label), b.labels[label], cmp.Or(label, "done"))
	}
	if b.items == 0 {
		count(dim, b.ended[done]+b.ended[partial], "done")
	}
	count(dim, b.ended[skipped], "skipped")
	count(red, b.ended[failed], "failed")
	return spaced(slices.Concat(gap(1), dim.of("·"), gap(1)), parts...)
}

func labelStyle(label string) style {
	switch label {
	case "high", "malicious":
		return red
	case "medium", "suspicious", "inconclusive":
		return yellow
	}
	return dim
}

func (b *board) evidencePanel(columns, limit int) []row {
	latest, label := last(b.evidence, limit), 0
	for _, e := range latest {
		label = min(maxLabel, max(label, len(e.Kind)))
	}
	var rows []row
	for _, e := range latest {
		rows = append(rows, spaced(gap(2), dim.of(e.Kind).fit(label), plain.of(shown(e.Value))).clip(columns))
	}
	return panel("Evidence", dim.of(fmt.Sprint(len(b.seen), " so far")), columns, rows)
}

// modelPanel shows the latest thought, and what has come of it.
func (b *board) modelPanel(columns int) []row {
	rows := italic.wrap(shown(b.thought.Text), columns, 3)
	if move := b.move; move.Text != "" {
		phase := cyan
		if move.Phase == transcripts.Rejection {
			phase = yellow
		}
		rows = append(rows, spaced(gap(2), phase.of(string(move.Phase)), plain.of(shown(move.Text))))
	}
	return panel("Model", dim.of(fmt.Sprintf("turn %d · unverified", max(b.thought.Turn, b.move.Turn))), columns, rows)
}
