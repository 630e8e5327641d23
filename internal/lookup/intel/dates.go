package intel

import (
	"regexp"
	"strings"
	"sync"
	"time"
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

// datePattern captures a date in any order, then an optional time and offset.
var datePattern = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^(\d{8}|\d{1,4}(?:st|nd|rd|th)?[-./ ]+\w+[-./ ]+\d{1,4})` +
		`(?:(?:[-T ]+| at )(\d\d:\d\d:\d\d)(?:\.\d+)? ?\(?(?:UTC|GMT)?(?:([+-]\d\d?):?(\d\d)?)?)?`)
})

// parseDate reads a date as registries write them, to the second. Without a
// zone it is taken for UTC, and with the year last the day comes first. What
// cannot be read is the zero time.
func parseDate(s string) time.Time {
	m := datePattern().FindStringSubmatch(strings.Replace(s, "(JST)", "+09", 1))
	if m == nil {
		return time.Time{}
	}
	parts := strings.FieldsFunc(m[1], func(r rune) bool { return strings.ContainsRune("-./ ", r) })
	parts[0] = strings.TrimRight(parts[0], "stndrh")
	for _, layout := range [...]string{"2006 1 2", "20060102", "2 1 2006", "2 Jan 2006", "2 January 2006", "2006 Jan 2"} {
		if date, err := time.Parse(layout, strings.Join(parts, " ")); err == nil {
			return date.Add(clockTime(m[2]) - offset(m[3], m[4]))
		}
	}
	return time.Time{}
}

// clockTime reads "15:04:05" or "".
func clockTime(s string) time.Duration {
	d, _ := time.ParseDuration(strings.Replace(strings.Replace(s, ":", "h", 1), ":", "m", 1) + "s")
	return d
}

// offset reads signed hours, and minutes. Either may be "".
func offset(hours, minutes string) time.Duration {
	d, _ := time.ParseDuration(hours + "h0" + minutes + "m")
	return d
}
