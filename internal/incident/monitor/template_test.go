package monitor

import (
	"strings"
	"testing"
	"time"
)

func TestMatcher(t *testing.T) {
	for typed, want := range map[string]string{
		"":                              "",
		" { a = 'x, y' , b!~`c\\d`, } ": `a="x, y",b!~"c\\d"`,
		`namespace=shop,pod=~cart-.*`:   `namespace="shop",pod=~"cart-.*"`,
		`a=~"\d+\.x",b="q\"\n",c!=""`:   `a=~"\\d+\\.x",b="q\"\n",c!=""`,
		`a='"} or up{b="'`:              `a="\"} or up{b=\""`,
	} {
		if m, err := ParseMatcher(typed); err != nil || m.String() != want {
			t.Errorf("%s: got %s, %v", typed, m, err)
		}
	}
	for _, typed := range []string{`shop`, `a=`, `a=="b"`, `a="b"} or up{c="d"`, `a="b" c="d"`, `a="b`, `a=~"("`, `__name__="up"`, `a=“b”`, `a.b="c"`} {
		if m, err := ParseMatcher(typed); err == nil {
			t.Errorf("%s was read as %s", typed, m)
		}
	}
}

func FuzzMatcher(f *testing.F) {
	f.Add(`{a="b\"",c=~'d.*',e!=f}`)
	f.Fuzz(func(t *testing.T, typed string) {
		m, err := ParseMatcher(typed)
		if err != nil {
			return
		}
		if again, err := ParseMatcher(m.String()); err != nil || again.String() != m.String() {
			t.Fatalf("%s reads back as %s, %v", m, again, err)
		}
		if bare := syntax().inert.ReplaceAllString(m.String(), ""); strings.ContainsAny(bare, "{}()$ ") {
			t.Fatalf("%s holds more than comparisons", m)
		}
	})
}

func TestFill(t *testing.T) {
	template := Template{Of: []string{"a", "b", "c"}, Query: "f($of_sum{$matcher, x=\"$matcher\"}[$interval]) / g{y=\"{\", $matcher} # why"}
	for typed, want := range map[string]string{
		"":              `(f(a_sum{ x="$matcher"}[360s]) / g{y="{"}) or (f(c_sum{ x="$matcher"}[360s]) / g{y="{"})`,
		`n="$interval"`: `(f(a_sum{n="$interval", x="$matcher"}[360s]) / g{y="{", n="$interval"}) or (f(c_sum{n="$interval", x="$matcher"}[360s]) / g{y="{", n="$interval"})`,
	} {
		m, _ := ParseMatcher(typed)
		if q, _ := template.query(func(name string) bool { return name != "b_sum" }, m, 6*time.Minute); q.Expression != want {
			t.Errorf("got  %s\nwant %s", q.Expression, want)
		}
	}
	if q, ok := template.query(func(name string) bool { return name != "g" }, Matcher{}, time.Minute); ok {
		t.Errorf("planned without one of its metrics: %s", q.Expression)
	}
}

func TestParseQueries(t *testing.T) {
	earlier := []Template{{Name: "a"}, {Name: "b"}, {Name: "c"}}
	got, err := ParseQueries([]byte("\ufeffqueries:\r\n- {name: a, off: true}\r\n- name: b\r\n  metric: m\r\n  query: x{$matcher}\r\n"), earlier...)
	if err != nil || len(got) != 2 || got[0].Name != "c" || got[1].Metric != "m" || earlier[0].Name != "a" {
		t.Errorf("got %+v, %v", got, err)
	}
	for entries, want := range map[string]string{
		`{name: a, metric: m, query: 'x'}`:                        "put $matcher",
		`{name: a, metric: m, query: 'x{$matcher} / y{a="b"}'}`:   "put $matcher",
		`{name: a, metric: m, query: 'x{a="$matcher"}'}`:          "put $matcher",
		`{name: a, metric: m, query: 'x{$matcher}[$__interval]'}`: "is no place",
		`{name: a, metric: m, query: '$of{$matcher}'}`:            "both or neither",
		`{name: a, query: 'x{$matcher}'}`:                         "a metric",
		`{name: a, metric: m, expr: 'x{$matcher}'}`:               "line 1: field expr",
		`{name: z, off: true}`:                                    "no such query",
		`{name: a, off: true}, {name: a, off: true}`:              "twice",
		"]\n---\nqueries: [":                                      "second YAML document",
	} {
		if _, err := ParseQueries([]byte("queries: ["+entries+"]"), earlier...); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", entries, err, want)
		}
	}
}
