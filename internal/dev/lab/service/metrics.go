package main

import (
	"context"
	"database/sql"
	"errors"
	"net"
	"strconv"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promauto"
)

// metrics differ from service to service, as they do where several teams wrote them.
type metrics struct {
	registry *prometheus.Registry
	served   func(route string, status int, took time.Duration)
	called   func(peer string, status int, err error, took time.Duration)
	ranJob   func(err error, took time.Duration)
	pending  prometheus.Gauge
}

func newMetrics(service, version string, db *sql.DB) *metrics {
	m := &metrics{registry: prometheus.NewRegistry(), called: func(string, int, error, time.Duration) {}}
	m.registry.MustRegister(collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	with := promauto.With(m.registry)
	histogram := func(name string, perSecond float64, labels ...string) *prometheus.HistogramVec {
		var buckets []float64
		for _, seconds := range []float64{.025, .05, .1, .25, .5, 1, 2.5, 5} {
			buckets = append(buckets, seconds*perSecond)
		}
		return with.NewHistogramVec(prometheus.HistogramOpts{Name: name, Buckets: buckets}, labels)
	}

	switch service {
	case "portal", "bookings": // OpenTelemetry's current names
		with.NewGauge(prometheus.GaugeOpts{Name: "target_info", ConstLabels: prometheus.Labels{"service_version": version}}).Set(1)
		server := histogram("http_server_request_duration_seconds", 1, "http_route", "http_response_status_code")
		m.served = func(route string, status int, took time.Duration) {
			server.WithLabelValues(route, strconv.Itoa(status)).Observe(took.Seconds())
		}
	case "accounts": // OpenTelemetry's older names
		server := histogram("http_server_duration_milliseconds", 1000, "http_route", "http_status_code")
		m.served = func(route string, status int, took time.Duration) {
			server.WithLabelValues(route, strconv.Itoa(status)).Observe(float64(took.Milliseconds()))
		}
	case "quotes":
		requests := with.NewCounterVec(prometheus.CounterOpts{Name: "http_requests_total"}, []string{"handler", "code"})
		server := histogram("http_request_duration_milliseconds", 1000, "handler")
		m.served = func(route string, status int, took time.Duration) {
			requests.WithLabelValues(route, strconv.Itoa(status)).Inc()
			server.WithLabelValues(route).Observe(float64(took.Milliseconds()))
		}
	case "dispatcher":
		m.pending = with.NewGauge(prometheus.GaugeOpts{Name: "dispatch_pending_shipments"})
		jobs := with.NewCounterVec(prometheus.CounterOpts{Name: "dispatch_jobs_total"}, []string{"result"})
		duration := histogram("dispatch_job_duration_seconds", 1)
		m.ranJob = func(err error, took time.Duration) {
			result := "success"
			if err != nil {
				result = "failure"
			}
			jobs.WithLabelValues(result).Inc()
			duration.WithLabelValues().Observe(took.Seconds())
		}
	}

	switch service {
	case "bookings":
		m.registry.MustRegister(collectors.NewDBStatsCollector(db, "parcel"))
	case "portal":
		client := histogram("http_client_request_duration_seconds", 1, "server_address", "server_port", "http_response_status_code", "error_type")
		m.called = func(peer string, status int, err error, took time.Duration) {
			host, port, _ := net.SplitHostPort(peer)
			code, failure := strconv.Itoa(status), ""
			switch {
			case errors.Is(err, context.DeadlineExceeded):
				code, failure = "", "timeout"
			case err != nil:
				code, failure = "", "*net.OpError"
			case status >= 400:
				failure = code
			}
			client.WithLabelValues(host, port, code, failure).Observe(took.Seconds())
		}
	}
	return m
}
