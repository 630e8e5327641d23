package tools

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/casebook/casebook/internal/base/text"
	"github.com/casebook/casebook/internal/incident/metrics"
	"github.com/casebook/casebook/internal/incident/monitor"
	"github.com/casebook/casebook/internal/incident/patterns"
	"github.com/casebook/casebook/internal/incident/traces"
	"github.com/casebook/casebook/runtime"
	"github.com/casebook/casebook/steps/incident/internal/calls"
)

// The periods that are asked for, around the start of an incident.
const (
	metricsBefore = 2 * time.Hour
	logsBefore    = 45 * time.Minute
	logsAfter     = 15 * time.Minute
	// lately stands in for a start that nobody gave. The onset is traced back from there.
	lately = 5 * time.Minute
)

// servers reads Prometheus, Loki and Jaeger, with the credentials that the environment has now.
type servers struct{ getenv func(string) string }

// around returns the start of an incident, and the end of the period to read.
func around(q calls.Query, after time.Duration) (start, end time.Time, err error) {
	const skew = time.Minute // between the clock of the page's sender and ours
	now := q.Until.Truncate(time.Second)
	switch {
	case q.Start.IsZero():
		return now.Add(-lately), now, nil
	case q.Start.Sub(now) > skew:
		return start, end, fmt.Errorf("the page's start, %s, is in the future; check its time zone", q.Start.Format(time.RFC3339))
	}
	start = q.Start.Add(min(now.Sub(q.Start), 0))
	return start, start.Add(min(after, now.Sub(start))), nil
}

func (s servers) queryPrometheus(ctx context.Context, call *runtime.Call, q calls.Query) (found calls.Reading, err error) {
	start, end, err := around(q, metrics.Horizon)
	if err != nil {
		return found, err
	}
	all, err := s.tracks(ctx, call, q, start.Add(-metricsBefore), end, &found)
	if err != nil {
		return found, err
	}
	if q.Start.IsZero() {
		found.Assumptions = append(found.Assumptions, noStart)
	}
	q.Start = start
	detect(call, q, all, q.Live.Prometheus, &found)
	return found, ctx.Err()
}

// tracks runs every query that can answer, and notes in found those that fail.
func (s servers) tracks(ctx context.Context, call *runtime.Call, q calls.Query, from, to time.Time, found *calls.Reading) (*metrics.Set, error) {
	matcher, err := monitor.ParseMatcher(q.Live.Matcher)
	var templates, covered []monitor.Template
	for _, document := range q.Live.Queries {
		if err == nil {
			templates, err = monitor.ParseQueries([]byte(document), templates...)
			covered = append(covered, templates...)
		}
	}
	if err != nil {
		return nil, err
	}
	server, step := monitor.Prometheus(q.Live.Prometheus, s.getenv), monitor.Step(from, to)
	from = to.Add(-to.Sub(from).Truncate(step)) // so that the last sample is of the very end
	plan, err := server.Plan(ctx, monitor.Survey{Templates: templates, Covered: covered, Alerted: q.Alerted, Matcher: matcher, From: from, To: to, Step: step})
	if err != nil {
		return nil, err
	}
	answers, failures := make([]metrics.Matrix, len(plan)), make([]error, len(plan))
	var group errgroup.Group
	group.SetLimit(monitor.AtOnce)
	for i, query := range plan {
		group.Go(func() error {
			answers[i], failures[i] = server.Range(ctx, query, from, to, step)
			return nil
		})
	}
	_ = group.Wait() // each failure is a gap of its own

	all := newSet(q)
	for i, query := range plan {
		if err := cmp.Or(failures[i], partial(answers[i].Warnings)); err != nil {
			found.Gaps = append(found.Gaps, unread(call, "the query "+query.Name, err))
		}
		for _, answer := range answers[i].Series {
			for j := range answer.Points {
				answer.Points[j].Line = 0 // a reply has none to cite
			}
		}
		all.Add(answers[i].Series, placeNamed(call, query.Expression), "")
	}
	if all.Len() == 0 && len(found.Gaps) == 0 {
		return nil, fmt.Errorf("no query finds a series from %s to %s; check the time and the label matcher, or add queries for your metrics",
			from.Format(time.RFC3339), to.Format(time.RFC3339))
	}
	return all, ctx.Err()
}

// partial makes an error of a server's warnings, if it gave any.
func partial(warnings []string) error {
	if len(warnings) == 0 {
		return nil
	}
	return errors.New("the answer may be partial: " + strings.Join(warnings, "; "))
}

func (s servers) queryLoki(ctx context.Context, call *runtime.Call, q calls.Query) (calls.Reading, error) {
	start, end, err := around(q, logsAfter)
	if err != nil {
		return calls.Reading{}, err
	}
	read := shelf{call: call}
	var miner patterns.Miner
	miner.Know(q.Services...)
	selector, err := s.mine(ctx, &read, &miner, q, start.Add(-logsBefore), end)
	if err != nil {
		return calls.Reading{}, err
	}
	read.compareLines(&miner, selector, q.Start)
	return read.found, ctx.Err()
}

// mine gives a miner the lines of one period, and returns the query that found them.
func (s servers) mine(ctx context.Context, read *shelf, miner *patterns.Miner, q calls.Query, from, to time.Time) (selector string, err error) {
	server := monitor.Loki(q.Live.Loki, s.getenv)
	matcher, err := monitor.ParseMatcher(q.Live.Matcher)
	if err == nil {
		selector, err = server.Selector(ctx, matcher, from, to)
	}
	if err != nil {
		return "", err
	}
	log, err := server.Lines(ctx, selector, from, to)
	if err != nil {
		return "", err
	}
	if err := partial(log.Warnings); err != nil {
		read.found.Gaps = append(read.found.Gaps, unread(read.call, "parts of Loki", err))
	}
	if log.Sampled {
		read.found.Assumptions = append(read.found.Assumptions, "Loki holds too many lines to read them all, so the counts are those of a sample of "+
			text.Count(len(log.Lines), "line")+". A narrower --matcher would see more.")
	}
	for _, line := range log.Lines {
		miner.Add(cmp.Or(line.Service, q.Paged, metrics.Unnamed), line.Time, line.Text, selector)
	}
	return selector, nil
}

func (s servers) queryJaeger(ctx context.Context, call *runtime.Call, q calls.Query) (calls.Reading, error) {
	start, end, err := around(q, logsAfter)
	if err != nil {
		return calls.Reading{}, err
	}
	read := shelf{call: call}
	var spans traces.Set
	if err := s.trace(ctx, &read, &spans, q, start.Add(-logsBefore), end); err != nil {
		return calls.Reading{}, err
	}
	read.compareSpans(&spans, q.Live.Jaeger, q.Start)
	return read.found, ctx.Err()
}

// trace adds the traces of one period to spans.
func (s servers) trace(ctx context.Context, read *shelf, spans *traces.Set, q calls.Query, from, to time.Time) error {
	sample, err := monitor.Jaeger(q.Live.Jaeger, s.getenv).Read(ctx, spans, q.Paged, from, to)
	if err := partial(sample.Warnings); err != nil {
		read.found.Gaps = append(read.found.Gaps, unread(read.call, "parts of Jaeger", err))
	}
	if sample.Sampled {
		read.found.Assumptions = append(read.found.Assumptions, "Jaeger holds too many traces to read them all, so the counts are those of a sample of "+text.Count(sample.Traces, "trace")+".")
	}
	return err
}
