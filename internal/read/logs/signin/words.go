package signin

import "strings"

// The word lists serve a line that fits no wording.

// BackendFailed reports whether text blames the server's own directory or database,
// so that no password was judged. Leave out the user name, which the client chose.
func BackendFailed(text string) bool { return wordings().faults.in(text) }

// Mentioned reports whether a line speaks of signing in, in any known language.
func Mentioned(line string) bool { return wordings().mentions.in(line) }

// Named reports whether a line has an English word for signing in.
func Named(line string) bool { return wordings().english.in(line) }

// Suspected reports whether a line may tell of a failed sign-in: it speaks of one in
// another language, or in English with a word of denial.
func Suspected(line string) bool {
	t := wordings()
	return t.foreign.in(line) || t.english.in(line) && t.denials.in(line)
}

// A Meaning is what one word says of a sign-in.
type Meaning uint8

// The meanings. A word such as "loginfailed" has two.
const (
	Act Meaning = 1 << iota
	Failed
	Worked
)

// MeaningOf looks up a whole word, in any letter case.
func MeaningOf(word string) Meaning {
	var buf [24]byte
	if len(word) > len(buf) {
		return 0
	}
	for i := range len(word) {
		buf[i] = lower(word[i])
	}
	return wordings().meanings[string(buf[:len(word)])]
}

// phrases finds any of many phrases in one pass, whatever the case of their ASCII.
type phrases struct {
	all    []string
	starts [1 << 13]bool // by the hash of a phrase's first three bytes
}

// phraseHash takes three bytes, the first in the lowest place.
func phraseHash(three uint32) uint32 { return (three | 0x202020) * 2654435761 >> 19 }

func (p *phrases) add(phrase string) {
	p.all, p.starts[phraseHash(uint32(phrase[0])|uint32(phrase[1])<<8|uint32(phrase[2])<<16)] = append(p.all, phrase), true
}

func (p *phrases) in(text string) bool {
	var three uint32
	for i := range min(len(text), maxLine) {
		if three = three>>8 | uint32(text[i])<<16; p.starts[phraseHash(three)] && i >= 2 && p.start(text[i-2:]) {
			return true
		}
	}
	return false
}

func (p *phrases) start(text string) bool {
	first := lower(text[0])
	for _, phrase := range p.all {
		if first == phrase[0] && len(phrase) <= len(text) && strings.EqualFold(text[:len(phrase)], phrase) {
			return true
		}
	}
	return false
}

const shortestPhrase = 3

func lower(c byte) byte {
	if c-'A' < 26 {
		return c | 0x20
	}
	return c
}
