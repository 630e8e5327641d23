package sigma

import (
	"bytes"
	"fmt"
	"math"
	"net/netip"
	"strconv"
	"strings"
	"time"
	"unsafe"
)

// A value is one value of an event's field.
type value struct{ raw, folded []byte }

// A check compares a value of an event with one value of a rule.
type check interface {
	passes(m *Matcher, v value) bool
	// needs gives the strings that field must hold for the check to pass.
	needs(field int) needs
}

// noLiterals is embedded in checks that require no particular string.
type noLiterals struct{}

func (noLiterals) needs(int) needs { return nil }

// view lends b to a parser that takes a string, and that keeps none of it.
func view(b []byte) string { return unsafe.String(unsafe.SliceData(b), len(b)) }

type networkCheck struct {
	noLiterals
	network netip.Prefix
}

func newNetworkCheck(s string) (check, error) {
	network, err := netip.ParsePrefix(s)
	if addr, addrErr := netip.ParseAddr(s); addrErr == nil {
		network, err = addr.Prefix(addr.BitLen())
	}
	if err != nil {
		return nil, fmt.Errorf("%q is not a network such as 192.0.2.0/24", s)
	}
	return networkCheck{network: network}, nil
}

func (c networkCheck) passes(m *Matcher, v value) bool {
	addr := m.address.parse(v.folded)
	return c.network.Contains(addr) || c.network.Contains(addr.Unmap())
}

// A lastAddress saves parsing one value again for each network in a list.
type lastAddress struct {
	text []byte
	addr netip.Addr
}

// parse returns the zero Addr, which is in no network, for what is no address.
func (a *lastAddress) parse(text []byte) netip.Addr {
	if !bytes.Equal(text, a.text) {
		a.text, a.addr = append(a.text[:0], text...), netip.Addr{}
		// Turning away "-" and names here saves allocating an error.
		if s, _, _ := strings.Cut(view(text), "%"); len(s) > 1 && strings.Trim(s, "0123456789abcdef.:") == "" {
			a.addr, _ = netip.ParseAddr(s)
		}
	}
	return a.addr
}

// A fieldCheck compares with another field of the same event.
type fieldCheck struct {
	noLiterals
	other   int
	cased   bool
	compare func(value, other []byte) bool
}

func (p *parser) newFieldCheck(name string, m modifiers) (check, error) {
	if name == "" || strings.ContainsAny(name, "*?") {
		return nil, fmt.Errorf("%q is not the name of one field", name)
	}
	c := fieldCheck{other: p.fields.id(name), cased: m.cased, compare: bytes.Equal}
	switch {
	case m.openStart && m.openEnd:
		c.compare = bytes.Contains
	case m.openStart:
		c.compare = bytes.HasSuffix
	case m.openEnd:
		c.compare = bytes.HasPrefix
	}
	return c, nil
}

func (c fieldCheck) passes(m *Matcher, v value) bool {
	for _, other := range m.values(c.other) {
		if c.cased && c.compare(v.raw, other.raw) || !c.cased && c.compare(v.folded, other.folded) {
			return true
		}
	}
	return false
}

// A comparison is the set of outcomes that it accepts.
type comparison uint8

const (
	less comparison = 1 << iota
	equal
	greater
)

func parseComparison(name string) (comparison, bool) {
	switch name {
	case "lt":
		return less, true
	case "lte":
		return less | equal, true
	case "eq":
		return equal, true
	case "neq":
		return less | greater, true
	case "gte":
		return greater | equal, true
	case "gt":
		return greater, true
	}
	return 0, false
}

// A bound is a comparison with a fixed number.
type bound struct {
	accepts comparison
	limit   float64
}

func (b bound) holds(x float64) bool {
	switch {
	case x < b.limit:
		return b.accepts&less != 0
	case x > b.limit:
		return b.accepts&greater != 0
	}
	return b.accepts&equal != 0
}

// parseNumber reads a finite decimal number, or a whole one after 0x.
func parseNumber(s string) (float64, bool) {
	s = strings.TrimSpace(s)
	if len(s) > 2 && strings.EqualFold(s[:2], "0x") {
		n, err := strconv.ParseUint(s[2:], 16, 64)
		return float64(n), err == nil
	}
	// Turning away "-" and words here saves allocating an error.
	if !strings.ContainsAny(s, "0123456789") || strings.Trim(s, "0123456789+-.eE") != "" {
		return 0, false
	}
	x, err := strconv.ParseFloat(s, 64)
	return x, err == nil && !math.IsInf(x, 0)
}

// A numberCheck compares a number, or one part of a date.
type numberCheck struct {
	noLiterals
	bound    bound
	timePart string
}

func newNumberCheck(s string, m modifiers) (check, error) {
	limit, ok := parseNumber(s)
	if !ok {
		return nil, fmt.Errorf("%q is not a number", s)
	}
	accepts, _ := parseComparison(m.kind)
	return numberCheck{bound: bound{accepts, limit}, timePart: m.timePart}, nil
}

func (c numberCheck) passes(_ *Matcher, v value) bool {
	if c.timePart != "" {
		n, ok := timePart(view(v.raw), c.timePart)
		return ok && c.bound.holds(float64(n))
	}
	x, ok := parseNumber(view(v.raw))
	return ok && c.bound.holds(x)
}

// timePart reads an ISO 8601 date as it is written, whatever its zone.
func timePart(s, part string) (int, bool) {
	const clockAt, clock = len(time.DateOnly) + 1, "15:04"
	if part == "hour" || part == "minute" {
		if len(s) < clockAt+len(clock) {
			return 0, false
		}
		t, err := time.Parse(clock, s[clockAt:clockAt+len(clock)])
		if part == "hour" {
			return t.Hour(), err == nil
		}
		return t.Minute(), err == nil
	}
	t, err := time.Parse(time.DateOnly, s[:min(len(s), len(time.DateOnly))])
	switch part {
	case "day":
		return t.Day(), err == nil
	case "week":
		_, week := t.ISOWeek()
		return week, err == nil
	case "month":
		return int(t.Month()), err == nil
	}
	return t.Year(), err == nil
}
