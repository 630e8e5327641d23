package timestamp

import (
	"fmt"
	"strings"
	"sync"
)

// zones gives the minutes east of UTC of the abbreviations that have one
// meaning in everyday use. CST, IST, BST, AST and their like have several.
var zones = sync.OnceValue(func() map[string]int {
	return map[string]int{
		"z": 0, "ut": 0, "utc": 0, "gmt": 0,
		"wet": 0, "west": 60, "cet": 60, "cest": 120, "eet": 120, "eest": 180, "msk": 180,
		"wat": 60, "sast": 120, "eat": 180,
		"pkt": 300, "hkt": 480, "sgt": 480, "jst": 540, "kst": 540,
		"awst": 480, "acst": 570, "acdt": 630, "aest": 600, "aedt": 660, "nzst": 720, "nzdt": 780,
		"brt": -180, "edt": -240, "est": -300, "cdt": -300, "mdt": -360, "mst": -420,
		"pdt": -420, "pst": -480, "akdt": -480, "akst": -540, "hst": -600,
	}
})

// takeZone takes the zone from the words after the clock, and returns those
// that belong to the date. An offset wins over a name beside it.
func (s *Stamp) takeZone(words []string) (string, error) {
	var rest []string
	var name string
	for _, word := range words {
		word = strings.Trim(word, "(),")
		offset := strings.TrimPrefix(strings.TrimPrefix(word, "utc"), "gmt")
		switch {
		case len(offset) > 1 && (offset[0] == '+' || offset[0] == '-'):
			if s.Zoned || len(s.readZone([]byte(offset))) > 0 {
				return "", errNotTime
			}
		case name == "" && isZoneName(word):
			name = word
		default:
			rest = append(rest, word)
		}
	}
	if name != "" && !s.Zoned {
		minutes, ok := zones()[name]
		if !ok {
			return "", fmt.Errorf("%w: %s does not name one offset from UTC; write the offset, such as +02:00", ErrAmbiguous, strings.ToUpper(name))
		}
		s.offset, s.Zoned = minutes*60, true
	}
	return strings.Join(rest, " "), nil
}

func isZoneName(word string) bool {
	return word != "" && strings.Trim(word, "abcdefghijklmnopqrstuvwxyz/_") == "" && Month(word) == 0 && !isFiller(word)
}

// readAbbreviation reads a space and a zone such as CET, if it has one meaning.
func (s *Stamp) readAbbreviation(b []byte) (rest []byte) {
	var name [len("aest")]byte
	n := 0
	for ; n < len(name) && at(b, 1+n)-'A' < 26; n++ {
		name[n] = b[1+n] | 0x20
	}
	minutes, known := zones()[string(name[:n])]
	if after := at(b, 1+n); !known || after > ' ' && strings.IndexByte(`]:,"|`, after) < 0 {
		return b
	}
	s.offset, s.Zoned = minutes*60, true
	return b[1+n:]
}
