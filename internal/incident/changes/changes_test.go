package changes_test

import (
	"fmt"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/casebook/casebook/internal/incident/changes"
	"github.com/casebook/casebook/internal/read/timestamp"
)

func Example() {
	all, err := changes.Read(strings.NewReader(`
deployments:
  - services: [cart, web]
    version: 1.10
    deployed_at: 2026-03-01 11:00 +0100
`), timestamp.Locale{})
	if err != nil {
		panic(err)
	}
	for _, c := range all {
		fmt.Println(c.Line, c.Service, c.Version, c.Time.Format(time.RFC3339))
	}
	// Output:
	// 3 cart 1.10 2026-03-01T10:00:00Z
	// 3 web 1.10 2026-03-01T10:00:00Z
}

func TestEveryFormGivesTheSameChange(t *testing.T) {
	const object = `{"service":"cart","version":1.10,"deployed_at":"2026-03-01T10:00:00Z"}`
	for in, line := range map[string]int{
		object:                                   1,
		"\ufeff[\r\n" + object + "\r\n]":         2,
		"```json\n// log\n" + object + "\n```\n": 3,
		"[" + object + ",]":                      1,
		`{"timestamp":1772400000,"items":[` + object + `]}`:                                          1,
		`{"data":{"deployments":[` + object + `]}}`:                                                  1,
		`{"app":"cart","history":[{"release":"1.10","ts":1772359200000}]}`:                           1,
		`{"service":{"name":"cart"},"version":"1.10","time":1772359200,"changes":[{"path":"a"}]}`:    1,
		"# log\nApp: cart\nVersion: 1.10\ncreatedAt: 2026-03-01T10:00:00Z\nauthor: ~\n---\n":         2,
		"base: &b {service: cart}\nchanges:\n- <<: *b\n  version: 1.10\n  date: 2026-03-01T10:00Z\n": 3,
		"Deployments\n\nComponent;Deployed At;Version\ncart;1 Mar 2026 10:00 UTC;1.10\n":             4,
		"date,time,timezone,service,version\n2026-03-01,11:00,CET,cart,1.10\n":                       2,
	} {
		want := []changes.Change{{Service: "cart", Version: "1.10", Time: time.Date(2026, 3, 1, 10, 0, 0, 0, time.UTC), Line: line}}
		got, err := changes.Read(strings.NewReader(in), timestamp.Locale{})
		if err != nil || !reflect.DeepEqual(got, want) || !changes.Recognise([]byte(in)) {
			t.Errorf("%q = %+v, %v, recognised %t", in, got, err, changes.Recognise([]byte(in)))
		}
	}
}

func TestFields(t *testing.T) {
	for in, want := range map[string]string{
		`[{"id":9007199254740993,"sha":"c0ffee","ref":"main","task":"deploy","environment":"production","description":null,
		  "creator":{"login":"ci-bot"},"created_at":"2026-03-01T10:00:00Z","updated_at":"2026-03-02T10:00:00Z",
		  "payload":"{\"service\":\"cart\"}"},
		 {"id":7,"sha":"decade","payload":{},"repository_url":"https://git.example/repos/shop/web","created_at":"2026-03-01T09:00:00Z"}]`: "[{web 2026-03-01 09:00:00 +0000 UTC  7 decade      []  false 4 false} " +
			"{cart 2026-03-01 10:00:00 +0000 UTC deploy 9007199254740993 c0ffee   ci-bot  production []  false 1 false}]",
		"id,type,app,when,old version,tag,notes,by,result,env,files\n#4,config,cart,13/03/2026 9:00,v1,v2,Pool,ops,ok,prod,a.go; b.go\n": "[{cart 2026-03-13 09:00:00 +0000 UTC config #4 v2 v1 Pool ops ok prod [a.go b.go]  false 2 true}]",
		"[]":                 "[]",
		`{"deployments":[]}`: "[]",
	} {
		if got, err := changes.Read(strings.NewReader(in), timestamp.Locale{}); err != nil || fmt.Sprint(got) != want {
			t.Errorf("%s\n got %v, %v\nwant %s", in, got, err, want)
		}
	}
}

func TestBadRecordsAreRecognisedAndNamed(t *testing.T) {
	const good = `{"service":"a","deployed_at":"2026-03-01"}` + "\n"
	for in, want := range map[string]string{
		good + `{"service":"b"}`:                                                "line 2: the record has no time",
		good + "\n" + `{"service":"b",,}`:                                       "line 3: malformed JSON",
		"[" + good + `,{"service":"b`:                                           "line 2: the JSON stops",
		"[" + good + ",7]":                                                      "line 2: the record has no time",
		"- service: a\n\tdeployed_at: 2026-03-01\n":                             "line 2",
		"service,deployed_at,status\na,2026-03-01":                              "line 2 stops after 2 of its 3 cells",
		"service,deployed_at\na,\n":                                             "line 2: the record has no time",
		"service,deployed_at\na,01/02/2026\n":                                   `line 2: "01/02/2026" is ambiguous`,
		"service,deployed_at\na,2026-03-01,x\n":                                 "line 2 has 3 cells",
		"- service: a\n  deployed_at: today\n":                                  `line 1: "today" is not a date`,
		"- service: a\n  deployed_at: 2026-03-01\n- a: b: c":                    "line 3",
		"service,deployed_at\n" + strings.Repeat("a,1\n", changes.MaxChanges+1): "too many changes",
	} {
		if _, err := changes.Read(strings.NewReader(in), timestamp.Locale{}); err == nil || !strings.Contains(err.Error(), want) || !changes.Recognise([]byte(in)) {
			t.Errorf("%.80q gave %v, recognised %t; want %q", in, err, changes.Recognise([]byte(in)), want)
		}
	}
}

func TestEmptyFileIsNoProofThatNothingChanged(t *testing.T) {
	if _, err := changes.Read(strings.NewReader(" \n"), timestamp.Locale{}); err == nil || !strings.Contains(err.Error(), "is empty") {
		t.Errorf("got %v, want a refusal", err)
	}
}

func TestAliasesCannotMultiplyTheWork(t *testing.T) {
	in := "- &a {time: 2026-03-01, paths: [" + strings.Repeat("p,", 2000) + "]}\n" + strings.Repeat("- *a\n", 2000)
	if _, err := changes.Read(strings.NewReader(in), timestamp.Locale{}); err == nil || !strings.Contains(err.Error(), "too many") {
		t.Errorf("got %v, want a refusal", err)
	}
}

func FuzzRead(f *testing.F) {
	f.Add(`{"items":[{"app":["a","b"],"time":1772359200,"payload":"{}"}]}`)
	f.Add("changes: &a\n- <<: *a\n  time: 2026-03-01\n")
	f.Add("service;time\na;2026-03-01\n")
	f.Fuzz(func(t *testing.T, in string) {
		changes.Recognise([]byte(in))
		all, _ := changes.Read(strings.NewReader(in), timestamp.Locale{})
		for i, c := range all {
			if c.Line < 1 || i > 0 && c.Time.Before(all[i-1].Time) {
				t.Fatalf("change %d of %v has no line or is out of order", i, all)
			}
		}
	})
}
