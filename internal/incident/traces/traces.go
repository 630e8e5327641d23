// Package traces reads distributed traces and says which service changed.
//
// A Set takes any number of OTLP JSON and Jaeger JSON files, in any order: the
// incident and a normal period need not be told apart, and one trace may be
// spread over several files. Compare blames a service only for what began in
// it, never for the time or the errors of the services that it called.
//
// Time and memory are linear in the spans. docs/traces-and-logs.md gives the
// formats, the method and the limits.
package traces

import (
	"bytes"
	"cmp"
	"io"
	"slices"
	"time"

	"github.com/casebook/casebook/internal/base/text"
	"github.com/casebook/casebook/internal/incident/anomaly"
	"github.com/casebook/casebook/internal/incident/anomaly/onset"
)

// Limits past which Read fails.
const (
	// MaxSpans is the most spans in a Set.
	MaxSpans = 2_000_000
	// MaxValue is the most bytes of JSON in one span, or in one resource.
	MaxValue = 16 << 20
)

// A Set holds spans. The zero value is empty and ready for use by one goroutine.
type Set struct {
	spans []span
	names names
	// graph is derived from spans, and dropped when they change.
	graph *graph
}

var (
	opensJSON  = text.Pattern(`^\s*[\[{]`)
	otlpKeys   = text.Pattern(`"resource(?:Spans|_spans)"\s*:\s*\[|"batches"\s*:\s*\[\s*\{\s*"(?:resource|scopeSpans)"`)
	jaegerKeys = text.Pattern(`(?s)"spans"\s*:\s*\[\s*\{.*"(?:spanID|operationName)"\s*:|"processes"\s*:\s*\{.*"serviceName"\s*:`)
)

// Recognise reports whether a file that begins with head holds traces.
func Recognise(head []byte) bool {
	head, _ = io.ReadAll(text.NewReader(bytes.NewReader(head)))
	return opensJSON().Match(head) && (otlpKeys().Match(head) || jaegerKeys().Match(head))
}

// Len returns the number of spans read.
func (s *Set) Len() int { return len(s.spans) }

// Covers reports whether any span is near enough to paged for Compare to judge
// it. If none is, an empty result means "not checked".
func (s *Set) Covers(paged time.Time) bool {
	w := onset.Around(paged)
	return slices.ContainsFunc(s.spans, func(sp span) bool { return w.Holds(sp.start) })
}

// Compare returns what changed around paged, strongest first, with at most one
// anomaly of each kind for a service. paged may be zero, or late.
func (s *Set) Compare(paged time.Time) []anomaly.Anomaly {
	if len(s.spans) == 0 {
		return nil
	}
	g, w := s.linked(), onset.Around(paged)
	return anomaly.Strongest(slices.Concat(g.slowVisits(w), g.slowLinks(w), g.failures(w), g.brokenFlows(w)))
}

// Forget drops the spans that start from one time up to another.
func (s *Set) Forget(from, to time.Time) {
	s.graph = nil
	s.spans = slices.DeleteFunc(s.spans, func(sp span) bool {
		at := time.Unix(0, sp.start)
		return !at.Before(from) && at.Before(to)
	})
}

// Extent returns the starts of the first and last spans of a service or of calls
// to it, or zero. For "", all spans count.
func (s *Set) Extent(service string) (first, last time.Time) {
	var extent onset.Extent
	id, known := s.names.index[service]
	for _, sp := range s.spans {
		if service == "" || known && (sp.service == id || sp.peer == id) {
			extent.Add(sp.start)
		}
	}
	return extent.First, extent.Last
}

// A Call says that one service was seen to call another.
type Call struct {
	Caller, Callee string
	// Count is how often, and File and Line give the span of the earliest.
	Count int
	File  string
	Line  int
}

// Calls returns each pair once, sorted by caller and then callee. A callee may
// be a database or a host that sends no spans of its own.
func (s *Set) Calls() []Call {
	g := s.linked()
	var calls []Call
	for l, made := range g.links {
		if l.caller != l.callee {
			sp := &g.spans[made[0].span()]
			calls = append(calls, Call{g.name(l.caller), g.name(l.callee), len(made), g.name(sp.file), int(sp.line)})
		}
	}
	slices.SortFunc(calls, func(a, b Call) int {
		return cmp.Or(cmp.Compare(a.Caller, b.Caller), cmp.Compare(a.Callee, b.Callee))
	})
	return calls
}

func (s *Set) linked() *graph {
	if s.graph == nil {
		s.graph = newGraph(s.spans, &s.names)
	}
	return s.graph
}
