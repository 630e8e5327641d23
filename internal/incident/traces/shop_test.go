package traces_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	"github.com/casebook/casebook/internal/incident/traces"
)

// broke is when the shop's faults begin.
var broke = time.Date(2026, 3, 1, 10, 0, 0, 0, time.UTC)

// callees is an invented shop.
var callees = map[string][]string{
	"web":      {"cart", "checkout"},
	"checkout": {"cart", "stock", "payment"},
	"payment":  {"ledger"},
}

// A fault names the service in which each thing goes wrong, if it does.
type fault struct {
	busy, distant, starved, failing, down, hasty string
	// share is how many requests are affected. Zero means all.
	share float64
}

type fakeSpan struct {
	trace, id, parent uint64
	service, name     string
	kind              int
	start             time.Time
	took              time.Duration
	failed            bool
}

type shop struct {
	*rand.Rand
	spans []fakeSpan
	// bare leaves out kinds, and skew sets each service's clock off.
	bare bool
	skew map[string]time.Duration
}

func newShop(seed uint64) *shop { return &shop{Rand: rand.New(rand.NewPCG(seed, 7))} }

// about returns a noisy duration, now and then far longer than d.
func (s *shop) about(d time.Duration) time.Duration {
	if s.IntN(50) == 0 {
		d *= 40
	}
	return time.Duration(float64(d) * math.Exp(s.NormFloat64()/2)).Truncate(time.Microsecond)
}

// run serves n requests, one a second.
func (s *shop) run(from time.Time, n int, f fault) *shop {
	for i := range n {
		now := f
		if f.share > 0 && s.Float64() > f.share {
			now = fault{}
		}
		s.serve("web", s.Uint64(), 0, from.Add(time.Duration(i)*time.Second), now)
	}
	return s
}

// incident has a minute of health and two of a fault.
func (s *shop) incident(f fault) *shop {
	return s.run(broke.Add(-time.Minute), 60, fault{}).run(broke, 120, f)
}

func (s *shop) serve(service string, trace, parent uint64, at time.Time, f fault) (end time.Time, failed bool) {
	entry := fakeSpan{trace, s.Uint64(), parent, service, fmt.Sprintf("GET /%s/%d", service, s.IntN(1000)), 2, at, 0, false}
	work := fakeSpan{trace, s.Uint64(), entry.id, service, "load", 1, at, s.about(3 * time.Millisecond), service == f.failing}
	if service == f.busy {
		work.took += 800 * time.Millisecond
	}
	end, failed = at.Add(work.took), work.failed
	for _, callee := range callees[service] {
		if failed || service == f.hasty {
			break
		}
		call := fakeSpan{trace, s.Uint64(), entry.id, service, "call " + callee, 3, end, 0, true}
		end = end.Add(s.about(time.Millisecond))
		if callee == f.distant || callee == f.starved || service == f.starved {
			end = end.Add(400 * time.Millisecond)
		}
		if callee != f.down {
			end, call.failed = s.serve(callee, trace, call.id, end, f)
		}
		call.took, failed = end.Sub(call.start), call.failed
		s.spans = append(s.spans, call)
	}
	entry.took, entry.failed = end.Sub(at), failed
	s.spans = append(s.spans, work, entry)
	return end, failed
}

// otlp writes one request a line, with one span in each.
func (s *shop) otlp() string {
	var b strings.Builder
	for _, sp := range s.spans {
		start, status := sp.start.Add(s.skew[sp.service]), "{}"
		if sp.failed {
			status = `{"code":2,"message":"no luck with password=hunter2"}`
		}
		if s.bare {
			sp.kind = 0
		}
		fmt.Fprintf(&b, `{"resourceSpans":[{"resource":{"attributes":[{"key":"service.name","value":{"stringValue":%q}}]},`+
			`"scopeSpans":[{"spans":[{"traceId":"%032x","spanId":"%016x","parentSpanId":"%016x","name":%q,"kind":%d,`+
			`"startTimeUnixNano":"%d","endTimeUnixNano":"%d","status":%s}]}]}]}`+"\n",
			sp.service, sp.trace, sp.id, sp.parent, sp.name, sp.kind, start.UnixNano(), start.Add(sp.took).UnixNano(), status)
	}
	return b.String()
}

// jaeger writes one document, with each span on the line that otlp gives it.
func (s *shop) jaeger() string {
	var lines []string
	for _, sp := range s.spans {
		message := ""
		if sp.failed {
			message = "no luck with password=hunter2"
		}
		lines = append(lines, fmt.Sprintf(`{"spans":[{"traceID":"%x","spanID":"%x","operationName":%q,"processID":"p1",`+
			`"references":[{"refType":"CHILD_OF","spanID":"%x"}],"startTime":%d,"duration":%d,"tags":[{"key":"span.kind","value":%q},`+
			`{"key":"error","value":%t},{"key":"otel.status_description","value":%q}]}],"processes":{"p1":{"serviceName":%q}}}`,
			sp.trace, sp.id, sp.name, sp.parent, sp.start.UnixMicro(), sp.took.Microseconds(),
			[]string{"", "internal", "server", "client"}[sp.kind], sp.failed, message, sp.service))
	}
	return `{"data":[` + strings.Join(lines, ",\n") + `],"errors":null}`
}

func read(tb testing.TB, files ...string) *traces.Set {
	tb.Helper()
	var set traces.Set
	for _, file := range files {
		if err := set.Read(tb.Context(), "traces.json", strings.NewReader(file)); err != nil {
			tb.Fatal(err)
		}
	}
	return &set
}
