package timestamp

import (
	"fmt"
	"math"
	"strconv"
	"strings"
	"time"
)

// Unix reads the count since 1970 that b starts with. Its length gives its unit:
// seconds, milliseconds, microseconds or nanoseconds.
func Unix(b []byte) (t time.Time, ok bool) {
	n := 0
	for isDigit(at(b, n)) {
		n++
	}
	if n < 9 || n > 19 || n%3 == 2 || n == 15 || n == 18 {
		return t, false
	}
	whole := 9 + n%3 // digits of the seconds: 9 before 2001, and then 10
	seconds, _ := strconv.ParseInt(string(b[:whole]), 10, 64)
	nano, _ := fraction(b[whole:n])
	if at(b, n) == '.' || at(b, n) == ',' {
		decimals, _ := fraction(b[n+1:])
		nano += decimals / int(math.Pow10(n-whole))
	}
	return time.Unix(seconds, int64(nano)).UTC(), true
}

// Serial reads a spreadsheet's count of days, in the years 2000 to 2099. Such
// a count is rarely exact, so it is rounded to the second.
func Serial(s string) (Stamp, bool) {
	const first, last, unixEpoch = 36526, 73050, 25569
	days, err := strconv.ParseFloat(strings.Replace(strings.TrimSpace(s), ",", ".", 1), 64)
	if err == nil && days >= first && days <= last {
		return stampOf(time.Unix(int64(math.Round((days-unixEpoch)*86400)), 0).UTC(), false), true
	}
	return Stamp{}, false
}

// readNumber reads a Unix time from 2001 on, or a date written without separators.
func readNumber(whole, decimals, exponent string) (Stamp, error) {
	if exponent != "" {
		// Spreadsheets round long numbers to 1.77236E+12, which is hours off.
		shift := number([]byte(exponent))
		if len(whole+decimals) < 10 || shift > 18 {
			return Stamp{}, fmt.Errorf("%w: it was rounded to fewer digits than a Unix time has; export it in full", ErrAmbiguous)
		}
		decimals += strings.Repeat("0", shift)
		whole, decimals = whole+decimals[:shift], decimals[shift:]
	}
	switch len(whole) {
	case 10, 13, 16, 19:
		t, _ := Unix([]byte(whole + "." + decimals))
		return stampOf(t, true), nil
	case 8, 12, 14:
		if t, err := time.Parse("20060102150405"[:len(whole)], whole); err == nil && t.Year() >= 1970 && t.Year() < 2200 {
			nano, _ := fraction([]byte(decimals))
			return stampOf(t.Add(time.Duration(nano)), false), nil
		}
	}
	return Stamp{}, errNotTime
}

func stampOf(t time.Time, zoned bool) Stamp {
	year, month, day := t.Date()
	return Stamp{Year: year, Month: int(month), Day: day, HasClock: true, Zoned: zoned, second: t.Hour()*3600 + t.Minute()*60 + t.Second(), nano: t.Nanosecond()}
}
