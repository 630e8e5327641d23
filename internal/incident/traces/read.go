package traces

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"strconv"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/casebook/casebook/internal/base/text"
)

var (
	errNoID      = errors.New("a span lacks its trace id or its own id")
	errNoSpans   = errors.New("it holds no spans: export traces as OTLP JSON or Jaeger JSON")
	errManySpans = fmt.Errorf("there are more than %d spans: export a shorter period, or a sample", MaxSpans)
	errLongValue = fmt.Errorf("one value is longer than %d MiB: export the traces without it", MaxValue>>20)
)

// Read adds the spans of one file, which citations will call name. An error
// gives the line and not the name. The spans of the resources or Jaeger traces
// that were complete before it are kept, so a file that was cut short still
// serves.
func (s *Set) Read(ctx context.Context, name string, r io.Reader) error {
	s.graph = nil
	src := &source{ctx: ctx, r: text.NewReader(r)}
	src.dec = jsontext.NewDecoder(src, jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))
	rd := reader{Set: s, source: src, file: s.names.intern(name), named: len(s.spans)}
	before := len(s.spans)

	var err error
	for err == nil && src.dec.PeekKind() != 0 {
		err = rd.document()
	}
	if err == nil {
		_, err = src.dec.ReadToken()
	}
	s.spans = s.spans[:rd.named]
	switch {
	case ctx.Err() != nil:
		return ctx.Err()
	case !errors.Is(err, io.EOF):
		return src.explain(err)
	case len(s.spans) == before:
		return errNoSpans
	}
	return nil
}

// A reader walks the structure around the spans token by token, and decodes
// each span whole, so that a document of any size takes the memory of one.
type reader struct {
	*Set
	*source
	file name
	// named counts the Set's spans that have been given their service, which
	// either format may state after them.
	named int
}

// document reads an export, or any of the wrappers that APIs put around one.
func (r *reader) document() error {
	switch r.dec.PeekKind() {
	case '[':
		return r.array(r.document)
	case '{':
	default:
		return r.dec.SkipValue()
	}
	var trace jaegerTrace
	err := r.object(func(key string) error {
		switch key {
		case "resourceSpans", "resource_spans", "batches":
			return r.array(r.otlpResource)
		case "data", "result", "trace":
			return r.document()
		case "spans":
			return r.array(func() error { return r.jaegerSpan(&trace) })
		case "processes":
			return r.decode(&trace.processes)
		}
		return r.dec.SkipValue()
	})
	if err != nil {
		return err
	}
	return r.nameJaegerSpans(&trace)
}

func (r *reader) array(element func() error) error {
	return r.between('[', ']', element)
}

func (r *reader) object(member func(key string) error) error {
	return r.between('{', '}', func() error {
		key, err := r.dec.ReadToken()
		if err != nil {
			return err
		}
		return member(key.String())
	})
}

// between calls each until the closing bracket. A null is as good as empty.
func (r *reader) between(opening, closing jsontext.Kind, each func() error) error {
	token, err := r.dec.ReadToken()
	if err != nil || token.Kind() == 'n' {
		return err
	}
	if token.Kind() != opening {
		return fmt.Errorf("%s should open with %s", text.Line(r.dec.StackPointer().LastToken()), opening)
	}
	for r.dec.PeekKind() != closing {
		if err := each(); err != nil {
			return err
		}
	}
	_, err = r.dec.ReadToken()
	return err
}

// decode reads the next value into v, and notes the line on which it starts.
func (r *reader) decode(v any) error {
	r.dec.PeekKind()
	unread := r.dec.UnreadBuffer()
	r.advance(r.dec.InputOffset() + int64(len(unread)-len(bytes.TrimLeft(unread, " \t\r\n,:"))))
	return json.UnmarshalDecode(r.dec, v)
}

// The years in which a span may start. Outside them, its unit is wrong.
var (
	earliest = time.Date(2000, 1, 1, 0, 0, 0, 0, time.UTC).UnixNano()
	latest   = time.Date(2200, 1, 1, 0, 0, 0, 0, time.UTC).UnixNano()
)

// longest is the longest that a span is taken to last.
const longest = 30 * 24 * time.Hour

// keep completes the span that decode has just read, and adds it.
func (r *reader) keep(sp span, op string, n *notes) error {
	if len(r.spans) >= MaxSpans {
		return errManySpans
	}
	sp.duration = min(max(sp.duration, 0), int64(longest))
	sp.op, sp.file, sp.line = r.names.operation(op), r.file, int32(r.line+1)
	sp.role, sp.failed = n.role, n.failed
	if sp.failed {
		sp.problem = r.names.clean(cmp.Or(n.message, n.code))
	}
	if sp.role == client || sp.role == producer {
		sp.peer = r.names.clean(cmp.Or(n.peer, n.host, n.kind))
	}
	r.spans = append(r.spans, sp)
	return nil
}

// A scalar is a JSON string, number or boolean, as text. Writers disagree on
// which of them an integer or an enum is.
type scalar string

func (s *scalar) UnmarshalJSONFrom(dec *jsontext.Decoder) error {
	if kind := dec.PeekKind(); kind == '{' || kind == '[' || kind == 'n' {
		return dec.SkipValue()
	}
	token, err := dec.ReadToken()
	if err == nil {
		*s = scalar(token.String())
	}
	return err
}

// count reads a whole number of units as nanoseconds.
func (s scalar) count(unit time.Duration) (int64, bool) {
	n, err := strconv.ParseInt(string(s), 10, 64)
	if err != nil {
		// A tool that holds numbers as floats writes 1.7e+18.
		f, err := strconv.ParseFloat(string(s), 64)
		f *= float64(unit)
		return int64(f), err == nil && f >= 0 && f < float64(latest)
	}
	return n * int64(unit), n >= 0 && n < latest/int64(unit)
}

// moment reads the field as a time since 1970.
func (s scalar) moment(field string, unit time.Duration, units string) (int64, error) {
	t, ok := s.count(unit)
	if !ok || t < earliest {
		return 0, fmt.Errorf("%s is %q, and should be %s since 1970", field, text.Clip(string(s), 40), units)
	}
	return t, nil
}
