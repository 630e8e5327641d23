// Package secrets removes credentials from untrusted text.
//
// A credential is known by its context (password=, an Authorization header, a
// command's arguments) or by its shape (a private key, a vendor's token). Only the
// credential is replaced: the name, scheme and user beside it are evidence. A
// word that nothing beside it calls a password is not found, unless the caller
// names it to [MaskKnown].
//
// The package does no I/O, and its results depend on its arguments alone.
package secrets

import (
	"cmp"
	"encoding/base64"
	"iter"
	"net/url"
	"slices"
	"strings"
)

const marker = "[masked]"

// maxPasses bounds the work on a text built to reveal one credential a pass.
// Such a text is masked whole.
const maxPasses = 16

// span is the bytes [start, end) of a text.
type span struct{ start, end int }

// Mask returns s with each credential replaced by "[masked]". Masking the
// result again changes nothing.
func Mask(s string) string { return mask(s, func(_ string, found []span) []span { return found }) }

// MaskLines is [Mask] for a text whose lines are cited by number: a credential of
// several lines leaves a marker on each. A table's columns of credentials are masked too.
func MaskLines(s string) string {
	return mask(replace(s, tableCells(s)), func(s string, found []span) (lines []span) {
		for _, f := range found {
			lines = append(lines, lineSpans(s, f)...)
		}
		return lines
	})
}

// mask replaces the parts that split makes of the credentials.
func mask(s string, split func(s string, found []span) []span) string {
	// Removing one credential can give its neighbour the boundary it lacked.
	for range maxPasses {
		found := find(s)
		if len(found) == 0 {
			return s
		}
		s = replace(s, split(s, found))
	}
	return replace(s, split(s, []span{{0, len(s)}}))
}

// Contains reports whether [Mask] would change s.
func Contains(s string) bool {
	return len(find(s)) > 0
}

// MaskKnown is [Mask] that also removes the known values wherever they stand,
// as they are, URL-encoded or in base64. Values under four bytes are ignored:
// they match ordinary text, and the gaps would give them away.
func MaskKnown(s string, known ...string) string { return Mask(Without(s, known...)) }

// Without removes the known values as [MaskKnown] does, and nothing else.
func Without(s string, known ...string) string {
	var found []span
	for _, value := range known {
		for _, form := range spellings(strings.TrimSpace(value)) {
			for at := range occurrences(s, form) {
				found = append(found, span{at, at + len(form)})
			}
		}
	}
	return replace(s, found)
}

func spellings(value string) []string {
	if len(value) < 4 || strings.Contains(marker, value) {
		return nil
	}
	forms := []string{value, url.QueryEscape(value), url.PathEscape(value)}
	for _, enc := range []*base64.Encoding{base64.StdEncoding, base64.URLEncoding} {
		whole := enc.EncodeToString([]byte(value))
		forms = append(forms, whole, strings.TrimRight(whole, "="), url.QueryEscape(whole))
		// Inside a longer text, such as user:password, the value starts at one
		// of three alignments. Characters that mix in a neighbour's bits vary.
		for shift := range 3 {
			shifted := enc.EncodeToString(append(make([]byte, shift), value...))
			if core := shifted[(shift*8+5)/6 : (shift+len(value))*8/6]; len(core) >= 8 {
				forms = append(forms, core)
			}
		}
	}
	return forms
}

// find returns the credentials in s, in any order and perhaps overlapping.
func find(s string) []span {
	u := unescape(s)
	if u == nil {
		return findPlain(s)
	}
	found := findPlain(string(u.text))
	for i, f := range found {
		found[i] = u.source(f)
	}
	return slices.DeleteFunc(found, func(f span) bool { return f.start == f.end })
}

func findPlain(s string) []span {
	lower := strings.ToLower(s)
	return slices.DeleteFunc(slices.Concat(assignments(s), matches(s, lower), afterBareName(s), commands(s, 0), keyLines(s, lower)), func(f span) bool {
		return f.start >= f.end || masked(s, f) || goesOn(s, f)
	})
}

// masked reports whether f lies within one marker, or is one that was clipped.
func masked(s string, f span) bool {
	if head, clipped := strings.CutSuffix(f.of(s), "…"); clipped && strings.HasPrefix(marker, head) {
		return true
	}
	from, to := max(0, f.end-len(marker)), min(len(s), f.start+len(marker))
	return from < to && strings.Contains(s[from:to], marker)
}

// replace writes one marker for each run of spans that touch or overlap.
func replace(s string, found []span) string {
	slices.SortFunc(found, func(a, b span) int { return cmp.Compare(a.start, b.start) })
	var b strings.Builder
	done := 0
	for i, f := range found {
		if i == 0 || f.start > done {
			b.WriteString(s[done:f.start])
			b.WriteString(marker)
		}
		done = max(done, f.end)
	}
	return b.String() + s[done:]
}

// occurrences yields the offset of each sub in s.
func occurrences(s, sub string) iter.Seq[int] {
	return func(yield func(int) bool) {
		for at := 0; ; at += len(sub) {
			i := strings.Index(s[at:], sub)
			if at += i; i < 0 || !yield(at) {
				return
			}
		}
	}
}
