package page_test

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/casebook/casebook/internal/dev/monitortest"
	"github.com/casebook/casebook/internal/dev/testenv"
	"github.com/casebook/casebook/internal/incident/page"
)

var started = time.Date(2026, 3, 1, 10, 0, 0, 0, time.UTC)

// body returns a sender's example, with pairs of old and new text replaced.
func body(tb testing.TB, sender page.Sender, changes ...string) []byte {
	tb.Helper()
	data, err := os.ReadFile(filepath.Join("testdata", string(sender)+".json"))
	if err != nil {
		tb.Fatal(err)
	}
	return []byte(strings.NewReplacer(changes...).Replace(string(data)))
}

func parse(t *testing.T, data []byte) []page.Notice {
	t.Helper()
	all, err := page.Parse(data)
	if err != nil || !page.Recognise(data[:len(data)*3/4]) {
		t.Fatalf("%v, or not recognised: %s", err, data)
	}
	return all
}

func TestPages(t *testing.T) {
	for sender, want := range map[page.Sender]page.Page{
		page.Alertmanager: {
			Title: "Cart is failing", Service: "cart", ImpactSummary: "12% of requests fail.", SeverityHint: "medium",
			Symptoms:  []string{"Labels: alertname=Errors, service=cart, severity=warning, team=shop"},
			StartedAt: started.Add(123 * time.Millisecond), RunbookReference: "https://wiki.example.com/cart", OwnershipTeam: "shop",
			Notes: []string{"The sender left 2 more alerts of this group out."},
		},
		page.Grafana: {
			Title: "Slow checkout", Service: "checkout", StartedAt: started,
			Symptoms: []string{"Labels: alertname=Slow checkout, app=checkout", "Values: B=2.5, C=1"},
		},
		page.PagerDuty: {IncidentID: "Q1", Title: "Cart is down", Service: "cart", SeverityHint: "high", StartedAt: started, OwnershipTeam: "Shop"},
	} {
		got := parse(t, append([]byte("\ufeff"), body(t, sender, "\n", "\r\n")...))[0]
		if want.IncidentID == "" {
			want.IncidentID = got.Key
		}
		if !reflect.DeepEqual(got.Page, want) || got.Sender != sender || got.Resolved {
			t.Errorf("got  %+v\nwant %+v", got, want)
		}
	}
}

func TestEachAlertOfAGroup(t *testing.T) {
	all := parse(t, body(t, page.Alertmanager))
	if second := all[1]; !second.Resolved || second.Page.Service != "ledger" || second.Key == all[0].Key || second.Group != all[0].Group {
		t.Errorf("got %+v", second)
	}
}

func TestKeys(t *testing.T) {
	for _, test := range []struct {
		sender         page.Sender
		changes        []string
		same, resolved bool
	}{
		{page.Alertmanager, []string{"12%", "40%", "am.example", "am2.example", "11:00:00.123+01:00", "10:00:00.123Z"}, true, false},
		{page.Alertmanager, []string{"firing", "resolved", "0001-01-01", "2026-03-02"}, true, true},
		{page.Alertmanager, []string{"2026-03-01", "2026-03-08"}, false, false},
		{page.Alertmanager, []string{`"cart"`, `"till"`}, false, false},
		{page.Grafana, []string{"firing", "resolved", `{"B": 2.5, "C": 1}`, "null"}, true, true},
		{page.Grafana, []string{`"orgId": 1`, `"orgId": 2`}, false, false},
		{page.PagerDuty, []string{"01X", "01Y", "triggered", "acknowledged", "null", `{"summary":"P1"}`}, true, false},
		{page.PagerDuty, []string{"01X", "01Z", "triggered", "resolved"}, true, true},
		{page.PagerDuty, []string{"Q1", "Q2"}, false, false},
	} {
		first, later := parse(t, body(t, test.sender))[0], parse(t, body(t, test.sender, test.changes...))[0]
		if (first.Key == later.Key) != test.same || later.Resolved != test.resolved {
			t.Errorf("%+v: %s, then %s, resolved %v", test, first.Key, later.Key, later.Resolved)
		}
	}
	// Keys are stored, so they must not change between releases.
	if got := parse(t, body(t, page.Alertmanager))[0].Key; got != "alertmanager-cc85a278b02d35cf3e5b78d1" {
		t.Errorf("the key is now %s", got)
	}
}

func TestBodiesWithoutANotice(t *testing.T) {
	for data, want := range map[string]string{
		`{"event":{"event_type":"pagey.ping","data":{"type":"ping","message":"Hello"}}}`:          "<nil>",
		`{"event":{"event_type":"incident.annotated","data":{"type":"incident_note","id":"N1"}}}`: "<nil>",
		`{"receiver":"a","alerts":[]}`:                  "<nil>",
		`{"event":{"event_type":"incident.triggered"}}`: "with an id",
		`{"title":"Cart is down","alerts":"many"}`:      `string at "/alerts"`,
		`{"title":"Cart is down"}`:                      "neither alerts nor an event",
		"{\n\"alerts\":[":                               "line 2",
		`{"alerts":[{"startsAt":"soon"}]}`:              "alert 1: startsAt",
		`{"alerts":[{"status":"ok"}]}`:                  "firing or resolved",
		strings.Repeat(" ", page.MaxSize+1):             "max_alerts",
	} {
		if all, err := page.Parse([]byte(data)); all != nil || !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("%.80s: got %v, want %q", data, err, want)
		}
	}
	for _, other := range []string{"", "title: x", `{"title":"x","alerts":["Errors"]}`, `{"event":"login","event_type":"x"}`} {
		if page.Recognise([]byte(other)) {
			t.Errorf("recognised %s", other)
		}
	}
}

func TestRealAlertmanager(t *testing.T) {
	program, dir, address := testenv.Program(t, "prometheus-alertmanager"), t.TempDir(), monitortest.FreeAddress(t)
	bodies := make(chan []byte, 16)
	receiver := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		data, _ := io.ReadAll(r.Body)
		bodies <- data
	}))
	defer receiver.Close()
	config := fmt.Sprintf("route: {receiver: r, group_wait: 10ms, group_interval: 200ms}\nreceivers: [{name: r, webhook_configs: [{url: %q}]}]\n", receiver.URL)
	if err := os.WriteFile(filepath.Join(dir, "config.yml"), []byte(config), 0o600); err != nil {
		t.Fatal(err)
	}
	monitortest.Start(t, "http://"+address+"/-/ready", "OK", program,
		"--config.file="+filepath.Join(dir, "config.yml"), "--storage.path="+dir, "--web.listen-address="+address, "--cluster.listen-address=")

	notified := func(ends time.Time) page.Notice {
		alerts := fmt.Sprintf(`[{"labels":{"alertname":"Errors","service":"cart"},"startsAt":"2020-03-01T10:00:00Z","endsAt":%q}]`, ends.Format(time.RFC3339Nano))
		resp, err := http.Post("http://"+address+"/api/v2/alerts", "application/json", strings.NewReader(alerts))
		if err != nil {
			t.Fatal(err)
		}
		resp.Body.Close()
		select {
		case data := <-bodies:
			return parse(t, data)[0]
		case <-time.After(time.Minute):
			t.Fatalf("no notification followed %s", resp.Status)
			return page.Notice{}
		}
	}
	firing, resolved := notified(time.Now().Add(time.Hour)), notified(time.Now())
	if firing.Resolved || !resolved.Resolved || firing.Key != resolved.Key || firing.Page.Service != "cart" || firing.Sender != page.Alertmanager {
		t.Errorf("got %+v\nand %+v", firing, resolved)
	}
}

// No text in an alert keeps it from being a page.
func FuzzText(f *testing.F) {
	f.Add("\x1b[2J \u2028\x7f\ufffe 🔥 \xff: {a}")
	f.Add(" ")
	f.Fuzz(func(t *testing.T, s string) {
		_, _ = page.Parse([]byte(s))
		quoted, _ := json.Marshal(s)
		all, err := page.Parse(fmt.Appendf(nil, `{"alerts":[{"labels":{"alertname":%s,"severity":%[1]s,"app":%[1]s}}]}`, quoted))
		if len(s) < 1<<16 && (err != nil || all[0].Page.Title == "" || strings.ContainsAny(all[0].Page.Title, "\x1b\n")) {
			t.Fatal(all, err)
		}
	})
}
