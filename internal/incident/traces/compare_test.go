package traces_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/casebook/casebook/internal/incident/anomaly"
	"github.com/casebook/casebook/internal/incident/traces"
)

// blames checks that the first anomaly is as given, and no other convincing one
// is of another service.
func blames(t *testing.T, found []anomaly.Anomaly, service string, kind anomaly.Kind) anomaly.Anomaly {
	t.Helper()
	if len(found) == 0 || found[0].Service != service || found[0].Kind != kind || found[0].Strength < anomaly.Convincing {
		t.Fatalf("want a convincing %s in %s first, got %+v", kind, service, found)
	}
	for _, a := range found {
		if a.Service != service && a.Strength >= anomaly.Convincing {
			t.Errorf("a victim is blamed: %+v", a)
		}
	}
	return found[0]
}

var faults = []struct {
	name string
	fault
	service string
	kind    anomaly.Kind
	says    string
}{
	{"slow leaf", fault{busy: "ledger"}, "ledger", anomaly.SlowSelf, "its own time in GET /ledger/{id} rose from"},
	{"slow middle", fault{busy: "checkout"}, "checkout", anomaly.SlowSelf, "in 120 of 120 calls"},
	{"one slow replica", fault{busy: "stock", share: 0.35}, "stock", anomaly.SlowSelf, "its own time"},
	{"slow network", fault{distant: "payment"}, "payment", anomaly.SlowLink, "calls to it from checkout lose on the way"},
	{"slow to all callers", fault{distant: "cart"}, "cart", anomaly.SlowLink, "slowed too"},
	{"slow to all callees", fault{starved: "checkout"}, "checkout", anomaly.SlowLink, "slowed too"},
	{"errors", fault{failing: "ledger"}, "ledger", anomaly.Errors, "failed by itself in 120 of 120 calls, against 0 of 60 before"},
	{"some errors", fault{failing: "payment", share: 0.3}, "payment", anomaly.Errors, "failed by itself"},
	{"unreachable", fault{down: "stock"}, "stock", anomaly.Errors, "calls to it from checkout failed"},
	{"early return", fault{hasty: "checkout"}, "checkout", anomaly.BrokenFlow, "left out its usual call to cart"},
}

func TestTheCauseIsToldFromItsVictims(t *testing.T) {
	for _, c := range faults {
		t.Run(c.name, func(t *testing.T) {
			s := newShop(1).incident(c.fault)
			set := read(t, s.otlp())
			found := set.Compare(broke)
			a := blames(t, found, c.service, c.kind)
			if !strings.Contains(a.What, c.says) || a.Onset.Sub(broke).Abs() > 15*time.Second {
				t.Errorf("got %q from %v, want %q from %v", a.What, a.Onset, c.says, broke)
			}
			if id := fmt.Sprintf("span %016x", s.spans[a.Line-1].id); !strings.Contains(a.Quote, id) || strings.Contains(a.Quote, "hunter2") {
				t.Errorf("line %d holds %s, and the quote is %q", a.Line, id, a.Quote)
			}
			for _, paged := range []time.Time{{}, broke.Add(time.Minute), broke.Add(10 * time.Minute)} {
				if got := set.Compare(paged); !slices.Equal(got, found) {
					t.Errorf("paged at %v: got %+v, want %+v", paged, got, found)
				}
			}
			if got := read(t, s.jaeger()).Compare(broke); !slices.Equal(got, found) {
				t.Errorf("from Jaeger: got %+v, want %+v", got, found)
			}
			s.bare, s.skew = true, map[string]time.Duration{"payment": 2 * time.Second, "cart": -time.Second}
			blames(t, read(t, s.otlp()).Compare(broke), c.service, c.kind)
		})
	}
}

func TestHealthIsNotConvincing(t *testing.T) {
	for seed := range uint64(10) {
		found := read(t, newShop(seed).incident(fault{}).otlp()).Compare(broke)
		if len(found) > 0 && found[0].Strength >= anomaly.Convincing {
			t.Errorf("seed %d: %+v", seed, found[0])
		}
	}
}

func TestTheNormalPeriodMayBeOldAndComeLast(t *testing.T) {
	normal := newShop(1).run(broke.AddDate(0, 0, -3), 40, fault{}).otlp()
	incident := newShop(2).run(broke, 40, fault{busy: "stock"}).otlp()
	found := read(t, incident, normal).Compare(broke)
	if a := blames(t, found, "stock", anomaly.SlowSelf); !strings.Contains(a.Quote, "load in stock") {
		t.Errorf("the quote %q is not of the span that took the time", a.Quote)
	}
	if twice := read(t, normal, incident, incident).Compare(broke); !slices.Equal(twice, found) {
		t.Errorf("with a file read twice: got %+v, want %+v", twice, found)
	}
	if set := read(t, normal); set.Covers(broke) || !set.Covers(time.Time{}) || len(set.Compare(broke)) > 0 {
		t.Error("spans from days before were judged")
	}
}

func TestErrorsWithNoNormalPeriodAreALead(t *testing.T) {
	found := read(t, newShop(1).run(broke, 60, fault{failing: "stock"}).otlp()).Compare(broke)
	if len(found) != 1 || found[0].Service != "stock" || found[0].Strength >= anomaly.Convincing || !found[0].Onset.IsZero() {
		t.Errorf("got %+v, want one lead, in stock", found)
	}
}

func TestUsualErrorsAreNoNews(t *testing.T) {
	usual := fault{failing: "stock", share: 0.3}
	found := read(t, newShop(1).run(broke.AddDate(0, 0, -1), 100, usual).run(broke, 100, usual).otlp()).Compare(broke)
	if len(found) > 0 {
		t.Errorf("got %+v", found)
	}
}

func TestWithoutClientSpansACalleeIsStillNotItsCallersFault(t *testing.T) {
	s := newShop(1).incident(fault{busy: "ledger"})
	above := map[uint64]uint64{}
	s.spans = slices.DeleteFunc(s.spans, func(sp fakeSpan) bool {
		above[sp.id] = sp.parent
		return sp.kind == 3
	})
	for i, sp := range s.spans {
		if sp.kind == 2 {
			s.spans[i].parent = above[sp.parent]
		}
	}
	s.skew = map[string]time.Duration{"ledger": 5 * time.Second}
	blames(t, read(t, s.otlp()).Compare(broke), "ledger", anomaly.SlowSelf)
}

func TestACalleeThatSendsNoSpans(t *testing.T) {
	s := newShop(1).incident(fault{busy: "ledger"})
	s.spans = slices.DeleteFunc(s.spans, func(sp fakeSpan) bool { return sp.service == "ledger" })
	file := strings.ReplaceAll(s.otlp(), `"call ledger",`,
		`"SELECT","attributes":[{"key":"server.address","value":{"stringValue":"postgres.shop.svc.cluster.local"}}],`)
	if a := blames(t, read(t, file).Compare(broke), "postgres", anomaly.SlowLink); a.Caller != "payment" {
		t.Errorf("the caller is %q", a.Caller)
	}
}

func TestCalls(t *testing.T) {
	s := newShop(1).run(broke, 3, fault{})
	var got []string
	for _, c := range read(t, s.otlp()).Calls() {
		got = append(got, fmt.Sprintf("%s>%s %d at %s", c.Caller, c.Callee, c.Count, s.spans[c.Line-1].name))
	}
	want := []string{
		"checkout>cart 3 at call cart", "checkout>payment 3 at call payment", "checkout>stock 3 at call stock",
		"payment>ledger 3 at call ledger", "web>cart 3 at call cart", "web>checkout 3 at call checkout",
	}
	if !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
	var empty traces.Set
	if empty.Calls() != nil || empty.Compare(broke) != nil {
		t.Error("an empty set says something")
	}
}

func BenchmarkReadAndCompare(b *testing.B) {
	for _, requests := range []int{500, 5000} {
		s := newShop(1).run(broke.AddDate(0, 0, -1), requests*4/5, fault{}).run(broke, requests/5, fault{distant: "cart"})
		file := s.otlp()
		b.Run(fmt.Sprint(len(s.spans), " spans"), func(b *testing.B) {
			b.SetBytes(int64(len(file)))
			for b.Loop() {
				read(b, file).Compare(broke)
			}
		})
	}
}
