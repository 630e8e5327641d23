package tools

import (
	"context"
	"fmt"
	"io"
	"slices"
	"time"

	"github.com/casebook/casebook/internal/base/text"
	"github.com/casebook/casebook/internal/incident/anomaly"
	"github.com/casebook/casebook/internal/incident/kube"
	"github.com/casebook/casebook/internal/incident/kube/fault"
	"github.com/casebook/casebook/internal/incident/patterns"
	"github.com/casebook/casebook/internal/incident/traces"
	"github.com/casebook/casebook/sessions/artifacts"
	"github.com/casebook/casebook/steps/incident/internal/calls"
)

// recheckCluster takes any fault of a service for the old one, since a crash loop
// that has become a failed pull is no recovery.
func (s *shelf) recheckCluster(cluster *kube.Cluster, options kube.Options, source string) func(anomaly.Earlier) anomaly.Outcome {
	d := cluster.Diagnose(options)
	return func(symptom anomaly.Earlier) anomaly.Outcome {
		for _, f := range d.Faults {
			if f.Subject == symptom.Service && (f.Strength >= anomaly.Convincing || string(f.Kind) == symptom.Kind) {
				return anomaly.Seen(artifacts.Found, f.What, s.sighting(string(f.Kind), f.Citations[0]))
			}
		}
		if missing := cluster.Lacks(fault.Kind(symptom.Kind), symptom.Service); missing != "" {
			return anomaly.Unknown("the fresh cluster state does not show %s", missing)
		}
		return anomaly.Seen(artifacts.Clean, "the cluster shows no fault in it any more",
			s.cite("summary", source, 0, fmt.Sprintf("%s were examined, and no fault is that of %s", text.Count(d.Workloads, "workload"), symptom.Service)))
	}
}

// records are traces or logs.
type records interface {
	comparer
	Forget(from, to time.Time)
	Extent(service string) (first, last time.Time)
}

// recheckRecords compares the end of the fresh traces or logs with what they, and
// the incident's own, hold from before the symptoms.
func (s *shelf) recheckRecords(ctx context.Context, q calls.RecheckQuery) func(anomaly.Earlier) anomaly.Outcome {
	var spans traces.Set
	miner := patterns.Miner{Locale: q.Locale, Paged: beforeAll(q.Symptoms)}
	miner.Know(q.Services...)
	all, read := records(&spans), func(name string, r io.Reader) error { return spans.Read(ctx, name, r) }
	if q.Symptoms[0].Source == anomaly.Logs {
		all, read = &miner, func(name string, r io.Reader) error { return miner.Read(ctx, name, serviceOfLog(name, q.Paged), r) }
	}
	normalUntil := beforeAll(q.Symptoms)
	// An earlier file that has since been replaced is no loss if the fresh ones go back as far.
	for _, file := range q.Earlier {
		_, _ = stream(ctx, s.call, file, maxStreamed, func(r io.Reader) error { return read(file.Name, r) })
	}
	_, seenUntil := all.Extent("")
	all.Forget(normalUntil, seenUntil.Add(time.Nanosecond))

	s.read(ctx, q.Files, read)
	_, end := all.Extent("")
	if !end.After(seenUntil) {
		return func(was anomaly.Earlier) anomaly.Outcome {
			return anomaly.Unknown("the fresh %s end no later than those of the incident", was.Source)
		}
	}
	all.Forget(normalUntil, end.Add(-anomaly.Present))
	return s.compareEnds(all, normalUntil, end, nameAll(q.Files))
}

// recheckServer is recheckRecords for Loki or Jaeger.
func (s servers) recheckServer(ctx context.Context, read *shelf, q calls.RecheckQuery, now time.Time) (func(anomaly.Earlier) anomaly.Outcome, error) {
	var spans traces.Set
	var miner patterns.Miner
	miner.Know(q.Services...)
	all, fetch := records(&spans), func(from, to time.Time) (string, error) {
		return q.Live.Jaeger, s.trace(ctx, read, &spans, q.Query, from, to)
	}
	if q.Live.Loki != "" {
		all, fetch = &miner, func(from, to time.Time) (string, error) { return s.mine(ctx, read, &miner, q.Query, from, to) }
	}
	normalUntil := beforeAll(q.Symptoms)
	if latest := now.Add(-anomaly.Present); normalUntil.After(latest) {
		normalUntil = latest
	}
	if !normalUntil.IsZero() {
		if _, err := fetch(normalUntil.Add(-logsBefore), normalUntil); err != nil {
			return nil, err
		}
	}
	source, err := fetch(now.Add(-anomaly.Present), now)
	return read.compareEnds(all, normalUntil, now, source), err
}

// beforeAll returns a time at which no symptom had begun, or zero if one has no onset.
func beforeAll(symptoms []anomaly.Earlier) time.Time {
	return slices.MinFunc(symptoms, func(a, b anomaly.Earlier) int { return a.Onset.Compare(b.Onset) }).Onset
}

// compareEnds judges records that hold nothing between the normal time and the present.
func (s *shelf) compareEnds(all records, normalUntil, end time.Time, source string) func(anomaly.Earlier) anomaly.Outcome {
	since := end.Add(-anomaly.Present)
	anomalies := all.Compare(since)
	return func(was anomaly.Earlier) anomaly.Outcome {
		cite := func(clause string) artifacts.EvidenceID {
			return s.cite("summary", source, 0, fmt.Sprintf("from %s to %s, %s: %s", since.Format(time.RFC3339), end.Format(time.RFC3339), was.Service, clause))
		}
		var ceased time.Time
		for _, a := range anomalies {
			least := float64(anomaly.Convincing) // for other trouble than it had
			if was.Symptom == "" || was.Symptom == a.Sign(was.Source, "").Symptom {
				least = min(was.Strength, anomaly.Convincing) / 2
			}
			switch {
			case text.Fold(a.Service) != text.Fold(was.Service) || a.Strength < least || !a.Onset.IsZero() && a.Onset.Before(normalUntil):
			case !a.Ceased(end):
				return anomaly.Seen(artifacts.Found, a.What, cite(a.What))
			case a.Last.After(ceased):
				ceased = a.Last
			}
		}
		switch first, last := all.Extent(was.Service); {
		case !ceased.IsZero():
			clause := "its errors stopped at " + ceased.Format(time.TimeOnly) + " UTC"
			return anomaly.Seen(artifacts.Clean, clause, cite(clause))
		case last.Before(since):
			return anomaly.Unknown("the last minutes of the fresh %s hold nothing of it", was.Source)
		case !first.Before(normalUntil):
			return anomaly.Unknown("there are no %s of it from before the symptoms to compare with", was.Source)
		}
		clause := fmt.Sprintf("its %s are as they were before the symptoms", was.Source)
		return anomaly.Seen(artifacts.Clean, clause, cite(clause))
	}
}
