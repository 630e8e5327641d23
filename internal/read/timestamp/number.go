package timestamp

import (
	"fmt"
	"math"
	"strconv"
	"strings"
	"time"
)

// scanNumber reads a Unix time from 2001 on, whose length gives its unit, or a
// date written without separators.
func scanNumber(whole, decimals, exponent string) (written, error) {
	if exponent != "" {
		// Spreadsheets round long numbers to 1.77236E+12, which is hours off.
		shift := atoi(exponent)
		if len(whole+decimals) < 10 || shift > 18 {
			return written{}, fmt.Errorf("%w: it was rounded to fewer digits than a Unix time has; export it in full", ErrAmbiguous)
		}
		decimals += strings.Repeat("0", shift)
		whole, decimals = whole+decimals[:shift], decimals[shift:]
	}
	switch len(whole) {
	case 10, 13, 16, 19:
		seconds, _ := strconv.ParseInt(whole[:10], 10, 64) // ten digits always fit
		return fields(time.Unix(seconds, int64(fraction(whole[10:]+decimals))).UTC(), true), nil
	case 8, 12, 14:
		if t, err := time.Parse("20060102150405"[:len(whole)], whole); err == nil && t.Year() >= 1970 && t.Year() < 2200 {
			return fields(t.Add(fraction(decimals)), false), nil
		}
	}
	return written{}, errNotTime
}

func fields(t time.Time, zoned bool) written {
	year, month, day := t.Date()
	return written{year: year, month: int(month), day: day, clock: t.Sub(t.Truncate(24 * time.Hour)), zoned: zoned}
}

// serial reads a spreadsheet's count of days, in the years 2000 to 2099. Such
// a count is rarely exact, so it is rounded to the second.
func serial(s string) (time.Time, bool) {
	const first, last, unixEpoch = 36526, 73050, 25569
	days, err := strconv.ParseFloat(strings.Replace(strings.TrimSpace(s), ",", ".", 1), 64)
	if err == nil && days >= first && days <= last {
		return time.Unix(int64(math.Round((days-unixEpoch)*86400)), 0).UTC(), true
	}
	return time.Time{}, false
}

// fraction reads the digits that follow a second's decimal mark.
func fraction(digits string) time.Duration {
	return time.Duration(atoi((digits + "000000000")[:9]))
}

// atoi reads digits that a pattern has matched. None at all are zero.
func atoi(digits string) int {
	n, _ := strconv.Atoi(digits)
	return n
}
