package logs

import (
	"bytes"
	"net/netip"
	"strings"
	"unsafe"
)

// view returns b as a string without copying it. The string must not outlive
// the record.
func view(b []byte) string {
	return unsafe.String(unsafe.SliceData(b), len(b))
}

func hasPrefix(b []byte, prefix string) bool { return strings.HasPrefix(view(b), prefix) }

func contains(b []byte, part string) bool { return strings.Contains(view(b), part) }

func cutPrefix(b []byte, prefix string) (rest []byte, ok bool) {
	if hasPrefix(b, prefix) {
		return b[len(prefix):], true
	}
	return b, false
}

func cut(b []byte, sep string) (before, after []byte, ok bool) {
	if i := strings.Index(view(b), sep); i >= 0 {
		return b[:i], b[i+len(sep):], true
	}
	return b, nil, false
}

func cutLast(b []byte, sep string) (before, after []byte, ok bool) {
	for i := len(b) - len(sep); i >= 0; i-- { // lines are too short to repay the hashing in strings.LastIndex
		if b[i] == sep[0] && hasPrefix(b[i:], sep) {
			return b[:i], b[i+len(sep):], true
		}
	}
	return b, nil, false
}

// between returns what follows the first open, up to end or the end of b.
func between(b []byte, open, end string) []byte {
	_, b, _ = cut(b, open)
	b, _, _ = cut(b, end)
	return b
}

// word splits b at its first run of spaces.
func word(b []byte) (first, rest []byte) {
	for i, c := range b { // words are too short to repay a call to bytes.IndexByte
		if c == ' ' {
			return b[:i], skipSpace(b[i+1:])
		}
	}
	return b, nil
}

func isSpace(c byte) bool { return c <= ' ' && (c == ' ' || c == '\t' || c == '\r' || c == '\n') }

func isDigit(c byte) bool { return c-'0' <= 9 }

func isLetter(c byte) bool { return (c|0x20)-'a' < 26 }

func skipSpace(b []byte) []byte {
	for len(b) > 0 && isSpace(b[0]) {
		b = b[1:]
	}
	return b
}

// at returns b[i], or 0 past the end.
func at(b []byte, i int) byte {
	if i < len(b) {
		return b[i]
	}
	return 0
}

// digits reads up to 18 leading digits, and says how many there were.
func digits(b []byte) (value int64, n int) {
	for n < len(b) && n < 18 && isDigit(b[n]) {
		value = value*10 + int64(b[n]-'0')
		n++
	}
	return value, n
}

// number returns the value of b, or 0 unless it is a whole number of 9 digits
// at most.
func number(b []byte) int {
	if value, n := digits(b); n == len(b) && n <= 9 {
		return int(value)
	}
	return 0
}

func port(b []byte) uint16 {
	if n := number(b); n <= 0xffff {
		return uint16(n)
	}
	return 0
}

// known returns nil for the placeholders that logs write in place of a value.
func known(b []byte) []byte {
	if len(b) == 0 || len(b) == 1 && (b[0] == '-' || b[0] == '?') {
		return nil
	}
	return b
}

// address reads an IP address, with or without brackets and a port. It returns
// the zero Addr for anything else.
func address(b []byte) netip.Addr {
	var quad [4]byte
	rest := b
	for i := range quad {
		value, n := digits(rest)
		if n == 0 || n > 3 || value > 255 || n > 1 && rest[0] == '0' {
			break
		}
		quad[i] = byte(value)
		if i == 3 && (n == len(rest) || rest[n] == ':') {
			return netip.AddrFrom4(quad)
		}
		if at(rest, n) != '.' {
			break
		}
		rest = rest[n+1:]
	}
	if bytes.Count(b, []byte(":")) < 2 {
		return netip.Addr{}
	}
	if b[0] == '[' {
		b, _, _ = cut(b[1:], "]")
	}
	b, _, _ = cut(b, "%")
	addr, _ := netip.ParseAddr(view(b))
	return addr.Unmap()
}

// fold writes name into buf in lower case and without punctuation, so that
// "Source IP", "source.ip" and "sourceIp" are one name. A name that does not
// fit gives nil.
func fold(buf []byte, parts ...string) []byte {
	n := 0
	for _, part := range parts {
		for i := range len(part) {
			switch c := part[i]; {
			case n == len(buf):
				return nil
			case isLetter(c) || isDigit(c):
				buf[n] = c | 0x20
				n++
			}
		}
	}
	return buf[:n]
}

// addressOf reads the 4 or 16 bytes of an address.
func addressOf(raw []byte) netip.Addr {
	addr, _ := netip.AddrFromSlice(raw)
	return addr.Unmap()
}

func firstKnown(values ...[]byte) []byte {
	for _, value := range values {
		if known(value) != nil {
			return value
		}
	}
	return nil
}
