package monitor_test

import (
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/casebook/casebook/internal/dev/monitortest"
	"github.com/casebook/casebook/internal/incident/monitor"
)

type labels = map[string]string

func texts(log monitor.Log) (all []string) {
	for _, line := range log.Lines {
		all = append(all, line.Text)
	}
	return all
}

func TestSeverityAndExceptionsInStructuredMetadata(t *testing.T) {
	var entries []monitortest.Entry
	add := func(after time.Duration, line string, metadata labels) {
		entries = append(entries, monitortest.Entry{Labels: labels{"service_name": "cart"}, Time: start.Add(after), Line: line, Metadata: metadata})
	}
	add(0, "pool is small", labels{"severity_text": "Warning"})
	for i := range 1200 {
		add(time.Duration(i+1)*time.Millisecond, "served", labels{"severity_text": "INFO"})
	}
	// These come after the first page of a busy period.
	add(10*time.Second, "order 7", labels{"severity_text": "error", "exception_type": "StockGone", "exception_message": "no stock"})
	add(11*time.Second, "ERROR in order 8", labels{"severity_text": "ERROR"})
	add(12*time.Second, "order 9", labels{"severity_number": "21"})
	got := texts(must(monitor.Loki(monitortest.Loki(t, entries), noEnv).Lines(t.Context(), `{service_name="cart"}`, start, start.Add(time.Hour)))(t))
	want := []string{"WARN pool is small", "served", "ERROR order 7: StockGone: no stock", "ERROR in order 8", "FATAL order 9"}
	if len(got) != 1003 || !slices.Equal(slices.Compact(got), want) {
		t.Errorf("got %d lines: %q", len(got), slices.Compact(got))
	}
}

func TestAMatcherMeetsEachSpellingOfItsLabels(t *testing.T) {
	entries := []monitortest.Entry{
		{Line: "otlp", Labels: labels{"k8s_namespace_name": "shop"}},
		{Line: "other", Labels: labels{"k8s_namespace_name": "trial"}},
		{Line: "scraped", Labels: labels{"namespace": "shop"}},
		{Line: "both", Labels: labels{"namespace": "shop", "k8s_namespace_name": "shop"}},
	}
	for i := range entries {
		entries[i].Time, entries[i].Labels["service_name"] = start.Add(time.Duration(i)), "cart"
	}
	for _, test := range []struct {
		entries       []monitortest.Entry
		matcher, want string
	}{
		{entries[:2], "namespace=shop", "otlp"},
		{entries, "namespace=shop", "otlp scraped both"},
		{entries, "namespace!=shop", "other"},
	} {
		loki, end := monitor.Loki(monitortest.Loki(t, test.entries), noEnv), start.Add(time.Hour)
		selector := must(loki.Selector(t.Context(), must(monitor.ParseMatcher(test.matcher))(t), start, end))(t)
		if got := strings.Join(texts(must(loki.Lines(t.Context(), selector, start, end))(t)), " "); got != test.want {
			t.Errorf("%s, as %s: got %q, want %q", test.matcher, selector, got, test.want)
		}
	}
}

func TestABusyLokiLosesOnlyWhatItNeverAnswers(t *testing.T) {
	var entries []monitortest.Entry
	for minute := range 40 {
		entries = append(entries, monitortest.Entry{Labels: labels{"app": "cart"}, Time: start.Add(time.Duration(minute)*time.Minute + time.Second), Line: "served"})
	}
	loki := httputil.NewSingleHostReverseProxy(must(url.Parse(monitortest.Loki(t, entries)))(t))
	for name, test := range map[string]struct {
		status  int
		refuses func(request int32, first bool) bool
		lines   int
		warning string
	}{
		"one time-out":      {http.StatusGatewayTimeout, func(request int32, _ bool) bool { return request == 5 }, 40, ""},
		"a burst of 429s":   {http.StatusTooManyRequests, func(request int32, _ bool) bool { return request <= 20 }, 40, ""},
		"a period too slow": {http.StatusGatewayTimeout, func(_ int32, first bool) bool { return first }, 39, "1 of 40 parts of the range could not be read (HTTP 504"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			var requests atomic.Int32
			server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
				if test.refuses(requests.Add(1), r.FormValue("start") == strconv.FormatInt(start.UnixNano(), 10)) {
					w.WriteHeader(test.status)
					return
				}
				loki.ServeHTTP(w, r)
			}))
			defer server.Close()
			log := must(monitor.Loki(server.URL, noEnv).Lines(t.Context(), `{app="cart"}`, start, start.Add(40*time.Minute)))(t)
			if warned := strings.Join(log.Warnings, ""); len(log.Lines) != test.lines || !strings.HasPrefix(warned, test.warning) || (warned == "") != (test.warning == "") {
				t.Errorf("got %d lines and %q", len(log.Lines), warned)
			}
		})
	}
}
