package state

import (
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/casebook/casebook/internal/base/text"
	"github.com/casebook/casebook/internal/incident/kube/fault"
)

// Labels are labels, or a selector that asks for them.
type Labels map[string]string

// Selects reports whether the selector l asks for something, and other has it all.
func (l Labels) Selects(other Labels) bool {
	for key, want := range l {
		if got, ok := other[key]; !ok || got != want {
			return false
		}
	}
	return len(l) > 0
}

// String writes l as kubectl does: a=1,b=2.
func (l Labels) String() string {
	var pairs []string
	for _, key := range slices.Sorted(maps.Keys(l)) {
		pairs = append(pairs, key+"="+l[key])
	}
	return strings.Join(pairs, ",")
}

func parseLabels(items ...string) Labels {
	labels := Labels{}
	for _, item := range items {
		for pair := range strings.SplitSeq(item, ",") {
			if key, value, ok := strings.Cut(pair, "="); ok {
				labels[strings.TrimSpace(key)] = strings.TrimSpace(value)
			}
		}
	}
	return labels
}

// An Amount is a quantity such as 250m or 2Gi. Text is empty if there is none.
type Amount struct {
	Text string
	Seen fault.Citation
}

var multipliers = map[string]float64{
	"": 1, "n": 1e-9, "u": 1e-6, "m": 1e-3, "k": 1e3, "M": 1e6, "G": 1e9, "T": 1e12, "P": 1e15, "E": 1e18,
	"Ki": 1 << 10, "Mi": 1 << 20, "Gi": 1 << 30, "Ti": 1 << 40, "Pi": 1 << 50, "Ei": 1 << 60,
}

// Value returns the quantity in cores, bytes or objects, or 0 if it is not one.
func (a Amount) Value() float64 {
	digits := strings.TrimRight(a.Text, "numkKMGTPEi")
	value, err := strconv.ParseFloat(digits, 64)
	if err != nil {
		return 0
	}
	return value * multipliers[a.Text[len(digits):]]
}

// A Moment is a time, or an age at the time of the snapshot, or unknown.
type Moment struct {
	At   time.Time
	Age  time.Duration
	Aged bool
}

// Known reports whether the source gave the moment.
func (m Moment) Known() bool { return m.Aged || !m.At.IsZero() }

// Time places m, given when the snapshot was taken. It is zero if m is unknown.
func (m Moment) Time(taken time.Time) time.Time {
	if m.Aged {
		return taken.Add(-m.Age)
	}
	return m.At
}

var (
	agePart  = text.Pattern(`(\d{1,4}) ?(ms|us|mo|[ywdhms])`)
	ageUnits = map[string]time.Duration{
		"y": 365 * day, "mo": 30 * day, "w": 7 * day, "d": day, "h": time.Hour, "m": time.Minute, "s": time.Second,
	}
)

const day = 24 * time.Hour

// parseAge reads kubectl's 5m30s and systemd's "1 day 4h" and "5min 30s".
func parseAge(s string) Moment {
	var m Moment
	for _, part := range agePart().FindAllStringSubmatch(s, 3) {
		m.Age += time.Duration(number(part[1])) * ageUnits[part[2]]
		m.Aged = true
	}
	return m
}

// number reads the count with which s begins, or 0.
func number(s string) int {
	end := 0
	for end < len(s) && end < 9 && '0' <= s[end] && s[end] <= '9' {
		end++
	}
	n, _ := strconv.Atoi(s[:end])
	return n
}

var accessModes = map[string]string{
	"RWO": "ReadWriteOnce", "ROX": "ReadOnlyMany", "RWX": "ReadWriteMany", "RWOP": "ReadWriteOncePod",
}

func parseModes(short string) []string {
	var modes []string
	for mode := range strings.SplitSeq(short, ",") {
		if long, ok := accessModes[mode]; ok {
			modes = append(modes, long)
		}
	}
	return modes
}

// parseRef reads Kind/name, where the kind may have a group: deployment.apps/cart.
func parseRef(s string) Ref {
	kind, name, ok := strings.Cut(s, "/")
	if !ok || !validName().MatchString(name) {
		return Ref{}
	}
	kind, _, _ = strings.Cut(kind, ".")
	return Ref{strings.ToLower(kind), name}
}

// given returns s, or nothing for the placeholders that kubectl prints.
func given(s string) string {
	switch s {
	case "<none>", "<unset>", "<unknown>", "<nil>":
		return ""
	}
	return s
}

func isControlPlane(role string) bool { return role == "control-plane" || role == "master" }
