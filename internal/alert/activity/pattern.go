package activity

import (
	"bytes"
	"regexp"
	"slices"
	"strings"
)

// A pattern is literal text, in lower case, with gaps that stand for any text.
type pattern struct {
	literals [][]byte // one more than there are gaps
	gaps     []string // "*", "{actor}" or "{target}"
}

// patterns are alternatives.
type patterns []pattern

var gapSyntax = regexp.MustCompile(`\[\*\]|\*|\{actor\}|\{target\}`)

func parsePatterns(text string) (all patterns) {
	for alternative := range strings.SplitSeq(text, "|") {
		var p pattern
		var literal []byte
		end := 0
		for _, at := range gapSyntax.FindAllStringIndex(alternative, -1) {
			literal, end = appendLower(literal, []byte(alternative[end:at[0]])), at[1]
			if gap := alternative[at[0]:end]; gap == "[*]" {
				literal = append(literal, '*')
			} else {
				p.literals, p.gaps, literal = append(p.literals, literal), append(p.gaps, gap), nil
			}
		}
		p.literals = append(p.literals, appendLower(literal, []byte(alternative[end:])))
		all = append(all, p)
	}
	return all
}

func (all patterns) matches(folded string) bool {
	value := []byte(folded)
	return slices.ContainsFunc(all, func(p pattern) bool { return p.capture(value, value, new(Activity)) })
}

// mayStartWith turns most values away before they are put in lower case.
func (all patterns) mayStartWith(c byte) bool {
	for i := range all {
		if start := all[i].literals[0]; len(start) == 0 || start[0]|0x20 == c|0x20 {
			return true
		}
	}
	return false
}

// capture reports whether the whole of folded, which is value in lower case, fits.
// If so it stores in a the parts of value that fill the named gaps. Each gap but
// the last is as short as it can be.
func (p *pattern) capture(folded, value []byte, a *Activity) bool {
	if !bytes.HasPrefix(folded, p.literals[0]) {
		return false
	}
	at := len(p.literals[0])
	actor, target := a.Actor, a.Target
	for i, gap := range p.gaps {
		literal, length := p.literals[i+1], -1
		if i < len(p.gaps)-1 {
			length = bytes.Index(folded[at:], literal)
		} else if bytes.HasSuffix(folded[at:], literal) {
			length = len(folded) - at - len(literal)
		}
		switch {
		case length < 0:
			return false
		case gap == "{actor}":
			actor = value[at : at+length]
		case gap == "{target}":
			target = value[at : at+length]
		}
		at += length + len(literal)
	}
	if at < len(folded) {
		return false
	}
	a.Actor, a.Target = actor, target
	return true
}

// appendLower changes ASCII letters only, so that every byte keeps its place.
func appendLower(dst, value []byte) []byte {
	start := len(dst)
	dst = append(dst, value...)
	for i, c := range dst[start:] {
		if 'A' <= c && c <= 'Z' {
			dst[start+i] = c | 0x20
		}
	}
	return dst
}
