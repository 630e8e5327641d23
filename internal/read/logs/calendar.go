package logs

import (
	"bytes"
	"cmp"
	"fmt"
	"time"

	"github.com/casebook/casebook/internal/read/timestamp"
)

// An assumption is a set of things that a time rests on and the log does not say.
type assumption uint32

const (
	assumedZone assumption = 1 << iota
	assumedYear
	assumedOrder
	assumedLeapDay
)

// Assumptions returns a sentence for each thing that was assumed to read the
// stream's times. Call it when all the chunks have been parsed.
func (s *Splitter) Assumptions() []string {
	var notes []string
	assumed := assumption(s.stream.assumed.Load())
	if assumed&assumedYear != 0 && s.stream.anyYear {
		notes = append(notes, "Times have no year: each is taken to be in the year up to "+s.stream.Reference.In(s.stream.Location).Format(time.DateOnly)+".")
	} else if assumed&assumedYear != 0 {
		note := fmt.Sprintf("Times have no year: the log is taken to start in %d", s.calendar.first)
		if s.stream.Year == 0 {
			note += ", to end by " + s.stream.Reference.In(s.stream.Location).Format(time.DateOnly)
		}
		notes = append(notes, note+".")
	}
	if assumed&assumedLeapDay != 0 {
		notes = append(notes, "The log has a 29 February, which the year taken does not: it is read as 1 March, and the year is probably wrong.")
	}
	if assumed&assumedZone != 0 {
		notes = append(notes, fmt.Sprintf("Times have no zone: they are taken as %s.", s.stream.Location))
	}
	if assumed&assumedOrder != 0 {
		reading := "2 January"
		if s.stream.DayFirst {
			reading = "1 February"
		}
		notes = append(notes, "Dates do not show whether the day or the month comes first: 01/02 is taken as "+reading+".")
	}
	return notes
}

// FirstMonth returns that of the stream's first line with no year, or 0 if its
// start has none. Call it after Next.
func (s *Splitter) FirstMonth() time.Month { return s.calendar.firstMonth }

// A calendar follows the year through a log whose times have none.
type calendar struct {
	first, year int
	firstMonth  time.Month
	month       int // of the latest classic line, or 0
	name        [3]byte
}

// maxMonthsBack is how far a line may be out of order. A longer step back is a
// step forward into the next year.
const maxMonthsBack = 3

func (c *calendar) see(line []byte) {
	line = skipPriority(skipSpace(line))
	if len(line) < 3 || [3]byte(line) == c.name || !isLetter(line[0]) && line[1] < 0x80 && line[2] < 0x80 {
		return
	}
	s, _, ok := timestamp.ScanClassic(line)
	if !ok {
		return
	}
	if c.month != 0 {
		forward := (s.Month - c.month + 12) % 12
		if back := forward >= 12-maxMonthsBack; back && s.Month > c.month {
			c.year--
		} else if !back && s.Month < c.month {
			c.year++
		}
	}
	c.month, c.name = s.Month, [3]byte(line)
}

// start chooses the first year: the latest in which every line of head comes
// before the reference, and a 29 February exists.
func (c *calendar) start(head []byte, opts Options) {
	limit := opts.latest()
	year, leapAfter, hasLeapDay := limit.Year(), 0, false
	var trial calendar
	for line := range bytes.Lines(head) {
		line = skipPriority(skipSpace(line))
		s, _, ok := timestamp.ScanClassic(line)
		if !ok {
			continue
		}
		first := trial.month == 0
		if trial.see(line); first {
			c.firstMonth = time.Month(s.Month)
		}
		latest := yearBy(s, limit) - trial.year
		if first || latest < year {
			year = latest
		}
		if s.Month == 2 && s.Day == 29 {
			leapAfter, hasLeapDay = trial.year, true
		}
	}
	for hasLeapDay && !isLeap(year+leapAfter) {
		year--
	}
	if c.first = cmp.Or(opts.Year, year); opts.Year != 0 && c.firstMonth < opts.FirstMonth {
		c.first++
	}
	c.year = c.first
}

// latest is the latest that a line can be. Two days cover any difference of zone
// between the log and the reference.
func (o *Options) latest() time.Time { return o.Reference.UTC().Add(48 * time.Hour) }

// yearBy returns the last year in which the stamp's day is not after limit.
func yearBy(s timestamp.Stamp, limit time.Time) int {
	year, month, day := limit.Date()
	if s.Month*32+s.Day > int(month)*32+day {
		year--
	}
	return year
}

func isLeap(year int) bool { return year%4 == 0 && (year%100 != 0 || year%400 == 0) }

// dateOrder looks for a date such as 13/01/2024 or 01-13-24 that can be read
// only one way.
func dateOrder(head []byte) (dayFirst, ok bool) {
	for i := 0; i < len(head); i++ {
		if !isDigit(head[i]) {
			continue
		}
		b := head[i:]
		_, n := digits(b)
		if sep := at(b, n); n <= 2 && (sep == '/' || sep == '-') && isDigit(at(b, n+1)) {
			if s, _, ok := timestamp.Scan(b); ok && s.Order != 0 && (s.HasClock || sep == '/') {
				return s.Order == timestamp.DayFirst, true
			}
		}
		for i < len(head) && (isDigit(head[i]) || head[i] == '/' || head[i] == '-') {
			i++
		}
	}
	return false, false
}
