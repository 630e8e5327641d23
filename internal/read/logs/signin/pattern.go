package signin

import (
	"net/netip"
	"slices"
	"strconv"
	"strings"
)

type kind uint8

const (
	literal kind = iota
	anything
	user
	address
	count
)

type token struct {
	kind kind
	text string // of a literal
	// greedy is set for a user name that the address follows. The name may imitate
	// the rest of the line, so the last address is the true one.
	greedy bool
}

func parsePattern(s string) (pattern []token) {
	marks := [...]string{anything: "*", user: "{user}", address: "{ip}", count: "{count}"}
	for s != "" {
		k := slices.IndexFunc(marks[:], func(mark string) bool { return mark != "" && strings.HasPrefix(s, mark) })
		switch last := len(pattern) - 1; {
		case k >= 0:
			s = s[len(marks[k]):]
			pattern = append(pattern, token{kind: kind(k), greedy: kind(k) == user && strings.Contains(s, marks[address])})
		case last >= 0 && pattern[last].kind == literal:
			pattern[last].text, s = pattern[last].text+s[:1], s[1:]
		default:
			pattern, s = append(pattern, token{text: s[:1]}), s[1:]
		}
	}
	return pattern
}

// maxSteps bounds the backtracking over one line.
const maxSteps = 20_000

// A matcher fills its Event from one line.
type matcher struct {
	Event
	line   string
	userAt int
	steps  int
}

// match reports whether the pattern fits the line from the offset at on.
func (m *matcher) match(pattern []token, at int) bool {
	if len(pattern) == 0 {
		return true
	}
	if m.steps--; m.steps < 0 {
		return false
	}
	t, next, rest := pattern[0], pattern[1:], m.line[at:]
	switch t.kind {
	case literal:
		return strings.HasPrefix(rest, t.text) && m.match(next, at+len(t.text))
	case address:
		addr, n := leadingAddress(rest)
		if n == 0 || at > 0 && isAlphanumeric(m.line[at-1]) {
			return false
		}
		m.Client = addr
		return m.match(next, at+n)
	case count:
		n := len(rest) - len(strings.TrimLeft(rest, "0123456789"))
		m.Count, _ = strconv.Atoi(rest[:min(n, 3)])
		m.Count = max(m.Count, 1)
		return n > 0 && m.match(next, at+n)
	}
	end, ok := m.extent(t, next, at)
	if ok && t.kind == user {
		m.User, m.userAt = m.line[at:end], at
		if len(next) == 0 {
			m.User = strings.TrimRight(m.User, ",.;")
		}
	}
	return ok
}

// extent finds where a user name or a * ends, so that the rest of the pattern fits.
func (m *matcher) extent(t token, next []token, at int) (end int, ok bool) {
	if len(next) == 0 {
		word, _, _ := strings.Cut(m.line[at:], " ")
		return at + len(word), true
	}
	for n := 0; n <= len(m.line)-at && m.steps > 0; n++ {
		if end = at + n; t.greedy {
			end = len(m.line) - n
		}
		if strings.HasPrefix(m.line[end:], next[0].text) && m.match(next, end) {
			return end, true
		}
	}
	return 0, false
}

// leadingAddress reads the address that s starts with, and says how long it is. It
// takes brackets with it, and leaves a port.
func leadingAddress(s string) (netip.Addr, int) {
	if inner, ok := strings.CutPrefix(s, "["); ok {
		if addr, n := leadingAddress(inner[:min(len(inner), 48)]); n > 0 && strings.HasPrefix(inner[n:], "]") {
			return addr, n + 2
		}
		return netip.Addr{}, 0
	}
	n := 0
	for n < min(len(s), 52) && (s[n]-'0' <= 9 || (s[n]|0x20)-'a' < 6 || s[n] == '.' || s[n] == ':') {
		n++
	}
	for text, tries := strings.TrimRight(s[:n], ".:"), 0; len(text) >= len("::1") && tries < 2; tries++ {
		if addr, err := netip.ParseAddr(text); err == nil {
			return addr.Unmap(), len(text)
		}
		text = text[:max(strings.LastIndexByte(text, ':'), 0)]
	}
	return netip.Addr{}, 0
}

func isAlphanumeric(c byte) bool { return c-'0' <= 9 || (c|0x20)-'a' < 26 }

// lastAddress returns the address nearest to the end of s.
func lastAddress(s string) (last netip.Addr) {
	for i := 0; i < len(s); i++ {
		if i > 0 && (isAlphanumeric(s[i-1]) || s[i-1] == '.') {
			continue
		}
		if addr, n := leadingAddress(s[i:]); n > 0 && (i+n == len(s) || !isAlphanumeric(s[i+n])) {
			last, i = addr, i+n
		}
	}
	return last
}
