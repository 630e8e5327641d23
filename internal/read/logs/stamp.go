package logs

import (
	"strconv"
	"time"

	"github.com/casebook/casebook/internal/read/timestamp"
)

// fromRuntime reports whether a stamp has the nanoseconds that container runtimes
// write, and syslog daemons do not.
func fromRuntime(s timestamp.Stamp) bool { return s.Zoned && s.FractionDigits == 9 }

// resolve supplies what the stamp leaves unsaid, and says what that was.
func (p *parser) resolve(s timestamp.Stamp) (time.Time, assumption) {
	var assumed assumption
	if s.EitherOrder && p.stream.DayFirst {
		s.Month, s.Day = s.Day, s.Month
	}
	if s.EitherOrder && !p.stream.orderKnown {
		assumed |= assumedOrder
	}
	if s.Year == 0 {
		if s.Year = p.year; p.stream.anyYear {
			s.Year = yearBy(s, p.stream.latest())
		}
		if assumed |= assumedYear; s.Month == 2 && s.Day == 29 && !isLeap(s.Year) {
			assumed |= assumedLeapDay
		}
	}
	if !s.Zoned {
		assumed |= assumedZone
	}
	return s.In(p.stream.Location), assumed
}

// timeValue sets the time from a field: a stamp, a count since 1970 in seconds or
// any finer unit, PowerShell's /Date(n)/, or a spreadsheet's count of days.
func (p *parser) timeValue(b []byte) bool {
	b, _ = cutPrefix(b, "/Date(")
	s, _, ok := timestamp.Scan(b)
	if !ok && p.Format == CSV && len(b) > 0 {
		s, ok = timestamp.Serial(view(b))
	}
	if ok {
		p.setTime(p.resolve(s))
		return true
	}
	if at(b, 1) == '.' { // as a JSON library may write it: 1.4e+09
		if number, err := strconv.ParseFloat(view(b), 64); err == nil && number < 1e19 {
			b = strconv.AppendFloat(make([]byte, 0, 32), number, 'f', -1, 64)
		}
	}
	t, ok := timestamp.Unix(b)
	if ok {
		p.setTime(t, 0)
	}
	return ok
}
