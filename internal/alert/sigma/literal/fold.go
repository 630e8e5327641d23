package literal

import (
	"encoding/binary"
	"slices"
	"unicode"
	"unicode/utf8"
)

// AppendFold appends src to dst with letter case removed: two valid strings fold
// alike exactly when [strings.EqualFold] holds. ASCII becomes lower case, one
// rune stays one rune, and bytes that are not UTF-8 are kept.
func AppendFold(dst, src []byte) []byte {
	for len(src) > 0 {
		dst = slices.Grow(dst, len(src))
		n := lowerWords(dst[len(dst):len(dst)+len(src)], src)
		dst, src = dst[:len(dst)+n], src[n:]
		for len(src) > 0 && src[0] < utf8.RuneSelf {
			dst, src = append(dst, lowerASCII(src[0])), src[1:]
		}
		if r, size := utf8.DecodeRune(src); size == 1 {
			dst, src = append(dst, src[0]), src[1:]
		} else if size > 1 {
			dst, src = utf8.AppendRune(dst, foldRune(r)), src[size:]
		}
	}
	return dst
}

// lowerWords folds ASCII eight bytes at a time, and returns how far it got.
func lowerWords(dst, src []byte) (n int) {
	const ones, highBits = 0x0101010101010101, 0x8080808080808080
	for last := len(src) - 8; last >= 0 && n < len(src); {
		i := min(n, last) // the last word may overlap the one before
		w := binary.LittleEndian.Uint64(src[i : i+8])
		if w&highBits != 0 {
			break
		}
		// Each sum carries into a byte's high bit from its bound upwards.
		upper := (w + (0x80-'A')*ones) &^ (w + (0x7f-'Z')*ones) & highBits
		binary.LittleEndian.PutUint64(dst[i:i+8], w|upper>>2)
		n = i + 8
	}
	return n
}

// Fold is [AppendFold] for a string.
func Fold(s string) string { return string(AppendFold(nil, []byte(s))) }

func lowerASCII(c byte) byte {
	if c-'A' < 26 {
		return c + 'a' - 'A'
	}
	return c
}

// foldRune picks the least of the runes that equal r but for case. The Kelvin
// sign and the long s thereby join their ASCII letters.
func foldRune(r rune) rune {
	least := r
	for other := unicode.SimpleFold(r); other != r; other = unicode.SimpleFold(other) {
		least = min(least, other)
	}
	if least < utf8.RuneSelf {
		return rune(lowerASCII(byte(least)))
	}
	return least
}
