package alert_test

import (
	"archive/zip"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/casebook/casebook/handoff"
	"github.com/casebook/casebook/sessions/artifacts"
	"github.com/casebook/casebook/steps/alert/tools"
)

// files triages each content as a file, named 0.log, 1.log and so on.
func (b *bench) files(contents ...string) handoff.Handoff {
	b.t.Helper()
	b.options.Paths, b.settings.Offline = nil, true
	for i, content := range contents {
		b.options.Paths = append(b.options.Paths, b.write(fmt.Sprint(i, ".log"), content))
	}
	return b.conclude(b.Start(b.t.Context(), b.request()))
}

func quietLog() string { return lines(50, func(i int) string { return login(i, "198.51.100.7") }) }

func TestAllClearIsEarned(t *testing.T) {
	const unknown = `{"sensor":"k7","reading":12}` + "\n"
	signIns := func(outcome string) string {
		return strings.Repeat("2026-03-03 10:00:00,ops,"+attacker+","+outcome+"\n", 6)
	}
	const header = "time,user,source ip,result\n"
	for name, c := range map[string]struct {
		files       []string
		label, says string
	}{
		"a known log":                        {[]string{quietLog()}, "low", "Nothing suggests an attack."},
		"one with a title":                   {[]string{"From web-1:\n" + login(1, attacker) + login(2, attacker)}, "low", "Nothing suggests an attack."},
		"JSON of unknown meaning":            {[]string{unknown}, "inconclusive", "0.log was not understood (1 of 1 record"},
		"CSV of unknown meaning":             {[]string{"time,user,colour\n2026-03-03 10:00:00,ops,red\n"}, "inconclusive", "csv with unknown fields"},
		"a container's own words":            {[]string{"2026-03-03T10:00:00.123456789Z stdout F ready\n"}, "inconclusive", "not understood"},
		"an unknown outcome":                 {[]string{header + strings.Repeat(signIns("success"), 9) + signIns("mislukt")}, "inconclusive", `"mislukt"`},
		"dates that cannot be read":          {[]string{strings.Repeat("Lún 03 10:00:00 login failed from "+attacker+"\n", 6)}, "inconclusive", "a date that was not understood"},
		"a translated attack in a known log": {[]string{quietLog() + strings.Repeat(syslog(9, "web-1", "app[7]: väärä salasana, "+attacker), 6)}, "inconclusive", "6 possible sign-ins"},
		"lines that a pager cut":             {[]string{strings.Repeat(syslog(9, "web-1", "sudo: ann : TTY=pts/0 ; PWD=/ ; USER=root ; COMMAND=/bin/ba>"), 3)}, "inconclusive", "only in part"},
		"lines run together":                 {[]string{strings.ReplaceAll(quietLog(), "\n", " ")}, "inconclusive", "only in part"},
		"lines joined by rsyslog":            {[]string{syslog(9, "relay", "app[7]: output: "+strings.Repeat(`#012{"eventName":"StopLogging"}`, 12))}, "inconclusive", "only in part"},
		"an outcome in an unknown field":     {[]string{quietLog() + strings.Repeat(`{"event":"login","user":"ops","ip":"`+attacker+`","ok":false}`+"\n", 6)}, "inconclusive", "6 possible sign-ins"},
		"a workbook":                         {[]string{workbook(t)}, "inconclusive", "save the sheet as CSV"},
		"a record over the limit":            {[]string{quietLog() + request(attacker, "/"+strings.Repeat("a", 1<<20), 200)}, "inconclusive", "only in part"},
		"half the files unknown":             {[]string{quietLog(), unknown}, "inconclusive", "1.log was not understood"},
		"a minority unknown":                 {[]string{quietLog(), unknown, quietLog()}, "low", "That leaves out 1.log"},
		"an empty file beside one":           {[]string{quietLog(), ""}, "low", "Nothing suggests an attack."},
		"nothing but an empty file":          {[]string{""}, "inconclusive", "no line to search"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			h := newBench(t).files(c.files...)
			if expect(t, h.Verdict.Label, c.label); !strings.Contains(h.Verdict.Summary, c.says) {
				t.Errorf("the summary %q lacks %q", h.Verdict.Summary, c.says)
			}
			if i := slices.Index(c.files, unknown); i >= 0 {
				at := slices.IndexFunc(h.Coverage, func(c artifacts.Check) bool { return c.Name == fmt.Sprint(i, ".log") })
				expect(t, h.Coverage[at].State, artifacts.Skipped)
			}
		})
	}
}

func TestGuessingInOtherWords(t *testing.T) {
	web := func(user, request string, status int) string {
		return fmt.Sprintf(`%s - %s [03/Mar/2026:10:00:00 +0000] "%s HTTP/1.1" %d 5 "-" "-"`+"\n", attacker, user, request, status)
	}
	const notAllowed = `{"time":"2026-03-03T10:00:00Z","event":"login","user":"ops","ip":"` + attacker + `","result":"not allowed"}`
	for _, line := range []string{
		web("ops", "GET /admin/", 401), web("-", "POST /oauth/token", 401), web("-", "POST /login", 403),
		notAllowed + "\n", syslog(9, "web-1", "app[7]: INFO [main] "+notAllowed), "2026-03-03T10:00:00+00:00 i-0abc " + strings.ReplaceAll(notAllowed, `":`, `": `) + "\n",
	} {
		if got := outline(newBench(t).files(strings.Repeat(line, 6))); !strings.Contains(got, "brute_force") {
			t.Errorf("%s for %s", got, line)
		}
	}
	expect(t, outline(newBench(t).files(strings.Repeat(web("-", "GET /admin/", 401), 6))), "low:") // a browser asks first without a password
}

func TestAColumnOfPasswordsIsSearchedAndNeverQuoted(t *testing.T) {
	row := func(password string) string {
		return "2026-03-03 10:00:00,ops," + password + "," + attacker + ",failure\n"
	}
	h := newBench(t).files("time,user,password,source ip,result\n" + strings.Repeat(row("opensesame"), 6) + row("${jndi:ldap://a.example/x}"))
	if got := outline(h); !strings.Contains(got, "brute_force") || !strings.Contains(got, "command_injection") {
		t.Error(got)
	}
	if all := fmt.Sprint(h); strings.Contains(all, "opensesame") || !strings.Contains(all, "ops,[masked],") {
		t.Error(all)
	}
}

func TestACountIsJudgedAcrossFiles(t *testing.T) {
	probes := func(from, n int) string {
		return lines(n, func(i int) string { return request(attacker, fmt.Sprint("/missing-", from+i), 404) })
	}
	b := newBench(t)
	h := b.files(probes(0, 6), probes(6, 6), probes(12, 6))
	expect(t, outline(h), "medium: scanner medium 18")
	expect(t, h.Lines.Read, 18)
	var timeline strings.Builder
	if err := tools.WriteTimeline(t.Context(), b.Store, h.Session, &timeline, false); err != nil || !strings.Contains(timeline.String(), "/missing-17") {
		t.Errorf("%v, and the timeline is %s", err, timeline.String())
	}
	expect(t, outline(b.files(probes(0, 6), probes(6, 6))), "low:")
	expect(t, b.files(probes(0, 20), probes(20, 20)).Findings[0].Count, 40) // and is not counted twice
}

func TestASourceNeedsRules(t *testing.T) {
	const record = `{"auditType":{"action":"Project created"},"author":{"name":"ops"},"timestamp":{"epochSecond":1772532000}}`
	b := newBench(t)
	expect(t, strings.Contains(b.files(record).Verdict.Summary, "no rule applies"), true)
	b.options.Rules = []string{b.write("rule.yml", "title: T\nlogsource: {product: bitbucket}\ndetection: {s: {auditType.action: Project deleted}, condition: s}\n")}
	expect(t, outline(b.files(record)), "low:")
}

func workbook(t *testing.T) string {
	var file strings.Builder
	w := zip.NewWriter(&file)
	part, err := w.Create("xl/workbook.xml")
	if err == nil {
		_, err = part.Write([]byte("<workbook/>"))
	}
	if err != nil || w.Close() != nil {
		t.Fatal("the workbook could not be made")
	}
	return file.String()
}

func TestAReportCountsTheRulesThatApply(t *testing.T) {
	r := artifacts.Report{Facts: newBench(t).paste("2026-03-09T14:00:00Z gate sshd[7]: Accepted publickey for ana from 10.0.0.4 port 4100 ssh2").Facts}
	var loaded, apply int
	if _, err := fmt.Sscan(r.Fact("rules_that_apply")+" "+r.Fact("searched_with"), &apply, &loaded); err != nil || apply == 0 || apply >= loaded {
		t.Errorf("got %+v", r.Facts)
	}
}
