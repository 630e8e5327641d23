package traces

import (
	"fmt"
	"time"

	"github.com/casebook/casebook/internal/incident/anomaly"
	"github.com/casebook/casebook/internal/incident/anomaly/onset"
)

// cite starts an anomaly that sp shows. began is 0 if it is unknown.
func (g *graph) cite(sp *span, began int64) anomaly.Anomaly {
	a := anomaly.Anomaly{File: g.name(sp.file), Line: int(sp.line)}
	if began != 0 {
		a.Onset = time.Unix(0, began).UTC()
	}
	a.Quote = fmt.Sprintf("trace %x span %016x: %s in %s took %s",
		sp.trace, sp.id, g.name(sp.op), g.name(sp.service), duration(sp.duration))
	if sp.failed {
		a.Quote += " and failed"
	}
	if sp.problem != 0 {
		a.Quote += ": " + g.name(sp.problem)
	}
	return a
}

func shares(c onset.Change) string {
	return fmt.Sprintf("%d of %d calls, against %d of %d before", len(c.Hits), c.Events(), c.Earlier, c.Start)
}

func duration(nanoseconds int64) string {
	switch ms := float64(nanoseconds) / float64(time.Millisecond); {
	case ms < 9.95:
		return fmt.Sprintf("%.1f ms", ms)
	case ms < 999.5:
		return fmt.Sprintf("%.0f ms", ms)
	default:
		return fmt.Sprintf("%.1f s", ms/1000)
	}
}
