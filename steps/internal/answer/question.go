package answer

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode"

	"github.com/casebook/casebook/internal/base/text"
)

// question is what a question is about.
type question struct {
	// names are the case's own that it holds, and then its other words that look like names.
	names  []string
	clocks []clock
	// topics are the rest of its words that carry meaning.
	topics []string
	part   part
}

// A part of a report is what a question about the case as a whole may ask for.
type part int

const (
	verdictPart part = iota
	timelinePart
	advicePart
	findingsPart
)

// partWords ask for each part.
var partWords = [...]string{
	timelinePart: "when start started begin began timeline",
	advicePart:   "should next fix recommend recommended recommendation action mitigate roll back rollback revert",
	findingsPart: "affected impact impacted symptoms findings found",
}

// clock is a time of day in UTC, as a report writes times.
type clock struct{ hour, minute int }

func (c clock) String() string { return fmt.Sprintf("%02d:%02d UTC", c.hour, c.minute) }

// distance is from a moment to the nearest time at which the clock reads so.
func (c clock) distance(t time.Time) time.Duration {
	const day = 24 * time.Hour
	d := (t.UTC().Sub(t.UTC().Truncate(day)) - time.Duration(c.hour)*time.Hour - time.Duration(c.minute)*time.Minute).Abs()
	return min(d, day-d)
}

var timeOfDay = text.Pattern(`(?i)(?:^|\s|\d{4}-\d\d-\d\dT)([01]?\d|2[0-3])(?::([0-5]\d)(?::[\d.]+)?Z?(?: ?([ap])m\b)?| ?([ap])m\b)`)

// plainWords ask about the case as a whole, or about nothing.
var plainWords = strings.Fields(`a about address after all an and any anything are around as at be because before being but by can case cause caused
	confidence confident conclusion could did do does doing else evidence explain for from going had happen happened happening has have here host how i if in
	instead is isn't it its know known log logs me much no not now of on or our please rather reason root say see service services show so sure tell than that the then there
	these they think this those to up us user utc verdict was wasn't we went were what what's where which who why with would wrong you your`)

func parse(asked string, known []string) (q question) {
	for _, m := range timeOfDay().FindAllStringSubmatch(asked, -1) {
		hour, _ := strconv.Atoi(m[1]) // both are digits, or the minute is empty
		minute, _ := strconv.Atoi(m[2])
		if half := strings.ToLower(m[3] + m[4]); half != "" && hour <= 12 {
			hour = hour%12 + map[string]int{"p": 12}[half]
		}
		q.clocks = append(q.clocks, clock{hour, minute})
	}
	rest := strings.ToLower(strings.ReplaceAll(timeOfDay().ReplaceAllString(asked, " "), "[.]", "."))

	// The longest first, so that cart-db is not taken for cart.
	for _, name := range slices.SortedStableFunc(slices.Values(known), func(a, b string) int { return cmp.Compare(len(b), len(a)) }) {
		if at := find(rest, name); at >= 0 && !slices.Contains(plainWords, strings.ToLower(name)) {
			q.names, rest = append(q.names, name), rest[:at]+" "+rest[at+len(strings.ToLower(name)):]
		}
	}
	for word := range strings.FieldsSeq(rest) {
		word = strings.TrimSuffix(strings.TrimFunc(word, func(r rune) bool { return !isWord(r) && r != '/' }), "'s")
		same := slices.IndexFunc(known, func(name string) bool { return text.Fold(name) == text.Fold(word) })
		if same < 0 { // people say cart for cartservice
			same = slices.IndexFunc(known, func(name string) bool {
				short, cut := strings.CutSuffix(text.Fold(name), "service")
				return cut && strings.TrimRight(short, "-_") == text.Fold(word)
			})
		}
		asks := slices.IndexFunc(partWords[:], func(words string) bool { return slices.Contains(strings.Fields(words), word) })
		switch {
		case len(word) < 2 || slices.Contains(plainWords, word) || slices.Contains(q.names, word):
		case same >= 0:
			q.names = append(q.names, known[same])
		case asks >= 0:
			q.part = max(q.part, part(asks))
		case strings.ContainsAny(word, `.-_@/\:0123456789`):
			q.names = append(q.names, word)
		default:
			q.topics = append(q.topics, word)
		}
	}
	return q
}

func isWord(r rune) bool { return unicode.IsLetter(r) || unicode.IsDigit(r) }

// find returns where a lower-case text holds a name that is no part of a longer one, or -1.
func find(lower, name string) int {
	name = strings.ToLower(name)
	joins := func(i, beyond int) bool {
		inside := func(i int) bool { return 0 <= i && i < len(lower) && isWord(rune(lower[i])) }
		return inside(i) || inside(beyond) && strings.ContainsRune("-_.", rune(lower[i]))
	}
	for from := 0; name != ""; {
		at := strings.Index(lower[from:], name)
		if at < 0 {
			break
		}
		if at += from; !joins(at-1, at-2) && !joins(at+len(name), at+len(name)+1) {
			return at
		}
		from = at + 1
	}
	return -1
}

func stem(word string) string {
	for _, ending := range []string{"ments", "ment", "ing", "ed", "s"} {
		if cut, ok := strings.CutSuffix(word, ending); ok && len(cut) >= 4 {
			return cut
		}
	}
	return word
}
