package intel

import (
	"bytes"
	"io"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/casebook/casebook/internal/base/text"
)

// A whoisLine is a line of a WHOIS reply. There is no standard for these, but
// nearly every registry writes keys and values, in paragraphs that are each
// about one thing.
type whoisLine struct {
	text      string // in lower case
	key       string // in lower case; a line without one has that of the heading above
	value     string
	paragraph int
	topic     string // the first key of the paragraph
}

type whoisLines []whoisLine

// keyPatterns capture the key and value of "a. [Key] value", "Record created on
// value", "Key....: value", "Key<tab>value" and a heading.
var keyPatterns = sync.OnceValue(func() []*regexp.Regexp {
	return []*regexp.Regexp{
		regexp.MustCompile(`^(?:[a-z]\. )?\[(\w[^\]]*)\](.*)`),
		regexp.MustCompile(`^(Record \w+ on|Registered on) (.*)`),
		regexp.MustCompile(`^(\pL[\pL\d ()/_'-]{0,40}?)[. ]*:(\s.*|[^/].*|$)`),
		regexp.MustCompile(`^(\pL[\pL ]{0,40})\t(.*)`),
		regexp.MustCompile(`(?i)^(name ?servers|registrar|registrant|holder|\w+ contacts?|organization using domain name)()$`),
	}
})

func splitWHOIS(body []byte) whoisLines {
	decoded, _ := io.ReadAll(text.NewReader(bytes.NewReader(body))) // decoding replaces what it cannot read
	var lines whoisLines
	var last whoisLine
	for raw := range strings.Lines(string(decoded)) {
		raw = strings.TrimSpace(raw)
		if raw == "" {
			// Some leave a gap between a heading and its values.
			if last.value != "" {
				last.key = ""
			}
			last.paragraph, last.topic = last.paragraph+1, ""
			continue
		}
		line := whoisLine{text: strings.ToLower(raw), key: last.key, value: raw, paragraph: last.paragraph, topic: last.topic}
		if strings.ContainsAny(raw[:1], "%#>-") {
			lines = append(lines, whoisLine{text: line.text})
			continue
		}
		if last.value != "" && !slices.Contains(nameServerKeys, last.key) && !strings.HasSuffix(last.topic, "status") {
			line.key = "" // only lists run on
		}
		for _, pattern := range keyPatterns() {
			if m := pattern.FindStringSubmatch(raw); m != nil {
				line.key = strings.TrimRight(strings.ToLower(strings.ReplaceAll(m[1], "_", " ")), " 0123456789")
				line.value = strings.TrimSpace(m[2])
				break
			}
		}
		if line.topic == "" {
			line.topic = line.key
		}
		lines, last = append(lines, line), line
	}
	return lines
}

// with returns the lines that have a value for one of the keys.
func (lines whoisLines) with(keys ...string) whoisLines {
	return lines.where(func(l whoisLine) bool { return l.value != "" && slices.Contains(keys, l.key) })
}

func (lines whoisLines) where(keep func(whoisLine) bool) whoisLines {
	return slices.DeleteFunc(slices.Clone(lines), func(l whoisLine) bool { return !keep(l) })
}

func (lines whoisLines) paragraph(n int) whoisLines {
	return lines.where(func(l whoisLine) bool { return l.paragraph == n })
}

// first returns the first value for any of the keys, or "".
func (lines whoisLines) first(keys ...string) string {
	if found := lines.with(keys...); len(found) > 0 {
		return found[0].value
	}
	return ""
}

// say reports whether a line that is too short for legal prose has one of the
// phrases.
func (lines whoisLines) say(phrases ...string) bool {
	return slices.ContainsFunc(lines, func(l whoisLine) bool {
		return len(l.text) < 160 && containsAny(l.text, phrases...)
	})
}

func containsAny(s string, parts ...string) bool {
	return slices.ContainsFunc(parts, func(part string) bool { return strings.Contains(s, part) })
}
