package monitortest

import (
	"bytes"
	"encoding/json"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"testing"
	"time"

	"github.com/casebook/casebook/internal/dev/testenv"
)

// A Span is one side of a call. Trace and ID must not be zero.
type Span struct {
	Trace, ID, Parent int
	Service           string
	// Kind is CLIENT or SERVER.
	Kind     string
	Start    time.Time
	Duration time.Duration
	Tags     map[string]string
}

// Jaeger starts the real program, and returns the URL of its query service once
// that has the spans. It stops when the test ends. The test is skipped if the
// program is not installed.
func Jaeger(tb testing.TB, spans []Span) string {
	tb.Helper()
	program, query, zipkin := testenv.Program(tb, "jaeger-all-in-one"), FreeAddress(tb), FreeAddress(tb)
	args := []string{
		"JAEGER_DISABLED=true", program, // so that it sends no traces of its own
		"--log-level=error", "--query.http-server.host-port=" + query, "--collector.zipkin.host-port=" + zipkin,
		"--collector.num-workers=1", fmt.Sprint("--collector.queue-size=", len(spans)+1),
	}
	for _, listener := range []string{
		"admin.http.", "collector.grpc-server.", "collector.http-server.", "query.grpc-server.", "http-server.",
		"processor.jaeger-binary.server-", "processor.jaeger-compact.server-", "processor.zipkin-compact.server-",
	} {
		args = append(args, "--"+listener+"host-port="+FreeAddress(tb))
	}
	Start(tb, "http://"+query+"/api/services", `"data"`, "env", args...)

	resp, err := http.Post("http://"+zipkin+"/api/v2/spans", "application/json", bytes.NewReader(asZipkin(spans)))
	if err != nil || resp.Body.Close() != nil || resp.StatusCode != http.StatusAccepted {
		tb.Fatalf("Jaeger did not take the spans: %v, %v", resp, err)
	}
	// Its one worker stores them in order.
	last := spans[len(spans)-1]
	stored, _ := url.JoinPath("http://"+query, "api/traces", hexID(last.Trace)) // the address is our own
	for deadline := time.Now().Add(time.Minute); !strings.Contains(page(stored), `"spanID":"`+hexID(last.ID)); time.Sleep(50 * time.Millisecond) {
		if time.Now().After(deadline) {
			tb.Fatal("Jaeger did not store the spans")
		}
	}
	return "http://" + query
}

func hexID(n int) string { return fmt.Sprintf("%016x", n) }

// asZipkin writes spans in the one JSON format that this Jaeger's collector takes.
func asZipkin(spans []Span) []byte {
	type endpoint struct {
		ServiceName string `json:"serviceName"`
	}
	type span struct {
		TraceID       string            `json:"traceId"`
		ID            string            `json:"id"`
		ParentID      string            `json:"parentId,omitempty"`
		Name          string            `json:"name"`
		Kind          string            `json:"kind"`
		Timestamp     int64             `json:"timestamp"`
		Duration      int64             `json:"duration"`
		LocalEndpoint endpoint          `json:"localEndpoint"`
		Tags          map[string]string `json:"tags,omitempty"`
	}
	all := make([]span, len(spans))
	for i, s := range spans {
		all[i] = span{hexID(s.Trace), hexID(s.ID), "", "get", s.Kind, s.Start.UnixMicro(), s.Duration.Microseconds(), endpoint{s.Service}, s.Tags}
		if s.Parent != 0 {
			all[i].ParentID = hexID(s.Parent)
		}
	}
	body, _ := json.Marshal(all) // strings and numbers
	return body
}
