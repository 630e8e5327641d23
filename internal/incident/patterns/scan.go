package patterns

import (
	"bytes"
	"strconv"

	"github.com/casebook/casebook/internal/base/text"
)

const (
	// levelWithin is among how many first words a level may stand.
	levelWithin = 8
	// headerWithin is among how many first words a header may end.
	headerWithin = 16
	// The words of an entry that make its template. Routine lines often end in a
	// dump of data, whereas the cause of an error comes last.
	routineWords = 20
	troubleWords = 64
)

// A token is a word, or one mark of punctuation, in a scanner's text.
type token struct {
	from, to int
	word     bool
	digits   int
}

// A scanner splits an entry into tokens and finds what they say. Each scan
// reuses its memory.
type scanner struct {
	text, lower []byte
	tokens      []token
	// request stands for the id of the entry's request, or is 0.
	request uint64
	// body is the first token after the time, the level and the ids.
	body int
}

func inWord(b byte) bool {
	return b >= 'a' && b <= 'z' || b >= 'A' && b <= 'Z' || isDigit(b) || b >= 0x80 ||
		b == '_' || b == '-' || b == '.' || b == '$' || b == '@' || b == '%' || b == '+'
}

func isDigit(b byte) bool { return b >= '0' && b <= '9' }

func (s *scanner) split(text []byte) {
	s.text, s.lower, s.tokens = text, append(s.lower[:0], text...), s.tokens[:0]
	for i := 0; i < len(text); {
		t := token{from: i, word: inWord(text[i])}
		for ; i < len(text) && inWord(text[i]); i++ {
			if b := text[i]; isDigit(b) {
				t.digits++
			} else if b >= 'A' && b <= 'Z' {
				s.lower[i] += 'a' - 'A'
			}
		}
		if !t.word {
			i++
		}
		for t.to = i; t.to > t.from+1 && text[t.to-1] == '.'; {
			t.to--
		}
		if text[t.from] > ' ' {
			s.tokens = append(s.tokens, t)
		}
	}
}

// scan reads an entry. stated is its level, if a field gave one.
func (s *scanner) scan(text []byte, stated level) tone {
	s.split(text)
	s.request, s.body = 0, 0
	found := tone{level: stated}
	words, best := 0, noID
	for i, t := range s.tokens {
		if !t.word {
			continue
		}
		word := s.lower[t.from:t.to]
		if found.level == unstated && words < levelWithin {
			if found.level = s.levelAt(i, words); found.level != unstated {
				s.body = i + 1
				continue
			}
		}
		if kind, at := s.idAt(i); kind != noID {
			if id := hashID(s.word(at)); kind > max(best, spanID) && id != 0 {
				s.request, best = id, kind
			}
			if words < headerWithin && s.wordsAfter(at) {
				s.body = at + 1
			}
		}
		if t.digits == 0 {
			words++
		}
		if words <= routineWords && !found.alarmed {
			found.alarmed = alarming(word) && !s.isSetting(i) || s.couldNot(i)
		}
	}
	if found.level == unstated && (exception().Match(text) || opensTraceback(text) || bytes.HasPrefix(text, []byte("HTTP 5"))) {
		found.level = failure
	}
	return found
}

func (s *scanner) word(i int) []byte { return s.text[s.tokens[i].from:s.tokens[i].to] }

// mark returns the punctuation that token i is, or 0.
func (s *scanner) mark(i int) byte {
	if i < 0 || i >= len(s.tokens) || s.tokens[i].word {
		return 0
	}
	return s.text[s.tokens[i].from]
}

func (s *scanner) wordsAfter(i int) bool { return len(s.tokens)-i > 3 }

// levelAt returns the level that token i states. In a sentence, "error" is only
// a word: a level is in capitals, in brackets, a value, or the first word.
func (s *scanner) levelAt(i, wordsBefore int) level {
	t, word := s.tokens[i], s.word(i)
	if i == 0 && len(word) == 5 && t.digits == 4 {
		return klogLevels[word[0]]
	}
	l := levels[string(s.lower[t.from:t.to])]
	if l == unstated || s.mark(i+1) == '=' {
		return unstated
	}
	if wordsBefore == 0 || word[1] < 'a' || s.mark(i-1) == '[' || s.mark(i-1) == '=' {
		return l
	}
	return unstated
}

// idAt reports whether token i names an id or is a bare trace id, and which
// token is the id.
func (s *scanner) idAt(i int) (idKind, int) {
	t := s.tokens[i]
	word := s.lower[t.from:t.to]
	if len(word) == 32 && s.mark(i-1) != '=' && s.mark(i-1) != ':' && len(bytes.Trim(word, "0123456789abcdef")) == 0 {
		return requestID, i
	}
	kind := idKindOf(word)
	for at := i + 1; kind != noID && at < len(s.tokens); at++ {
		if s.tokens[at].word {
			return kind, at
		}
		if m := s.mark(at); m != ':' && m != '=' && m != '"' {
			break
		}
	}
	return noID, 0
}

// couldNot reports whether word i begins "could not" or "couldn't".
func (s *scanner) couldNot(i int) bool {
	lower := func(i int) []byte { return s.lower[s.tokens[i].from:s.tokens[i].to] }
	return string(lower(i)) == "couldn" || string(lower(i)) == "could" && i+1 < len(s.tokens) && string(lower(i+1)) == "not"
}

// isSetting reports whether word i only names a value, as in timeout=30 or
// "error": null, or counts none, as in "0 failed".
func (s *scanner) isSetting(i int) bool {
	if s.mark(i+1) == '=' || s.mark(i+1) == '"' && s.mark(i+2) == ':' {
		return true
	}
	if s.mark(i+1) == ':' && i+2 < len(s.tokens) && isDigit(s.word(i + 2)[0]) {
		return true
	}
	if i == 0 {
		return false
	}
	before := string(s.lower[s.tokens[i-1].from:s.tokens[i-1].to])
	return before == "0" || before == "no" || before == "without"
}

// appendShape appends the entry's tokens, each after a space, with a wildcard
// for every value. A list of values is one. In trouble, a word such as db-2 is
// kept, for it may be the name of a service.
func (s *scanner) appendShape(key []byte, trouble bool) []byte {
	words := routineWords
	if trouble {
		words = troubleWords
	}
	for i := 0; i < len(s.tokens) && words > 0; i++ {
		t, word := s.tokens[i], s.word(i)
		if t.word && (t.digits > 0 && (!trouble || !mayBeName(word)) || !trouble && s.mark(i-1) == '=') {
			if list, ok := bytes.CutSuffix(key, []byte(" ,")); ok && bytes.HasSuffix(list, []byte(" "+wildcard)) {
				key = list
				continue
			}
			word = []byte(wildcard)
		} else if t.word {
			words--
		}
		key = append(append(key, ' '), word...)
	}
	return key
}

// mayBeName reports whether a word with digits is more like a service's name,
// such as s3-proxy-v2, than like an id.
func mayBeName(word []byte) bool {
	label, _, _ := bytes.Cut(word, []byte("."))
	digits, numbers := 0, 0
	for i, b := range label {
		if isDigit(b) {
			digits++
			if i == 0 || !isDigit(label[i-1]) {
				numbers++
			}
		}
	}
	return word[0] >= 'A' && digits <= 6 && numbers <= 3
}

// durationLeadIns are the words after which a time is how long something took.
var durationLeadIns = set("in took duration elapsed latency")

// tookLong reports whether the entry just scanned says that something took a second or
// more, as in "completed in 9.01 seconds", "duration: 2500 ms" or "200 1450ms".
func (s *scanner) tookLong() bool {
	for i, t := range s.tokens {
		if t.digits == 0 || i == 0 || !isDigit(s.text[t.from]) {
			continue
		}
		word := s.lower[t.from:t.to]
		unit := bytes.TrimLeft(word, "0123456789.")
		number := word[:len(word)-len(unit)]
		if len(unit) == 0 && i+1 < len(s.tokens) {
			unit = s.lower[s.tokens[i+1].from:s.tokens[i+1].to]
		}
		var second float64
		switch string(unit) {
		case "s", "sec", "secs", "seconds":
			second = 1
		case "ms", "milliseconds":
			second = 1000
		default:
			continue
		}
		before := s.tokens[max(i-1-min(int(s.mark(i-1)), 1), 0)] // the word before, past any mark
		stated := durationLeadIns()[string(s.lower[before.from:before.to])] || before.digits == 3 && before.to-before.from == 3
		if value, err := strconv.ParseFloat(string(number), 64); stated && err == nil && value >= second {
			return !planned().Match(s.text[:t.from])
		}
	}
	return false
}

// planned matches an entry whose time is a delay or a start-up, and no slowness.
var planned = text.Pattern(`(?i)retry|again|next|expir|start|initiali|schedul|sleep|checkpoint`)
