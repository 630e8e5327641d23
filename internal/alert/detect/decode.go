package detect

import (
	"bytes"
	"cmp"
	"html"
	"unicode/utf8"
)

// maxDecodings is how many layers of encoding are taken off.
const maxDecodings = 4

// decodings holds the decoded texts of one record.
type decodings struct {
	buf     []byte
	changed bool // some text was not plain
}

func (d *decodings) reset() { d.buf, d.changed = d.buf[:0], false }

// append appends text as the application behind a server may come to read it. If
// it has SQL comments it is appended both with and without them, so that a
// payload can neither be split by one nor hide in one.
func (d *decodings) append(dst [][]byte, text []byte) [][]byte {
	if len(text) == 0 {
		return dst
	}
	for range maxDecodings {
		if isPlain(text) {
			break
		}
		start := len(d.buf)
		if d.buf = appendDecoded(d.buf, text); bytes.Equal(d.buf[start:], text) {
			break
		}
		text, d.changed = d.buf[start:], true
	}
	if dst = append(dst, text); bytes.IndexByte(text, '*') < 0 || !bytes.Contains(text, []byte("/*")) {
		return dst
	}
	start := len(d.buf)
	d.buf = appendUncommented(d.buf, text)
	return append(dst, d.buf[start:])
}

func isPlain(text []byte) bool {
	var seen, pairs, before byte
	for _, c := range text {
		class := byteClasses[c]
		seen, pairs, before = seen|class, pairs|class&before, class
	}
	return seen&encodes == 0 && pairs&space == 0 && seen&(opensEntity|marksEntity) != opensEntity|marksEntity
}

// The classes of the bytes that decoding may change.
const (
	encodes = 1 << iota
	space
	opensEntity
	marksEntity
)

var byteClasses = func() [256]byte {
	classes := [256]byte{'\t': encodes, '%': encodes, '+': encodes, '\\': encodes, ' ': space, '&': opensEntity, ';': marksEntity, '#': marksEntity}
	for c := utf8.RuneSelf; c < len(classes); c++ {
		classes[c] = encodes
	}
	return classes
}()

// appendDecoded takes off one layer, and makes each run of white space one space.
func appendDecoded(dst, text []byte) []byte {
	start := len(dst)
	for len(text) > 0 {
		r, n := rune(text[0]), 1
		switch r {
		case '%', '\\':
			r, n = escaped(text)
		case '&':
			r, n = entity(text)
		case '+':
			r = ' '
		case 0xc2, 0xe2, 0xef:
			if wide, size := utf8.DecodeRune(text); asciiTwin(wide) != 0 {
				r, n = asciiTwin(wide), size
			}
		}
		switch text = text[n:]; {
		case r == ' ' || r == '\t' || r == '\v' || r == '\f':
			if len(dst) == start || dst[len(dst)-1] != ' ' {
				dst = append(dst, ' ')
			}
		case r > 0xff:
			dst = utf8.AppendRune(dst, cmp.Or(asciiTwin(r), r))
		case r != 0:
			dst = append(dst, byte(r))
		}
	}
	return dst
}

// asciiTwin returns what a character was before a word processor changed it, or
// what Windows would make of it, or 0.
func asciiTwin(r rune) rune {
	switch {
	case r == '\u00a0':
		return ' '
	case r == '‘' || r == '’':
		return '\''
	case r == '“' || r == '”':
		return '"'
	case r >= '！' && r <= '～':
		return r - '！' + '!'
	}
	return 0
}

// escaped reads %2e, %u002e, the overlong %c0%ae, \x2e, \u002e, \/ or \".
// Anything else stands for itself.
func escaped(text []byte) (r rune, n int) {
	percent := text[0] == '%'
	if len(text) < 2 {
		return rune(text[0]), 1
	}
	if r, ok := hexAt(text, 2, 4); ok && text[1]|0x20 == 'u' {
		return r, 6
	}
	if r, ok := hexAt(text, 2, 2); ok && !percent && text[1] == 'x' {
		return r, 4
	}
	if r, ok := hexAt(text, 1, 2); ok && percent {
		if low, ok := hexAt(text, 4, 2); ok && r&^1 == 0xc0 && text[3] == '%' {
			return r&1<<6 | low&0x3f, 6
		}
		return r, 3
	}
	if !percent && (text[1] == '/' || text[1] == '"') {
		return rune(text[1]), 2
	}
	return rune(text[0]), 1
}

func hexAt(text []byte, at, digits int) (r rune, ok bool) {
	if at+digits > len(text) {
		return 0, false
	}
	for _, c := range text[at : at+digits] {
		switch {
		case isDigit(c):
			r = r<<4 | rune(c-'0')
		case (c|0x20)-'a' < 6:
			r = r<<4 | rune(c|0x20-'a'+10)
		default:
			return 0, false
		}
	}
	return r, true
}

// entity reads an HTML character reference. A named one needs its semicolon, or
// the "&lt=5" of a query would be taken for one.
func entity(text []byte) (r rune, n int) {
	const longest = 12
	end := 1
	for end < min(len(text), longest) && (isAlphanumeric(text[end]) || end == 1 && text[end] == '#') {
		end++
	}
	if end < len(text) && text[end] == ';' {
		end++
	} else if end < 3 || text[1] != '#' {
		return '&', 1
	}
	if digits := len(text[2:end]) - len(bytes.TrimLeft(text[2:end], "0123456789")); text[1] == '#' && digits > 0 && text[end-1] != ';' {
		end = 2 + digits // as in "&#60script"
	}
	plain := html.UnescapeString(borrow(text[:end]))
	if r, size := utf8.DecodeRuneInString(plain); size == len(plain) {
		return r, end
	}
	return '&', 1
}

// appendUncommented makes each /* comment */ a space. MySQL runs what is inside
// /*!50000 this kind */, so that is kept.
func appendUncommented(dst, text []byte) []byte {
	for {
		before, rest, _ := bytes.Cut(text, []byte("/*"))
		inside, after, closed := bytes.Cut(rest, []byte("*/"))
		if !closed {
			return append(dst, text...)
		}
		dst = appendSpaced(dst, before)
		if code, ok := bytes.CutPrefix(inside, []byte("!")); ok {
			dst = appendSpaced(dst, bytes.TrimLeft(code, "0123456789 "))
		}
		text = bytes.TrimLeft(after, " ")
	}
}

func appendSpaced(dst, text []byte) []byte {
	if text = bytes.TrimRight(text, " "); len(text) == 0 {
		return dst
	}
	return append(append(dst, text...), ' ')
}
