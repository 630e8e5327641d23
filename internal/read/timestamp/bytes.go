package timestamp

import "strings"

// at returns b[i], or 0 past the end.
func at(b []byte, i int) byte {
	if i < len(b) {
		return b[i]
	}
	return 0
}

func isDigit(c byte) bool { return c-'0' <= 9 }

func isLetter(c byte) bool { return (c|0x20)-'a' < 26 }

func isWeekday(b []byte) bool {
	return len(b) >= 3 && b[0] < 'a' && strings.Contains("Mon Tue Wed Thu Fri Sat Sun", string(b[:3]))
}

func hasPrefix(b []byte, prefix string) bool {
	return len(b) >= len(prefix) && string(b[:len(prefix)]) == prefix
}

func cutPrefix(b []byte, prefix string) (rest []byte, ok bool) {
	if hasPrefix(b, prefix) {
		return b[len(prefix):], true
	}
	return b, false
}

func skipSpace(b []byte) []byte {
	for len(b) > 0 && (b[0] == ' ' || b[0] == '\t') {
		b = b[1:]
	}
	return b
}

// digits reads up to 9 leading digits, and says how many there were.
func digits(b []byte) (value, n int) {
	for n < len(b) && n < 9 && isDigit(b[n]) {
		value = value*10 + int(b[n]-'0')
		n++
	}
	return value, n
}

// number returns the value of b, or 0 unless it is all digits.
func number(b []byte) int {
	if value, n := digits(b); n == len(b) {
		return value
	}
	return 0
}
