package sigma

import (
	"encoding/base64"
	"encoding/binary"
	"errors"
	"fmt"
	"iter"
	"slices"
	"strings"
	"unicode"
	"unicode/utf16"
	"unicode/utf8"
)

// Wildcards are held as bytes that UTF-8 never uses.
const (
	anyRun  = "\xf8"
	anyRune = "\xf9"
)

// A template is a rule's value with its escapes read.
type template struct {
	text string
	wild bool // anyRun and anyRune in text are wildcards
}

func parseWildcards(value string) template {
	if !strings.ContainsAny(value, `*?\`) {
		return template{text: value}
	}
	var b strings.Builder
	wild := false
	for i := 0; i < len(value); i++ {
		switch c := value[i]; {
		case c == '\\' && i+1 < len(value) && strings.IndexByte(`*?\`, value[i+1]) >= 0:
			i++
			b.WriteByte(value[i])
		case c == '*':
			b.WriteString(anyRun)
			wild = true
		case c == '?':
			b.WriteString(anyRune)
			wild = true
		default:
			b.WriteByte(c)
		}
	}
	return template{b.String(), wild}
}

// variants applies the modifiers that rewrite a value, from left to right.
func (p *parser) variants(value string, m modifiers) ([]template, error) {
	read := parseWildcards
	if m.kind != "" {
		read = func(s string) template { return template{text: s} }
	}
	if len(m.transforms) == 0 {
		return []template{read(value)}, p.spend(value)
	}
	// Placeholders are filled first, while "\%" can still be told from "\\%".
	slots := [][]string{{value}}
	if slices.Contains(m.transforms, "expand") {
		var err error
		if slots, err = p.placeholderSlots(value); err != nil {
			return nil, err
		}
	}
	var current []template
	for s := range permutations(slots) {
		if err := p.spend(s); err != nil {
			return nil, err
		}
		current = append(current, read(s))
	}
	for _, name := range m.transforms {
		var next []template
		for _, t := range current {
			slots, err := transform(name, t)
			if err != nil {
				return nil, err
			}
			for s := range permutations(slots) {
				if err := p.spend(s); err != nil {
					return nil, err
				}
				next = append(next, template{s, t.wild})
			}
		}
		current = next
	}
	return current, nil
}

// transform gives what t becomes, as slots for [permutations].
func transform(name string, t template) ([][]string, error) {
	switch {
	case name == "expand":
		return [][]string{{t.text}}, nil
	case name == "windash":
		return dashSlots(t.text), nil
	case t.wild:
		return nil, fmt.Errorf(`%s cannot encode a wildcard; write \* or \? for the character`, name)
	case name == "base64":
		return [][]string{{base64.StdEncoding.EncodeToString([]byte(t.text))}}, nil
	case name == "base64offset" && len(t.text) < 2:
		return nil, errors.New("base64offset needs a value of two bytes or more")
	case name == "base64offset":
		return [][]string{base64Offsets(t.text)}, nil
	case name == "utf16be":
		return [][]string{{encodeUTF16(binary.BigEndian, t.text)}}, nil
	case name == "utf16":
		return [][]string{{encodeUTF16(binary.LittleEndian, "\ufeff"+t.text)}}, nil
	default:
		return [][]string{{encodeUTF16(binary.LittleEndian, t.text)}}, nil
	}
}

// permutations yields every string made of one choice from each slot.
func permutations(slots [][]string) iter.Seq[string] {
	return func(yield func(string) bool) {
		choice := make([]int, len(slots))
		for {
			var b strings.Builder
			// A string past the limit is refused anyway, so it need not be finished.
			for i := 0; i < len(slots) && b.Len() <= maxValueBytes; i++ {
				b.WriteString(slots[i][choice[i]])
			}
			if !yield(b.String()) {
				return
			}
			i := len(slots) - 1
			for ; i >= 0 && choice[i] == len(slots[i])-1; i-- {
				choice[i] = 0
			}
			if i < 0 {
				return
			}
			choice[i]++
		}
	}
}

func (p *parser) placeholderSlots(value string) ([][]string, error) {
	var slots [][]string
	start := 0
	for i := 0; i < len(value); i++ {
		switch {
		case strings.HasPrefix(value[i:], `\\`):
			i++
		case strings.HasPrefix(value[i:], `\%`):
			slots = append(slots, []string{value[start:i]})
			i++
			start = i
		case value[i] == '%':
			name, _, closed := strings.Cut(value[i+1:], "%")
			if !closed || name == "" {
				continue
			}
			if len(p.placeholders[name]) == 0 {
				return nil, fmt.Errorf("the placeholder %%%s%% has no values; write them into the rule", name)
			}
			slots = append(slots, []string{value[start:i]}, p.placeholders[name])
			i += len(name) + 1
			start = i + 1
		}
	}
	return append(slots, []string{value[start:]}), nil
}

// dashSlots varies each dash or slash that starts a flag: one that comes before
// a word and not after one. The hyphen of "Get-Item" stays.
func dashSlots(s string) [][]string {
	dashes := []string{"-", "/", "–", "—", "―"}
	var slots [][]string
	start, before := 0, ' '
	for i, r := range s {
		if slices.Contains(dashes, string(r)) && !isWordRune(before) {
			end := i + utf8.RuneLen(r)
			if after, _ := utf8.DecodeRuneInString(s[end:]); isWordRune(after) {
				slots = append(slots, []string{s[start:i]}, dashes)
				start = end
			}
		}
		before = r
	}
	return append(slots, []string{s[start:]})
}

func isWordRune(r rune) bool { return r == '_' || unicode.IsLetter(r) || unicode.IsDigit(r) }

// base64Offsets gives, for each of the three alignments, the characters of the
// encoding that depend on s alone.
func base64Offsets(s string) []string {
	variants := make([]string, 3)
	for shift := range variants {
		encoded := base64.StdEncoding.EncodeToString(append(make([]byte, shift), s...))
		variants[shift] = encoded[(shift*8+5)/6 : (shift+len(s))*8/6]
	}
	return variants
}

func encodeUTF16(order binary.AppendByteOrder, s string) string {
	var b []byte
	for _, unit := range utf16.Encode([]rune(s)) {
		b = order.AppendUint16(b, unit)
	}
	return string(b)
}
