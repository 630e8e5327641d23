package handoff

import (
	"fmt"
	"slices"
	"strings"

	"github.com/casebook/casebook/internal/report/typeset"
	"github.com/casebook/casebook/sessions/artifacts"
)

// sparkline draws a chart in one line of text, between the times of its ends.
func sparkline(c *artifacts.Chart) string {
	if c == nil {
		return ""
	}
	bars := []rune("▁▂▃▄▅▆▇█")
	var b strings.Builder
	for _, height := range typeset.Heights(c) {
		b.WriteRune(bars[int(height*float64(len(bars)-1)+0.5)])
	}
	from, to := typeset.Span(c)
	return fmt.Sprintf("%s %s %s", from, b.String(), to)
}

// charted gives each line the chart of the first thing that it cites, if that has
// one. A line that cites several series is about none of them alone.
func (h Handoff) charted(lines []line) []line {
	chartOf := func(id artifacts.EvidenceID) *artifacts.Chart {
		if at := slices.IndexFunc(h.Evidence, func(e Evidence) bool { return e.ID == id }); at >= 0 {
			return h.Evidence[at].Chart
		}
		return nil
	}
	for i, l := range lines {
		if len(l.cites) > 0 && !slices.ContainsFunc(l.cites[1:], func(id artifacts.EvidenceID) bool { return chartOf(id) != nil }) {
			lines[i].chart = chartOf(l.cites[0])
		}
	}
	return lines
}
