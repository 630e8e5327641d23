//go:build unix

package main

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/casebook/casebook/internal/dev/monitortest"
	"github.com/casebook/casebook/internal/dev/testenv"
	"github.com/casebook/casebook/sessions"
)

type acknowledgement struct {
	Alerts []struct{ Result, Session string }
}

func firing(n int, status string) string {
	return fmt.Sprintf(`{"version":"4","receiver":"casebook","alerts":[{"status":%q,"fingerprint":"%016x","startsAt":"2026-03-09T14:08:00Z",`+
		`"labels":{"alertname":"Errors%[2]d","service":"checkout","namespace":"shop%[2]d"}}]}`, status, n)
}

func (s serving) delivers(path, body, result string) (session string) {
	s.Helper()
	var ack acknowledgement
	if s.want(http.StatusAccepted, "POST /webhooks/"+path, body, &ack); len(ack.Alerts) != 1 || ack.Alerts[0].Result != result {
		s.Fatalf("%s: got %+v, want one alert %s", path, ack, result)
	}
	return ack.Alerts[0].Session
}

func signature(secret, message string) string {
	mac := hmac.New(sha256.New, []byte(secret))
	mac.Write([]byte(message))
	return fmt.Sprintf("%x", mac.Sum(nil))
}

func TestRealAlertmanagerOpensACase(t *testing.T) {
	program := testenv.Program(t, "prometheus-alertmanager")
	b := newBench(t)
	hook, token := b.token("alertmanager", "webhook"), b.token("on-call", "reader")
	s := b.serve("--tokens", b.tokens(), "--evidence", b.incident[3]).as(token)
	config, address := filepath.Join(b.home, "alertmanager.yml"), monitortest.FreeAddress(t)
	b.check(os.WriteFile(config, fmt.Appendf(nil, `route: {receiver: r, group_wait: 10ms, group_interval: 200ms, repeat_interval: 200ms}
receivers: [{name: r, webhook_configs: [{url: %q, http_config: {authorization: {credentials: %s}}}]}]`, s.url+"/webhooks/alertmanager", hook), 0o600))
	monitortest.Start(t, "http://"+address+"/-/ready", "OK", program,
		"--config.file="+config, "--storage.path="+b.home, "--web.listen-address="+address, "--cluster.listen-address=")
	alert := func(ends time.Time) {
		serving{bench: b, url: "http://" + address}.with("Content-Type", "application/json").want(200, "POST /api/v2/alerts", fmt.Sprintf(
			`[{"labels":{"alertname":"SlowCheckout","service":"checkout"},"startsAt":"2026-03-09T14:08:00Z","endsAt":%q}]`, ends.Format(time.RFC3339Nano)))
	}

	alert(time.Now().Add(time.Hour))
	b.eventually("the alert opens a case", func() bool { return len(s.history("")) > 0 })
	id := s.history("")[0].Session
	if h := s.ended(id); h.Verdict.Label != "deployment_regression" {
		t.Errorf("the verdict is %+v", h.Verdict)
	}
	b.contains(s.want(200, "GET /api/v1/sessions/"+id+"/report", ""), "SlowCheckout", "payments")
	alert(time.Now())
	b.eventually("its end is noted", func() bool { return len(s.ended(id).Notes) > 0 })
	if all, notes := s.history(""), s.ended(id).Notes; len(all) != 1 || notes[0].By != "alertmanager" {
		t.Errorf("got sessions %+v and notes %+v", all, notes)
	}
	b.run("verify", id)
}

func TestEverySenderIsHeardOnce(t *testing.T) {
	b := newBench(t)
	token := b.token("hooks", "analyst")
	stranger := b.serve("--tokens", b.tokens(), "CASEBOOK_GRAFANA_SECRET=g-secret", "CASEBOOK_PAGERDUTY_SECRET=p-secret")
	s := stranger.as(token)

	s.delivers("alertmanager", firing(0, "resolved"), "ignored")
	id := s.delivers("alertmanager", firing(1, "firing"), "opened")
	s.delivers("alertmanager", firing(1, "resolved"), "resolved")
	s.delivers("alertmanager", firing(1, "resolved"), "resolved")
	if again := s.delivers("alertmanager", firing(1, "firing"), "repeated"); again != id || len(s.ended(id).Notes) != 1 {
		t.Errorf("a repeat gave the session %s for %s, with notes %+v", again, id, s.ended(id).Notes)
	}

	s.want(401, "POST /webhooks/grafana", firing(2, "firing"))
	stranger.with("X-Grafana-Alerting-Signature", signature("g-secret", firing(2, "firing"))).delivers("grafana", firing(2, "firing"), "opened")
	for stamp, status := range map[string]int{fmt.Sprint(time.Now().Unix()): 202, "1000": 401} {
		stranger.with("X-Grafana-Alerting-Timestamp", stamp, "X-Grafana-Alerting-Signature", signature("g-secret", stamp+":"+firing(2, "firing"))).
			want(status, "POST /webhooks/grafana", firing(2, "firing"))
	}

	const paged = `{"event":{"id":"E%s","event_type":"incident.%[1]s","resource_type":"incident","occurred_at":"2026-03-01T10:00:00Z",` +
		`"data":{"id":"Q1","type":"incident","title":"Cart is down","status":%[1]q,"created_at":"2026-03-01T10:00:00Z"}}}`
	for _, step := range [][2]string{{"triggered", "opened"}, {"triggered", "repeated"}, {"resolved", "resolved"}} {
		body := fmt.Sprintf(paged, step[0])
		stranger.with("X-PagerDuty-Signature", "v1="+signature("old", body)).want(401, "POST /webhooks/pagerduty", body)
		stranger.with("X-PagerDuty-Signature", "v1=00,v1="+signature("p-secret", body)).delivers("pagerduty", body, step[1])
	}

	for _, result := range []string{"opened", "repeated"} {
		s.delivers("json", `{"title":"Cart is down"}`, result)
		s.delivers("json?kind=alert", `{"rule":"beacon","dst":"203.0.113.9"}`, result)
		s.with("Idempotency-Key", "k").delivers("json", `{"title":"`+result+`"}`, result)
	}
	b.contains(s.want(400, "POST /webhooks/json", `{"service":"cart"}`), "title")
}

func TestFullQueueAsksForARetry(t *testing.T) {
	b := newBench(t)
	held := make(chan struct{})
	prometheus := receiver(t, func(http.ResponseWriter, *http.Request) { <-held })
	release := sync.OnceFunc(func() { close(held) })
	defer release()
	s := b.serve("--queue", "1", "--prometheus", prometheus)
	id := s.delivers("alertmanager", firing(1, "firing"), "opened")
	s.want(503, "POST /webhooks/alertmanager", firing(2, "firing"))
	s.delivers("alertmanager", firing(1, "resolved"), "resolved")
	release()
	if notes := s.ended(id).Notes; len(notes) != 1 {
		t.Errorf("a notice that came during the run left the notes %+v", notes)
	}
	s.delivers("alertmanager", firing(2, "firing"), "opened")
}

// The senders behave as real ones do: they repeat what was not acknowledged.
func TestKillUnderABurstLosesAndDoublesNothing(t *testing.T) {
	b := newBench(t)
	const deliveries = 1000
	store := sessions.NewStore(filepath.Join(b.home, "store"))
	acknowledged := make([]string, deliveries)
	var count atomic.Int32
	var s serving
	for _, killAt := range []int32{150, 500, 850, -1} {
		s = b.serve()
		var senders errgroup.Group
		senders.SetLimit(16)
		for n := range deliveries {
			senders.Go(func() error {
				if acknowledged[n] != "" && killAt > 0 {
					return nil
				}
				var ack acknowledgement
				if _, reply, _ := s.try("POST /webhooks/alertmanager", firing(n, "firing")); json.Unmarshal(reply, &ack) != nil || ack.Alerts == nil {
					return nil //nolint:nilerr // the server is dead, and the next one is asked
				}
				if one := ack.Alerts[0]; acknowledged[n] != "" && (one.Result != "repeated" || one.Session != acknowledged[n]) {
					return fmt.Errorf("alert %d was acknowledged as %s, and now is %+v", n, acknowledged[n], one)
				}
				if acknowledged[n] = ack.Alerts[0].Session; count.Add(1) == killAt {
					s.kill()
				}
				return nil
			})
		}
		b.check(senders.Wait())
	}
	b.eventually("the queue is empty", func() bool { return strings.Contains(s.want(200, "GET /metrics", ""), "\ncasebook_queue_sessions 0\n") })
	ids, err := store.IDs()
	if b.check(err); len(ids) != deliveries {
		t.Errorf("%d deliveries left %d sessions", deliveries, len(ids))
	}
	for n, id := range acknowledged {
		found, err := store.Inspect(id, nil)
		if b.check(err); found.State.Status != sessions.Complete || found.State.Start.Title != fmt.Sprint("Errors", n) {
			t.Fatalf("alert %d is %s, with the title %q", n, found.State.Status, found.State.Start.Title)
		}
	}
}

func TestARefusedWebhookIsInTheServersLog(t *testing.T) {
	b := newBench(t)
	cmd := b.command("serve", "--json", "--offline", "--listen", "127.0.0.1:0")
	stderr, err := cmd.StderrPipe()
	b.check(err)
	b.check(cmd.Start())
	stop := sync.OnceFunc(func() { _ = cmd.Process.Kill() })
	defer func() { stop(); _ = cmd.Wait() }()
	log := json.NewDecoder(stderr)
	var said struct{ Link, Route, Error string }
	for said.Link == "" {
		b.check(log.Decode(&said))
	}
	url, token, _ := strings.Cut(said.Link, "/?token=")
	serving{bench: b, url: url, operator: token}.want(http.StatusBadRequest, "POST /webhooks/json", `{"titel":"x"}`)
	stop()
	for said.Route != "/webhooks/json" {
		b.check(log.Decode(&said))
	}
	b.contains(said.Error, "title is required")
}
