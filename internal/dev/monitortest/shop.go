// Package monitortest runs a small shop that goes bad, a real Prometheus that
// scrapes it, and a stand-in for Loki that holds its logs, all on loopback.
//
// The shop's storefront calls checkout and search, and checkout calls ledger.
// At the onset ledger becomes slow and starts to fail, and its callers follow.
// Each service stamps its own samples, so one scrape brings 45 minutes of history.
package monitortest

import (
	"fmt"
	"io"
	"math/rand/v2"
	"time"
)

// The services that a test is likely to name, and their namespace.
const (
	Culprit   = "ledger"
	Paged     = "storefront"
	Namespace = "shop"
)

const (
	history = 45 * time.Minute // Prometheus refuses samples over an hour old
	tick    = 15 * time.Second
)

// A Shop is the story that the metrics and the logs tell.
type Shop struct {
	// Start is the time of the first sample.
	Start time.Time
	// Onset and Recovery bound the fault. Either may be zero, for never.
	Onset, Recovery time.Time
}

// NewShop returns a shop that went bad ten minutes ago.
func NewShop() Shop {
	now := time.Now().UTC().Truncate(tick)
	return Shop{Start: now.Add(-history), Onset: now.Add(-10 * time.Minute)}
}

func (s Shop) broken(at time.Time) bool {
	return !s.Onset.IsZero() && !at.Before(s.Onset) && (s.Recovery.IsZero() || at.Before(s.Recovery))
}

type service struct {
	name, caller string
	latency      float64 // seconds, when all is well
	// share is how many of its requests depend on the culprit.
	share float64
	// lag is how long the fault takes to reach it.
	lag time.Duration
}

var services = []service{
	{Paged, "", 0.080, 0.25, 2 * tick},
	{"checkout", Paged, 0.040, 0.5, tick},
	{"search", Paged, 0.030, 0, 0},
	{Culprit, "checkout", 0.015, 1, 0},
}

var bounds = [...]float64{0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5}

// totals are a service's counters at one time.
type totals struct {
	time        time.Time
	good, bad   int
	within      [len(bounds)]int
	seconds     float64
	cpu, memory float64
	failing     bool
}

// run simulates a service up to now, the same way each time.
func (s Shop) run(index int) []totals {
	svc, random := services[index], rand.New(rand.NewPCG(uint64(index), 1))
	var all []totals
	var t totals
	for t.time = s.Start; t.time.Before(time.Now()); t.time = t.time.Add(tick) {
		t.failing = svc.share > 0 && s.broken(t.time.Add(-svc.lag))
		for range 280 + random.IntN(40) {
			took, hit := svc.latency*(0.5+random.Float64()), t.failing && random.Float64() < svc.share
			if hit {
				took += 0.6
			}
			if hit && random.Float64() < 0.4 || random.Float64() < 0.002 {
				t.bad++
			} else {
				t.good++
			}
			t.seconds += took
			for i, bound := range bounds {
				if took <= bound {
					t.within[i]++
				}
			}
		}
		t.cpu, t.memory = t.cpu+3+random.Float64()/2, 2e8+4e6*random.Float64()
		all = append(all, t)
	}
	return all
}

// expose writes a service's metrics as a client library and a tracer would.
func (s Shop) expose(w io.Writer, index int) {
	for _, t := range s.run(index) {
		sample := func(name string, value any) { fmt.Fprintln(w, name, value, t.time.UnixMilli()) }
		sample(`http_requests_total{code="200"}`, t.good)
		sample(`http_requests_total{code="500"}`, t.bad)
		for i, bound := range bounds {
			sample(fmt.Sprintf(`http_request_duration_seconds_bucket{le="%v"}`, bound), t.within[i])
		}
		sample(`http_request_duration_seconds_bucket{le="+Inf"}`, t.good+t.bad)
		sample("http_request_duration_seconds_count", t.good+t.bad)
		sample("http_request_duration_seconds_sum", t.seconds)
		sample("process_cpu_seconds_total", t.cpu)
		sample("process_resident_memory_bytes", t.memory)
		if svc := services[index]; svc.caller != "" {
			sample(fmt.Sprintf("traces_service_graph_request_total{client=%q,server=%q}", svc.caller, svc.name), t.good+t.bad)
		}
	}
}

// Logs returns what the shop has logged so far, for [Loki].
func (s Shop) Logs() []Entry {
	var all []Entry
	for i, svc := range services {
		labels := map[string]string{"namespace": Namespace, "app": svc.name}
		for n, t := range s.run(i) {
			line := fmt.Sprintf(`level=info msg="request served" order=%d`, 7000+n)
			if t.failing && svc.name == Culprit {
				line = fmt.Sprintf(`level=error msg="connection pool exhausted" waiting=%d`, 20+n%9)
			} else if t.failing {
				line = fmt.Sprintf(`level=warn msg="upstream answered 500" order=%d`, 7000+n)
			}
			all = append(all, Entry{Labels: labels, Time: t.time, Line: line})
		}
	}
	return all
}
