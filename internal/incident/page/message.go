package page

import (
	"cmp"
	"regexp"
	"strings"
	"time"
)

var (
	// subject is the first line that Alertmanager and Grafana write to chat and to
	// mail, after whatever emoji, markup or mail header a copy brings along.
	subject = regexp.MustCompile(`(?i)^(?:subject:|re:|fwd?:|:\w+:|[^\pL\pN\[{"#])*\[(firing|resolved|alerting)(?::\d+)?(?:, ?resolved:\d+)?\]\**(.*)`)
	// listed is a label or an annotation in the body of such a message.
	listed = regexp.MustCompile(`^[\s*•-]*(\w+) ?= ?(.+)`)
)

// readMessage reads an alert as a person sees it, such as
// "[FIRING:1] HighLatency checkout (critical)". Of several alerts, the first counts.
func readMessage(message string) (p Page, is bool, err error) {
	message = strings.NewReplacer("\u00a0", " ", "\r", "\n").Replace(message) // as a copy from a web page or a mail has them
	head, body, _ := strings.Cut(strings.TrimSpace(message), "\n")
	match := subject.FindStringSubmatch(head)
	if match == nil {
		return Page{}, false, nil
	}
	values := map[string]string{}
	var symptoms, notes []string
	for line := range strings.Lines(body) {
		line = strings.TrimSpace(line)
		if pair := listed.FindStringSubmatch(line); pair != nil {
			values[pair[1]] = cmp.Or(values[pair[1]], pair[2])
		}
		if isHeading := strings.HasSuffix(line, ":"); line != "" && !isHeading {
			symptoms = append(symptoms, strings.TrimLeft(line, "*•- "))
		}
	}
	if strings.EqualFold(match[1], "resolved") {
		notes = append(notes, "The message says that the alert has been resolved.")
	}
	p, err = draft{
		Title:    cmp.Or(strings.Trim(match[2], "* \t"), first(values, "summary", "alertname"), "An alert with no name"),
		Service:  alert{Labels: values}.service(),
		Impact:   first(values, "impact", "description", "summary"),
		Symptoms: symptoms,
		Severity: first(values, "severity", "priority"),
		Runbook:  first(values, "runbook_url", "runbook"),
		Team:     first(values, "team", "owner"),
	}.page(time.Time{}, notes...)
	return p, true, err
}
