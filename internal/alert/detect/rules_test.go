package detect

import (
	"os"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/casebook/casebook/internal/alert/detect/digest"
)

// expand writes out the shorthand of testdata/rules.txt.
func expand(line string) string {
	wrappers := map[string][2]string{
		"WEB":    {`203.0.113.9 - - [03/Mar/2024:10:00:00 +0000] "GET `, ` HTTP/1.1" 200 5 "-" "-"`},
		"WIN":    {`{"Channel":"Security","TimeCreated":"2024-03-03T10:00:00Z",`, `}`},
		"AWS":    {`{"eventTime":"2024-03-03T10:00:00Z","eventSource":"iam.amazonaws.com",`, `}`},
		"SYSMON": {`{"Channel":"Microsoft-Windows-Sysmon/Operational","TimeCreated":"2024-03-03T10:00:00Z",`, `}`},
		"CMD":    {`{"Channel":"Security","TimeCreated":"2024-03-03T10:00:00Z","Computer":"ws7","EventID":4688,"CommandLine":"`, `"}`},
		"OKTA":   {`{"published":"2024-03-03T10:00:00Z","actor":{"alternateId":"ops"},`, `}`},
		"M365":   {`{"CreationTime":"2024-03-03T10:00:00","Workload":"Exchange","UserId":"ops",`, `}`},
		"K8S":    {`{"auditID":"1","requestReceivedTimestamp":"2024-03-03T10:00:00Z","responseStatus":{"code":201},`, `}`},
		"SUDO":   {`Mar  3 10:00:00 web-1 sudo: ops : TTY=pts/0 ; USER=root ; COMMAND=`, ``},
	}
	name, inner, _ := strings.Cut(line, "(")
	if w, ok := wrappers[name]; ok {
		return w[0] + strings.TrimSuffix(inner, ")") + w[1]
	}
	return strings.ReplaceAll(line, `\n`, "\n")
}

func TestBuiltInRules(t *testing.T) {
	d := compile(t, Config{})
	if rejected := d.Rejected(); len(rejected) > 0 {
		t.Fatal(rejected)
	}
	cases, err := os.ReadFile("testdata/rules.txt")
	if err != nil {
		t.Fatal(err)
	}
	var id string
	tried := make(map[string]bool)
	for line := range strings.Lines(string(cases)) {
		mark, sample, _ := strings.Cut(strings.TrimSpace(line), " ")
		if mark == "=" {
			id = "casebook_" + sample
		}
		if mark == "" || mark == "#" || mark == "=" {
			continue
		}
		times, _ := strconv.Atoi(mark[1:])
		input := repeat(max(times, 1), func(i int) string { return strings.ReplaceAll(expand(sample), "{n}", strconv.Itoa(i+1)) + "\n" })
		for _, exhaustive := range []bool{false, true} {
			groups := scanText(t, d, "sample", input, Options{exhaustive: exhaustive, indexed: !exhaustive, workers: 1}).Groups
			expect(t, id+" on "+sample, slices.ContainsFunc(groups, func(g digest.Group) bool { return g.Rule.ID == id }), mark[0] == '+')
		}
		tried[mark[:1]+id] = true
	}
	expect(t, "rules with a match, plus rules with a near miss", len(tried), 2*d.Rules())
}

func TestUserRules(t *testing.T) {
	d := compile(t, Config{RulePaths: writeFile(t, "own.yml", `
title: Admin page (decoded)
author: Example SOC
level: informational
tags: [attack.t1190]
logsource: {category: webserver}
detection: {words: [/admin/], condition: words}
---
name: download
logsource: {category: webserver}
detection: {s: {cs-uri-stem|endswith: .zip}, condition: s}
---
title: Bulk download
correlation: {type: event_count, rules: [download], group-by: [c-ip], timespan: 1m, condition: {gte: 3}}
---
title: Broken
detection: {s: {a|nonsense: 1}, condition: s}`)})
	if r := d.Rejected(); len(r) != 1 || r[0].Title != "Broken" {
		t.Errorf("rejected %v", r)
	}
	const ip = "203.0.113.9"
	input := access(50, ip, "/c.zip", 404) + access(0, ip, "/%61dmin/", 200) + access(1, ip, "/a.zip", 200) + access(2, ip, "/b.zip", 200)
	groups := scanText(t, d, "access.log", input, Options{}).Groups
	expect(t, "groups", outline(groups), "bulk_download c-ip=203.0.113.9 3; admin_page_decoded 203.0.113.9 1")
	expect(t, "outcomes", groups[0].Outcomes, digest.Outcomes{Succeeded: 2, Refused: 1})
	expect(t, "address", groups[0].Entities.IP, ip)
	expect(t, "first quote", groups[0].Quotes[0].Source, "access.log:3")
	expect(t, "rule", strings.SplitAfterN(asJSON(t, groups[1].Rule), ",", 2)[1],
		`"signal":"admin_page_decoded","title":"Admin page (decoded)","author":"Example SOC","level":"info","attack":["T1190"]}`)
}

func TestAJSONNullExists(t *testing.T) {
	d := compile(t, Config{RulePaths: writeFile(t, "rule.yml", "title: Named\ndetection: {s: {a.b|exists: true}, condition: s}")})
	expect(t, "groups", outline(scanText(t, d, "log", `{"a":{"b":null}}`+"\n"+`{"a":{"c":null}}`, Options{}).Groups), "named  1")
}
