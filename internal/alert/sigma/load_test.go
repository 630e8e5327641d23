package sigma_test

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/fstest"

	"golang.org/x/text/encoding/unicode"

	"github.com/casebook/casebook/internal/alert/sigma"
)

const described = `title: Shell from a web server
id: 0c1d6a52-5f0e-4d55-9b0a-3f6f1b2a7c11
name: shell
author: [casebook, contributors]
level: High
status: test
description: |
  A worker started a shell.
tags: [attack.persistence, attack.t1505.003, attack.ta0003, attack.T1059]
falsepositives: Deployment scripts
signal: web_shell
logsource: {product: Windows, category: process_creation, definition: Sysmon}
detection: {s: &shell {Image: x}, t: *shell, condition: s and t}
`

func TestAttributesSurviveAnyEncoding(t *testing.T) {
	wide, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(described)
	if err != nil {
		t.Fatal(err)
	}
	for _, file := range []string{described, "\ufeff" + strings.ReplaceAll(described, "\n", "\r\n"), wide, "---\n" + described + "---\n"} {
		r := compile(t, file).Rules()[0]
		signal, absent := "", "default"
		if err := errors.Join(r.Attribute("signal", &signal), r.Attribute("other", &absent)); err != nil {
			t.Fatal(err)
		}
		got := fmt.Sprintln(r.Name, r.Author, r.Level, r.Status, r.Description, r.Techniques, r.FalsePositives, r.Source, signal, absent)
		want := "shell casebook, contributors high test A worker started a shell. [T1505.003 T1059] [Deployment scripts] {windows process_creation } web_shell default\n"
		if got != want {
			t.Errorf("got  %swant %s", got, want)
		}
		if r.Attribute("signal", new(int)) == nil {
			t.Error("decoded a word as a number")
		}
	}
}

// faulty maps a file to part of the reason that it is rejected.
func faulty() map[string]string {
	condition := func(c string) string { return "title: t\ndetection: {s: [x], condition: '" + c + "'}" }
	correlation := func(body string) string { return baseRules + "\n---\n" + correlating("t", body) }
	chain := []string{baseRules, correlating("c0", "type: temporal, rules: [a]")}
	for i := range 8 {
		chain = append(chain, correlating(fmt.Sprint("c", i+1), fmt.Sprintf("type: temporal, rules: [c%d]", i)))
	}
	return map[string]string{
		"# nothing":                     "holds no rule",
		"title: [":                      "yaml: line 1",
		"- a list":                      "not a Sigma rule",
		"title: t":                      "exactly one of",
		"detection: {}":                 "needs a title",
		"action: global":                "Sigma 1",
		"level: severe":                 `"severe" is not`,
		"logsource: {prodcut: linux}":   `"prodcut" is not`,
		"title: t\ndetection: {s: [x]}": "condition is missing",
		described + "---\n" + described: "already names the rule at rules.yml:1",

		selecting("f|sounds_like: x"):                                      `line 5: f|sounds_like: the modifier "sounds_like" is unknown`,
		selecting("f|expand: '%hosts%'"):                                   "%hosts% has no values",
		selecting("f|re: '(?!x)'"):                                         "lookaround",
		selecting("f|i: x"):                                                `must follow "re"`,
		selecting("f|re|cidr: x"):                                          "cannot be combined",
		selecting("f|contains|gt: 1"):                                      "compare text",
		selecting("f|cidr: 192.0.2.0/33"):                                  "not a network",
		selecting("f|gt: many"):                                            "not a number",
		selecting("f|base64: 'a*'"):                                        "wildcard",
		selecting("f|exists: perhaps"):                                     "true or false",
		selecting("f: [a, null]"):                                          "cannot take a list",
		selecting("f|contains:"):                                           "null takes no modifier",
		selecting("f: []"):                                                 "empty",
		selecting("f: {g: x}"):                                             "flat list",
		selecting("{f: a, f: b}"):                                          "given twice",
		selecting("&loop [*loop]"):                                         "flat list",
		selecting("f|windash: '" + strings.Repeat("-a ", 40) + "'"):        "expands to more than",
		selecting("f" + strings.Repeat("|base64", 99) + ": x"):             "expands to more than",
		selecting("f|re: '" + strings.Repeat("(ab){1000}", 99) + "'"):      "expands to more than",
		selecting("f: " + strings.Repeat("x", 4<<20)):                      "larger than 4 MiB",
		condition(strings.Repeat("(", 33) + "s" + strings.Repeat(")", 33)): "nested more than 32",

		condition("s | count() > 5"): "write a correlation rule",
		condition("s and typo"):      `no selection is named "typo"`,
		condition("s and"):           "ends where",
		condition("s s"):             `expected "and" or "or"`,
		condition("(s"):              "is missing",
		condition("1 of x*"):         "no selection's name fits",
		condition("2 of s*"):         `use "1 of"`,

		correlation("type: often, rules: [a]"):                           `"often" is not one of`,
		correlation("type: temporal, rules: [a, z]"):                     `id or name "z"`,
		correlation("type: temporal, rules: [a, a]"):                     "named twice",
		correlation("type: temporal, rules: [t]"):                        "names itself",
		correlation("type: event_count, rules: [a]"):                     "missing a limit",
		correlation("type: value_sum, rules: [a], condition: {gt: 1}"):   `needs a "field"`,
		correlation("type: value_sum, rules: [a], field: x"):             "inside the condition",
		correlation("type: temporal, rules: [a], aliases: {ip: {b: x}}"): "not among",
		"title: t\ncorrelation: {timespan: 1h30m}":                       "such as 90m",
		"title: t\nfilter: {rules: [z], s: [x], condition: not s}":       `id or name "z"`,

		strings.Join(chain, "\n---\n"): "chained more than 8",
	}
}

func TestRejections(t *testing.T) {
	for file, want := range faulty() {
		var l sigma.Loader
		l.Bytes("rules.yml", []byte(file))
		if _, rejected := l.Compile(); len(rejected) != 1 || rejected[0].File != "rules.yml" || !strings.Contains(rejected[0].Reason, want) {
			t.Errorf("%.200q\n got %.300v\nwant %q", file, rejected, want)
		}
	}
}

func TestOneFaultSparesTheRest(t *testing.T) {
	var l sigma.Loader
	l.Bytes("rules.yml", []byte(selecting("f|x: 1")+"\n---\n"+described+"---\n["))
	for range 2 {
		e, rejected := l.Compile()
		if len(e.Rules()) != 1 || len(rejected) != 2 || !strings.HasPrefix(rejected[1].String(), "rules.yml:1 (t): s: line 5") {
			t.Errorf("loaded %d, rejected %v", len(e.Rules()), rejected)
		}
	}
}

func TestSmallRulesCannotAddUpWithoutLimit(t *testing.T) {
	var l sigma.Loader
	rule := "title: t\ndetection: {s: [" + strings.Repeat("x,", 200) + "], condition: " + strings.Repeat("s or ", 200) + "s}\n---\n"
	l.Bytes("rules.yml", []byte(strings.Repeat(rule, 30)))
	if _, rejected := l.Compile(); len(rejected) != 1 || !strings.Contains(rejected[0].Reason, "terms in all") {
		t.Errorf("rejected %v", rejected)
	}
}

func TestPath(t *testing.T) {
	tree := fstest.MapFS{
		"a/one.yml":      {Data: []byte(selecting("f: 1"))},
		"two.YAML":       {Data: []byte(selecting("f: 2"))},
		"README.md":      {Data: []byte("[")},
		"._two.YAML":     {Data: []byte("[")},
		".github/ci.yml": {Data: []byte("on: push")},
	}
	var packed bytes.Buffer
	zipper := gzip.NewWriter(&packed)
	archiver := tar.NewWriter(zipper)
	dir := t.TempDir()
	if err := errors.Join(
		archiver.AddFS(tree), archiver.Close(), zipper.Close(), os.CopyFS(filepath.Join(dir, "rules"), tree),
		os.WriteFile(filepath.Join(dir, "rules.tar.gz"), packed.Bytes(), 0o600),
		os.WriteFile(filepath.Join(dir, "torn.tgz"), packed.Bytes()[:packed.Len()/2], 0o600),
		os.Mkdir(filepath.Join(dir, "empty"), 0o700),
		os.CopyFS(filepath.Join(dir, "packs"), fstest.MapFS{"rules.tgz": {Data: packed.Bytes()}}),
	); err != nil {
		t.Fatal(err)
	}
	for name, want := range map[string]int{"rules": 2, "packs": 2, "rules.tar.gz": 2, "rules/two.YAML": 1, "torn.tgz": 0, "empty": 0, "absent": 0} {
		var l sigma.Loader
		err := l.Path(filepath.Join(dir, name))
		e, rejected := l.Compile()
		if (err != nil) != (want == 0) || err == nil && (len(e.Rules()) != want || len(rejected) > 0) {
			t.Errorf("%s: %d rules, rejected %v, error %v", name, len(e.Rules()), rejected, err)
		}
	}
}

// FuzzRules also runs whatever loads, through the prefilter and the correlator.
func FuzzRules(f *testing.F) {
	for file := range faulty() {
		if len(file) < 1000 {
			f.Add(file, "x")
		}
	}
	f.Add(selecting(`f|re|i: 'a(b|c)+\d'`), "AB1")
	f.Add(selecting(`f|windash|contains|all: ['-a?', 'b*c']`), "/ax bc")
	f.Add(baseRules+"\n---\n"+correlating("t", "type: value_percentile, rules: [a], condition: {field: f, percentile: 9, gt: 1}"), "7")
	f.Fuzz(func(t *testing.T, file, value string) {
		var l sigma.Loader
		l.Bytes("rules.yml", []byte(file))
		e, rejected := l.Compile()
		if len(e.Rules())+len(rejected) == 0 {
			t.Fatal("the file vanished")
		}
		titles(t, e, sigma.Event{Text: []byte(value), Fields: newFields("f", value)})
		correlate(t, e, 0, observe(e, "0 a f=1, 1 ab f=5, 2 c f=9, 99 a f=2"))
	})
}

func FuzzCondition(f *testing.F) {
	f.Add("not (a or 1 of b*) and all of them", "xx yy")
	f.Fuzz(func(t *testing.T, condition, text string) {
		var l sigma.Loader
		l.Bytes("rules.yml", fmt.Appendf(nil, "title: t\ndetection: {a: [xx], b1: [yy], b2: [zz], condition: %q}", condition))
		e, rejected := l.Compile()
		if len(e.Rules())+len(rejected) != 1 {
			t.Fatalf("%d rules and %d rejections", len(e.Rules()), len(rejected))
		}
		titles(t, e, sigma.Event{Text: []byte(text)})
	})
}
