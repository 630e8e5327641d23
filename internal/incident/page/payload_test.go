package page_test

import (
	"fmt"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/casebook/casebook/internal/incident/page"
	"github.com/casebook/casebook/internal/read/timestamp"
)

func ExampleRead() {
	got, err := page.Read(strings.NewReader("Title: Checkout is slow\nseverityHint: SEV-2\nsevrice: cart"), timestamp.Locale{})
	fmt.Println(got.Title, got.SeverityHint, err)
	fmt.Println(got.Notes[0])
	// Output:
	// Checkout is slow high <nil>
	// The page's unknown field "sevrice" was ignored; did you mean service?
}

var ten = time.Date(2026, 3, 1, 10, 0, 0, 0, time.UTC)

func TestSpellingsAgree(t *testing.T) {
	want := page.Page{IncidentID: "1.10", Title: "a/b", Symptoms: []string{"slow"}, SeverityHint: "critical", StartedAt: ten}
	for _, in := range []string{
		`{"incident_id":1.10,"title":"a\/b","symptoms":["slow",null],"severity_hint":1,"started_at":"2026-03-01T10:00:00Z","service":null}`,
		`[{"IncidentID":"1.10","TITLE":[" a/b "],"symptoms":"slow","severity-hint":"P1","startedAt":1772359200,"recent_deployment":false}]`,
		"\ufeff---\r\nIncident ID: 1.10\r\ntitle: a/b\r\nsymptoms:\r\n- slow\r\nseverity_hint: Crit\r\nstarted_at: 2026-03-01 11:00:00 +01:00\r\nservice: ~\r\n---\r\n",
		"```json\n// pasted\n" + `{"incident_id":1.10,"title":"a\/b","symptoms":"slow","severity_hint":"P1","started_at":1772359200}` + "\n```\n",
		"{<<: {title: old, incident_id: 1.10}, title: a/b, symptoms: slow, severity_hint: sev0, started_at: '2026-03-01T10:00Z'}",
	} {
		if got, err := page.Read(strings.NewReader(in), timestamp.Locale{}); err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("Read(%q) = %+v, %v", in, got, err)
		}
	}
}

func TestDeployment(t *testing.T) {
	for in, want := range map[string]*page.Deployment{
		"None":                               nil,
		"true":                               {},
		"v2 at 09:55":                        {Text: "v2 at 09:55"},
		"v2 (2026-03-01T10:00:00Z)":          {Text: "v2 (2026-03-01T10:00:00Z)", Time: ten},
		"v2 on 2026-03-01 at 11:00 +01:00 .": {Text: "v2 on 2026-03-01 at 11:00 +01:00 .", Time: ten},
		"{service: cart, version: 1.10, deployedAt: '2026-03-01T10:00:00Z', summary: fix}": {Text: "fix", Service: "cart", Version: "1.10", Time: ten},
	} {
		got, err := page.Read(strings.NewReader("title: t\nrecent_deployment: "+in), timestamp.Locale{})
		if err != nil || !reflect.DeepEqual(got.RecentDeployment, want) || got.Notes != nil {
			t.Errorf("%s: %+v, %q, %v", in, got.RecentDeployment, got.Notes, err)
		}
	}
}

func TestNotes(t *testing.T) {
	for in, want := range map[string]string{
		"started_at: 2026-03-01 10:00":           "read as UTC",
		"severity_hint: spicy":                   `"spicy" was ignored`,
		"severity: high":                         "did you mean severity_hint?",
		"recent_deployment: v2 01/02/2026 10:00": "ambiguous",
	} {
		got, err := page.Read(strings.NewReader("title: t\n"+in), timestamp.Locale{})
		if err != nil || len(got.Notes) != 1 || !strings.Contains(got.Notes[0], want) {
			t.Errorf("%s: %q, %v", in, got.Notes, err)
		}
	}
}

func TestFaultsNameTheirPlace(t *testing.T) {
	var bomb strings.Builder
	bomb.WriteString("a0: &a0 x\n")
	for i := range 12 {
		fmt.Fprintf(&bomb, "a%d: &a%[1]d [%s]\n", i+1, strings.Repeat(fmt.Sprintf("*a%d,", i), 9))
	}
	for in, want := range map[string]string{
		"":                                     "empty",
		"just words":                           "line 1: the payload is plain text",
		"service: a":                           "line 1: title is required",
		"service: a\ntitel: b":                 `line 2: title is required; is "titel"`,
		"title: a\nservice: b: c":              "line 2: not valid YAML near service",
		"{\"title\":\"a\",\n\"service\":b}":    "line 2: not valid JSON near service",
		"{\"title\":\"a\",\n\"Title\":1}":      `line 2: "Title" is given twice`,
		"{\"title\":\"a\"}\n{}":                "line 2: a second document",
		"title: a\n---\ntitle: b":              "line 2: a second document",
		"title: a\nservice: [b, c]":            "line 2: service is a list",
		"title: a\nsymptoms:\n- b\n- c: d":     "line 4: an item of symptoms is an object",
		"title: a\nrecent_deployment:\n at: x": "line 3: recent_deployment.at:",
		"title: &a [*a]":                       "aliases",
		" // a\n{}: b: c":                      "// comment",
		"title: a\nb:\u00a0c\nd: e":            "no-break space",
		bomb.String():                          "aliases",
		strings.Repeat("#", 1<<20+1):           "over 1 MiB",
	} {
		if _, err := page.Read(strings.NewReader(in), timestamp.Locale{}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("Read(%.40q): %v, want %q", in, err, want)
		}
	}
}
