package monitor_test

import (
	"fmt"
	"io"
	"math"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/casebook/casebook/internal/dev/monitortest"
	"github.com/casebook/casebook/internal/incident/metrics"
	"github.com/casebook/casebook/internal/incident/monitor"
)

func noEnv(string) string { return "" }

func must[T any](value T, err error) func(testing.TB) T {
	return func(tb testing.TB) T {
		tb.Helper()
		if err != nil {
			tb.Fatal(err)
		}
		return value
	}
}

func builtIn(t *testing.T) []monitor.Template {
	return must(monitor.ParseQueries(must(os.ReadFile("../../../skills/incident/queries.yaml"))(t)))(t)
}

// cluster exposes testdata/cluster.txt over the last five minutes. A value
// written as +N is a counter that gains N a second.
func cluster(t *testing.T, now time.Time) monitortest.Target {
	file := string(must(os.ReadFile("testdata/cluster.txt"))(t))
	return monitortest.Target{Job: "federate", Namespace: "other", Expose: func(w io.Writer) {
		for age := 300; age >= 0; age -= 30 {
			for line := range strings.Lines(file) {
				var name, written string
				var value float64
				if _, err := fmt.Sscan(line, &name, &written); err != nil || name == "#" {
					continue
				}
				if _, _ = fmt.Sscan(written, &value); written[0] == '+' {
					value *= float64(1000 - age)
				}
				fmt.Fprintln(w, name, value, now.UnixMilli()-1000*int64(age))
			}
		}
	}}
}

func TestRealPrometheus(t *testing.T) {
	t.Parallel()
	shop, now := monitortest.NewShop(), time.Now().Truncate(time.Second)
	server := monitor.Prometheus(monitortest.Prometheus(t, append(shop.Targets(), cluster(t, now))...)+"/api/v1/", noEnv)
	read := func(t *testing.T, matcher string, from, to time.Time) map[string][]metrics.Series {
		all, step := map[string][]metrics.Series{}, monitor.Step(from, to)
		for _, q := range must(server.Plan(t.Context(), builtIn(t), must(monitor.ParseMatcher(matcher))(t), from, to, step))(t) {
			all[q.Name] = must(server.Range(t.Context(), q, from, to, step))(t).Series
		}
		return all
	}

	t.Run("the shop goes bad", func(t *testing.T) {
		all := read(t, "namespace=shop", shop.Start, now)
		if _, ran := all["istio_errors"]; ran || len(all["http_errors"]) != 4 {
			t.Fatalf("ran %d queries, and got %d series of errors", len(all), len(all["http_errors"]))
		}
		for _, s := range all["http_errors"] {
			want := map[string]float64{"ledger": 0.4, "checkout": 0.2, "storefront": 0.1}[s.Labels["service"]]
			if before, after := s.Points[20].Value, s.Points[len(s.Points)-1].Value; before > 0.01 || math.Abs(after-want) > 0.05 {
				t.Errorf("%s went from %v to %v, want %v", s.Name, before, after, want)
			}
		}
		if got := all["http_latency"][1]; got.Name != `latency_p95{job="ledger",namespace="shop",service="ledger"}` || got.Unit != "s" {
			t.Errorf("got %s in %q", got.Name, got.Unit)
		}
	})

	t.Run("every built-in query", func(t *testing.T) {
		all := read(t, `namespace="other"`, now.Add(-time.Minute), now)
		later := time.Now() // Prometheus stamps this one itself
		all["up"] = read(t, `job="search"`, later, later)["up"]
		checkMeasured(t, all)
	})

	t.Run("matchers", func(t *testing.T) {
		if got := len(read(t, "", now, time.Now())); got != len(builtIn(t)) {
			t.Errorf("with no matcher, %d queries ran", got)
		}
		for name, found := range read(t, `job!~'.*|"\} or up\{$interval'`, now, now) {
			if found != nil {
				t.Errorf("%s escaped its matcher: %v", name, found[0].Name)
			}
		}
	})

	t.Run("mistakes", func(t *testing.T) {
		if m, err := server.Range(t.Context(), monitor.Query{Expression: "misspelt"}, shop.Start, now, time.Minute); err != nil || m.Series != nil {
			t.Errorf("an unknown metric: %v, %v", m, err)
		}
		for want, step := range map[string]time.Duration{"parse error": time.Minute, "use a longer one": time.Millisecond} {
			if _, err := server.Range(t.Context(), monitor.Query{Expression: "sum("}, shop.Start, now, step); err == nil || !strings.Contains(err.Error(), want) {
				t.Errorf("got %v, want %q", err, want)
			}
		}
	})
}

func checkMeasured(t *testing.T, all map[string][]metrics.Series) {
	for _, template := range builtIn(t) {
		var got []string
		for _, s := range all[template.Name] {
			got = append(got, fmt.Sprint(s.Labels["service"], "=", math.Round(s.Points[len(s.Points)-1].Value*1000)/1000))
		}
		if slices.Sort(got); got == nil || strings.Join(got, " ") != measured[template.Name] {
			t.Errorf("%s: got %q, want %q", template.Name, got, measured[template.Name])
		}
	}
}

// measured is worked out from testdata/cluster.txt.
var measured = map[string]string{
	"up":                   "search=1",
	"http_requests":        "go=10 java=4 node=2 otel=5",
	"http_errors":          "go=0.1 java=0.25 node=0 otel=0.2",
	"http_latency":         "java=0.95",
	"http_latency_mean":    "java=0.5",
	"http_latency_ms":      "node=0.095",
	"grpc_requests":        "rpc=10",
	"grpc_errors":          "rpc=0.2",
	"grpc_latency":         "rpc=1.9",
	"process_cpu":          "go=0.5",
	"process_memory":       "go=1000",
	"process_restarts":     "go=0",
	"span_requests":        "tempo=3 traced=8",
	"span_errors":          "tempo=0 traced=0.25",
	"span_latency":         "tempo=0.95",
	"span_latency_ms":      "traced=0.19",
	"span_calls":           "traced=7",
	"istio_requests":       "cart-v1=10",
	"istio_errors":         "cart-v1=0.3",
	"istio_latency":        "cart-v1=0.38",
	"istio_caller_errors":  "cart=1",
	"istio_calls":          "cart-v1=10",
	"container_cpu":        "backup=1 cart-proxy=0.75 db=2 log-agent=3",
	"container_throttling": "db=0.4",
	"container_memory":     "db=2000",
	"container_drops":      "db=3",
	"pod_restarts":         "cart-proxy=0 db=1.2",
	"pod_oom_kills":        "cart-proxy=0 db=1",
	"pod_start_failures":   "cart-proxy=0 db=1",
	"deployment_ready":     "cart=0.5",
	"statefulset_ready":    "db=0",
	"node_ready":           "node-a=1",
}

func TestStep(t *testing.T) {
	for span, want := range map[time.Duration]time.Duration{0: 15 * time.Second, 3 * time.Hour: 15 * time.Second, 4 * time.Hour: 30 * time.Second, 24 * time.Hour: 2 * time.Minute} {
		if got := monitor.Step(time.Time{}, time.Time{}.Add(span)); got != want {
			t.Errorf("%s: got %s, want %s", span, got, want)
		}
	}
}
