package metrics

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"strings"
	"sync"
)

// isGap reports whether a cell says that there is no finite sample.
func isGap(cell string) bool {
	if cell != "" && cell[0] >= '0' && cell[0] <= '9' {
		return false
	}
	switch strings.ToLower(strings.TrimLeft(cell, "+-–—")) {
	case "", "null", "nil", "none", "undefined", "nan", "na", "n/a", "no data", `\n`, "inf", "infinity", "∞", "#n/a", "#div/0!", "#num!":
		return true
	}
	return false
}

// A unit is a multiple of a base unit.
type unit struct {
	base   string
	factor float64
}

// knownUnits holds the units between which Grafana moves as a value grows.
var knownUnits = sync.OnceValue(func() map[string]unit {
	units := map[string]unit{}
	add := func(base string, factor float64, names string) {
		for name := range strings.FieldsSeq(names) {
			units[name] = unit{base, factor}
		}
	}
	add("s", 1e-9, "ns")
	add("s", 1e-6, "µs μs us")
	add("s", 1e-3, "ms msec milliseconds")
	add("s", 1, "s sec secs second seconds")
	add("s", 60, "min mins minute minutes")
	add("s", 3600, "h hr hour hours")
	add("s", 86400, "d day days")
	add("s", 7*86400, "week weeks")
	add("s", 365*86400, "year years")
	add("B", 1, "B byte bytes")
	add("B/s", 1, "B/s Bps")
	add("b/s", 1, "b/s bps")
	for i, prefixes := range []string{"k K", "M", "G", "T", "P"} {
		decimal, binary := math.Pow(1000, float64(i+1)), math.Pow(1024, float64(i+1))
		for p := range strings.FieldsSeq(prefixes) {
			for _, base := range []string{"", "B", "B/s", "b", "b/s"} {
				add(base, decimal, p+base)
				add(cmp.Or(base, "B"), binary, p+"i"+base)
			}
			add("b/s", decimal, p+"bps")
		}
	}
	// CloudWatch and Azure spell theirs out.
	add("s", 1e-6, "Microseconds microseconds")
	add("s", 1e-3, "Milliseconds MilliSeconds")
	add("s", 1, "Seconds")
	add("%", 1, "Percent percent")
	add("", 1, "Count None")
	for i, name := range []string{"Bytes", "Kilobytes", "Megabytes", "Gigabytes", "Terabytes"} {
		add("B", math.Pow(1024, float64(i)), name)
		add("B/s", math.Pow(1024, float64(i)), name+"/Second")
	}
	add("", 1e6, "Mil")
	add("", 1e9, "Bil")
	add("", 1e12, "Tri")
	return units
})

// parseUnit reads what follows a number. An unknown unit is its own base, and
// may follow a multiplier, as in "K req/s".
func parseUnit(suffix string) unit {
	if u, known := knownUnits()[suffix]; known {
		return u
	}
	if words := strings.Fields(suffix); len(words) == 2 {
		if words[0] == "B" { // before another unit, a billion
			return unit{words[1], 1e9}
		}
		if u, known := knownUnits()[words[0]]; known && u.base == "" {
			return unit{words[1], u.factor}
		}
	}
	return unit{suffix, 1}
}

// isUnit tells a unit from the rest of a clock, a hash or "1m 30s".
func isUnit(suffix string) bool { return !strings.ContainsAny(suffix, "0123456789") }

// A converter brings the values of one series to one base unit.
type converter struct {
	base    string
	settled bool
}

// convert returns errors that continue a sentence about the cell.
func (c *converter) convert(value float64, suffix string) (float64, error) {
	if suffix == "" && (value == 0 || c.settled && c.base == "") {
		return value, nil // zero is zero in any unit
	}
	u := parseUnit(suffix)
	if !isUnit(suffix) || math.IsInf(value*u.factor, 0) {
		return 0, errors.New("is not a number with a unit; export the values unformatted")
	}
	if c.settled && u.base != c.base {
		return 0, fmt.Errorf("is not in the unit of the values above it (%.20q); export the values unformatted", cmp.Or(c.base, "none"))
	}
	c.base, c.settled = u.base, true
	if u.factor < 1 { // dividing by a whole number keeps 9 ms equal to 0.009 s
		return value / math.Round(1/u.factor), nil
	}
	return value * u.factor, nil
}
