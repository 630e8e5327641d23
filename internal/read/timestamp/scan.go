package timestamp

import (
	"cmp"
	"errors"
	"regexp"
	"strings"
	"sync"
	"time"
)

type grammar struct {
	number, basic, clock, offset, remark, numericDate, token *regexp.Regexp
}

// patterns match lower-case text whose white space is single spaces.
var patterns = sync.OnceValue(func() grammar {
	return grammar{
		number:      regexp.MustCompile(`^(\d+)(?:[.,](\d+))?(?:e\+?(\d\d?))?$`),
		basic:       regexp.MustCompile(`^(\d{4})(\d\d)(\d\d)t(\d\d)(\d\d)(\d\d)`),
		clock:       regexp.MustCompile(`(?:^|[ ,t_]|\d{4}(:))(\d\d?)(?::(\d\d)(?::(\d\d)(?:[.,](\d+))?)?(?: ?([ap])\.?m\b\.?)?| ?([ap])\.?m\b\.?)`),
		offset:      regexp.MustCompile(`^(?:utc|gmt)?([+-])(\d\d?)(?::?([0-5]\d))?$`),
		remark:      regexp.MustCompile(`([+-]\d\d:?\d\d|z) ?(?:\([a-z ]+\)|\[[\w/+-]+\])$`),
		numericDate: regexp.MustCompile(`^(\d{4}|\d\d?)([-/.]) ?(\d\d?)[-/.] ?(\d{4}|\d\d?)$`),
		token:       regexp.MustCompile(`\d+|[^\d ,./-]+`),
	}
})

// scan splits s into its fields. The clock is found first: the date stands
// before or around it, and the zone after it.
func scan(s string) (written, error) {
	s = strings.ToLower(strings.Join(strings.Fields(s), " "))
	if len(s) > maxLength {
		return written{}, errNotTime
	}
	p := patterns()
	if m := p.number.FindStringSubmatch(s); m != nil {
		return scanNumber(m[1], m[2], m[3])
	}
	s = p.basic.ReplaceAllString(s, "$1-$2-$3 $4:$5:$6")
	s = p.remark.ReplaceAllString(s, "$1")

	var w written
	if at := p.clock.FindStringSubmatchIndex(s); at != nil {
		if err := w.scanClock(p.clock.FindStringSubmatch(s)[2:]); err != nil {
			return written{}, err
		}
		rest, err := w.scanZone(strings.Fields(s[at[1]:]))
		if err != nil {
			return written{}, err
		}
		// In an access log's 01/Mar/2026:10:00:00 the match begins with the year.
		s = s[:max(at[0], at[2])] + " " + rest
	} else if date, ok := strings.CutSuffix(s, " utc"); ok {
		s, w.zoned = date, true
	}
	if !w.scanDate(s) {
		return written{}, errNotTime
	}
	return w, nil
}

// scanClock takes the hour, minute, second, decimals and half of the day.
func (w *written) scanClock(m []string) error {
	hour, minute, second := atoi(m[0]), atoi(m[1]), atoi(m[2])
	half := cmp.Or(m[4], m[5])
	if hour > 23 || minute > 59 || second > 60 || half == "a" && hour > 12 {
		return errors.New("not a time of day")
	}
	if half != "" {
		hour %= 12
	}
	if half == "p" {
		hour += 12
	}
	w.clock = time.Duration(hour*3600+minute*60+second)*time.Second + fraction(m[3])
	return nil
}

func (w *written) scanDate(s string) bool {
	var words []string
	for word := range strings.FieldsSeq(strings.ReplaceAll(s, ",", " ")) {
		if !isFiller(strings.TrimSuffix(word, ".")) {
			words = append(words, word)
		}
	}
	s = strings.Join(words, " ")
	m := patterns().numericDate.FindStringSubmatch(s)
	switch {
	case m == nil:
		return w.scanNamedDate(patterns().token.FindAllString(s, -1))
	case len(m[1]) == 4:
		w.year, w.month, w.day = atoi(m[1]), atoi(m[3]), atoi(m[4])
		return true
	case m[2] == "-" && len(m[4]) != 4: // 26-03-01 may begin with its year
		return false
	case m[2] == "." && atoi(m[3]) <= 12: // every locale that writes dots puts the day first
		w.day, w.month = atoi(m[1]), atoi(m[3])
	default:
		w.month, w.day, w.unordered = atoi(m[1]), atoi(m[3]), true
	}
	return w.scanYear(m[4])
}

// scanNamedDate reads a month's name, a day and a year.
func (w *written) scanNamedDate(tokens []string) bool {
	var numbers []string
	for _, token := range tokens {
		switch month := monthNamed(token); {
		case token[0] >= '0' && token[0] <= '9':
			numbers = append(numbers, token)
		case month != 0 && w.month == 0:
			w.month = month
		case token != "st" && token != "nd" && token != "rd" && token != "th":
			return false
		}
	}
	if w.month == 0 || len(numbers) != 2 {
		return false
	}
	day, year := numbers[0], numbers[1]
	if len(day) == 4 {
		day, year = year, day
	}
	w.day = atoi(day)
	return w.scanYear(year)
}

func (w *written) scanYear(digits string) bool {
	w.year = atoi(digits)
	switch {
	case len(digits) != 2:
		return len(digits) == 4
	case w.year < 69: // the pivot of POSIX strptime
		w.year += 2000
	default:
		w.year += 1900
	}
	return true
}

func monthNamed(word string) int {
	for month := time.January; month <= time.December; month++ {
		if abbreviates(word, month.String()) {
			return int(month)
		}
	}
	return 0
}

// isFiller reports whether word adds nothing to a date, as a weekday does.
func isFiller(word string) bool {
	for day := time.Sunday; day <= time.Saturday; day++ {
		if abbreviates(word, day.String()) {
			return true
		}
	}
	return word == "at" || word == "of" || word == "on" || word == "@" || word == "-"
}

func abbreviates(word, name string) bool {
	return len(word) >= 3 && len(word) <= len(name) && strings.EqualFold(word, name[:len(word)])
}
