package timestamp

import (
	"cmp"
	"errors"
	"strings"
	"time"

	"github.com/casebook/casebook/internal/base/text"
)

// These match lower-case text whose white space is single spaces.
var (
	numberPattern = text.Pattern(`^(\d+)(?:[.,](\d+))?(?:e\+?(\d\d?))?$`)
	basicPattern  = text.Pattern(`^(\d{4})(\d\d)(\d\d)t(\d\d)(\d\d)(\d\d)`)
	clockPattern  = text.Pattern(`(?:^|[ ,t_]|\d{4}(:))(\d\d?)(?:(:\d\d(?::\d\d(?:[.,]\d+)?)?)(?: ?([ap])\.?m\b\.?)?| ?([ap])\.?m\b\.?)`)
	remarkPattern = text.Pattern(`([+-]\d\d:?\d\d|z) ?(?:\([a-z ]+\)|\[[\w/+-]+\])$`)
	// 26-03-01 may begin with its year.
	shortPattern = text.Pattern(`^\d\d?- ?\d\d?[-/.] ?\d\d?$`)
	// A month's name may touch the day or the year, as in 21Mar2026.
	monthPattern = text.Pattern(`(\d)(\pL{3})|(\pL{3})\.?(\d)`)
)

// read takes a whole value, in which a person may have put the parts in any order.
// It finds the clock first: the date stands before or around it, and the zone after
// it. Each part is then read as in a log.
func read(value string) (s Stamp, err error) {
	value = strings.ToLower(strings.Join(strings.Fields(value), " "))
	if len(value) > maxLength {
		return s, errNotTime
	}
	if m := numberPattern().FindStringSubmatch(value); m != nil {
		return readNumber(m[1], m[2], m[3])
	}
	value = basicPattern().ReplaceAllString(value, "$1-$2-$3 $4:$5:$6")
	value = remarkPattern().ReplaceAllString(value, "$1")

	if at := clockPattern().FindStringSubmatchIndex(value); at != nil {
		m := clockPattern().FindStringSubmatch(value)
		clock, half := m[2]+cmp.Or(m[3], ":00"), cmp.Or(m[4], m[5])
		if half != "" {
			clock += half + "m"
		}
		if rest, ok := s.ScanClock([]byte(clock)); !ok || string(rest) == "am" {
			return s, errors.New("not a time of day")
		}
		rest, err := s.takeZone(strings.Fields(value[at[1]:]))
		if err != nil {
			return s, err
		}
		// In an access log's 01/Mar/2026:10:00:00 the match begins with the year.
		value = value[:max(at[0], at[2])] + " " + rest
	} else {
		value, s.Zoned = strings.CutSuffix(value, " utc")
	}

	var words []string
	for word := range strings.FieldsSeq(strings.ReplaceAll(value, ",", " ")) {
		if !isFiller(strings.TrimSuffix(word, ".")) {
			words = append(words, word)
		}
	}
	date := monthPattern().ReplaceAllString(strings.ReplaceAll(strings.Join(words, " "), ". ", "."), "$1$3 $2$4")
	date = monthPattern().ReplaceAllString(date, "$1$3 $2$4")
	if rest, ok := s.readDate([]byte(date)); !ok || len(rest) > 0 || s.Year == 0 || shortPattern().MatchString(date) {
		return s, errNotTime
	}
	return s, nil
}

// isFiller reports whether word adds nothing to a date, as a weekday does.
func isFiller(word string) bool {
	for day := time.Sunday; day <= time.Saturday; day++ {
		if name := day.String(); len(word) >= 3 && len(word) <= len(name) && strings.EqualFold(word, name[:len(word)]) {
			return true
		}
	}
	return word == "at" || word == "of" || word == "on" || word == "@" || word == "-"
}
