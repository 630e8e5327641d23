package calls

import (
	"fmt"
	"strings"
	"time"

	"github.com/casebook/casebook/internal/alert/detect/digest"
	"github.com/casebook/casebook/internal/base/text"
)

// Describe says how much of a stream was read, and what time it covers.
func Describe(stream digest.Stream) string {
	said := fmt.Sprintf("%s read, %d understood", text.Count(stream.Lines.Read, "line"), stream.Lines.Understood)
	if len(stream.Formats) > 0 {
		said += " (" + strings.Join(stream.Formats, ", ") + ")"
	}
	if !stream.First.IsZero() {
		said += ", " + Period(stream.First, stream.Last)
	}
	if stream.Lines.Outside > 0 {
		said += fmt.Sprintf(", %d outside the period", stream.Lines.Outside)
	}
	return said
}

// Period writes "at T", or "between T and T" without repeating the date. It is
// empty if the time is not known.
func Period(first, last time.Time) string {
	first, last = first.UTC().Truncate(time.Second), last.UTC().Truncate(time.Second)
	switch {
	case first.IsZero():
		return ""
	case !last.After(first):
		return "at " + Bound(first, "")
	case first.Format(time.DateOnly) == last.Format(time.DateOnly):
		return fmt.Sprintf("between %s and %s UTC", first.Format(time.DateTime), last.Format(time.TimeOnly))
	}
	return fmt.Sprintf("between %s and %s", first.Format(time.DateTime), Bound(last, ""))
}

// Bound spells one end of a period, or gives open if it has none.
func Bound(t time.Time, open string) string {
	if t.IsZero() {
		return open
	}
	return t.UTC().Format(time.DateTime) + " UTC"
}
