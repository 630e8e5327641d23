package sigma

import (
	"fmt"
	"regexp"
	"regexp/syntax"
	"slices"
	"strings"
	"sync"
	"unicode/utf8"

	"github.com/casebook/casebook/internal/alert/sigma/literal"
)

type regexpCheck struct {
	re       func() *regexp.Regexp // compiled when first needed, as most never are
	required needs
}

func (p *parser) newRegexpCheck(source string, m modifiers) (check, error) {
	if len(source) > maxRegexpBytes {
		return nil, fmt.Errorf("the regular expression is longer than %d bytes; split it", maxRegexpBytes)
	}
	if m.openStart && !m.openEnd {
		source = "(?:" + source + ")$"
	} else if m.openEnd && !m.openStart {
		source = "^(?:" + source + ")"
	}
	if m.regexpFlags != "" {
		source = "(?" + m.regexpFlags + ")" + source
	}
	tree, err := syntax.Parse(source, syntax.Perl)
	if err != nil {
		return nil, fmt.Errorf("%w (the syntax is RE2's, without lookaround or back-references)", err)
	}
	if p.terms += regexpSize(tree); p.terms > maxTerms {
		return nil, errTooLarge
	}
	re := sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(source) }) // only parsing can fail
	return &regexpCheck{re, analyse(tree).flatten()}, nil
}

// regexpSize estimates the length of a compiled program, which repeats multiply.
func regexpSize(re *syntax.Regexp) int {
	size := 1 + len(re.Rune)
	for _, sub := range re.Sub {
		size += regexpSize(sub)
	}
	return size * max(re.Min, re.Max, 1)
}

// passes looks for the required strings first. A rule may have become a
// candidate through another of its values, and the regexp is far slower.
func (c *regexpCheck) passes(m *Matcher, v value) bool {
	occurs := func(a atom) bool { return strings.Contains(view(v.folded), a.Text) }
	for _, required := range c.required {
		if !m.exhaustive && !slices.ContainsFunc(required.atoms, occurs) {
			return false
		}
	}
	return c.re().Match(v.raw)
}

func (c *regexpCheck) needs(field int) needs {
	n := slices.Clone(c.required)
	for i := range n {
		n[i].atoms = slices.Clone(n[i].atoms)
		for j := range n[i].atoms {
			n[i].atoms[j].field = field
		}
	}
	return n
}

// maxSpellings bounds how many strings stand in for one stretch of a regexp.
const maxSpellings = 32

// A regexpInfo is what is known of the text that a regexp matches, once folded:
// either every spelling of it, or some strings that it must contain.
type regexpInfo struct {
	spellings []string
	contains  needs
}

func (info regexpInfo) flatten() needs {
	if info.spellings == nil || slices.Contains(info.spellings, "") {
		return info.contains
	}
	literals := make([]literal.Literal, len(info.spellings))
	for i, s := range info.spellings {
		literals[i].Text = s
	}
	return needs{newClause(wholeEvent, literals...)}
}

func analyse(re *syntax.Regexp) regexpInfo {
	switch re.Op {
	case syntax.OpEmptyMatch, syntax.OpBeginLine, syntax.OpEndLine, syntax.OpBeginText, syntax.OpEndText,
		syntax.OpWordBoundary, syntax.OpNoWordBoundary:
		return regexpInfo{spellings: []string{""}}
	case syntax.OpLiteral:
		// U+FFFD also matches any byte that is not UTF-8.
		if !slices.Contains(re.Rune, utf8.RuneError) && !slices.ContainsFunc(re.Rune, isInvalidRune) {
			return regexpInfo{spellings: []string{literal.Fold(string(re.Rune))}}
		}
	case syntax.OpCharClass:
		return regexpInfo{spellings: classSpellings(re.Rune)}
	case syntax.OpCapture:
		return analyse(re.Sub[0])
	case syntax.OpQuest:
		return analyseChoice([]*syntax.Regexp{re.Sub[0], {Op: syntax.OpEmptyMatch}})
	case syntax.OpPlus, syntax.OpRepeat:
		if re.Op == syntax.OpPlus || re.Min > 0 {
			return regexpInfo{contains: analyse(re.Sub[0]).flatten()}
		}
	case syntax.OpAlternate:
		return analyseChoice(re.Sub)
	case syntax.OpConcat:
		return analyseSequence(re.Sub)
	}
	return regexpInfo{}
}

func isInvalidRune(r rune) bool { return !utf8.ValidRune(r) }

func classSpellings(ranges []rune) []string {
	const most = 10 // the digits
	var spellings []string
	for i := 0; i < len(ranges); i += 2 {
		for r := ranges[i]; r <= ranges[i+1]; r++ {
			if s := literal.Fold(string(r)); !slices.Contains(spellings, s) {
				spellings = append(spellings, s)
			}
			if len(spellings) > most || r == utf8.RuneError || isInvalidRune(r) {
				return nil
			}
		}
	}
	return spellings
}

func analyseChoice(subs []*syntax.Regexp) regexpInfo {
	var spellings []string
	known := true
	alternatives := make([]needs, len(subs))
	for i, sub := range subs {
		info := analyse(sub)
		known = known && info.spellings != nil
		spellings = append(spellings, info.spellings...)
		alternatives[i] = info.flatten()
	}
	if known && len(spellings) <= maxSpellings {
		return regexpInfo{spellings: spellings}
	}
	return regexpInfo{contains: either(alternatives)}
}

// analyseSequence multiplies out the spellings of neighbours for as long as they
// are few. Each finished run is a requirement of its own.
func analyseSequence(subs []*syntax.Regexp) regexpInfo {
	var contains needs
	run, unbroken := []string{""}, true
	for _, sub := range subs {
		info := analyse(sub)
		if info.spellings == nil || len(run)*len(info.spellings) > maxSpellings {
			contains = slices.Concat(contains, regexpInfo{spellings: run}.flatten(), info.contains).strongest()
			run, unbroken = []string{""}, false
		}
		if info.spellings != nil {
			var longer []string
			for _, head := range run {
				for _, tail := range info.spellings {
					longer = append(longer, head+tail)
				}
			}
			run = longer
		}
	}
	if unbroken {
		return regexpInfo{spellings: run}
	}
	return regexpInfo{contains: append(contains, regexpInfo{spellings: run}.flatten()...).strongest()}
}
