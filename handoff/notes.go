package handoff

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/casebook/casebook/internal/threat/indicator"
	"github.com/casebook/casebook/sessions"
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
	var names []string
	for _, i := range h.Indicators {
		host := indicator.HostOf(i.Type, i.Value)
		names = append(names, strings.ToLower(cmp.Or(host, i.Value)))
	}
	return word.ReplaceAllStringFunc(note, func(w string) string {
		lower := strings.ToLower(w)
		if slices.ContainsFunc(names, func(name string) bool { return strings.Contains(lower, name) }) {
			return safe(w)
		}
		return w
	})
}
