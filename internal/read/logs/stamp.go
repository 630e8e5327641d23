package logs

import (
	"strconv"
	"strings"
	"time"
)

// A stamp is a date and time as written, before any assumption.
type stamp struct {
	year, month, day int
	second, nano     int // of the day
	offset           int // seconds east of UTC
	fractionDigits   int
	hasClock, zoned  bool
	eitherOrder      bool // month and day are as written, and may be the other way round
}

// fromRuntime reports whether the stamp has the nanoseconds that container
// runtimes write, and syslog daemons do not.
func (s stamp) fromRuntime() bool { return s.zoned && s.fractionDigits == 9 }

// monthAt returns the month whose English name b starts with, or 0.
func monthAt(b []byte) int {
	if len(b) < 3 {
		return 0
	}
	const names = "janfebmaraprmayjunjulaugsepoctnovdec"
	for i := 0; i < len(names); i += 3 {
		if b[2]|0x20 == names[i+2] && b[1]|0x20 == names[i+1] && b[0]|0x20 == names[i] {
			return i/3 + 1
		}
	}
	return 0
}

// readStamp reads a date with a year, in any usual spelling, and the clock and
// zone that follow it.
func readStamp(b []byte) (s stamp, rest []byte, ok bool) {
	if isLetter(at(b, 0)) && monthAt(b) == 0 {
		day, after := word(b)
		if len(day) < 3 || !strings.Contains("Mon Tue Wed Thu Fri Sat Sun", view(day[:3])) {
			return s, b, false
		}
		b = after
	}
	if b, ok = s.readDate(b); !ok {
		return s, b, false
	}
	clock := b
	for c := at(clock, 0); c == 'T' || c == ' ' || c == ':' || c == ',' || c == '@' || c == '_'; c = at(clock, 0) {
		clock = clock[1:]
	}
	if after, ok := s.readClock(clock); ok {
		b = s.readZone(after)
	}
	if s.year == 0 { // as in "Mon Oct 10 23:56:29 2022"
		year, n := digits(skipSpace(b))
		if n != 4 {
			return s, b, false
		}
		s.year, b = int(year), skipSpace(b)[n:]
	}
	return s, b, s.valid()
}

func (s *stamp) valid() bool {
	const days = "\x1f\x1d\x1f\x1e\x1f\x1e\x1f\x1f\x1e\x1f\x1e\x1f"
	return s.month >= 1 && s.month <= 12 && s.day >= 1 && s.day <= int(days[s.month-1])
}

// A datePart is a number, or a month's name, which has no digits.
type datePart struct{ value, digits int }

func readDatePart(b []byte) (part datePart, rest []byte, ok bool) {
	if value, n := digits(b); n > 0 {
		return datePart{int(value), n}, b[n:], n <= 4
	}
	month := monthAt(b)
	for month > 0 && isLetter(at(b, 0)) {
		b = b[1:]
	}
	return datePart{month, 0}, b, month > 0
}

func (s *stamp) readDate(b []byte) (rest []byte, ok bool) {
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
			s.month, s.day = parts[0].value, parts[1].value
			return b, true
		}
		if parts[i], b, ok = readDatePart(b); !ok {
			return b, false
		}
	}
	x, y, year := parts[0], parts[1], parts[2]
	switch {
	case x.digits == 4:
		s.year, s.month, s.day = x.value, y.value, year.value
		return b, year.digits > 0 && x.value > 0
	case year.digits != 4 && year.digits != 2:
		return b, false
	case year.digits == 2 && separator != previous && at(b, 0) == ':': // the hour of "03/14 10:00"
		return b, false
	case x.digits == 0:
		s.month, s.day = x.value, y.value
	case y.digits == 0 || separator == '.' || x.value > 12:
		s.month, s.day = y.value, x.value
	default:
		s.month, s.day, s.eitherOrder = x.value, y.value, y.value <= 12 && x.value != y.value
	}
	if s.year = year.value; year.digits == 2 {
		s.year += 2000
	}
	return b, at(b, 0) != '.' // an IPv4 address has a fourth part
}

func (s *stamp) readClock(b []byte) (rest []byte, ok bool) {
	hour, n := digits(b)
	if n == 0 || n > 2 || at(b, n) != ':' {
		return b, false
	}
	minute, m := digits(b[n+1:])
	if b = b[n+1+m:]; m != 2 {
		return b, false
	}
	var second int64
	if at(b, 0) == ':' && isDigit(at(b, 1)) {
		second, n = digits(b[1:])
		if b = b[1+n:]; (at(b, 0) == '.' || at(b, 0) == ',') && isDigit(at(b, 1)) {
			s.nano, s.fractionDigits = fraction(b[1:])
			b = b[1+s.fractionDigits:]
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
	s.second, s.hasClock = int(hour*3600+minute*60+second), true
	return b, true
}

// fraction reads the digits after a decimal point as nanoseconds.
func fraction(b []byte) (nano, n int) {
	for scale := 100_000_000; isDigit(at(b, n)); n, scale = n+1, scale/10 {
		nano += int(b[n]-'0') * scale
	}
	return nano, n
}

func (s *stamp) readZone(b []byte) (rest []byte) {
	if at(b, 0) == 'Z' {
		s.zoned = true
		return b[1:]
	}
	zone, spaced := cutPrefix(b, " ")
	if (hasPrefix(zone, "UTC") || hasPrefix(zone, "GMT")) && !isLetter(at(zone, 3)) {
		s.zoned, zone, spaced = true, zone[3:], false
		b = zone
	}
	sign := at(zone, 0)
	if sign != '+' && sign != '-' {
		return b
	}
	hours, n := digits(zone[1:])
	var minutes int64
	switch zone = zone[1+n:]; {
	case n == 4:
		hours, minutes = hours/100, hours%100
	case n == 2 && at(zone, 0) == ':':
		minutes, n = digits(zone[1:])
		zone = zone[1+n:]
	case n == 0 || n > 2 || spaced:
		return b
	}
	if hours > 14 || minutes > 59 {
		return b
	}
	if s.zoned, s.offset = true, int(hours*3600+minutes*60); sign == '-' {
		s.offset = -s.offset
	}
	return zone
}

// resolve supplies what the stamp leaves unsaid, and says what that was.
func (p *parser) resolve(s stamp) (time.Time, assumption) {
	var assumed assumption
	if s.eitherOrder && p.stream.DayFirst {
		s.month, s.day = s.day, s.month
	}
	if s.eitherOrder && !p.stream.orderKnown {
		assumed |= assumedOrder
	}
	if s.year == 0 {
		if s.year = p.year; p.stream.anyYear {
			s.year = s.yearBy(p.stream.latest())
		}
		if assumed |= assumedYear; s.month == 2 && s.day == 29 && !isLeap(s.year) {
			assumed |= assumedLeapDay
		}
	}
	zone := time.UTC
	if !s.zoned {
		zone, assumed = p.stream.Location, assumed|assumedZone
	}
	return time.Date(s.year, time.Month(s.month), s.day, 0, 0, s.second-s.offset, s.nano, zone).UTC(), assumed
}

// timeValue sets the time from a field: a stamp, a count since 1970 in seconds or
// any finer unit, PowerShell's /Date(n)/, or a spreadsheet's count of days.
func (p *parser) timeValue(b []byte) bool {
	b, _ = cutPrefix(b, "/Date(")
	if s, _, ok := readStamp(b); ok {
		p.setTime(p.resolve(s))
		return true
	}
	if at(b, 1) == '.' { // as a JSON library may write it: 1.4e+09
		if number, err := strconv.ParseFloat(view(b), 64); err == nil && number < 1e19 {
			b = strconv.AppendFloat(make([]byte, 0, 32), number, 'f', -1, 64)
		}
	}
	whole, n := digits(b)
	var nano int
	if at(b, n) == '.' || at(b, n) == ',' {
		nano, _ = fraction(b[n+1:])
	}
	switch {
	case n == 5 && whole > 30000 && whole < 70000 && p.Format == CSV:
		second := (int64(nano)*86400 + 5e8) / 1e9
		p.setTime(p.resolve(stamp{year: 1899, month: 12, day: 30 + int(whole), second: int(second)}))
	case n == 9 || n == 10:
		p.setTime(time.Unix(whole, int64(nano)).UTC(), 0)
	case n == 12 || n == 13:
		p.setTime(time.UnixMilli(whole).UTC(), 0)
	case n == 16:
		p.setTime(time.UnixMicro(whole).UTC(), 0)
	case n == 18 && isDigit(at(b, n)) && whole < 9e17:
		p.setTime(time.Unix(0, whole*10+int64(b[n]-'0')).UTC(), 0)
	default:
		return false
	}
	return true
}
