//go:build unix

package main

import (
	"fmt"
	"net/http"
	"net/http/httputil"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/casebook/casebook/internal/dev/monitortest"
)

// group is Alertmanager's notification of a group. Each alert is "name service status", and began at start.
func group(key string, start time.Time, alerts ...string) string {
	for i, alert := range alerts {
		f := strings.Fields(alert)
		alerts[i] = fmt.Sprintf(`{"status":%q,"startsAt":%q,"labels":{"alertname":%q,"service":%q,"pod":"p%d"}}`, f[2], start.Format(time.RFC3339), f[0], f[1], i)
	}
	return fmt.Sprintf(`{"version":"4","receiver":"casebook","groupKey":%q,"alerts":[%s]}`, key, strings.Join(alerts, ","))
}

// notify returns what became of each alert, and the session of the last.
func (s serving) notify(body string) (results, session string) {
	s.Helper()
	var ack acknowledgement
	s.want(http.StatusAccepted, "POST /webhooks/alertmanager", body, &ack)
	for _, a := range ack.Alerts {
		results, session = strings.TrimSpace(results+" "+a.Result), a.Session
	}
	return results, session
}

var demoStart = time.Date(2026, 3, 9, 14, 8, 0, 0, time.UTC)

func TestAGroupIsOneCaseUntilItResolves(t *testing.T) {
	b := newBench(t)
	url, messages := mailbox(t)
	args := []string{"--evidence", b.incident[3], "--look-again", "1s", "CASEBOOK_SUMMARY_URL=" + url}
	s := b.serve(args...)
	expect := func(want, body string) string {
		t.Helper()
		got, session := s.notify(body)
		if got != want {
			t.Fatalf("got %q, want %q", got, want)
		}
		return session
	}
	id := expect("opened opened", group("a", demoStart, "Slow checkout firing", "Errors checkout firing"))
	joined := expect("repeated repeated joined", group("a", demoStart, "Slow checkout firing", "Errors checkout firing", "Slow storefront firing"))
	linked := expect("joined", group("b", demoStart, "Errors payments firing"))
	unlinked := expect("opened", group("c", demoStart, "Stuck mailer firing"))
	if joined != id || linked != id || unlinked == id {
		t.Fatalf("the case is %s, and the others went to %s, %s and %s", id, joined, linked, unlinked)
	}
	s.noted(id, "was delivered")
	s.noted(unlinked, "was delivered")
	s.kill()
	s = b.serve(args...)
	b.eventually("the case says why it took in the other group", func() bool {
		return strings.Contains(fmt.Sprint(s.ended(id).Assumptions), "at the same time, and payments is the likely cause")
	})

	expect("resolved resolved resolved", group("a", demoStart, "Slow checkout resolved", "Errors checkout resolved", "Slow storefront resolved"))
	if notes := fmt.Sprint(s.ended(id).Notes); strings.Contains(notes, "resolved") {
		t.Errorf("one of its groups still fires, but it has the notes %s", notes)
	}
	expect("resolved", group("b", demoStart, "Errors payments resolved"))
	s.noted(id, "could not be looked for again: there is no fresh evidence: the server's operator can connect Prometheus")
	<-messages
	<-messages
	b.contains(<-messages, `"type":"resolved"`, id)
	if again := expect("opened", group("a", demoStart.Add(time.Hour), "Slow checkout firing")); again == id {
		t.Error("a group that fires anew has the old case")
	}

	b.eventually("the queue is empty", func() bool { return strings.Contains(s.want(200, "GET /metrics", ""), "\ncasebook_queue_sessions 0\n") })
	s.kill()
	b.run("delete", id, "--yes")
	left, _ := filepath.Glob(filepath.Join(b.home, "store", "groups", "*.json"))
	for _, path := range left {
		if content, _ := os.ReadFile(path); strings.Contains(string(content), id) {
			t.Errorf("%s is left of the case", path)
		}
	}
}

func TestPeopleHearAgainWhenTheVerdictChanges(t *testing.T) {
	b := newBench(t)
	url, messages := mailbox(t)
	evidence := filepath.Join(b.home, "evidence")
	b.check(os.Mkdir(evidence, 0o700))
	s := b.serve("--evidence", evidence, "--look-again", "1s", "CASEBOOK_SUMMARY_URL="+url)
	_, id := s.notify(group("a", demoStart, "Slow checkout firing"))
	b.contains(<-messages, `"type":"summary"`, "insufficient_evidence")
	b.check(os.CopyFS(filepath.Join(b.home, "exported"), os.DirFS(b.incident[3])))
	b.check(os.Rename(filepath.Join(b.home, "exported"), filepath.Join(evidence, "exported")))
	b.contains(<-messages, `"type":"revised"`, "deployment_regression", id)
}

func TestPeopleHearOfAChangeAfterACaseIsOver(t *testing.T) {
	b := newBench(t)
	url, messages := mailbox(t)
	s := b.serve("--allow", b.incident[3], "CASEBOOK_SUMMARY_URL="+url)
	_, id := s.notify(group("a", demoStart, "Slow checkout firing"))
	b.contains(<-messages, `"type":"summary"`)
	s.noted(id, "was delivered")
	s.notify(group("a", demoStart, "Slow checkout resolved"))
	b.contains(<-messages, `"type":"resolved"`)
	b.eventually("that is noted", func() bool { return len(s.ended(id).Notes) == 3 })
	s.want(202, "POST /api/v1/sessions/"+id+"/evidence", `{"paths":["."]}`)
	b.eventually("there is another message", func() bool { return len(messages) > 0 })
	b.contains(<-messages, `"type":"revised"`, "deployment_regression")
}

func TestAnAlertThatFlapsUnheardKeepsItsCase(t *testing.T) {
	s := newBench(t).serve()
	_, id := s.notify(group("a", demoStart, "Slow checkout firing"))
	again := demoStart.Add(5 * time.Minute)
	if result, session := s.notify(group("a", again, "Slow checkout firing")); result != "joined" || session != id {
		t.Fatalf("it was %s as %s, and its case is %s", result, session, id)
	}
	s.notify(group("a", again, "Slow checkout resolved"))
	s.noted(id, "the alert is resolved")
}

func TestNotificationsMayComeInAnyOrder(t *testing.T) {
	s := newBench(t).serve()
	life := [][]string{
		{"Slow checkout firing"}, {"Slow checkout firing", "Errors checkout firing"}, {"Slow checkout resolved", "Errors checkout resolved"},
	}
	for n, order := range [][]int{{0, 1, 2}, {0, 2, 1}, {1, 0, 2}, {1, 2, 0}, {2, 0, 1}, {2, 1, 0}} {
		cases := map[string]bool{}
		for _, i := range order {
			_, id := s.notify(group(fmt.Sprint(n), demoStart.Add(time.Duration(n)*time.Second), slices.Clone(life[i])...))
			cases[id] = true
		}
		if delete(cases, ""); len(cases) != 1 {
			t.Fatalf("the order %v made the cases %v", order, cases)
		}
		for id := range cases {
			s.noted(id, "the alert is resolved")
		}
	}
}

func TestALateEndDoesNotEndWhatHasFiredSince(t *testing.T) {
	s := newBench(t).serve()
	_, id := s.notify(group("a", demoStart, "Slow checkout firing"))
	s.notify(group("a", demoStart.Add(5*time.Minute), "Slow checkout firing"))
	s.notify(strings.Replace(group("a", demoStart, "Slow checkout resolved"), `"startsAt"`, `"endsAt":"2026-03-09T14:10:00Z","startsAt"`, 1))
	if got, session := s.notify(group("a", demoStart.Add(5*time.Minute), "Slow checkout firing", "Errors checkout firing")); got != "repeated joined" || session != id {
		t.Errorf("got %s in %s, and the case is %s", got, session, id)
	}
}

func TestADeletedCaseStaysSoWhileItsAlertsFire(t *testing.T) {
	b := newBench(t)
	s := b.serve()
	_, id := s.notify(group("a", demoStart, "Slow checkout firing"))
	b.eventually("the queue is empty", func() bool { return strings.Contains(s.want(200, "GET /metrics", ""), "\ncasebook_queue_sessions 0\n") })
	b.run("delete", id, "--yes")
	for _, step := range [][2]string{
		{group("a", demoStart, "Slow checkout firing"), "ignored"},
		{group("a", demoStart, "Slow checkout firing", "Stuck mailer firing"), "ignored opened"},
		{group("a", demoStart, "Slow checkout resolved", "Stuck mailer resolved"), "ignored resolved"},
		{group("a", demoStart.Add(time.Minute), "Slow checkout firing"), "opened"},
	} {
		if got, session := s.notify(step[0]); got != step[1] || session == id {
			t.Errorf("got %q in %s, want %q", got, session, step[1])
		}
	}
}

func TestAHugeGroupIsKnownInFull(t *testing.T) {
	s := newBench(t).serve()
	const alerts = 2500
	for _, step := range [][2]string{{"firing", "opened"}, {"firing", "repeated"}, {"resolved", "resolved"}} {
		if got, _ := s.notify(group("a", demoStart, slices.Repeat([]string{"Slow checkout " + step[0]}, alerts)...)); strings.Count(got, step[1]) != alerts {
			t.Errorf("%d of %d alerts were %s", strings.Count(got, step[1]), alerts, step[1])
		}
	}
}

func TestAClosedCaseTakesInNoOtherGroup(t *testing.T) {
	b := newBench(t)
	s := b.serve("--evidence", b.incident[3])
	_, id := s.notify(group("a", demoStart, "Slow checkout firing"))
	s.ended(id)
	b.run("close", id, "--as", "false-positive")
	if result, _ := s.notify(group("b", demoStart, "Errors payments firing")); result != "opened" {
		t.Errorf("the other group was %s", result)
	}
}

func TestACaseIsFollowedThoughTheServerDiedBeforeWritingItsGroup(t *testing.T) {
	b := newBench(t)
	s := b.serve()
	_, id := s.notify(group("a", demoStart, "Slow checkout firing"))
	s.ended(id)
	s.kill()
	b.check(os.RemoveAll(filepath.Join(b.home, "store", "groups")))

	s = b.serve("--evidence", b.incident[3], "--look-again", "1s")
	s.notify(group("a", demoStart, "Slow checkout firing"))
	b.eventually("it has looked again", func() bool { return s.ended(id).Verdict.Label == "deployment_regression" })
}

func TestAGroupOfSixtyCostsWhatOneAlertDoes(t *testing.T) {
	shop := monitortest.NewShop()
	loki, err := url.Parse(monitortest.Loki(t, shop.Logs()))
	b := newBench(t)
	b.check(err)
	var requests atomic.Int32
	s := b.serve("--look-again", "0", "--loki", receiver(t, func(w http.ResponseWriter, r *http.Request) {
		requests.Add(1)
		httputil.NewSingleHostReverseProxy(loki).ServeHTTP(w, r)
	}))
	cost := func(pods int) int32 {
		_, id := s.notify(group(fmt.Sprint(pods), shop.Onset.Add(time.Duration(pods)*time.Second), slices.Repeat([]string{fmt.Sprintf("Errors service%d firing", pods)}, pods)...))
		s.ended(id)
		return requests.Swap(0)
	}
	if one, sixty := cost(1), cost(60); one == 0 || sixty > one+one/10 || len(s.history("")) != 2 {
		t.Errorf("one alert took %d requests, and sixty took %d, in %d cases", one, sixty, len(s.history("")))
	}
}

func TestAReopenedIncidentIsInvestigatedFromThen(t *testing.T) {
	s := newBench(t).serve()
	const event = `{"event":{"event_type":"incident.%s","data":{"id":"Q1","type":"incident","title":"Cart is down","created_at":"2026-03-01T10:00:00Z","reopened_at":%s}}}`
	s.delivers("pagerduty", fmt.Sprintf(event, "triggered", "null"), "opened")
	s.delivers("pagerduty", fmt.Sprintf(event, "resolved", "null"), "resolved")
	id := s.delivers("pagerduty", fmt.Sprintf(event, "reopened", `"2026-03-01T15:00:00Z"`), "opened")
	if began := s.ended(id).Timeline[0].Time; began.Hour() != 15 || s.delivers("pagerduty", fmt.Sprintf(event, "resolved", `"2026-03-01T15:00:00Z"`), "resolved") != id {
		t.Errorf("it began at %v", began)
	}
}

func TestDeliveriesKeepToTheReceiversRate(t *testing.T) {
	arrivals := make(chan time.Time, 8)
	var calls atomic.Int32
	s := newBench(t).serve("CASEBOOK_SLACK_URL=" + receiver(t, func(w http.ResponseWriter, _ *http.Request) {
		if arrivals <- time.Now(); calls.Add(1) == 1 {
			w.Header().Set("Retry-After", "3")
			w.WriteHeader(http.StatusTooManyRequests)
		}
	}))
	id := s.delivers("json", `{"title":"first"}`, "opened")
	refused := <-arrivals
	s.eventually("the refusal is recorded", func() bool {
		return len(s.history("kind=delivery")) == 1 && strings.Contains(string(s.run("show", s.history("kind=delivery")[0].Session)), "429")
	})
	s.delivers("json", `{"title":"second"}`, "opened")
	if next, last := (<-arrivals).Sub(refused), (<-arrivals).Sub(refused); next < 3*time.Second || last < 4*time.Second {
		t.Errorf("it was asked to wait 3 s, and posted after %v and %v", next, last)
	}
	s.noted(id, "was delivered")
}

func TestACaseGoesOnThroughTheAPI(t *testing.T) {
	b := newBench(t)
	s := b.serve("--allow", b.incident[3])
	id := s.start(`{"kind":"incident","title":"Checkout is slow","service":"checkout"}`)
	s.ended(id)
	one := "POST /api/v1/sessions/" + id
	s.want(400, one+"/evidence", `{"paths":["/"]}`)
	s.want(202, one+"/evidence", `{"paths":["."]}`)
	b.eventually("the verdict is revised", func() bool { return s.ended(id).Verdict.Label == "deployment_regression" })
	s.want(400, one+"/questions", `{"text":" "}`)
	s.want(202, one+"/questions", `{"text":"why not checkout?"}`)
	b.eventually("it is answered", func() bool { return strings.Contains(fmt.Sprint(s.ended(id).Questions), "checkout ranks 2") })
}

func TestAGroupsClosedCaseTakesNoAlertAboutAnotherService(t *testing.T) {
	s := newBench(t).serve()
	_, id := s.notify(group("a", demoStart, "Slow checkout firing"))
	s.ended(id)
	s.want(200, "POST /api/v1/sessions/"+id+"/close", `{"outcome":"false-positive"}`)
	if got, _ := s.notify(group("a", demoStart, "Slow checkout firing", "Errors checkout firing", "Stuck mailer firing")); got != "repeated opened opened" {
		t.Errorf("got %s", got)
	}
}
