package alert

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	"github.com/casebook/casebook/internal/alert/detect/digest"
	"github.com/casebook/casebook/internal/base/text"
)

// summarise puts a group into words: who, what, when, and whether it worked. A
// timeline, which has its own times, leaves when empty.
func summarise(g digest.Group, when string) string {
	who, on := cmp.Or(g.Entities.IP, "Someone"), phrase(" on ", g.Entities.Host)
	accounts := text.List(g.Users)
	if len(g.Users) > 3 { // the list is only a sample, so its length is no count
		accounts = strings.Join(g.Users[:3], ", ") + " and others"
	}
	when = phrase(" ", when)
	switch signal := g.Rule.Signal; {
	case !g.Rule.BuiltIn:
	case signal == digest.LoginAfterBruteForce:
		return fmt.Sprintf("%s logged in%s%s after %s%s.", who, phrase(" as ", g.Entities.User), on, text.Count(g.Count, "failure"), when)
	case signal == digest.BruteForce:
		return fmt.Sprintf("%s failed to log in %s%s%s%s.", who, text.Count(g.Count, "time"), on, phrase(" as ", accounts), phrase(",", when))
	case signal == digest.PasswordSpraying:
		return fmt.Sprintf("%s tried a few passwords on each of many accounts (%s)%s%s.", who, accounts, on, when)
	case g.Blocklisted != nil:
		return summariseContact(g, when)
	}
	said := g.Rule.Title + phrase(" from ", g.Entities.IP) + phrase(" to ", g.Entities.Destination) + on
	if g.Entities.User != "" {
		said += " (user " + g.Entities.User + ")"
	}
	lead := ": "
	if g.Count > 1 {
		said, lead = said+", in "+text.Count(g.Count, "event"), ", such as "
	}
	if said += when; g.Detail != "" {
		said += lead + `"` + strings.TrimSuffix(g.Detail, ".") + `"`
	}
	return said + "." + outcome(g.Rule.Signal, g.Outcomes)
}

func summariseContact(g digest.Group, when string) string {
	listed := fmt.Sprintf("%s, which is on the blocklist %s", g.Blocklisted.Value, g.Blocklisted.List)
	if g.Blocklisted.Comment != "" {
		listed += " (" + text.Clip(g.Blocklisted.Comment, 80) + ")"
	}
	times := text.Count(g.Count, "line") + when + "."
	switch g.Direction {
	case digest.Outbound:
		return fmt.Sprintf("%s reached out to %s, in %s%s", cmp.Or(g.Entities.Host, "A host"), listed, times, outcome(g.Rule.Signal, g.Outcomes))
	case digest.Inbound:
		return fmt.Sprintf("%s, is the source in %s%s", listed, times, outcome(g.Rule.Signal, g.Outcomes))
	}
	return fmt.Sprintf("%s, is named in %s", listed, times)
}

// phrase is empty if the value is.
func phrase(lead, value string) string {
	if value == "" {
		return ""
	}
	return lead + value
}

// outcome is empty where the log does not say how anything ended.
func outcome(signal string, o digest.Outcomes) string {
	worked, allWorked := "succeeded", "succeeded"
	if isProbe(signal) { // a status of 200 does not show that the payload ran
		worked, allWorked = "was answered with success", "were answered with success"
	}
	total := o.Succeeded + o.Errored + o.Redirected + o.Refused + o.Unrelated + o.SamePage + o.Unknown
	var parts []string
	for _, part := range []struct {
		count     int
		one, many string
	}{
		{o.Succeeded, worked, allWorked},
		{o.Errored, "caused a server error", "caused a server error"},
		{o.Unrelated, "was in a header, whose effect no status shows", "were in a header, whose effect no status shows"},
		{o.SamePage, "got a catch-all page", "got a reply of one size, as from a site that answers every path with the same page"},
		{o.Redirected, "was redirected", "were redirected"},
		{o.Refused, "was refused", "were refused"},
	} {
		switch {
		case part.count == 0:
		case total == 1:
			return " It " + part.one + "."
		case part.count == total:
			return " All " + part.many + "."
		case part.count == 1:
			parts = append(parts, "1 "+part.one)
		default:
			parts = append(parts, fmt.Sprint(part.count, " ", part.many))
		}
	}
	if len(parts) == 0 {
		return ""
	}
	return " Of these, " + text.List(parts) + "."
}

func span(d time.Duration) string {
	switch {
	case d < 2*time.Minute:
		return text.Count(int(d.Seconds()), "second")
	case d < 2*time.Hour:
		return text.Count(int(d.Minutes()), "minute")
	}
	return text.Count(int(d.Hours()), "hour")
}
