package monitor

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/casebook/casebook/internal/incident/anomaly"
	"github.com/casebook/casebook/internal/incident/metrics"
)

// maxPoints is Prometheus's own limit for a series.
const maxPoints = 11_000

// metricOwners are the labels that may name a series' service, best first.
var metricOwners = []string{"service_name", "service", "app", "job"}

// Metrics is a client of Prometheus, or of a server with its query API.
type Metrics struct{ client }

// Prometheus takes its credentials from variables that start with PROMETHEUS_.
func Prometheus(url string, getenv func(string) string) *Metrics {
	return &Metrics{newClient("Prometheus", strings.TrimSuffix(strings.TrimRight(url, "/ "), "/api/v1"), getenv)}
}

// Step returns a step for a range: 15 seconds, or more to stay within 720 points.
func Step(from, to time.Time) time.Duration {
	const least = 15 * time.Second
	return max(least, (to.Sub(from)/720 + least - 1).Truncate(least))
}

// Range runs a query at each step from one time to another, both included.
// Each series gets the query's metric and unit, and a service label if any of
// its labels names one. No series is no error.
func (p *Metrics) Range(ctx context.Context, q Query, from, to time.Time, step time.Duration) (metrics.Matrix, error) {
	switch {
	case to.Before(from):
		return metrics.Matrix{}, errBackwards
	case step < time.Millisecond || to.Sub(from)/step > maxPoints:
		return metrics.Matrix{}, fmt.Errorf("a step of %s gives more than %d points; use a longer one", step, maxPoints)
	}
	ask := span(from, to)
	ask.Set("query", q.Expression)
	ask.Set("step", strconv.FormatFloat(step.Seconds(), 'f', -1, 64))
	body, err := p.get(ctx, "api/v1/query_range", ask)
	if err != nil {
		return metrics.Matrix{}, err
	}
	matrix, err := metrics.ReadMatrix(bytes.NewReader(body))
	if err != nil {
		return metrics.Matrix{}, errors.New(p.server.Quote(err.Error()))
	}
	matrix.Warnings = p.quote(matrix.Warnings)
	for i := range matrix.Series {
		s := &matrix.Series[i]
		if service := serviceOf(s.Labels, metricOwners); service != "" {
			s.Labels["service"], _, _ = strings.Cut(service, "@") // Traefik adds its provider
			if job := s.Labels["job"]; isProxy(q.Metric) && isProxy(job) && !isProxy(service) {
				s.Labels["caller"] = job // a proxy's series of a backend is of its calls to it
			}
		}
		if s.Unit = q.Unit; q.Metric != "" {
			s.Metric = q.Metric
		}
		s.Rename(s.Metric)
	}
	slices.SortStableFunc(matrix.Series, func(a, b metrics.Series) int { return strings.Compare(a.Name, b.Name) })
	return matrix, nil
}

func span(from, to time.Time) url.Values {
	return url.Values{"start": {from.UTC().Format(time.RFC3339Nano)}, "end": {to.UTC().Format(time.RFC3339Nano)}}
}

func isProxy(name string) bool { return anomaly.TechnologyNamed(name).Role == anomaly.Proxy }
