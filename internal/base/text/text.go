// Package text turns bytes into text, and untrusted text into something that
// is safe to show.
package text

import (
	"fmt"
	"io"
	"strings"
	"unicode"
	"unicode/utf16"
	"unicode/utf8"

	encoding "golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
	"golang.org/x/text/unicode/norm"
)

// NewReader decodes r as UTF-8, or as UTF-16 where a byte order mark says so.
func NewReader(r io.Reader) io.Reader {
	return transform.NewReader(r, encoding.BOMOverride(encoding.UTF8.NewDecoder()))
}

// Line returns s as one printable line. White space collapses, and control and
// formatting characters, which could move a cursor or reorder what a reader
// sees, are spelled out as escapes.
func Line(s string) string {
	var b strings.Builder
	for _, r := range strings.Join(strings.Fields(s), " ") {
		if unsafe(r) {
			fmt.Fprintf(&b, `\u%04x`, r)
		} else {
			b.WriteRune(r)
		}
	}
	return b.String()
}

// Fold returns the form in which two spellings of a name are equal: whatever
// their letter case or width, and with or without a final dot.
func Fold(name string) string {
	return strings.TrimSuffix(strings.ToLower(norm.NFKC.String(name)), ".")
}

// Clip shortens s to at most limit characters, the last of which marks the cut.
func Clip(s string, limit int) string {
	if utf8.RuneCountInString(s) <= limit {
		return s
	}
	end := 0
	for range limit - 1 {
		_, size := utf8.DecodeRuneInString(s[end:])
		end += size
	}
	return s[:end] + "…"
}

// Count writes n with a regular noun: "1 file", "2 files".
func Count(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}

// List joins items as prose does: "a", "a and b", "a, b and c".
func List(items []string) string {
	if len(items) < 2 {
		return strings.Join(items, "")
	}
	last := len(items) - 1
	return strings.Join(items[:last], ", ") + " and " + items[last]
}

// Some lists up to limit items and counts the rest: "a, b and 3 more".
func Some(items []string, limit int) string {
	if len(items) <= limit {
		return List(items)
	}
	return fmt.Sprintf("%s and %d more", strings.Join(items[:limit], ", "), len(items)-limit)
}

// SafeJSON returns the same JSON with the characters that [Line] would spell
// out, and that an encoder leaves as they are, written as escapes.
func SafeJSON(document []byte) []byte {
	safe := make([]byte, 0, len(document)+1)
	for _, r := range string(document) {
		if r < 0x7f || !unsafe(r) {
			safe = utf8.AppendRune(safe, r)
			continue
		}
		for _, unit := range utf16.AppendRune(nil, r) {
			safe = fmt.Appendf(safe, `\u%04x`, unit)
		}
	}
	return safe
}

func unsafe(r rune) bool { return unicode.IsControl(r) || unicode.Is(unicode.Cf, r) }
