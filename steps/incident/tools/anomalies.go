package tools

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"time"

	"github.com/casebook/casebook/internal/base/text"
	"github.com/casebook/casebook/internal/incident/anomaly"
	"github.com/casebook/casebook/internal/incident/metrics"
	"github.com/casebook/casebook/internal/incident/patterns"
	"github.com/casebook/casebook/internal/incident/traces"
	"github.com/casebook/casebook/runtime"
	"github.com/casebook/casebook/sessions/artifacts"
	"github.com/casebook/casebook/steps/incident/internal/calls"
)

// shelf is the files that one call has read, by name.
type shelf struct {
	call   *runtime.Call
	places map[string]anomaly.Place
	found  calls.Reading
}

// read streams each file in turn. One that fails is a gap, and the rest go on.
func (s *shelf) read(ctx context.Context, files []artifacts.File, read func(name string, r io.Reader) error) {
	if s.places == nil {
		s.places = map[string]anomaly.Place{}
	}
	for _, file := range files {
		from, err := stream(ctx, s.call, file, maxStreamed, func(r io.Reader) error { return read(file.Name, r) })
		if s.places[file.Name] = from; err != nil {
			s.found.Gaps = append(s.found.Gaps, unread(s.call, file.Name, err))
		}
	}
}

// cite takes a name that is no file's for a query or a command.
func (s *shelf) cite(kind, name string, line int, value string) artifacts.EvidenceID {
	from, ok := s.places[name]
	if !ok {
		from = placeNamed(s.call, name)
	}
	return from.Cite(kind, line, value)
}

func (s *shelf) examined(n int, unit, source string) {
	amount := text.Count(n, unit)
	s.found.Records, s.found.Understood = n, n
	s.found.Examined = new(artifacts.Cited(amount, s.cite("summary", source, 0, amount+" were examined")))
}

// comparer is what traces and logs have in common.
type comparer interface {
	Len() int
	Covers(paged time.Time) bool
	Compare(paged time.Time) []anomaly.Anomaly
}

func (s *shelf) compare(c comparer, target anomaly.Source, unit, source string, start time.Time) {
	if !c.Covers(start) {
		if len(s.found.Gaps) == 0 {
			s.found.Gaps = append(s.found.Gaps, unread(s.call, string(target), errors.New(
				"none of "+text.Count(c.Len(), unit)+" is near the start of the incident; check the time zone, or export that period")))
		}
		return
	}
	s.examined(c.Len(), unit, source)
	anomalies := c.Compare(start)
	for _, a := range anomalies[:min(len(anomalies), anomaly.MaxSigns)] {
		s.found.Signs = append(s.found.Signs, a.Sign(target, s.cite(string(a.Kind), a.File, a.Line, a.Quote)))
	}
}

// compareLines adds what a miner's lines show, and what they say of their services.
func (s *shelf) compareLines(miner *patterns.Miner, source string, start time.Time) {
	s.compare(miner, anomaly.Logs, "log line", source, start)
	components, launches := miner.Components()
	s.found.Components = components
	for _, l := range launches[:min(len(launches), anomaly.MaxSigns)] {
		s.found.Starts = append(s.found.Starts, anomaly.Start{Service: l.Service, Time: l.Time, Watched: true, Evidence: s.cite("process_start", l.File, l.Line, l.Quote)})
	}
}

func compareTraces(ctx context.Context, call *runtime.Call, q calls.Query) (calls.Reading, error) {
	s := shelf{call: call}
	var spans traces.Set
	s.read(ctx, q.Files, func(name string, r io.Reader) error { return spans.Read(ctx, name, r) })
	s.compareSpans(&spans, nameAll(q.Files), q.Start)
	return s.found, ctx.Err()
}

// compareSpans adds what traces show, and who calls whom in them.
func (s *shelf) compareSpans(spans *traces.Set, source string, start time.Time) {
	s.compare(spans, anomaly.Traces, "span", source, start)
	edges := spans.Calls()
	for _, c := range edges[:min(len(edges), maxCalls)] {
		s.found.Calls = append(s.found.Calls, anomaly.Call{
			Caller: c.Caller, Callee: c.Callee, Evidence: s.cite("call", c.File, c.Line, fmt.Sprintf("%s calls %s in %s", c.Caller, c.Callee, text.Count(c.Count, "span"))),
		})
	}
}

func compareLogs(ctx context.Context, call *runtime.Call, q calls.Query) (calls.Reading, error) {
	s := shelf{call: call}
	miner := patterns.Miner{Locale: q.Locale, Paged: q.Start}
	miner.Know(q.Services...)
	s.read(ctx, q.Files, func(name string, r io.Reader) error {
		return miner.Read(ctx, name, serviceOfLog(name, q.Paged), r)
	})
	s.compareLines(&miner, nameAll(q.Files), q.Start)
	return s.found, ctx.Err()
}

func serviceOfLog(name, paged string) string {
	return cmp.Or(patterns.ServiceOf(name), paged, metrics.Unnamed)
}
