package console

import (
	"regexp"
	"strings"
	"time"

	"github.com/casebook/casebook/handoff"
)

// Report returns a handoff's page as it reads now, to a person in a browser. It
// changes the handoff's lists in place. Evidence and notes stay word for word.
func Report(h handoff.Handoff, now time.Time) ([]byte, error) {
	h.Generated = now // so that what has expired says so
	if h.Closure != nil {
		h.Closure.Suppressions = nil // the console offers them itself
	}
	h.Verdict.Summary, h.Verdict.Basis = Advice(h.Verdict.Summary), Advice(h.Verdict.Basis)
	for i, check := range h.Coverage {
		h.Coverage[i].Reason = Advice(check.Reason)
		if flag.MatchString(h.Coverage[i].Reason) {
			h.Coverage[i].Reason += " (only the server's operator can set its flags)"
		}
	}
	for i, fact := range h.Facts {
		h.Facts[i].Value = Advice(fact.Value)
	}
	lists := [][]string{h.OpenQuestions, h.Assumptions}
	for _, q := range h.Questions {
		lists = append(lists, q.Unanswered)
	}
	for _, list := range lists {
		for i, sentence := range list {
			list[i] = Advice(sentence)
		}
	}
	if r := h.Recommendation; r != nil {
		r.Summary = Advice(r.Summary)
		for i, step := range r.Steps {
			r.Steps[i].Text = Advice(step.Text)
		}
	}
	return h.Render(handoff.HTML)
}

var flag = regexp.MustCompile(`(^| )--[a-z]`)

// Advice rewords what an investigation tells a user of the command line, for one
// who has only the server.
func Advice(sentence string) string { return advice.Replace(sentence) }

var advice = strings.NewReplacer(
	// What the console can do itself.
	"into an --evidence folder, or give --prometheus", "and upload them as evidence, or have the server's operator connect Prometheus",
	"Give it as started_at", "Give a start time",
	"Give it as service", "Name the service",
	"deployment records or a git repository", "deployment records",
	"ask them again with casebook resume --retry-failed", "retry the failed checks",
	"resume --retry-failed collects it", "a retry collects it",
	"with casebook alert --text", "as an alert",
	"with casebook alert", "as an alert",
	"with casebook file", "as a file",
	"compare the two with casebook diff", "compare the two",

	// What only the server's operator can do.
	"export it again and give --evidence, or give --prometheus, --loki, --jaeger or --kube", "the server's operator can connect Prometheus, Loki, Jaeger or a cluster",
	"is not on the PATH; install", "is not on the server; its operator can install",
	"none was given with --blocklist", "the server has none",
	"install SigmaHQ's with casebook rules update, or give your own with --rules", "the server's operator can add Sigma rules for it",
	"give --matcher to choose another", "the server's operator can choose another",
	"so give it with --tz", "so export them with their zone, or have the server's operator set it",
	"give --queries for your own metrics", "have the server's operator add queries for your own metrics",
	"name some with --yara, which needs yr or yara on the PATH", "the server's operator can add some",
	"name some with --yara", "the server's operator can add some",
	"it is off until you turn it on with --lookup-services", "it is off until the server's operator turns it on",
	"run again with --trusted-proxies", "have the server's operator trust the proxy",
	"give --trusted-proxies", "have the server's operator list it as a trusted proxy",
	"; --timeline writes every match", "; the command line can write every match",
	"; --detonate opens the gate", "",
	"opened by --detonate", "opened on request",
	"have a sandbox run it with --detonate", "have a sandbox run it",
	"raise --budget", "the server's operator can raise it",
	"listed with --own", "listed as your own",
	"the budget of --lookups", "the budget of look-ups",
	"A narrower --matcher", "A narrower label matcher on the server",
	"--offline sends", "an offline case sends",
	"nothing off this machine", "nothing off the server",
	"--offline allows", "an offline case allows",
	"--no-third-party allows", "this server allows",
)
