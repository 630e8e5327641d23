package document_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/casebook/casebook/internal/read/document"
)

func TestParseKeepsValuesAndLines(t *testing.T) {
	for in, want := range map[string]string{
		"a: 1.10\n---\na: 2":                        "1:1.10 3:2",
		"{\"a\": 1.10}\n{\"a\":\n2}":                "1:1.10 3:2",
		"```json\n// note\n{\"a\": \"x\\/y\"}\n```": "3:x/y",
		`{"a": "\ud83d\udd25"}`:                     "1:🔥",
		"{a: b,}":                                   "1:b",
		"# nothing\n":                               "",
	} {
		documents, err := document.Parse(in)
		var got []string
		for _, root := range documents {
			got = append(got, fmt.Sprintf("%d:%s", root.Content[1].Line, root.Content[1].Value))
		}
		if err != nil || strings.Join(got, " ") != want {
			t.Errorf("%q = %v, %v; want %s", in, got, err, want)
		}
	}
}

func TestFaultsNameTheirLine(t *testing.T) {
	for in, want := range map[string]string{
		"[1,\n2":                 "line 2: the JSON stops",
		"{\"a\":\n,,}":           "line 2: malformed JSON",
		"a: 1\nb: c: d":          "line 2",
		strings.Repeat("[", 200): "nested more than 100 deep",
	} {
		if _, err := document.Parse(in); !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("%.20q gave %v, want %q", in, err, want)
		}
	}
}
