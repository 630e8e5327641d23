package monitor_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/casebook/casebook/internal/dev/monitortest"
	"github.com/casebook/casebook/internal/incident/monitor"
	"github.com/casebook/casebook/internal/incident/traces"
)

func TestTheRealJaeger(t *testing.T) {
	// For ten minutes web calls cart, which calls a ledger that sends no spans and,
	// in the last three, is down.
	const requests = 600
	onset, end := start.Add(7*time.Minute), start.Add(10*time.Minute)
	var spans []monitortest.Span
	for i := range requests {
		at, tags := start.Add(time.Duration(i)*time.Second+time.Millisecond), map[string]string{"service.peer.name": "ledger", "rpc.response.status_code": "OK"}
		if at.After(onset) {
			tags["rpc.response.status_code"] = "UNAVAILABLE"
		}
		for depth, s := range []monitortest.Span{
			{Service: "web", Kind: "SERVER"}, {Service: "web", Kind: "CLIENT"}, {Service: "cart", Kind: "SERVER"}, {Service: "cart", Kind: "CLIENT", Tags: tags},
		} {
			s.Trace, s.ID, s.Parent, s.Start, s.Duration = i+1, depth+1, depth, at, time.Duration(10-depth)*time.Millisecond
			spans = append(spans, s)
		}
	}
	url := monitortest.Jaeger(t, spans)
	jaeger := monitor.Jaeger(url+"/search", noEnv)

	for _, service := range []string{"web", "unknown to Jaeger"} {
		var set traces.Set
		sample := must(jaeger.Read(t.Context(), &set, service, start, end))(t)
		if sample.Traces != requests || set.Len() != len(spans) || sample.Sampled || len(sample.Warnings) > 0 {
			t.Errorf("%s: got %+v with %d spans", service, sample, set.Len())
		}
		if found := set.Compare(onset); len(found) == 0 || found[0].Service != "ledger" {
			t.Errorf("%s: got %+v", service, found)
		}
		if calls := set.Calls(); len(calls) != 2 || calls[1].Callee != "cart" || calls[1].File != fmt.Sprintf("%s/trace/%016x", url, 1) {
			t.Errorf("%s: got %+v", service, calls)
		}
	}
	if sample := must(jaeger.Read(t.Context(), new(traces.Set), "web", start, start.Add(time.Hour)))(t); !sample.Sampled || sample.Traces != 4*50 {
		t.Errorf("with long periods: got %+v", sample)
	}
	if sample := must(jaeger.Read(t.Context(), new(traces.Set), "web", end, end.Add(time.Hour)))(t); sample.Traces != 0 {
		t.Errorf("after the last trace: got %+v", sample)
	}
	if _, err := monitor.Jaeger(url+"/elsewhere", noEnv).Read(t.Context(), new(traces.Set), "web", start, end); err == nil || !strings.Contains(err.Error(), "--jaeger") {
		t.Errorf("with a wrong path: got %v", err)
	}
}
