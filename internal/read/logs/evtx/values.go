package evtx

import (
	"encoding/binary"
	"math"
	"strconv"
	"time"
	"unicode/utf16"
	"unicode/utf8"
)

// The types of value.
const (
	kindNull = iota
	kindString
	kindANSI
	kindInt8
	kindUint8
	kindInt16
	kindUint16
	kindInt32
	kindUint32
	kindInt64
	kindUint64
	kindFloat32
	kindFloat64
	kindBool
	kindBinary
	kindGUID
	kindSize
	kindFileTime
	kindSystemTime
	kindSID
	kindHex32
	kindHex64

	kindXML   = 0x21
	flagArray = 0x80
)

// appendValue spells a value as Windows does, which is what rules match on.
func appendValue(dst []byte, kind byte, b []byte) []byte {
	if len(b) == 0 {
		return dst
	}
	switch n := unsigned(b); {
	case kind == kindNull:
		return dst
	case kind == kindString:
		return appendText(dst, b)
	case kind == kindANSI:
		for _, c := range b {
			dst = appendRune(dst, rune(c))
		}
		return dst
	case kind >= kindInt8 && kind <= kindUint64 && kind%2 == 0:
		return strconv.AppendUint(dst, n, 10)
	case kind >= kindInt8 && kind <= kindUint64:
		unused := 64 - 8*min(len(b), 8)
		return strconv.AppendInt(dst, int64(n<<unused)>>unused, 10)
	case kind == kindFloat32:
		return strconv.AppendFloat(dst, float64(math.Float32frombits(uint32(n))), 'g', -1, 32)
	case kind == kindFloat64:
		return strconv.AppendFloat(dst, math.Float64frombits(n), 'g', -1, 64)
	case kind == kindBool:
		return strconv.AppendBool(dst, n != 0)
	case kind == kindSize, kind == kindHex32, kind == kindHex64:
		return strconv.AppendUint(append(dst, "0x"...), n, 16)
	case kind == kindFileTime:
		const ticks, from1601 = 10_000_000, 11_644_473_600
		return time.Unix(int64(n/ticks)-from1601, int64(n%ticks)*100).UTC().AppendFormat(dst, time.RFC3339Nano)
	}
	return appendStructure(dst, kind, b)
}

func appendStructure(dst []byte, kind byte, b []byte) []byte {
	switch {
	case kind == kindGUID && len(b) == 16:
		dst = appendHex(append(dst, '{'), b[3], b[2], b[1], b[0])
		dst = appendHex(append(dst, '-'), b[5], b[4])
		dst = appendHex(append(dst, '-'), b[7], b[6])
		dst = appendHex(append(dst, '-'), b[8:10]...)
		return append(appendHex(append(dst, '-'), b[10:]...), '}')
	case kind == kindSystemTime && len(b) == 16:
		part := func(i int) int { return int(unsigned(b[2*i : 2*i+2])) }
		return time.Date(part(0), time.Month(part(1)), part(3), part(4), part(5), part(6), part(7)*1e6, time.UTC).AppendFormat(dst, time.RFC3339Nano)
	case kind == kindSID && len(b) >= 8:
		dst = strconv.AppendUint(append(dst, "S-"...), uint64(b[0]), 10)
		dst = strconv.AppendUint(append(dst, '-'), binary.BigEndian.Uint64(b)&(1<<48-1), 10)
		for b = b[8:]; len(b) >= 4; b = b[4:] {
			dst = strconv.AppendUint(append(dst, '-'), unsigned(b[:4]), 10)
		}
		return dst
	}
	return appendHex(dst, b...)
}

func appendHex(dst []byte, b ...byte) []byte {
	const digits = "0123456789ABCDEF"
	for _, c := range b {
		dst = append(dst, digits[c>>4], digits[c&0xf])
	}
	return dst
}

// itemSize returns the size of the first item in an array, which is not empty.
func itemSize(kind byte, b []byte) int {
	size := len(b)
	switch kind {
	case kindString:
		for size = 2; size < len(b) && b[size-2]|b[size-1] != 0; {
			size += 2
		}
	case kindInt8, kindUint8:
		size = 1
	case kindInt16, kindUint16:
		size = 2
	case kindInt32, kindUint32, kindFloat32, kindBool, kindHex32:
		size = 4
	case kindInt64, kindUint64, kindFloat64, kindFileTime, kindHex64:
		size = 8
	case kindGUID, kindSystemTime:
		size = 16
	}
	return min(size, len(b))
}

// unsigned reads a little-endian number of up to 8 bytes.
func unsigned(b []byte) uint64 {
	if len(b) >= 8 {
		return binary.LittleEndian.Uint64(b)
	}
	var n uint64
	for i, c := range b {
		n |= uint64(c) << (8 * i)
	}
	return n
}

// escapes is 0 for the characters that are one byte of XML text.
var escapes = func() (all [256]byte) {
	for c := range all {
		if c < ' ' || c >= utf8.RuneSelf || c == '<' || c == '>' || c == '&' || c == '"' {
			all[c] = 1
		}
	}
	return all
}()

// appendText converts UTF-16 to escaped XML text.
func appendText(dst, b []byte) []byte {
	for ; len(b) >= 2; b = b[2:] {
		for len(b) >= 10 && b[1]|b[3]|b[5]|b[7]|escapes[b[0]]|escapes[b[2]]|escapes[b[4]]|escapes[b[6]] == 0 { // as nearly all is
			dst, b = append(dst, b[0], b[2], b[4], b[6]), b[8:]
		}
		if b[1]|escapes[b[0]] == 0 {
			dst = append(dst, b[0])
			continue
		}
		c := rune(binary.LittleEndian.Uint16(b))
		if utf16.IsSurrogate(c) && len(b) >= 4 {
			if pair := utf16.DecodeRune(c, rune(binary.LittleEndian.Uint16(b[2:]))); pair != utf8.RuneError {
				c, b = pair, b[2:]
			}
		}
		dst = appendRune(dst, c)
	}
	return dst
}

func appendRune(dst []byte, c rune) []byte {
	switch {
	case c == 0:
		return dst
	case c == '<':
		return append(dst, "&lt;"...)
	case c == '>':
		return append(dst, "&gt;"...)
	case c == '&':
		return append(dst, "&amp;"...)
	case c == '"':
		return append(dst, "&quot;"...)
	case c < ' ':
		return append(strconv.AppendInt(append(dst, "&#"...), int64(c), 10), ';')
	}
	return utf8.AppendRune(dst, c)
}
