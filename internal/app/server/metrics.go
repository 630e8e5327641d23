package server

import (
	"strconv"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promauto"
	"github.com/prometheus/client_golang/prometheus/promhttp"

	"github.com/casebook/casebook/sessions"
)

// metrics count work. No label takes its value from a case.
type metrics struct {
	registry *prometheus.Registry
	requests *prometheus.CounterVec
	runs     *prometheus.HistogramVec
}

func newMetrics(q *queue) *metrics {
	registry := prometheus.NewRegistry()
	registry.MustRegister(collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	add := promauto.With(registry)
	add.NewGaugeFunc(prometheus.GaugeOpts{Name: "casebook_queue_sessions", Help: "Sessions that are waiting or running."},
		func() float64 { return float64(q.size()) })
	add.NewGauge(prometheus.GaugeOpts{Name: "casebook_queue_limit_sessions", Help: "The size at which the queue refuses new work."}).Set(float64(q.limit))
	return &metrics{
		registry: registry,
		requests: add.NewCounterVec(prometheus.CounterOpts{Name: "casebook_requests_total", Help: "Requests that were answered."}, []string{"operation", "code"}),
		runs: add.NewHistogramVec(prometheus.HistogramOpts{
			Name: "casebook_run_duration_seconds", Help: "Runs of a session, by how they ended.", Buckets: prometheus.ExponentialBuckets(0.01, 4, 9),
		}, []string{"kind", "status"}),
	}
}

func (m *metrics) answered(operation string, status int) {
	m.requests.WithLabelValues(operation, strconv.Itoa(status)).Inc()
}

func (m *metrics) ended(state *sessions.SessionArtifactContext, took time.Duration) {
	m.runs.WithLabelValues(state.Start.Kind, string(state.Status)).Observe(took.Seconds())
}

func (m *metrics) serve(c *call) error {
	promhttp.HandlerFor(m.registry, promhttp.HandlerOpts{}).ServeHTTP(c.w, c.Request)
	return nil
}
