package text

import (
	"bytes"
	"encoding/hex"
	"strings"
	"unicode/utf16"
	"unicode/utf8"
)

// AppendUnescaped appends s with its JSON escapes decoded. Unlike encoding/json it
// does not allocate, and keeps any other backslash, so s may be JSON only in part.
func AppendUnescaped(dst, s []byte) []byte {
	const escapes, meanings = `"\/bfnrt`, "\"\\/\b\f\n\r\t"
	for {
		i := bytes.IndexByte(s, '\\')
		if i < 0 || i == len(s)-1 {
			return append(dst, s...)
		}
		dst, s = append(dst, s[:i]...), s[i:]
		if j := strings.IndexByte(escapes, s[1]); j >= 0 {
			dst, s = append(dst, meanings[j]), s[2:]
		} else if r, rest, ok := cutCodeUnit(s); ok {
			if low, after, ok := cutCodeUnit(rest); ok && utf16.DecodeRune(r, low) != utf8.RuneError {
				r, rest = utf16.DecodeRune(r, low), after
			}
			dst, s = utf8.AppendRune(dst, r), rest
		} else {
			dst, s = append(dst, '\\'), s[1:]
		}
	}
}

// cutCodeUnit reads \uXXXX from the start of s.
func cutCodeUnit(s []byte) (r rune, rest []byte, ok bool) {
	var unit [2]byte
	if len(s) < 6 || s[0] != '\\' || s[1] != 'u' {
		return 0, s, false
	}
	_, err := hex.Decode(unit[:], s[2:6])
	return rune(unit[0])<<8 | rune(unit[1]), s[6:], err == nil
}
