package intel

import (
	"strings"
	"time"

	"github.com/casebook/casebook/internal/read/timestamp"
)

// day returns the date of t in UTC, or "" if t is unknown.
func day(t time.Time) string {
	if t.IsZero() {
		return ""
	}
	return t.UTC().Format(time.DateOnly)
}

// fromMillis leaves unknown a time that is unset or past what JSON can hold.
func fromMillis(ms int64) time.Time {
	if t := time.UnixMilli(ms).UTC(); ms > 0 && t.Year() <= 9999 {
		return t
	}
	return time.Time{}
}

// parseDate reads a date as registries write them, to the second. Without a
// zone it is taken for UTC, and with the year last the day comes first. What
// cannot be read is the zero time.
func parseDate(value string) time.Time {
	value = strings.NewReplacer(" (JST)", "+09", "(JST)", "+09", " (UTC", " UTC", " (GMT", " GMT").Replace(value)
	if digits := len(value) - len(strings.TrimLeft(value, "0123456789")); digits == len("20060102") {
		value = value[:4] + "-" + value[4:6] + "-" + value[6:]
	}
	s, _, ok := timestamp.Scan([]byte(strings.TrimSuffix(value, ".")))
	if !ok {
		return time.Time{}
	}
	if s.EitherOrder {
		s.Month, s.Day = s.Day, s.Month
	}
	return s.In(time.UTC).Truncate(time.Second)
}
