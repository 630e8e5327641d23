package metrics

import (
	"cmp"
	"fmt"
	"math"
	"strconv"
	"strings"

	"github.com/casebook/casebook/internal/incident/anomaly"
)

// measure names what a series measures as a person would: "p95 latency".
func (t *track) measure() string {
	name := t.Metric
	if len(t.Labels) == 0 {
		name = strings.Trim(strings.Replace(name, t.service, "", 1), " _.:/-")
	}
	if t.counter {
		name = strings.TrimSuffix(name, "_total")
	}
	name, _ = cutUnit(strings.TrimPrefix(name, "replica_"))
	name = cmp.Or(strings.ReplaceAll(name, "_", " "), string(t.kind))
	if name == string(Errors) && t.Unit == "%" {
		name = "error"
	}
	if strings.HasSuffix(name, "error") || strings.HasSuffix(name, "success") {
		name += " rate"
	}
	if stat := cmp.Or(t.Labels["stat"], t.Labels["quantile"]); stat != "" {
		name = stat + " " + name
	}
	if status := cmp.Or(t.Labels["code"], t.Labels["status"], t.Labels["status_code"]); status != "" {
		name += " with status " + status
	}
	if caller := CallerOf(t.Series); caller != "" {
		name += " as seen from " + caller
	}
	if p := cmp.Or(t.peer, &anomaly.Peer{}); p.Name+p.Address != "" {
		name += " in calls to " + cmp.Or(p.Address, p.Name)
	}
	if replica := t.replica(); replica != "" {
		name += " on " + replica
	}
	return name
}

// move puts a shift into words: "rose from 80 ms to 1.2 s".
func (t *track) move(shift Shift) string {
	verb := "rose"
	if shift.Level < shift.Normal {
		verb = "fell"
	}
	return fmt.Sprintf("%s from %s to %s", verb, t.quantity(shift.Normal), t.quantity(shift.Level))
}

func (t *track) quantity(value float64) string {
	_, named := cutUnit(t.Metric)
	switch unit := cmp.Or(t.Unit, named); {
	case t.counter:
		return number(value) + "/s"
	case unit == "s" && math.Abs(value) < 1:
		return number(value*1000) + " ms"
	case unit == "ms" && math.Abs(value) >= 1000:
		return number(value/1000) + " s"
	case unit == "B" && math.Abs(value) >= 1<<20:
		return number(value/(1<<20)) + " MiB"
	case unit == "" && strings.HasSuffix(t.Metric, "_ratio"):
		return number(100*value) + "%"
	case unit == "%" || unit == "":
		return number(value) + unit
	default:
		return number(value) + " " + unit
	}
}

// cutUnit takes the unit off the end of a metric's name.
func cutUnit(name string) (rest, unit string) {
	for _, u := range [][2]string{
		{"_seconds", "s"}, {"_ms", "ms"}, {"_milliseconds", "ms"}, {"_percent", "%"}, {"_pct", "%"}, {"_bytes", "B"},
		{"_mebibytes", "MiB"}, {"_mb", "MiB"}, {"_kb", "KiB"}, {"_kilobytes", "KiB"}, {"_s", "s"}, {"_millicores", "millicores"}, {"_cores", "cores"},
		{" (s)", "s"}, {" (ms)", "ms"}, {" (%)", "%"},
	} {
		if rest, ok := strings.CutSuffix(name, u[0]); ok {
			return rest, u[1]
		}
	}
	return name, ""
}

// number uses no exponent.
func number(value float64) string { return strconv.FormatFloat(Significant(value), 'f', -1, 64) }

// Significant keeps three digits.
func Significant(value float64) float64 {
	rounded, _ := strconv.ParseFloat(strconv.FormatFloat(value, 'g', 3, 64), 64)
	return rounded + 0 // which turns -0 into 0
}
