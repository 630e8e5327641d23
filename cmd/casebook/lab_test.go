//go:build linux

package main

import (
	"io"
	"net/http"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/casebook/casebook/internal/dev/lab"
	"github.com/casebook/casebook/internal/dev/testenv"
)

// Real Prometheus and Alertmanager watch the lab, and page two servers, of which one is killed twice.
func TestAStoppedDatabaseIsOneCaseAndOneMessage(t *testing.T) {
	for _, program := range lab.Programs {
		testenv.Program(t, program)
	}
	b := newBench(t)
	var mu sync.Mutex
	var servers [2]serving
	hook := receiver(t, func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		mu.Lock()
		defer mu.Unlock()
		for _, s := range servers {
			if status, _, _ := s.try("POST /webhooks/alertmanager", string(body)); status != http.StatusAccepted {
				w.WriteHeader(http.StatusServiceUnavailable) // so that it is sent again, to both
				return
			}
		}
	})
	mu.Lock()
	l, err := lab.Start(t.Context(), lab.Options{Dir: t.TempDir(), Scrape: time.Second, Webhook: hook})
	b.check(err)
	defer l.Close()
	system, err := l.Add("parcel", 6, 1)
	b.check(err)
	var args [2][]string
	var messages [2]chan string
	for i := range servers {
		var url string
		url, messages[i] = mailbox(t)
		args[i] = []string{"--prometheus", l.Prometheus, "--evidence", system.Logs, "--look-again", "20s", "CASEBOOK_SUMMARY_URL=" + url}
		own := b
		own.home = t.TempDir()
		servers[i] = own.serve(args[i]...)
	}
	mu.Unlock()
	restart := func() {
		mu.Lock()
		defer mu.Unlock()
		servers[1].kill()
		servers[1] = servers[1].serve(args[1]...)
	}

	time.Sleep(30 * time.Second) // of normal running, for a baseline
	fault := lab.Stopped("mariadb")
	b.check(system.Inject(fault))
	for i := range servers {
		b.eventually("people are told", func() bool { return len(messages[i]) > 0 })
		b.contains(<-messages[i], `"type":"summary"`, `"label":"service_down"`, "mariadb is down")
	}
	id := servers[1].history("kind=incident")[0].Session
	servers[1].noted(id, "was delivered")
	restart()
	b.eventually("the case has looked again", func() bool { return len(servers[1].ended(id).Amendments) > 0 })
	b.check(system.Repair(fault))
	servers[1].noted(id, "The sender says that the alert is resolved")
	restart()
	for i, s := range servers {
		b.eventually("people are told that it is over", func() bool { return len(messages[i]) > 0 })
		if b.contains(<-messages[i], `"type":"resolved"`, `"note":"recovered: `); t.Failed() {
			t.Logf("%s", s.run("handoff", s.history("kind=recheck")[0].Session, "--format", "txt"))
		}
		if cases := s.history("kind=incident"); len(cases) != 1 || len(messages[i]) > 0 {
			t.Errorf("server %d has the cases %+v, and %d more messages", i, cases, len(messages[i]))
		}
		if verified := string(s.run("verify", "--all")); !strings.Contains(verified, " ok: ") {
			t.Error(verified)
		}
	}
}
