package traces

import (
	"cmp"
	"fmt"
	"time"

	"github.com/casebook/casebook/internal/base/text"
)

type jaegerSpan struct {
	TraceID    string `json:"traceID"`
	SpanID     string `json:"spanID"`
	Parent     string `json:"parentSpanID"`
	Name       string `json:"operationName"`
	References []struct {
		Type   string `json:"refType"`
		Trace  string `json:"traceID"`
		SpanID string `json:"spanID"`
	} `json:"references"`
	Start    scalar `json:"startTime"`
	Duration scalar `json:"duration"`
	Tags     []struct {
		Key   string `json:"key"`
		Value scalar `json:"value"`
	} `json:"tags"`
	ProcessID string        `json:"processID"`
	Process   jaegerProcess `json:"process"`
}

type jaegerProcess struct {
	Service string `json:"serviceName"`
}

// A jaegerTrace holds what is needed to name the services of a trace's spans.
type jaegerTrace struct {
	processes map[string]jaegerProcess
	// process has the processID of each span read so far.
	process []string
}

func (r *reader) jaegerSpan(trace *jaegerTrace) (err error) {
	var (
		in jaegerSpan
		sp span
		n  notes
	)
	if err := r.decode(&in); err != nil {
		return err
	}
	parent, follows := in.parent()
	// The trace's id may be given once, beside its spans. Ids of spans are
	// random enough to stand without it.
	if err := sp.identify(cmp.Or(in.TraceID, "0"), in.SpanID, parent); err != nil {
		return err
	}
	if sp.start, err = in.Start.moment("startTime", time.Microsecond, "microseconds"); err != nil {
		return err
	}
	var ok bool
	if sp.duration, ok = cmp.Or(in.Duration, "0").count(time.Microsecond); !ok {
		return fmt.Errorf("duration is %q, and should be microseconds", text.Clip(string(in.Duration), 40))
	}
	for _, tag := range in.Tags {
		n.add(tag.Key, string(tag.Value))
	}
	if follows && n.role == unstated {
		n.role = consumer
	}
	sp.service = r.names.clean(in.Process.Service)
	trace.process = append(trace.process, in.ProcessID)
	return r.keep(sp, in.Name, &n)
}

// parent returns the id of the span that caused s, and whether that one went on
// without waiting for it.
func (s *jaegerSpan) parent() (id string, follows bool) {
	for _, ref := range s.References {
		switch {
		case ref.Trace != "" && ref.Trace != s.TraceID:
		case ref.Type != "FOLLOWS_FROM":
			return ref.SpanID, false
		case id == "":
			id, follows = ref.SpanID, true
		}
	}
	return cmp.Or(id, s.Parent), follows
}

func (r *reader) nameJaegerSpans(trace *jaegerTrace) error {
	first := len(r.spans) - len(trace.process)
	for i, id := range trace.process {
		sp := &r.spans[first+i]
		if sp.service != 0 {
			continue
		}
		process, ok := trace.processes[id]
		if !ok {
			return fmt.Errorf("the trace's processes lack %q, so a span has no service", text.Clip(id, 40))
		}
		sp.service = r.names.clean(cmp.Or(process.Service, unknownService))
	}
	if len(trace.process) > 0 {
		r.named = len(r.spans)
	}
	return nil
}
