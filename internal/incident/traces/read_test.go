package traces_test

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"golang.org/x/text/encoding/unicode"

	"github.com/casebook/casebook/internal/incident/traces"
)

// call is one request from web to cart.
const call = `{"resourceSpans":[
{"resource":{"attributes":[{"key":"service.name","value":{"stringValue":"web"}}]},"scopeSpans":[{"spans":[
  {"traceId":"0af7651916cd43dd8448eb211c80319c","spanId":"00f067aa0ba902b7","name":"GET","kind":3,
   "startTimeUnixNano":"1772359200000000000","endTimeUnixNano":"1772359200001500000"}]}]},
{"scopeSpans":[{"spans":[
  {"traceId":"0af7651916cd43dd8448eb211c80319c","spanId":"b7ad6b7169203331","parentSpanId":"00f067aa0ba902b7","name":"GET /","kind":2,
   "startTimeUnixNano":"1772359200000100000","endTimeUnixNano":"1772359200001400000"}]}],
 "resource":{"attributes":[{"key":"service.name","value":{"stringValue":"cart"}}]}}]}
`

const jaegerCall = `{"traceID":"af7651916cd43dd",
"processes":{"p1":{"serviceName":"web"}},"spans":[
 {"spanID":"f067aa0ba902b7","operationName":"GET","processID":"p1","startTime":1772359200000000,"duration":1500,"references":null,
  "tags":[{"key":"span.kind","value":"client"},{"key":"list","value":[1]}]},
 {"spanID":"b7ad6b7169203331","operationName":"GET /","process":{"serviceName":"cart"},"startTime":1772359200000100,"duration":1300,
  "references":[{"refType":"CHILD_OF","spanID":"00F067AA0BA902B7"}]}]}`

func edit(s string, pairs ...string) string { return strings.NewReplacer(pairs...).Replace(s) }

func TestSpellings(t *testing.T) {
	utf16, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(call)
	for name, file := range map[string]string{
		"OTLP":         call,
		"CRLF and BOM": "\ufeff" + edit(call, "\n", "\r\n"),
		"UTF-16":       utf16,
		"an array":     "[" + call + "]",
		"Jaeger v3":    `{"result":` + call + "}",
		"numbers":      edit(call, `"1772359200000000000"`, `1772359200000000000`, `"1772359200001500000"`, `1.7723592000015e+18`),
		"snake case": edit(call, "resourceSpans", "resource_spans", "scopeSpans", "scope_spans", "parentSpanId", "parent_span_id",
			"stringValue", "string_value", "startTimeUnixNano", "start_time_unix_nano"),
		"Tempo": edit(call, "resourceSpans", "batches", "0af7651916cd43dd8448eb211c80319c", "CvdlGRbNQ92ESOshHIAxnA==",
			`"spanId":"00f067aa0ba902b7"`, `"spanId":"APBnqgupArc="`, `"kind":3`, `"kind":"SPAN_KIND_CLIENT"`),
		"one Jaeger trace": jaegerCall,
		"Jaeger's reply":   `{"data":[` + jaegerCall + `],"total":0}`,
	} {
		t.Run(name, func(t *testing.T) {
			want := []traces.Call{{Caller: "web", Callee: "cart", Count: 1, File: "traces.json", Line: 3}}
			if got := read(t, file).Calls(); !slices.Equal(got, want) || !traces.Recognise([]byte(file)) {
				t.Errorf("recognised %t; got %+v, want %+v", traces.Recognise([]byte(file)), got, want)
			}
		})
	}
}

func TestOtherFilesAreNotRecognised(t *testing.T) {
	for _, head := range []string{
		"", "time,spans\n", `{"resourceLogs":[{"resource":{}}]}`, `{"status":"success","data":{"result":[]}}`,
		`{"level":"info","traceID":"0af7","spanID":"b7ad","operationName":"GET"}`,
		`{"msg":"sent {\"resourceSpans\":[]}"}`, `10:00 sent {"resourceSpans":[]}`,
	} {
		if traces.Recognise([]byte(head)) {
			t.Errorf("recognised %q", head)
		}
	}
}

func TestRefusalsNameTheLineAndTheCause(t *testing.T) {
	for want, file := range map[string]string{
		"it holds no spans":             `{"data":null,"errors":[{"code":404,"msg":"trace not found"}]}`,
		"line 6: the file is cut short": call[:strings.Index(call, "b7ad")],
		"line 9: not valid JSON":        call + "oops",
		`line 3: startTimeUnixNano is "1772359200000", and should be nanoseconds`: edit(call, "1772359200000000000", "1772359200000"),
		`line 3: startTime is "1772359200000000000", and should be microseconds`:  edit(jaegerCall, "1772359200000000", "1772359200000000000"),
		`line 6: the id "not-an-id" is not`:                                       edit(call, "b7ad6b7169203331", "not-an-id"),
		"line 6: a span lacks":                                                    edit(call, "b7ad6b7169203331", ""),
		"name has the wrong type":                                                 edit(call, `"GET /"`, "7"),
		"line 1: resourceSpans should open with [":                                `{"resourceSpans":{}}`,
		`processes lack "p2"`:                                                     edit(jaegerCall, `"processID":"p1"`, `"processID":"p2"`),
		"line 6: one value is longer than 16 MiB":                                 edit(call, "GET /", strings.Repeat("x", 3*traces.MaxValue)),
	} {
		var set traces.Set
		if err := set.Read(t.Context(), "traces.json", strings.NewReader(file)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestEveryCutIsReportedAndKeepsWhatCameBefore(t *testing.T) {
	for cut := 1; cut < len(call)-1; cut++ {
		var set traces.Set
		err := set.Read(t.Context(), "traces.json", strings.NewReader(call+call[:cut]))
		if err == nil || !strings.Contains(err.Error(), "cut short") || len(set.Calls()) != 1 {
			t.Fatalf("cut at %d: %v, with calls %v", cut, err, set.Calls())
		}
	}
}

func TestReadStopsWhenCancelled(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	var set traces.Set
	if err := set.Read(ctx, "traces.json", strings.NewReader(call)); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}

func FuzzRead(f *testing.F) {
	f.Add(call)
	f.Add(jaegerCall)
	f.Add(edit(call, `"name":"GET",`, `"parentSpanId":"b7ad6b7169203331",`)) // each span is the other's parent
	f.Fuzz(func(t *testing.T, file string) {
		var set traces.Set
		_ = set.Read(t.Context(), "traces.json", strings.NewReader(file))
		for _, c := range set.Calls() {
			if c.Line < 1 || c.Line > strings.Count(file, "\n")+1 {
				t.Errorf("cites no line of the file: %+v", c)
			}
		}
		for _, a := range set.Compare(broke) {
			if !(a.Strength > 0 && a.Strength <= 10) {
				t.Errorf("off the scale: %+v", a)
			}
		}
	})
}

func TestOldAndNewNamesOfAPeerAndItsStatus(t *testing.T) {
	const span = `{"spans":[{"traceID":"%x","spanID":"1","operationName":"list","process":{"serviceName":"cart"},"startTime":%d,"duration":990},
		{"traceID":"%[1]x","spanID":"2","parentSpanID":"1","operationName":"get","process":{"serviceName":"cart"},"startTime":%[2]d,"duration":900,
		"tags":[{"key":"span.kind","value":"client"},{"key":%q,"value":"ledger"},{"key":"server.address","value":"proxy"},{"key":%q,"value":%s}]}]}`
	began := time.Date(2026, 3, 1, 10, 0, 0, 0, time.UTC)
	for _, names := range []struct{ peer, status, fine, down string }{
		{"peer.service", "rpc.grpc.status_code", "0", "14"},
		{"service.peer.name", "rpc.status_code", `"OK"`, `"UNAVAILABLE"`},
		{"service.peer.name", "rpc.response.status_code", `"NOT_FOUND"`, `"deadline_exceeded"`},
	} {
		var file strings.Builder
		for second := range 300 {
			code := names.fine
			if second >= 200 {
				code = names.down
			}
			fmt.Fprintf(&file, span, second+1, began.Add(time.Duration(second)*time.Second).UnixMicro(), names.peer, names.status, code)
		}
		if found := read(t, file.String()).Compare(began.Add(200 * time.Second)); len(found) == 0 || found[0].Service != "ledger" {
			t.Errorf("with %+v: got %+v", names, found)
		}
	}
}
