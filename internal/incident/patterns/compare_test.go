package patterns_test

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/casebook/casebook/internal/incident/anomaly"
	"github.com/casebook/casebook/internal/incident/patterns"
)

// broke is when the shop's faults begin.
var broke = time.Date(2026, 3, 1, 10, 0, 0, 0, time.UTC)

// healthy is one request to an invented shop: each line's service and text.
var healthy = []string{
	"web INFO request for basket {n} by {name} arrived",
	"cart INFO loading basket {n}",
	"stock INFO counted {n} items",
	"stock INFO reserved {n} items",
	"cart INFO priced at {n}.50",
	"cart INFO priced at {n}.50",
	"web INFO answered in {n}ms",
}

// but returns healthy with n lines from at replaced.
func but(at, n int, lines ...string) []string {
	return slices.Replace(slices.Clone(healthy), at, at+n, lines...)
}

type shop struct {
	*rand.Rand
	logs map[string][]string
	// anonymous leaves out the ids of requests.
	anonymous bool
}

func newShop() *shop {
	return &shop{Rand: rand.New(rand.NewPCG(1, 7)), logs: map[string][]string{}}
}

// run serves n requests, one a second, each of them one of flows.
func (s *shop) run(from time.Time, n int, flows ...[]string) *shop {
	people := []string{"ada", "bo", "cy", "di", "eve", "flo"}
	for i := range n {
		id := fmt.Sprintf(" trace_id=%032x", s.Uint64())
		if s.anonymous {
			id = ""
		}
		for step, line := range flows[s.IntN(len(flows))] {
			service, line, _ := strings.Cut(line, " ")
			line = strings.NewReplacer("{n}", fmt.Sprint(s.IntN(900)), "{name}", people[s.IntN(len(people))]).Replace(line)
			at := from.Add(time.Duration(i)*time.Second + time.Duration(step)*time.Millisecond)
			s.logs[service] = append(s.logs[service], at.Format("2006-01-02T15:04:05.000000000Z ")+line+id)
		}
	}
	return s
}

// incident has a minute of health and two of flows.
func (s *shop) incident(flows ...[]string) *shop {
	return s.run(broke.Add(-time.Minute), 60, healthy).run(broke, 120, flows...)
}

func (s *shop) mine(tb testing.TB) *patterns.Miner {
	tb.Helper()
	var m patterns.Miner
	for _, service := range slices.Sorted(maps.Keys(s.logs)) {
		if err := m.Read(tb.Context(), service+".log", service, strings.NewReader(strings.Join(s.logs[service], "\n"))); err != nil {
			tb.Fatal(err)
		}
	}
	return &m
}

func convincing(found []anomaly.Anomaly) []anomaly.Anomaly {
	return slices.DeleteFunc(slices.Clone(found), func(a anomaly.Anomaly) bool { return a.Strength < anomaly.Convincing })
}

// accused is the service that an anomaly counts against: the callee, if it is about a call.
func accused(a anomaly.Anomaly) string {
	if a.Outbound {
		return a.Peer.Name
	}
	return a.Service
}

func TestOnlyTheOriginHasTroubleOfItsOwn(t *testing.T) {
	for _, c := range []struct {
		name    string
		flows   [][]string
		service string
		kind    anomaly.Kind
		says    string
	}{
		{
			"a new error", [][]string{healthy, but(3, 0, "stock ERROR shelf {n} is corrupt, password=hunter2")},
			"stock", anomaly.NewPattern, "it logged “shelf",
		},
		{
			"callers that repeat it in their own words",
			[][]string{but(3, 4, "stock ERROR shelf {n} is corrupt", "cart ERROR no price today", "web FATAL sorry")},
			"stock", anomaly.NewPattern, "120 times, and nowhere earlier in its log",
		},
		{
			"a chain of failed calls",
			[][]string{but(2, 5, "cart ERROR dial tcp stock:8080: connection refused", "web ERROR GET http://cart/basket returned 503")},
			"stock", anomaly.NewPattern, "connection refused",
		},
		{
			"a callee with no log", [][]string{but(2, 5, "cart ERROR lookup db-2 on 192.0.2.53:53: no such host")},
			"db-2", anomaly.NewPattern, "no such host",
		},
		{"a skipped line", [][]string{but(3, 1)}, "stock", anomaly.BrokenFlow, "left out its usual line “reserved"},
		{"a skipped first line", [][]string{but(2, 1)}, "stock", anomaly.BrokenFlow, "left out its usual line “counted"},
		{"one of two like lines", [][]string{but(5, 1)}, "cart", anomaly.BrokenFlow, "the second of its usual lines"},
		{"a silent end", [][]string{but(3, 4), but(3, 4), but(3, 4), but(3, 4), {"stock INFO alive"}}, "stock", anomaly.BrokenFlow, "the log ends with it"},
	} {
		t.Run(c.name, func(t *testing.T) {
			s := newShop().incident(c.flows...)
			m := s.mine(t)
			m.Know("db-1", "db-2")
			found := m.Compare(broke)
			sure := convincing(found)
			i := slices.IndexFunc(sure, func(a anomaly.Anomaly) bool { return a.Kind == c.kind && accused(a) == c.service })
			if i < 0 || slices.ContainsFunc(sure, func(a anomaly.Anomaly) bool { return !a.Outbound && a.Service != c.service }) {
				t.Fatalf("want %s in %s alone, got %+v", c.kind, c.service, found)
			}
			a := sure[i]
			if !strings.Contains(a.What, c.says) || a.Onset.Sub(broke).Abs() > 5*time.Second || strings.Contains(a.What+a.Quote, "hunter2") {
				t.Errorf("got %+v, want %q from %v", a, c.says, broke)
			}
			if line := s.logs[strings.TrimSuffix(a.File, ".log")][a.Line-1]; !strings.HasSuffix(line, a.Quote[len(a.Quote)-20:]) {
				t.Errorf("%s:%d is %q, not %q", a.File, a.Line, line, a.Quote)
			}
			for _, paged := range []time.Time{{}, broke.Add(time.Minute), broke.Add(10 * time.Minute)} {
				if got := m.Compare(paged); !slices.Equal(got, found) {
					t.Errorf("paged at %v: got %+v, want %+v", paged, got, found)
				}
			}
		})
	}
}

func TestWhatIsNotConvincing(t *testing.T) {
	yesterday := broke.AddDate(0, 0, -1)
	usual := but(3, 0, "stock ERROR no shelf for {name}")
	tail := newShop().incident(healthy)
	tail.logs["stock"] = tail.logs["stock"][:130]
	for name, s := range map[string]*shop{
		"health":                     newShop().incident(healthy),
		"an error that always comes": newShop().run(yesterday, 60, healthy, usual).run(broke, 120, healthy, usual),
		"new routine lines":          newShop().incident(but(3, 0, "stock INFO retries: 0 failed, timeout=30, error=none")),
		"another routine path":       newShop().incident(but(3, 1, "stock INFO nothing to reserve")),
		"other requests":             newShop().incident([]string{"web INFO showed the front page", "stock INFO listed offers"}),
		"a log that ends early":      tail,
		"errors with no normal time": newShop().run(broke, 120, usual),
		"another service's habit": newShop().run(yesterday, 60, but(1, 0, "web ERROR no instances available for cart")).
			run(broke, 120, healthy, but(2, 0, "cart ERROR no instances available for stock")),
	} {
		if sure := convincing(s.mine(t).Compare(broke)); len(sure) > 0 {
			t.Errorf("%s: %+v", name, sure)
		}
	}
}

func TestAFailedCallIsAboutItsPeer(t *testing.T) {
	for line, want := range map[string]anomaly.Peer{
		"cart ERROR dial tcp 192.0.2.7:80: connection refused":  {Address: "192.0.2.7:80"},
		"web ERROR cannot show cart contents: connection reset": {},
	} {
		sure := convincing(newShop().incident(but(2, 5, line)).mine(t).Compare(broke))
		if len(sure) == 0 || !sure[0].Outbound || sure[0].Peer != want {
			t.Errorf("%s: got %+v, want a call to %+v", line, sure, want)
		}
	}
}

func TestASurgeInALogOfNothingButErrors(t *testing.T) {
	s, failure := newShop(), []string{"stock ERROR shelf {n} is locked"}
	s.anonymous = true
	for minute := range 20 {
		s.run(broke.Add(time.Duration(minute-20)*2*time.Minute), 1, failure)
	}
	sure := convincing(s.run(broke, 120, failure).mine(t).Compare(broke))
	if len(sure) != 1 || sure[0].Kind != anomaly.SurgingPattern || !sure[0].Onset.Equal(broke) {
		t.Errorf("got %+v, want a surge from %v", sure, broke)
	}
}

func TestANewErrorShowsAmongErrorsThatAllDiffer(t *testing.T) {
	s := newShop()
	for i := range 120 {
		lines := []string{fmt.Sprintf("cart ERROR no basket for %c%c", 'a'+i/26, 'a'+i%26)}
		if i >= 60 {
			lines = append(lines, "stock ERROR no shelf for {name}")
		}
		s.run(broke.Add(time.Duration(i-60)*time.Second), 1, append(lines, "stock INFO done"))
	}
	found := s.mine(t).Compare(broke)
	if len(convincing(found)) != 1 || len(found) != 2 || !strings.Contains(found[0].What, "60 times") || !strings.Contains(found[1].What, "120 times") {
		t.Errorf("got %+v, want a new template in stock, and one that was always there in cart", found)
	}
}

func TestOneFatalLineIsEnough(t *testing.T) {
	s := newShop().run(broke.Add(-time.Minute), 60, healthy).run(broke, 1, []string{"stock panic: assignment to entry in nil map"})
	if sure := convincing(s.mine(t).Compare(broke)); len(sure) != 1 || sure[0].Service != "stock" {
		t.Errorf("got %+v", sure)
	}
}

func TestAddedLinesGiveTheSameAnswer(t *testing.T) {
	s := newShop().run(broke.Add(-time.Hour), 2000, healthy).incident(but(3, 1, "stock ERROR shelf {n} is corrupt"))
	var m patterns.Miner
	for service, lines := range s.logs {
		for _, line := range lines {
			stamp, line, _ := strings.Cut(line, " ")
			at, _ := time.Parse(time.RFC3339, stamp)
			m.Add(service, at, line, service+".log")
		}
	}
	want := s.mine(t).Compare(broke)
	for i := range want {
		want[i].Line = 0
	}
	if got := m.Compare(broke); len(got) == 0 || !slices.Equal(got, want) {
		t.Errorf("got %+v, want %+v", got, want)
	}
	if !m.Covers(broke) || m.Covers(broke.Add(8*time.Hour)) {
		t.Error("Covers does not follow the times of the lines")
	}
}

func BenchmarkReadAndCompare(b *testing.B) {
	for _, requests := range []int{2000, 20000} {
		s := newShop().run(broke.AddDate(0, 0, -1), requests*19/20, healthy).run(broke, requests/20, but(3, 1, "stock ERROR shelf {n} is corrupt"))
		b.Run(fmt.Sprint(requests*len(healthy), " lines"), func(b *testing.B) {
			for b.Loop() {
				s.mine(b).Compare(broke)
			}
		})
	}
}

func TestAServiceIsDownOnlyIfItDoesNotStartAgain(t *testing.T) {
	for _, restarts := range []bool{false, true} {
		s := newShop().incident(healthy).run(broke.Add(-time.Hour), 1, []string{"mail INFO listening on :25"}).run(broke, 1, []string{"mail INFO shutting down"})
		if restarts {
			s.run(broke.Add(time.Second), 1, []string{"mail INFO listening on :25"})
		}
		if sure := convincing(s.mine(t).Compare(broke)); (len(sure) == 1 && sure[0].Symptom == anomaly.Down) == restarts {
			t.Errorf("restarts is %t: got %+v", restarts, sure)
		}
	}
}

func TestAnErrorCountsWhereverItsFieldStands(t *testing.T) {
	const slow, failed = `duration_ms=1500`, `err="Lock wait timeout exceeded"`
	for _, fields := range []string{slow + " " + failed, failed + " " + slow} {
		sure := convincing(newShop().incident(but(3, 0, `stock level=error msg="request failed" `+fields)).mine(t).Compare(broke))
		if len(sure) == 0 || sure[0].Symptom != anomaly.Locks || !strings.Contains(sure[0].What, "failed | Lock") {
			t.Errorf("%s: got %+v", fields, sure)
		}
	}
}
