package indicator

import (
	"fmt"
	"slices"
	"strings"
	"unicode"

	"golang.org/x/text/unicode/norm"
)

// misspelt says how word passes for name, or returns "". Short names are one
// letter away from many honest ones, so unless there is other cause to be wary
// only a doubled, undoubled or swapped letter counts for them.
func misspelt(word, name string, wary bool) string {
	if word == name {
		return ""
	}
	if len(name) >= 4 && skeleton(word) == skeleton(name) {
		return fmt.Sprintf("%q looks like %q", word, name)
	}
	a, b := []rune(word), []rune(name)
	near, slip := oneEdit(a, b)
	if near && a[0] == b[0] && (slip && len(b) >= 6 || len(b) >= 9 || wary && len(b) >= 5) {
		return fmt.Sprintf("%q is one keystroke from %q", word, name)
	}
	return ""
}

// oneEdit reports whether one letter added, dropped, changed or swapped turns
// a into b, and whether that is a swap or a doubling.
func oneEdit(a, b []rune) (near, slip bool) {
	if len(a) < len(b) {
		a, b = b, a
	}
	i := 0
	for i < len(b) && a[i] == b[i] {
		i++
	}
	switch {
	case len(b) == 0 || i == len(a):
		return false, false
	case len(a) > len(b):
		return slices.Equal(a[i+1:], b[i:]), i > 0 && a[i] == a[i-1]
	case i+1 < len(a) && a[i] == b[i+1] && a[i+1] == b[i]:
		return slices.Equal(a[i+2:], b[i+2:]), true
	}
	return slices.Equal(a[i+1:], b[i+1:]), false
}

// twins pairs each character with the Latin letter that it is mistaken for.
const twins = "0o1lil3e5s" + // digits, and the i that passes for l
	"аaьbсcԁdеeһhіlјjкkӏlмmпnоoрpԛqгrѕsтtԝwхxуy" + // Cyrillic
	"αaεeιlκkηnοoρpτtυuνvωwχxγy" + // Greek
	"ɑaɡgılɩlłløođdօoսuոn" // Latin variants and Armenian

// skeleton maps words that look alike to the same string.
func skeleton(word string) string {
	plain := strings.Map(func(r rune) rune {
		if r == '-' || unicode.Is(unicode.Mn, r) {
			return -1
		}
		if i := strings.IndexRune(twins, r); i >= 0 && (r == 'i' || r < 'a' || r > 'z') {
			return rune(twins[i+len(string(r))])
		}
		return r
	}, norm.NFD.String(word))
	return strings.ReplaceAll(strings.ReplaceAll(plain, "rn", "m"), "vv", "w")
}

func mixesScripts(word string) bool {
	uses := func(scripts ...*unicode.RangeTable) bool {
		return strings.ContainsFunc(word, func(r rune) bool { return unicode.In(r, scripts...) })
	}
	return uses(unicode.Latin) && uses(unicode.Cyrillic, unicode.Greek)
}
