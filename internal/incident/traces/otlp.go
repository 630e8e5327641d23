package traces

import (
	"cmp"
	"time"
)

// unknownService is OpenTelemetry's name for a service that gives none.
const unknownService = "unknown_service"

// Names ignore case and underscores, as protobuf's JSON allows either spelling.
type otlpSpan struct {
	TraceID    string          `json:"traceId,case:ignore"`
	SpanID     string          `json:"spanId,case:ignore"`
	Parent     string          `json:"parentSpanId,case:ignore"`
	Name       string          `json:"name"`
	Kind       scalar          `json:"kind"`
	Start      scalar          `json:"startTimeUnixNano,case:ignore"`
	End        scalar          `json:"endTimeUnixNano,case:ignore"`
	Attributes []otlpAttribute `json:"attributes"`
	Events     []otlpAnnotated `json:"events"`
	Status     struct {
		Code    scalar `json:"code"`
		Message string `json:"message"`
	} `json:"status"`
}

// otlpAnnotated is a resource or an event.
type otlpAnnotated struct {
	Attributes []otlpAttribute `json:"attributes"`
}

func (a otlpAnnotated) get(key string) string {
	for _, attribute := range a.Attributes {
		if attribute.Key == key {
			return attribute.text()
		}
	}
	return ""
}

type otlpAttribute struct {
	Key   string `json:"key"`
	Value struct {
		String scalar `json:"stringValue,case:ignore"`
		Int    scalar `json:"intValue,case:ignore"`
		Bool   scalar `json:"boolValue,case:ignore"`
	} `json:"value"`
}

func (a otlpAttribute) text() string {
	return string(cmp.Or(a.Value.String, a.Value.Int, a.Value.Bool))
}

// otlpResource reads the spans of one process.
func (r *reader) otlpResource() error {
	var resource otlpAnnotated
	err := r.object(func(key string) error {
		switch key {
		case "resource":
			return r.decode(&resource)
		case "scopeSpans", "scope_spans", "instrumentationLibrarySpans", "instrumentation_library_spans":
			return r.array(r.otlpScope)
		}
		return r.dec.SkipValue()
	})
	if err != nil {
		return err
	}
	service := r.names.clean(cmp.Or(resource.get("service.name"), unknownService))
	for ; r.named < len(r.spans); r.named++ {
		r.spans[r.named].service = service
	}
	return nil
}

func (r *reader) otlpScope() error {
	return r.object(func(key string) error {
		if key == "spans" {
			return r.array(r.otlpSpan)
		}
		return r.dec.SkipValue()
	})
}

func (r *reader) otlpSpan() (err error) {
	var (
		in otlpSpan
		sp span
	)
	if err := r.decode(&in); err != nil {
		return err
	}
	if err := sp.identify(in.TraceID, in.SpanID, in.Parent); err != nil {
		return err
	}
	if sp.start, err = in.Start.moment("startTimeUnixNano", time.Nanosecond, "nanoseconds"); err != nil {
		return err
	}
	// A span that had not ended when it was exported has no end.
	if in.End != "" && in.End != "0" {
		end, err := in.End.moment("endTimeUnixNano", time.Nanosecond, "nanoseconds")
		if err != nil {
			return err
		}
		sp.duration = end - sp.start
	}
	n := notes{
		role:    parseRole(string(in.Kind)),
		failed:  in.Status.Code == "2" || in.Status.Code == "STATUS_CODE_ERROR",
		message: in.Status.Message,
	}
	for _, a := range in.Attributes {
		n.add(a.Key, a.text())
	}
	for _, event := range in.Events {
		n.message = cmp.Or(n.message, event.get("exception.message"))
	}
	return r.keep(sp, in.Name, &n)
}
