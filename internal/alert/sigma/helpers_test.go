package sigma_test

import (
	"strings"
	"testing"

	"github.com/casebook/casebook/internal/alert/sigma"
)

// fields is names and values in turn. Like a log reader's record, it is searched
// from the start, and a name may come more than once.
type fields struct {
	names  []string
	values [][]byte
}

func newFields(pairs ...string) *fields {
	f := new(fields)
	for i := 0; i < len(pairs); i += 2 {
		f.names, f.values = append(f.names, pairs[i]), append(f.values, []byte(pairs[i+1]))
	}
	return f
}

func (f *fields) AppendValues(dst [][]byte, name string) [][]byte {
	for i, n := range f.names {
		if len(n) == len(name) && strings.EqualFold(n, name) {
			dst = append(dst, f.values[i])
		}
	}
	return dst
}

// IsNull goes by a pair ("null", name).
func (f *fields) IsNull(name string) bool {
	nulls := f.AppendValues(nil, "null")
	return len(nulls) > 0 && string(nulls[0]) == name
}

func compile(tb testing.TB, documents ...string) *sigma.Engine {
	tb.Helper()
	l := sigma.Loader{Placeholders: map[string][]string{"admins": {"root", "adm-*"}, "nets": {"192.0.2.0/24"}}}
	l.Bytes("rules.yml", []byte(strings.Join(documents, "\n---\n")))
	e, rejected := l.Compile()
	if len(rejected) > 0 {
		tb.Fatalf("rejected: %v", rejected)
	}
	return e
}

// selecting writes a rule whose only selection is the given YAML.
func selecting(selection string) string {
	return "title: t\ndetection:\n  condition: s\n  s:\n    " + selection
}

// titles matches an event with the prefilter and without.
func titles(tb testing.TB, e *sigma.Engine, event sigma.Event) string {
	tb.Helper()
	var got [2][]string
	for i := range got {
		m := e.NewMatcher()
		m.UsePrefilter(i == 0)
		for _, r := range m.Match(event) {
			got[i] = append(got[i], r.Title)
		}
	}
	if strings.Join(got[0], " ") != strings.Join(got[1], " ") {
		tb.Errorf("matched %q with the prefilter and %q without", got[0], got[1])
	}
	return strings.Join(got[0], " ")
}
