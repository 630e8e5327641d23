package timestamp

import (
	"bytes"
	"time"
)

// A Stamp is a date and time as written, before any assumption.
type Stamp struct {
	Year, Month, Day int // Year is 0 if it is not written
	FractionDigits   int
	HasClock, Zoned  bool
	// EitherOrder says that Month and Day are as written, and may be the other way
	// round. Order is set by a date in numbers that reads only one way.
	EitherOrder bool
	Order       Order

	second, nano int // of the day
	offset       int // seconds east of UTC
}

// An Order is that of the day and the month. A set of them is their union.
type Order uint8

// The orders.
const (
	DayFirst Order = 1 << iota
	MonthFirst
)

// In returns the moment in UTC. The zone applies if the stamp has none.
func (s *Stamp) In(zone *time.Location) time.Time {
	if s.Zoned {
		zone = time.UTC
	}
	return time.Date(s.Year, time.Month(s.Month), s.Day, 0, 0, s.second-s.offset, s.nano, zone).UTC()
}

// longestMonth is the most bytes in a month's name.
const longestMonth = 16

// Scan reads a date with a year, in any usual spelling, and the clock and
// zone that follow it.
func Scan(b []byte) (s Stamp, rest []byte, ok bool) {
	if isLetter(at(b, 0)) {
		if day, _, _ := bytes.Cut(b[:min(len(b), len("Wednesday, "))], []byte(" ")); isWeekday(day) {
			b = skipSpace(b[len(day):])
		}
	}
	if b, ok = s.readDate(b); !ok {
		return s, b, false
	}
	clock, _ := cutPrefix(b, " at")
	for c := at(clock, 0); c == 'T' || c == '-' || c == ' ' || c == ':' || c == ',' || c == '@' || c == '_'; c = at(clock, 0) {
		clock = clock[1:]
	}
	if after, ok := s.ScanClock(clock); ok {
		b = s.readZone(after)
	}
	if s.Year == 0 { // as in "Mon Oct 10 23:56:29 2022"
		year, n := digits(skipSpace(b))
		if n != 4 {
			return s, b, false
		}
		s.Year, b = year, skipSpace(b)[n:]
	}
	return s, b, s.Valid()
}

// Valid reports whether the month has such a day, in some year.
func (s *Stamp) Valid() bool {
	const days = "\x1f\x1d\x1f\x1e\x1f\x1e\x1f\x1f\x1e\x1f\x1e\x1f"
	return s.Month >= 1 && s.Month <= 12 && s.Day >= 1 && s.Day <= int(days[s.Month-1])
}

// A datePart is a number, or a month's name, which has no digits.
type datePart struct{ value, digits int }

func readDatePart(b []byte) (part datePart, rest []byte, ok bool) {
	if value, n := digits(b); n > 0 {
		if rest = b[n:]; at(rest, 0) >= 'n' && (hasPrefix(rest, "st") || hasPrefix(rest, "nd") || hasPrefix(rest, "rd") || hasPrefix(rest, "th")) {
			rest = rest[2:]
		}
		return datePart{value, n}, rest, n <= 4
	}
	n := 0
	for n < len(b) && n < longestMonth && (isLetter(b[n]) || b[n] >= 0x80) {
		n++
	}
	if n < 3 || !mayPrecedeNumber(b[n:]) {
		return part, b, false
	}
	month := int(Month(string(b[:n])))
	return datePart{month, 0}, b[n:], month > 0
}

// mayPrecedeNumber spares most words the look-up of a month's name.
func mayPrecedeNumber(b []byte) bool { return isDigit(at(b, 1)) || isDigit(at(b, 2)) }

func (s *Stamp) readDate(b []byte) (rest []byte, ok bool) {
	var parts [3]datePart
	var previous, separator byte
	for i := range parts {
		if previous = separator; i > 0 {
			switch separator = at(b, 0); separator {
			case '-', '/', '.', ' ', ',':
				b = skipSpace(b[1:])
			default:
				return b, false
			}
		}
		if i == 2 && parts[0].digits == 0 && at(b, 2) == ':' {
			s.Month, s.Day = parts[0].value, parts[1].value
			return b, true
		}
		if parts[i], b, ok = readDatePart(b); !ok || i == 0 && parts[0].digits < 4 && parts[0].value > 31 { // as most addresses start
			return b, false
		}
	}
	x, y, year := parts[0], parts[1], parts[2]
	switch {
	case x.digits == 4:
		s.Year, s.Month, s.Day = x.value, y.value, year.value
		return b, year.digits > 0 && x.value > 0
	case year.digits != 4 && year.digits != 2:
		return b, false
	case year.digits == 2 && separator != previous && at(b, 0) == ':': // the hour of "03/14 10:00"
		return b, false
	case x.digits == 0:
		s.Month, s.Day = x.value, y.value
	case y.digits == 0 || separator == '.' && y.value <= 12: // every locale that writes dots puts the day first
		s.Month, s.Day = y.value, x.value
	case x.value > 12:
		s.Month, s.Day, s.Order = y.value, x.value, DayFirst
	case y.value > 12:
		s.Month, s.Day, s.Order = x.value, y.value, MonthFirst
	default:
		s.Month, s.Day, s.EitherOrder = x.value, y.value, x.value != y.value
	}
	switch s.Year = year.value; {
	case year.digits == 2 && s.Year < 69: // the pivot of POSIX strptime
		s.Year += 2000
	case year.digits == 2:
		s.Year += 1900
	}
	return b, at(b, 0) != '.' // an IPv4 address has a fourth part
}

// ScanClock reads the time of day that b starts with.
func (s *Stamp) ScanClock(b []byte) (rest []byte, ok bool) {
	hour, n := digits(b)
	if n == 0 || n > 2 || at(b, n) != ':' {
		return b, false
	}
	minute, m := digits(b[n+1:])
	if b = b[n+1+m:]; m != 2 {
		return b, false
	}
	var second int
	if at(b, 0) == ':' && isDigit(at(b, 1)) {
		second, n = digits(b[1:])
		if b = b[1+n:]; (at(b, 0) == '.' || at(b, 0) == ',') && isDigit(at(b, 1)) {
			s.nano, s.FractionDigits = fraction(b[1:])
			b = b[1+s.FractionDigits:]
		}
	}
	// Newer systems put a narrow no-break space before AM and PM.
	if half, _ := cutPrefix(skipSpace(b), "\u202f"); at(half, 1)|0x20 == 'm' && at(half, 2) <= ' ' && hour <= 12 {
		switch half[0] | 0x20 {
		case 'a':
			hour, b = hour%12, half[2:]
		case 'p':
			hour, b = hour%12+12, half[2:]
		}
	}
	if hour > 23 || minute > 59 || second > 60 {
		return b, false
	}
	s.second, s.HasClock = hour*3600+minute*60+second, true
	return b, true
}

// fraction reads the digits after a decimal point as nanoseconds.
func fraction(b []byte) (nano, n int) {
	for scale := 100_000_000; isDigit(at(b, n)); n, scale = n+1, scale/10 {
		nano += int(b[n]-'0') * scale
	}
	return nano, n
}

func (s *Stamp) readZone(b []byte) (rest []byte) {
	if at(b, 0) == 'Z' {
		s.Zoned = true
		return b[1:]
	}
	zone, spaced := cutPrefix(b, " ")
	if (hasPrefix(zone, "UTC") || hasPrefix(zone, "GMT")) && !isLetter(at(zone, 3)) {
		s.Zoned, zone, spaced = true, zone[3:], false
		b = zone
	} else if spaced && (at(zone, 2) == 'T' || at(zone, 3) == 'T' || at(zone, 2) == 'K') { // as zones end, and few other words
		return s.readAbbreviation(b)
	}
	sign := at(zone, 0)
	if sign != '+' && sign != '-' {
		return b
	}
	hours, n := digits(zone[1:])
	var minutes int
	switch zone = zone[1+n:]; {
	case n == 4:
		hours, minutes = hours/100, hours%100
	case (n == 1 || n == 2) && at(zone, 0) == ':':
		minutes, n = digits(zone[1:])
		zone = zone[1+n:]
	case n == 0 || n > 2 || spaced:
		return b
	}
	if hours > 14 || minutes > 59 {
		return b
	}
	if s.Zoned, s.offset = true, hours*3600+minutes*60; sign == '-' {
		s.offset = -s.offset
	}
	return zone
}

// ScanClassic reads "Jan  2 15:04:05", which has no year. The month is in the
// language of whoever printed the log.
func ScanClassic(b []byte) (s Stamp, rest []byte, ok bool) {
	n := 3
	if at(b, n) != ' ' {
		n = bytes.IndexByte(b[:min(len(b), longestMonth)], ' ')
	}
	if n < 3 {
		return s, b, false
	}
	rest = skipSpace(b[n:])
	day, width := digits(rest)
	if width == 0 || width > 2 {
		return s, b, false
	}
	if rest, ok = s.ScanClock(skipSpace(rest[width:])); !ok {
		return s, b, false
	}
	s.Month, s.Day = int(Month(string(b[:n]))), day
	return s, rest, s.Valid()
}

// ScanAccess is Scan for all of b, with a short way for the layout that web servers write:
// "02/Jan/2006:15:04:05 -0700".
func ScanAccess(b []byte) (s Stamp, ok bool) {
	if len(b) == 26 && b[2] == '/' && b[6] == '/' && b[11] == ':' {
		s = Stamp{Day: number(b[:2]), Month: int(Month(string(b[3:6]))), Year: number(b[7:11])}
		if zone, ok := s.ScanClock(b[12:]); ok && s.Valid() && s.Year > 0 {
			s.readZone(zone)
			return s, true
		}
	}
	s, _, ok = Scan(b)
	return s, ok
}
