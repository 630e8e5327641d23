package sigma_test

import (
	"fmt"
	"math/rand/v2"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/casebook/casebook/internal/alert/sigma"
)

const baseRules = `
name: a
detection: {s: {is|contains: a}, condition: s}
---
name: b
detection: {s: {is|contains: b}, condition: s}
---
name: c
detection: {s: {is|contains: c}, condition: s}`

var epoch = time.Date(2026, 3, 12, 0, 0, 0, 0, time.UTC)

// observe matches events written as "second rules field=value...", with commas
// between them. The field ip is x unless given, and n is the repeat count.
func observe(e *sigma.Engine, events string) []sigma.Observation {
	var observations []sigma.Observation
	m := e.NewMatcher()
	for i, event := range strings.Split(events, ",") {
		words := strings.Fields(strings.ReplaceAll(event, "=", " "))
		second, _ := strconv.Atoi(words[0])
		words[0] = "is"
		f := newFields(append(words, "ip", "x", "n", "1")...)
		count, _ := strconv.Atoi(string(f.AppendValues(nil, "n")[0]))
		for _, r := range m.Match(sigma.Event{Fields: f}) {
			observations = append(observations, sigma.Observation{
				Time: epoch.Add(time.Duration(second) * time.Second), Ref: sigma.Ref{Line: int64(i + 1)},
				Rule: r.Index, Count: count, Values: m.AppendValues(nil, r),
			})
		}
	}
	return observations
}

func correlate(tb testing.TB, e *sigma.Engine, memory int, observations []sigma.Observation) (hits []sigma.Hit, gaps []sigma.Gap) {
	tb.Helper()
	c := e.NewCorrelator(memory, func(h sigma.Hit) { hits = append(hits, h) })
	for _, o := range slices.SortedFunc(slices.Values(observations), sigma.Observation.Compare) {
		if err := c.Add(o); err != nil {
			tb.Fatal(err)
		}
	}
	gaps = c.Close()
	return hits, gaps
}

// describe writes each hit as "group first-last ×count =value".
func describe(hits []sigma.Hit) string {
	var lines []string
	for _, h := range hits {
		var words []string
		for _, g := range h.Group {
			words = append(words, g.Value)
		}
		words = append(words, fmt.Sprintf("%v-%v ×%d =%v", h.First.Sub(epoch).Seconds(), h.Last.Sub(epoch).Seconds(), h.Count, h.Value))
		lines = append(lines, strings.Join(words, " "))
	}
	return strings.Join(lines, "; ")
}

func correlating(name, body string) string {
	if !strings.Contains(body, "group-by") {
		body += ", group-by: [ip]"
	}
	return "name: " + name + "\ncorrelation: {timespan: 1m, " + body + "}"
}

func TestCorrelationTypes(t *testing.T) {
	for body, cases := range map[string]map[string]string{
		"type: event_count, rules: [a, b], condition: {gte: 3}": {
			"0 a, 30 a, 61 a":                       "",
			"59 a, 60 b, 119 a":                     "x 59-119 ×3 =3",
			"0 a, 1 a ip=y, 2 a":                    "",
			"0 ab, 1 a":                             "",
			"0 a, 1 a n=5":                          "x 0-1 ×6 =6",
			"0 a, 20 a, 40 a, 60 a, 80 a, 100 a":    "x 0-100 ×6 =4",
			"0 a, 1 a, 2 a, 200 a, 201 a, 202 a":    "x 0-2 ×3 =3; x 200-202 ×3 =3",
			strings.Repeat("7 a, ", 49) + "8 a n=2": "x 7-8 ×51 =51",
		},
		"type: event_count, rules: [a], condition: {gt: 1, lte: 3}": {
			"0 a": "", "0 a, 1 a, 2 a": "x 0-2 ×3 =3", "0 a, 1 a, 2 a, 3 a": "",
		},
		"type: event_count, rules: [a], condition: {lt: 2}":  {"0 a, 100 a, 101 a": "x 0-0 ×1 =1"},
		"type: event_count, rules: [a], condition: {eq: 2}":  {"0 a, 100 a, 101 a, 200 a n=3": "x 100-101 ×2 =2"},
		"type: event_count, rules: [a], condition: {neq: 2}": {"0 a n=2, 200 a n=3": "x 200-200 ×3 =3"},
		"type: event_count, rules: [a], group-by: [u, v], condition: {gte: 2}": {
			"0 a u=1 v=23, 1 a u=12 v=3, 2 a u=1, 3 a u=1": "", "0 a u=1 v=2, 1 a u=1 v=2": "1 2 0-1 ×2 =2",
		},
		"type: event_count, rules: [a], group-by: [], condition: {gte: 2}": {"0 a, 1 a ip=y": "0-1 ×2 =2"},
		"type: value_count, rules: [a], condition: {field: u, gte: 3}": {
			"0 a u=1, 1 a u=2, 2 a u=2 n=9, 3 a":    "",
			"0 a u=1, 50 a u=2, 70 a u=3":           "",
			"0 a u=1, 40 a u=1, 50 a u=2, 70 a u=3": "x 40-70 ×3 =3",
		},
		"type: value_count, rules: [a], condition: {field: [u, v], gte: 2}": {
			"0 a u=1 v=1, 1 a u=1 v=1": "", "0 a u=1 v=1, 1 a u=1 v=2": "x 0-1 ×2 =2",
		},
		"type: temporal, rules: [a, b, c]": {
			"0 c, 1 a, 60 b": "x 0-60 ×3 =3", "0 c, 1 a, 61 b": "", "0 a, 1 a, 2 b": "", "0 abc": "x 0-0 ×1 =3",
		},
		"type: temporal, rules: [a, b, c], condition: {gte: 2}": {"0 c, 1 a": "x 0-1 ×2 =2"},
		"type: temporal_ordered, rules: [a, b, c]": {
			"0 c, 1 a, 2 b, 3 c, 4 a": "x 1-3 ×3 =3",
			"0 a, 0 b, 0 c":           "x 0-0 ×3 =3",
			"0 b, 1 a, 2 c":           "",
			"0 a, 1 b, 50 a, 61 c":    "",
			"0 a, 50 a, 70 b, 110 c":  "x 50-110 ×3 =3",
			"0 abc":                   "",
			"0 a, 1 ab, 2 c":          "x 0-2 ×3 =3",
		},
		"type: temporal, rules: [a, b], group-by: [peer], aliases: {peer: {a: src, b: dst}}": {
			"0 a src=p dst=q, 1 b src=q dst=p": "p 0-1 ×2 =2", "0 a src=p dst=q, 1 b src=p dst=q": "",
		},
		"type: value_sum, rules: [a], condition: {field: v, gt: 1000}": {
			"0 a v=600, 1 a v=400, 2 a v=-": "", "0 a v=600, 61 a v=600": "", "0 a v=600, 1 a v=201 n=2": "x 0-1 ×3 =1002",
		},
		"type: value_avg, rules: [a], condition: {field: v, gt: 500}": {
			"0 a v=100, 1 a v=900": "", "0 a v=100, 1 a v=1000": "x 0-1 ×2 =550",
		},
		"type: value_percentile, rules: [a], condition: {field: v, percentile: 50, gte: 10}": {
			"0 a v=1, 1 a v=99": "", "0 a v=1, 1 a v=99, 2 a v=10": "x 0-2 ×3 =10",
		},
		"type: value_percentile, rules: [a], condition: {field: v, lte: 1}": {
			"0 a v=usual n=99, 1 a v=rare, 2 a v=usual": "x 1-1 ×1 =1", "0 a v=usual n=98, 1 a v=rare": "",
		},
	} {
		e := compile(t, baseRules, correlating("t", body))
		for events, want := range cases {
			if hits, _ := correlate(t, e, 0, observe(e, events)); describe(hits) != want {
				t.Errorf("%s\non %s\n got %q\nwant %q", body, events, describe(hits), want)
			}
		}
	}
}

func TestChains(t *testing.T) {
	many := correlating("many", "type: event_count, rules: [a], condition: {gte: 2}")
	few := correlating("many", "type: event_count, rules: [a], condition: {lt: 2}")
	aliased := correlating("many", "type: event_count, rules: [a], group-by: [ip], aliases: {ip: {a: src}}, condition: {gte: 2}")
	const then = "type: temporal_ordered, rules: [many, b]"
	for _, tt := range []struct{ inner, outer, events, want string }{
		{many, then, "0 a, 1 a, 2 b", "x 1-2 ×2 =2"},
		{many, then, "0 a, 1 b, 2 a", ""},
		{many, then, "0 a, 50 a, 100 a, 150 a, 200 b", "x 150-200 ×1 =2"}, // the end of a long burst counts
		{many, then + ", group-by: [u]", "0 a u=p, 1 a u=q, 2 b u=p, 3 b u=q ip=y", "q 1-3 ×2 =2"},
		{aliased, then, "0 a src=s, 1 a src=s, 2 b ip=s", "s 1-2 ×2 =2"},
		{many, "type: event_count, rules: [many], group-by: [], condition: {gte: 2}", "0 a, 1 a, 2 a, 3 a", ""},
		{many, "type: event_count, rules: [many], group-by: [], condition: {gte: 2}", "0 a n=2, 1 a n=2 ip=y", "0-1 ×2 =2"},
		{few, then, "0 a, 70 b", "x 60-70 ×2 =2"}, // a ceiling is known to hold only after the timespan
	} {
		e := compile(t, correlating("t", tt.outer), tt.inner, baseRules)
		if hits, _ := correlate(t, e, 0, observe(e, tt.events)); describe(hits) != tt.want {
			t.Errorf("%s on %s: got %q, want %q", tt.outer, tt.events, describe(hits), tt.want)
		}
	}
}

func TestGenerate(t *testing.T) {
	e := compile(t, baseRules,
		correlating("quiet", "type: temporal, rules: [a, b]"),
		correlating("loud", "type: temporal, rules: [b], generate: true"),
		correlating("top", "type: temporal, rules: [quiet]"))
	var got []string
	for _, r := range e.Rules() {
		got = append(got, fmt.Sprintf("%s:%v,%v", r.Name, r.Alerts, r.Correlated))
	}
	if want := "a:false,true b:true,true c:true,false quiet:false,true loud:true,false top:true,false"; strings.Join(got, " ") != want {
		t.Errorf("got %s\nwant %s", got, want)
	}
}

func TestHitCitesItsEvents(t *testing.T) {
	e := compile(t, baseRules, correlating("t", "type: event_count, rules: [a], condition: {gte: 7}"))
	hits, _ := correlate(t, e, 0, observe(e, "0 a"+strings.Repeat(", 99 a", 20)))
	h := hits[0]
	if got, want := fmt.Sprint(h.Group, h.Refs, h.Trigger, h.LastRef), "[{ip x}] [{0 2 0} {0 3 0} {0 4 0} {0 5 0} {0 6 0}] {0 8 0} {0 21 0}"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

// An event belongs to a hit exactly when some window that holds it is full enough.
func TestCountAgreesWithEveryWindow(t *testing.T) {
	e := compile(t, baseRules, correlating("t", "type: event_count, rules: [a], condition: {gte: 8}"))
	rng := rand.New(rand.NewPCG(1, 2))
	for range 200 {
		seconds, events := make([]int, 60), make([]string, 60)
		for i := range seconds {
			seconds[i] = rng.IntN(25) * 25
			events[i] = fmt.Sprint(seconds[i], " a")
		}
		covered := make(map[int]bool)
		for _, end := range seconds {
			var inside []int
			for i, s := range seconds {
				if end-60 <= s && s <= end {
					inside = append(inside, i)
				}
			}
			for _, i := range inside {
				if len(inside) >= 8 {
					covered[i] = true
				}
			}
		}
		hits, _ := correlate(t, e, 0, observe(e, strings.Join(events, ",")))
		total := 0
		for _, h := range hits {
			total += h.Count
		}
		if total != len(covered) {
			t.Fatalf("hits hold %d events, want %d, of %v", total, len(covered), seconds)
		}
	}
}

func TestGapsAreReported(t *testing.T) {
	e := compile(t, baseRules, correlating("t", "type: value_count, rules: [a], condition: {field: u, gte: 3}"))
	events := []string{"0 a", "0 a"}
	for i := range 1000 {
		events = append(events, fmt.Sprint("1 a u=1 ip=", i))
		if i%10 == 0 {
			events = append(events, fmt.Sprint("1 a u=", i))
		}
	}
	observations := observe(e, strings.Join(events, ","))
	observations[0].Time = time.Time{}
	hits, gaps := correlate(t, e, 64<<10, observations)
	if got := describe(hits); got != "x 1-1 ×100 =100" {
		t.Errorf("the busy group gave %q", got)
	}
	if len(gaps) != 1 || gaps[0].Evicted < 900 || gaps[0].Untimed != 1 || gaps[0].Incomplete != 1 {
		t.Errorf("gaps = %+v", gaps)
	}
}

func TestAddRefusesWhatItCannotUse(t *testing.T) {
	e := compile(t, baseRules, correlating("t", "type: temporal, rules: [a, b]"))
	c, o := e.NewCorrelator(0, func(sigma.Hit) {}), observe(e, "5 a, 4 b")
	if c.Add(o[0]) != nil || c.Add(o[1]) == nil || c.Add(sigma.Observation{Rule: 99}) == nil {
		t.Error("want the first taken, and the late and the foreign one refused")
	}
}

func BenchmarkCorrelateMillionGroups(b *testing.B) {
	for name, condition := range map[string]string{"event_count": "gte: 10", "value_count": "field: ip, gte: 10"} {
		b.Run(name, func(b *testing.B) {
			e := compile(b, baseRules, correlating("t", "type: "+name+", rules: [a], condition: {"+condition+"}"))
			for b.Loop() {
				c := e.NewCorrelator(0, func(sigma.Hit) {})
				for i := range 1_000_000 {
					if err := c.Add(sigma.Observation{Time: epoch, Ref: sigma.Ref{Line: int64(i)}, Values: []string{strconv.Itoa(i)}}); err != nil {
						b.Fatal(err)
					}
				}
				b.ReportMetric(liveMegabytes(), "live-MB")
				c.Close()
			}
		})
	}
}

func liveMegabytes() float64 {
	var stats runtime.MemStats
	runtime.GC()
	runtime.ReadMemStats(&stats)
	return float64(stats.HeapAlloc) / 1e6
}
