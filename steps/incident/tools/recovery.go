package tools

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/casebook/casebook/internal/base/text"
	"github.com/casebook/casebook/internal/incident/anomaly"
	"github.com/casebook/casebook/internal/incident/kube"
	"github.com/casebook/casebook/internal/incident/kube/fault"
	"github.com/casebook/casebook/internal/incident/metrics"
	"github.com/casebook/casebook/internal/incident/patterns"
	"github.com/casebook/casebook/internal/incident/traces"
	"github.com/casebook/casebook/sessions/artifacts"
	"github.com/casebook/casebook/steps/incident/internal/calls"
)

// recheck holds the latest samples of a symptom's series to the baseline that the
// incident found, so the fresh metrics need have none.
func (all *tracker) recheck(symptom calls.Symptom) calls.Outcome {
	was := symptom.Series
	matching := slices.DeleteFunc(slices.Clone(all.tracks), func(t *track) bool {
		if was == nil {
			return text.Fold(t.service) != text.Fold(symptom.Service)
		}
		// A bare legend may be that of another panel.
		return !strings.EqualFold(t.Name, was.Name) || len(t.Labels) == 0 && string(t.kind) != symptom.Kind && !was.Stopped
	})
	if len(matching) == 0 && was != nil {
		return unknown("the fresh metrics have no series %s", was.Name)
	} else if was == nil {
		return all.recheckSilence(symptom, matching)
	}
	t := *latest(matching)
	if slices.ContainsFunc(matching, func(other *track) bool { return other.Unit != t.Unit && other.last().Equal(t.last()) }) {
		return unknown("several fresh series are called %s; give only the one that showed the symptom", was.Name)
	}
	if t.counter = was.Counter; t.counter {
		t.Points = metrics.Rate(t.Points)
	}
	fresh := slices.DeleteFunc(slices.Clone(t.Points), func(p metrics.Point) bool { return !p.Time.After(was.Last) })
	switch end := latest(all.tracks).last(); {
	case len(fresh) == 0:
		return unknown("%s has no sample later than those of the incident", was.Name)
	case metrics.Ceased(t.Points, t.last(), end):
		return unknown("%s ends at %s, before the other series do", was.Name, t.last().Format(time.RFC3339))
	}
	// The middle one of the last three, or the worse of two, so that no single sample decides.
	worse := func(a, b metrics.Point) int {
		return cmp.Compare(a.Value, b.Value) * cmp.Compare(was.Level, was.Normal)
	}
	last := slices.SortedFunc(slices.Values(fresh[max(len(fresh)-3, 0):]), worse)
	now := last[len(last)/2]

	t.service = symptom.Service
	state, clause := artifacts.Clean, fmt.Sprintf("its %s is back at %s, from %s", t.measure(), t.quantity(now.Value), t.quantity(was.Level))
	if worse(now, metrics.Point{Value: was.Bound}) > 0 {
		state, clause = artifacts.Found, fmt.Sprintf("its %s is %s, and was %s in the incident", t.measure(), t.quantity(now.Value), t.quantity(was.Level))
	}
	cited := t.placeOf(now).evidence("metric_level", now.Line, fmt.Sprintf("%s was %s at %s", t.Name, t.quantity(now.Value), now.Time.Format(time.RFC3339)))
	if len(t.Points) > 2 {
		cited.Chart = chart(t.Points, now)
	}
	return seen(state, clause+"; its baseline is "+t.quantity(was.Normal), t.parts[0].call.Cite(cited))
}

func (all *tracker) recheckSilence(symptom calls.Symptom, own []*track) calls.Outcome {
	if len(own) == 0 {
		return unknown("the fresh metrics have no series of it, so it may still be silent")
	}
	t, end := latest(own), latest(all.tracks).last()
	last := t.Points[len(t.Points)-1]
	cited := t.placeOf(last).cite("metric_level", last.Line, fmt.Sprintf("the last sample of %s is of %s", t.Name, last.Time.Format(time.RFC3339)))
	if !last.Time.After(symptom.Onset) || end.Sub(last.Time) > present {
		return seen(artifacts.Found, "its series have not come back", cited)
	}
	return seen(artifacts.Clean, "its series have come back", cited)
}

// recheckCluster takes any fault of a service for the old one, since a crash loop
// that has become a failed pull is no recovery.
func (s *shelf) recheckCluster(cluster *kube.Cluster, options kube.Options, source string) func(calls.Symptom) calls.Outcome {
	d := cluster.Diagnose(options)
	return func(symptom calls.Symptom) calls.Outcome {
		for _, f := range d.Faults {
			if f.Subject == symptom.Service && (f.Strength >= anomaly.Convincing || string(f.Kind) == symptom.Kind) {
				return seen(artifacts.Found, f.What, s.sighting(string(f.Kind), f.Citations[0]))
			}
		}
		if missing := cluster.Lacks(fault.Kind(symptom.Kind), symptom.Service); missing != "" {
			return unknown("the fresh cluster state does not show %s", missing)
		}
		return seen(artifacts.Clean, "the cluster shows no fault in it any more",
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
func (s *shelf) recheckRecords(ctx context.Context, q calls.RecheckQuery) func(calls.Symptom) calls.Outcome {
	var spans traces.Set
	var miner patterns.Miner
	miner.Know(q.Services...)
	all, read := records(&spans), func(name string, r io.Reader) error { return spans.Read(ctx, name, r) }
	if q.Symptoms[0].Source == calls.LogsTarget {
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
		return func(was calls.Symptom) calls.Outcome {
			return unknown("the fresh %s end no later than those of the incident", was.Source)
		}
	}
	all.Forget(normalUntil, end.Add(-present))
	return s.compareEnds(all, normalUntil, end, nameAll(q.Files))
}

func (s servers) recheckLoki(ctx context.Context, read *shelf, q calls.RecheckQuery, now time.Time) (func(calls.Symptom) calls.Outcome, error) {
	var miner patterns.Miner
	miner.Know(q.Services...)
	normalUntil := beforeAll(q.Symptoms)
	if latest := now.Add(-present); normalUntil.After(latest) {
		normalUntil = latest
	}
	if !normalUntil.IsZero() {
		if _, err := s.mine(ctx, read, &miner, q.Query, normalUntil.Add(-logsBefore), normalUntil); err != nil {
			return nil, err
		}
	}
	selector, err := s.mine(ctx, read, &miner, q.Query, now.Add(-present), now)
	return read.compareEnds(&miner, normalUntil, now, selector), err
}

// beforeAll returns a time at which no symptom had begun, or zero if one has no onset.
func beforeAll(symptoms []calls.Symptom) time.Time {
	return slices.MinFunc(symptoms, func(a, b calls.Symptom) int { return a.Onset.Compare(b.Onset) }).Onset
}

// compareEnds judges records that hold nothing between the normal time and the present.
func (s *shelf) compareEnds(all records, normalUntil, end time.Time, source string) func(calls.Symptom) calls.Outcome {
	since := end.Add(-present)
	anomalies := all.Compare(since)
	return func(was calls.Symptom) calls.Outcome {
		cite := func(clause string) artifacts.EvidenceID {
			return s.cite("summary", source, 0, fmt.Sprintf("from %s to %s, %s: %s", since.Format(time.RFC3339), end.Format(time.RFC3339), was.Service, clause))
		}
		for _, a := range anomalies {
			if text.Fold(a.Service) == text.Fold(was.Service) && a.Strength >= min(was.Strength, anomaly.Convincing)/2 &&
				(a.Onset.IsZero() || !a.Onset.Before(normalUntil)) {
				return seen(artifacts.Found, a.What, cite(a.What))
			}
		}
		switch first, last := all.Extent(was.Service); {
		case last.Before(since):
			return unknown("the last minutes of the fresh %s hold nothing of it", was.Source)
		case !first.Before(normalUntil):
			return unknown("there are no %s of it from before the symptoms to compare with", was.Source)
		}
		clause := fmt.Sprintf("its %s are as they were before the symptoms", was.Source)
		return seen(artifacts.Clean, clause, cite(clause))
	}
}
