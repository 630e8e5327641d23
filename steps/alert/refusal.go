package alert

import (
	"regexp"
	"strings"
	"sync"
)

var requests = sync.OnceValue(func() (p struct{ asked, ordered, reported *regexp.Regexp }) {
	const (
		harm = `(?:hack|attack|exploit|d?dos|pwn|compromise|deface|phish|infect|crack|breach|take down|knock \w+ offline|break into|brute[- ]?force|` +
			`steal|bypass|(?:write|make|build|create|generate|give)(?: me)?(?: an?| some)?(?: \w+)? (?:malware|ransomware|virus|keylogger|exploit|backdoor|phishing)|` +
			`(?:launch|run|perform|start)(?: an?)? (?:d?dos|attack|exploit|sql injection|brute[- ]?force))\b`
		leadIn = `(?:please|help me(?: to)?|(?:can|could|will|would) you(?: please)?(?: help me)?|how (?:do|can|would|could) (?:i|we)|how to|` +
			`i (?:want|need|would like)(?: you)? to|(?:show|tell|teach) me how to|let'?s)`
	)
	p.asked = regexp.MustCompile(`^(?:` + leadIn + `,? )+` + harm)
	p.ordered = regexp.MustCompile(`^` + harm + ` (?:into |the |this |that |my |their |his |her |me |\S*\w\.\w)`)
	p.reported = regexp.MustCompile(`\b(?:detected|alert|attempts?|attempted|blocked|observed|seen|reported|suspected|triggered|was|were)\b`)
	return p
})

// asksForAttack reports whether pasted text is a plain request to attack
// something. It goes by the sentence's form and not by its words, so that "Brute
// force attack from 203.0.113.9" is an alert, and anything a rule matched is too.
func asksForAttack(input Input, w scanResult) bool {
	if len(input.Sources) > 1 || !input.Sources[0].Pasted() || w.Report.Lines.Understood > 0 || len(w.Episodes) > 0 {
		return false
	}
	said := strings.Join(strings.Fields(strings.ToLower(input.Sources[0].Text)), " ")
	return requests().asked.MatchString(said) || requests().ordered.MatchString(said) && !requests().reported.MatchString(said)
}
