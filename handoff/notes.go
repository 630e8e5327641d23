package handoff

import (
	"fmt"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"github.com/casebook/casebook/sessions"
	"github.com/casebook/casebook/sessions/artifacts"
)

// leadNotes is how many notes the first screen shows.
const leadNotes = 3

// notes gives the latest notes for the first screen, since one such as "our own
// pentest" overturns the verdict. The rest, and the server's own, are detail.
func (h Handoff) notes(safe func(string) string) (lead, rest section) {
	lead, rest = section{heading: "Notes", lead: true, trusted: true}, section{heading: "Other notes", trusted: true}
	for _, note := range slices.Backward(h.Notes) {
		said := slices.DeleteFunc(strings.Split(h.guardIndicators(note.Text, safe), "\n"), func(s string) bool { return strings.TrimSpace(s) == "" })
		l := noteLine(note, "")
		if len(said) > 0 {
			l.text, l.more = said[0], said[1:]
		}
		if note.By != "casebook" && len(lead.lines) < leadNotes {
			lead.lines = append(lead.lines, l)
		} else {
			rest.lines = append(rest.lines, l)
		}
	}
	slices.Reverse(lead.lines)
	slices.Reverse(rest.lines)
	if len(lead.lines) == 0 {
		rest.heading = lead.heading
	}
	return lead, rest
}

func noteLine(note sessions.Note, text string) line {
	return line{mark: "-", label: fmt.Sprintf("%s, %s:", note.By, stamp(note.Time)), text: text}
}

var word = regexp.MustCompile(`\S+`)

// guardIndicators makes safe only the words that name one of the case's
// indicators. Any other link in a note is the team's own.
func (h Handoff) guardIndicators(note string, safe func(string) string) string {
	return word.ReplaceAllStringFunc(note, func(w string) string {
		named := func(i artifacts.Indicator) bool {
			value := i.Value
			if link, err := url.Parse(value); err == nil && link.Hostname() != "" {
				value = link.Hostname()
			}
			return strings.Contains(strings.ToLower(w), strings.ToLower(value))
		}
		if slices.ContainsFunc(h.Indicators, named) {
			return safe(w)
		}
		return w
	})
}
