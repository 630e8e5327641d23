package signin

import (
	_ "embed"
	"encoding/binary"
	"fmt"
	"strings"
	"sync"
)

//go:embed wordings.txt
var source string

// wordings parses the table once. A test proves that it can.
var wordings = sync.OnceValue(func() *table {
	t, err := parseTable(source)
	if err != nil {
		panic(err)
	}
	return t
})

// keyLength is how much of a pattern's opening words finds it in the table.
const keyLength = 4

type table struct {
	all     []*wording
	byStart map[uint32][]*wording
	starts  [1 << 13]bool // by the hash of a key, to spare most look-ups

	faults, english, denials, foreign phrases
	mentions                          phrases // english, foreign and the words for the act
	meanings                          map[string]Meaning
}

type wording struct {
	result   Result
	pattern  []token
	examples []string
}

// A key is four bytes, the first in the lowest place.
func hash(key uint32) uint32 { return key * 2654435761 >> 19 }

func parseTable(text string) (*table, error) {
	t := &table{byStart: make(map[uint32][]*wording)}
	t.meanings = make(map[string]Meaning)
	lists := map[string][]*phrases{
		"fault": {&t.faults}, "denial": {&t.denials}, "english": {&t.english, &t.mentions}, "foreign": {&t.foreign, &t.mentions}, "act": {&t.mentions},
	}
	meanings := map[string]Meaning{"act": Act, "failed": Failed, "worked": Worked}
	for line := range strings.Lines(text) {
		kind, rest, _ := strings.Cut(strings.TrimSpace(line), " ")
		switch rest = strings.TrimSpace(rest); {
		case kind == "" || kind[0] == '#':
		case kind == "e.g." && len(t.all) > 0:
			last := t.all[len(t.all)-1]
			last.examples = append(last.examples, rest)
		case lists[kind] != nil || meanings[kind] != 0:
			for phrase := range strings.SplitSeq(rest, ", ") {
				if phrase = unquote(phrase); len(phrase) < shortestPhrase {
					return nil, fmt.Errorf("the phrase %q is too short to mean anything", phrase)
				}
				for _, list := range lists[kind] {
					list.add(phrase)
				}
				t.meanings[phrase] |= meanings[kind]
			}
		case kind == string(Success), kind == string(Failure), kind == string(Other):
			w := &wording{result: Result(kind), pattern: parsePattern(unquote(rest))}
			if len(w.pattern) == 0 || len(w.pattern[0].text) < keyLength {
				return nil, fmt.Errorf("the pattern %q must start with %d characters of plain text", rest, keyLength)
			}
			key := binary.LittleEndian.Uint32([]byte(w.pattern[0].text))
			t.all, t.byStart[key], t.starts[hash(key)] = append(t.all, w), append(t.byStart[key], w), true
		default:
			return nil, fmt.Errorf("the line %q starts with an unknown word", line)
		}
	}
	return t, nil
}

func unquote(s string) string {
	if len(s) > 1 && s[0] == '"' && s[len(s)-1] == '"' {
		return s[1 : len(s)-1]
	}
	return s
}
