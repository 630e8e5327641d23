// Package timestamp reads a moment in the spellings that programs,
// spreadsheets and people use.
//
// [Parse] takes a whole value. Its result is in UTC and never depends on the
// machine's zone, locale or clock. A value without a zone is taken as UTC. One with
// two readings, such as 01/02/2026 or 10:00 IST, is an error that names the fix.
//
// [Scan] and its relatives take the start of a log's line, do not allocate, and
// leave to the caller what the line does not say. Parse is built on them.
//
// The date libraries for Go guess where a value is ambiguous, and are too slow for
// every line of a log.
package timestamp

import (
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/casebook/casebook/internal/base/text"
)

// ErrAmbiguous marks a value that is a time, but could be more than one.
var ErrAmbiguous = errors.New("ambiguous")

var errNotTime = errors.New("not a date and time; write it like 2026-03-01T10:00:00Z")

// maxLength is far above the longest spelling, and bounds the work per value.
const maxLength = 100

// Parse reads one value: a date with an optional clock and zone, or a Unix
// time in seconds, milliseconds, microseconds or nanoseconds.
func Parse(s string) (time.Time, error) {
	return Locale{}.Parse(s)
}

// HasZone reports whether s fixes its own offset from UTC, as a Unix time and
// a time with a zone do.
func HasZone(s string) bool {
	if _, ok := rfc3339(s); ok {
		return true
	}
	w, err := read(s)
	return err == nil && w.Zoned
}

// Join makes one value of a record's separate date, time and zone fields. Any
// may be empty, and a time that is complete in itself stands as it is.
func Join(date, clock, zone string) string {
	s := clock
	if hour, _, found := strings.Cut(clock, ":"); clock == "" || found && len(hour) <= 2 {
		s = strings.TrimSpace(date + " " + clock)
	}
	if s != "" && zone != "" && !HasZone(s) {
		s += " " + zone
	}
	return s
}

// A Column reads values that one writer wrote, and so share their conventions.
type Column struct {
	order   Order
	serials bool
	zone    *time.Location
}

// NewColumn learns from all of a column's values. One date such as 25/03/2026
// settles the order of day and month for the rest, unless another contradicts
// it. A Column also reads the day counts that spreadsheets store, like 46082.5.
func NewColumn(values []string, l Locale) Column {
	c := l.column()
	c.serials = true
	for _, s := range values {
		if _, ok := rfc3339(s); ok {
			continue
		}
		if w, err := read(s); err == nil && w.Valid() {
			c.order |= w.Order
		}
	}
	return c
}

// Parse reads one of the column's values.
func (c Column) Parse(s string) (time.Time, error) {
	if t, ok := rfc3339(s); ok {
		return t, nil
	}
	if w, ok := Serial(s); ok && c.serials {
		return w.In(c.zone), nil
	}
	var t time.Time
	w, err := read(s)
	if err == nil {
		t, err = w.resolve(c.order, c.zone)
	}
	if err != nil {
		return time.Time{}, fmt.Errorf("%q is %w", text.Clip(strings.TrimSpace(s), 60), err)
	}
	return t, nil
}

// rfc3339 is the fast path for what programs write.
func rfc3339(s string) (time.Time, bool) {
	t, err := time.Parse(time.RFC3339, s)
	return t.UTC(), err == nil
}

// resolve settles the order of day and month by what the column has shown.
func (s Stamp) resolve(column Order, zone *time.Location) (time.Time, error) {
	switch {
	case !s.EitherOrder || column == MonthFirst:
	case column == DayFirst:
		s.Month, s.Day = s.Day, s.Month
	default:
		return time.Time{}, fmt.Errorf("%w: either the day or the month may come first; write %04d-%02d-%02d or %04[2]d-%02[4]d-%02[3]d",
			ErrAmbiguous, s.Year, s.Month, s.Day)
	}
	if date := time.Date(s.Year, time.Month(s.Month), s.Day, 0, 0, 0, 0, time.UTC); int(date.Month()) != s.Month || date.Day() != s.Day {
		return time.Time{}, errors.New("not a day in the calendar")
	}
	return s.In(zone), nil
}
