package activity

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/casebook/casebook/internal/read/logs"
)

func TestClassify(t *testing.T) {
	cases, err := os.ReadFile("testdata/records.txt")
	if err != nil {
		t.Fatal(err)
	}
	var c Classifier
	var want string
	for line := range strings.Lines(string(cases)) {
		if heading, ok := strings.CutPrefix(line, "= "); ok {
			want = strings.TrimSpace(heading)
		} else if line != "\n" && line[0] != '#' {
			var got []string
			for r, err := range logs.Read(logs.NewSplitter(strings.NewReader(line), "log", logs.Options{})) {
				if err != nil {
					t.Fatal(err)
				}
				a := c.Classify(r)
				got = append(got, strings.TrimSpace(fmt.Sprintf("%s | %s | %s", a.Kind, a.Actor, a.Target)))
			}
			if got := strings.Join(got, "; "); got != want {
				t.Errorf("%sgot %q, want %q", line, got, want)
			}
		}
	}
}

func TestEveryTableParses(t *testing.T) {
	for product, table := range tables() {
		if len(table()) == 0 {
			t.Errorf("%s has no sections", product)
		}
	}
}

func TestFaultyWordsAreRefused(t *testing.T) {
	for text, want := range map[string]string{"a: b\nsigned_in  a": "is not a kind", "a: b\nsign_in  !c": `there is no list "c"`} {
		if _, err := parseWords(text); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %s", text, err, want)
		}
	}
}

func TestAFaultyTableIsRefused(t *testing.T) {
	for table, want := range map[string]string{
		"sign_in  1":                "line 1: a [service] must come first",
		"[a]\nsign_in 1":            "line 2: columns are parted",
		"[a]\n\nsigned_in  1":       `line 3: "signed_in" is not a kind`,
		"[a]\nsign_in  1  Status 0": `line 2: "Status 0" is not field=value`,
	} {
		if _, err := parseTable(table); err == nil || !strings.HasPrefix(err.Error(), want) {
			t.Errorf("%q: got %v, want %s", table, err, want)
		}
	}
}

func TestPatterns(t *testing.T) {
	for _, c := range []struct {
		pattern, value string
		want           bool
	}{
		{"Ab", "ab", true}, {"ab", "abc", false}, {"a|b*", "bc", true}, {"*", "", true},
		{"ab*ba", "aba", false}, {"a*b*b", "abb", true}, {"a*b*b", "ab", false}, {"[*]", "*", true}, {"[*]", "a", false},
	} {
		if got := parsePatterns(c.pattern).matches(c.value); got != c.want {
			t.Errorf("%q on %q: got %v", c.pattern, c.value, got)
		}
	}
}
