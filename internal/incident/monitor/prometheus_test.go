package monitor_test

import (
	"fmt"
	"io"
	"math"
	"net/http"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promhttp"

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

// native has only a native histogram. Before each scrape it serves three requests in half a second each, and fails a fourth.
func native() monitortest.Target {
	registry := prometheus.NewRegistry()
	timer := prometheus.NewHistogramVec(prometheus.HistogramOpts{Name: "http_server_request_duration_seconds", NativeHistogramBucketFactor: 1.1}, []string{"code"})
	registry.MustRegister(timer)
	return monitortest.Target{Job: "native", Namespace: "native", Handler: http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		for _, code := range []string{"200", "200", "200", "503"} {
			timer.WithLabelValues(code).Observe(0.5)
		}
		promhttp.HandlerFor(registry, promhttp.HandlerOpts{}).ServeHTTP(w, r)
	})}
}

func TestRealPrometheus(t *testing.T) {
	t.Parallel()
	shop, now := monitortest.NewShop(), time.Now().Truncate(time.Second)
	server := monitor.Prometheus(monitortest.Prometheus(t, append(shop.Targets(), cluster(t, now), native())...)+"/api/v1/", noEnv)
	read := func(t *testing.T, matcher string, from, to time.Time) map[string][]metrics.Series {
		all, step := map[string][]metrics.Series{}, monitor.Step(from, to)
		survey := monitor.Survey{Templates: builtIn(t), Covered: builtIn(t), Matcher: must(monitor.ParseMatcher(matcher))(t), From: from, To: to, Step: step}
		for _, q := range must(server.Plan(t.Context(), survey))(t) {
			all[q.Name] = must(server.Range(t.Context(), q, from, to, step))(t).Series
		}
		return all
	}

	t.Run("the shop goes bad", func(t *testing.T) {
		checkShop(t, read(t, "namespace=shop", shop.Start, now))
	})

	t.Run("every built-in query", func(t *testing.T) {
		all := read(t, `namespace="other"`, now.Add(-time.Minute), now)
		later := time.Now() // Prometheus stamps this one itself
		stamped := read(t, `job="search"`, later, later)
		all["up"], all["replica_up"] = stamped["up"], stamped["replica_up"]
		for len(all["native_errors"]) == 0 && time.Since(later) < time.Minute { // a rate needs a second scrape
			time.Sleep(200 * time.Millisecond)
			for name, found := range read(t, `job="native"`, time.Now(), time.Now()) {
				if strings.HasPrefix(name, "native_") {
					all[name] = found
				}
			}
		}
		if rate := all["native_requests"]; len(rate) != 1 || rate[0].Points[0].Value <= 0 {
			t.Errorf("native_requests: got %v", rate)
		}
		checkMeasured(t, all)
	})

	t.Run("metrics that no query knows", func(t *testing.T) {
		for job, want := range map[string]string{
			"mailer":  "mailer mail_queue_length=12, mailer mail_send_duration_seconds_mean=2, mailer mail_send_error_ratio=0.25, mailer mail_send_request_rate=4",
			"sorter":  "sorter parcels_error_ratio=0.2, sorter parcels_request_rate=5",
			"traefik": "traefik>web traefik_service_error_ratio=0.25, traefik>web traefik_service_request_rate=8",
		} {
			if got := firstValues(read(t, `namespace="other",job="`+job+`"`, now.Add(-time.Minute), now)); got != want {
				t.Errorf("got %q, want %q", got, want)
			}
		}
	})

	t.Run("matchers", func(t *testing.T) {
		if got := len(read(t, "", now, time.Now())); got < len(builtIn(t)) {
			t.Errorf("with no matcher, %d queries ran", got)
		}
		for name, found := range read(t, `job!~'.*|"\} or up\{$interval'`, now, now) {
			if found != nil {
				t.Errorf("%s escaped its matcher: %v", name, found[0].Name)
			}
		}
	})

	t.Run("mistakes", func(t *testing.T) {
		checkMistakes(t, server, shop.Start, now)
	})
}

// firstValues lists each series, after its caller if it has one.
func firstValues(all map[string][]metrics.Series) string {
	var got []string
	for _, found := range all {
		for _, s := range found {
			whose := strings.TrimPrefix(metrics.CallerOf(s)+">"+s.Labels["service"], ">")
			got = append(got, fmt.Sprint(whose, " ", s.Metric, "=", math.Round(s.Points[0].Value*1000)/1000))
		}
	}
	slices.Sort(got)
	return strings.Join(got, ", ")
}

func checkShop(t *testing.T, all map[string][]metrics.Series) {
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
}

func checkMistakes(t *testing.T, server *monitor.Metrics, from, to time.Time) {
	if m, err := server.Range(t.Context(), monitor.Query{Expression: "misspelt"}, from, to, time.Minute); err != nil || m.Series != nil {
		t.Errorf("an unknown metric: %v, %v", m, err)
	}
	for want, step := range map[string]time.Duration{"parse error": time.Minute, "use a longer one": time.Millisecond} {
		if _, err := server.Range(t.Context(), monitor.Query{Expression: "sum("}, from, to, step); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func checkMeasured(t *testing.T, all map[string][]metrics.Series) {
	for _, template := range builtIn(t) {
		if template.Name == "native_requests" {
			continue // it depends on how long the test has run
		}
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
	"up":                         "search=1",
	"http_requests":              "go=10 java=4 node=2 otel=5 pair=8",
	"http_errors":                "go=0.1 java=0.25 node=0 otel=0.2 pair=0.25",
	"http_latency":               "java=0.95",
	"http_latency_mean":          "java=0.5 pair=1.05",
	"http_latency_ms":            "node=0.095",
	"grpc_requests":              "rpc=10",
	"grpc_errors":                "rpc=0.2",
	"grpc_latency":               "rpc=1.9",
	"process_cpu":                "go=0.5",
	"process_memory":             "go=1000",
	"process_restarts":           "go=1.7723592e+09",
	"replica_up":                 "search=1",
	"probe":                      "cache=0",
	"replica_errors":             "pair=0 pair=0.5",
	"replica_latency":            "pair=0.1 pair=2",
	"native_errors":              "native=0.25",
	"native_latency":             "native=0.5",
	"http_latency_mean_ms":       "node=0.05",
	"postgres_up":                "pg=1",
	"postgres_connections":       "pg=0.9",
	"postgres_locks":             "pg=3",
	"postgres_deadlocks":         "pg=0.1",
	"postgres_transactions":      "pg=75",
	"postgres_requests":          "pg=30",
	"mysql_up":                   "my=1",
	"mysql_connections":          "my=0.5",
	"mysql_rejected_connections": "my=2",
	"mysql_row_locks":            "my=4",
	"mysql_table_locks":          "my=0.5",
	"mysql_running":              "my=6",
	"mysql_slow_queries":         "my=0.25",
	"mysql_requests":             "my=80",
	"redis_up":                   "kv=0",
	"redis_connections":          "kv=0.25",
	"redis_rejected_connections": "kv=1",
	"redis_memory":               "kv=0.75",
	"redis_evictions":            "kv=7",
	"redis_latency":              "kv=0.002",
	"memcached_up":               "mc=1",
	"memcached_connections":      "mc=0.125",
	"memcached_evictions":        "mc=9",
	"mongodb_up":                 "docs=1",
	"elasticsearch_up":           "index=0",
	"rabbitmq_up":                "broker=1",
	"rabbitmq_backlog":           "broker=500",
	"kafka_backlog":              "billing=70",
	"nginx_up":                   "edge=1",
	"nginx_requests":             "edge=40",
	"haproxy_up":                 "lb=1",
	"haproxy_requests":           "lb=20",
	"ingress_errors":             "ingress=0.3",
	"haproxy_errors":             "lb=0.2",
	"haproxy_servers":            "lb=2",
	"envoy_errors":               "gate=0.1",
	"host_cpu":                   "box=0.75",
	"host_memory":                "box=0.9",
	"host_disk":                  "box=0.95",
	"span_requests":              "tempo=3 traced=8",
	"span_errors":                "tempo=0 traced=0.25",
	"span_latency":               "tempo=0.95",
	"span_latency_ms":            "traced=0.19",
	"span_calls":                 "traced=7",
	"istio_requests":             "cart-v1=10",
	"istio_errors":               "cart-v1=0.3",
	"istio_latency":              "cart-v1=0.38",
	"istio_caller_errors":        "cart=1",
	"istio_calls":                "cart-v1=10",
	"container_cpu":              "backup=1 cart-proxy=0.75 db=2 log-agent=3",
	"container_throttling":       "db=0.4",
	"container_memory":           "db=2000",
	"container_drops":            "db=3",
	"pod_restarts":               "cart-proxy=0 db=0.96",
	"pod_oom_kills":              "cart-proxy=0 db=1",
	"pod_start_failures":         "cart-proxy=0 db=1",
	"deployment_ready":           "cart=0.5",
	"statefulset_ready":          "db=0",
	"node_ready":                 "node-a=1",
}

func TestStep(t *testing.T) {
	for span, want := range map[time.Duration]time.Duration{0: 15 * time.Second, 3 * time.Hour: 15 * time.Second, 4 * time.Hour: 30 * time.Second, 24 * time.Hour: 2 * time.Minute} {
		if got := monitor.Step(time.Time{}, time.Time{}.Add(span)); got != want {
			t.Errorf("%s: got %s, want %s", span, got, want)
		}
	}
}
