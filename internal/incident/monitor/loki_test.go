package monitor_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/casebook/casebook/internal/dev/monitortest"
	"github.com/casebook/casebook/internal/incident/monitor"
)

var start = time.Date(2026, 3, 1, 10, 0, 0, 0, time.UTC)

func TestShopLogs(t *testing.T) {
	shop := monitortest.NewShop()
	loki, now := monitor.Loki(monitortest.Loki(t, shop.Logs()), noEnv), time.Now()
	for matcher, want := range map[string]string{"": `{app=~".+"}`, "namespace=shop": `{namespace="shop"}`, "namespace!=test": `{namespace!="test",app=~".+"}`} {
		selector := must(loki.Selector(t.Context(), must(monitor.ParseMatcher(matcher))(t), shop.Start, now))(t)
		log := must(loki.Lines(t.Context(), selector, shop.Start, shop.Onset.Add(time.Second)))(t)
		i := slices.IndexFunc(log.Lines, func(l monitor.Line) bool { return strings.Contains(l.Text, "pool exhausted") })
		if selector != want || len(log.Lines) != 4*141 || log.Lines[i].Service != "ledger" || !log.Lines[i].Time.Equal(shop.Onset) || log.Sampled {
			t.Errorf("%s: %d lines, with %+v", selector, len(log.Lines), log.Lines[i])
		}
	}
	if _, err := loki.Selector(t.Context(), monitor.Matcher{}, start.AddDate(-30, 0, 0), start.AddDate(-29, 0, 0)); err == nil {
		t.Error("a range without streams has a selector")
	}
	if _, err := loki.Lines(t.Context(), "{", shop.Start, now); err == nil || !strings.Contains(err.Error(), "parse error") {
		t.Errorf("a bad query: %v", err)
	}
}

func TestABusyMinuteHidesNeitherItsTroubleNorTheNextMinute(t *testing.T) {
	var entries []monitortest.Entry
	add := func(after time.Duration, line string) {
		entries = append(entries, monitortest.Entry{Labels: map[string]string{"job": "shop/cart"}, Time: start.Add(after), Line: line})
	}
	for i := range 2500 {
		add(time.Duration(i)*time.Millisecond, "served")
	}
	add(50*time.Second, "ERROR no room")
	add(39*time.Minute, "stopping")
	log := must(monitor.Loki(monitortest.Loki(t, entries), noEnv).Lines(t.Context(), `{job=~".+"}`, start, start.Add(40*time.Minute)))(t)
	if len(log.Lines) != 1002 || !log.Sampled || log.Lines[1000].Text != "ERROR no room" || log.Lines[1001].Text != "stopping" || log.Lines[0].Service != "cart" {
		t.Errorf("got %d lines, the last being %+v", len(log.Lines), log.Lines[len(log.Lines)-2:])
	}
}

func TestReplies(t *testing.T) {
	const key = "s3cret-token-value"
	getenv := func(name string) string { return map[string]string{"LOKI_TOKEN": key, "PROMETHEUS_TOKEN": key}[name] }
	for body, want := range map[string][2]string{ // from Loki, and from Prometheus
		`{"status":"success","data":{"resultType":"streams","result":[{"stream":{},"values":[["1772359200000000000","hello",{"trace":"1"}]]}]}}`: {"hello", "not a matrix"},
		`{"status":"success","data":{"resultType":"matrix","result":[]},"warnings":["partial for ` + key + `"]}`:                                 {"numbers and not lines", "partial for"},
		`{"status":"error","error":"no access for ` + key + `"}`:                                                                                 {"not one that Loki", "no access"},
		`<html><body>Sign in</body></html>`: {"sign-in", "sign-in"},
	} {
		server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			if r.Method != http.MethodGet || r.Header.Get("Authorization") != "Bearer "+key {
				t.Errorf("got %s with %q", r.Method, r.Header)
			}
			fmt.Fprint(w, body)
		}))
		for i, got := range []string{
			fmt.Sprint(monitor.Loki(server.URL, getenv).Lines(t.Context(), "{}", start, start.Add(1))),
			fmt.Sprint(monitor.Prometheus(server.URL, getenv).Range(t.Context(), monitor.Query{Expression: "up"}, start, start, time.Minute)),
		} {
			if !strings.Contains(got, want[i]) || strings.Contains(got, key) {
				t.Errorf("got %s, want %q", got, want[i])
			}
		}
		server.Close()
	}
}
