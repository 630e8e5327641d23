//go:build unix

package main

import (
	"bytes"
	"errors"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/casebook/casebook/internal/dev/capetest"
	"github.com/casebook/casebook/internal/dev/fleettest"
	"github.com/casebook/casebook/internal/dev/sampletest"
)

// turnstile stands between the workers and a sandbox. Each submission takes effect
// at once, but its reply waits for the test. So the work cannot run ahead of the
// faults on any machine, and each fault meets an action that is not yet recorded.
type turnstile struct {
	cluster
	sandbox *capetest.Server
	replies chan reply
	open    chan struct{} // closed to let every reply through
	workers []*member
}

type reply struct {
	worker  int
	release chan struct{}
}

func (t *turnstile) hire() {
	worker := len(t.workers)
	to, err := url.Parse(t.sandbox.URL)
	t.check(err)
	proxy := httputil.NewSingleHostReverseProxy(to)
	proxy.ErrorLog = slog.NewLogLogger(slog.DiscardHandler, slog.LevelError)
	proxy.ModifyResponse = func(resp *http.Response) error {
		if resp.Request.Method != http.MethodPost {
			return nil
		}
		r := reply{worker, make(chan struct{})}
		for offer := t.replies; ; offer = nil {
			select {
			case offer <- r:
				continue
			case <-r.release:
			case <-t.open:
			case <-resp.Request.Context().Done():
				return errors.New("the worker has gone")
			}
			return nil
		}
	}
	front := httptest.NewServer(proxy)
	t.Cleanup(front.Close)
	t.workers = append(t.workers, t.worker(append(environ(t.sandbox.Env()), "CAPE_URL="+front.URL), "--parallel=4", "--takeover=3s"))
}

func (t *turnstile) next() (r reply) {
	t.Helper()
	select {
	case r = <-t.replies:
	case <-time.After(2 * time.Minute):
		t.Fatalf("the work has stopped, after %d submissions", t.sandbox.Submissions())
	}
	return r
}

func (t *turnstile) pass(n int) {
	t.Helper()
	for range n {
		close(t.next().release)
	}
}

// strike signals a worker that is waiting for a reply, which is never sent.
func (t *turnstile) strike(s syscall.Signal) (*member, reply) {
	t.Helper()
	r := t.next()
	t.workers[r.worker].signal(s)
	return t.workers[r.worker], r
}

// foundLocked reports whether a worker has tried a session that another holds.
func (t *turnstile) foundLocked(id string) bool {
	return slices.ContainsFunc(t.workers, func(w *member) bool { return strings.Contains(w.said(), "msg=locked session="+id) })
}

func TestThreeWorkersSurviveEveryFault(t *testing.T) {
	const files, detonated, alerts = 400, 200, 100
	b := newBench(t)
	c := b.cluster(fleettest.New(t))
	results := capetest.Results{Report: capetest.Malicious}
	gate := &turnstile{cluster: c, sandbox: capetest.New(t, results), replies: make(chan reply), open: make(chan struct{})}
	triage := []string{"file", b.quarantine(files, sampletest.PackedProgram(), sampletest.PlainProgram(), sampletest.PackedProgram(), sampletest.Text("notes.txt", "Minutes")), "--offline", "--json"}
	for range 3 {
		gate.hire()
	}
	server := b.serve(c.queue...)
	var cases []string
	post := func(n int) {
		for range n {
			cases = append(cases, server.start(guesses(1+len(cases)%25)))
		}
	}
	post(alerts / 4)
	batch := c.launch(environ(gate.sandbox.Env()), triage...)

	for range 2 {
		gate.pass(20)
		gate.strike(syscall.SIGKILL)
		gate.hire()
		post(alerts / 4)
	}

	gate.pass(20)
	frozen, _ := gate.strike(syscall.SIGSTOP)
	gate.pass(20)
	frozen.signal(syscall.SIGKILL)
	gate.hire()

	gate.pass(20)
	during := gate.next()
	c.temporal.Kill()
	close(during.release)
	post(alerts / 4)
	c.temporal.Start()

	// All else ends while a worker is frozen, and what it holds is tried and left alone.
	gate.pass(40)
	frozen, owed := gate.strike(syscall.SIGSTOP)
	close(gate.open)
	var held []string
	b.eventually("only what the frozen worker holds is left", func() bool {
		if saved, _ := filepath.Glob(filepath.Join(c.store.Dir(), "handoffs", "*.json")); len(saved) < files+alerts-4 {
			return false
		}
		held = slices.DeleteFunc(b.having("running"), func(id string) bool { return strings.Contains(batch.said(), "session "+id) })
		return len(b.having("interrupted")) == 0 && !slices.ContainsFunc(held, func(id string) bool { return !gate.foundLocked(id) })
	})
	if len(held) == 0 {
		t.Errorf("worker %d was frozen, and yet holds no session", owed.worker)
	}
	frozen.signal(syscall.SIGCONT)
	for _, id := range held {
		frozen.says("msg=ended session=" + id)
	}

	// A kill between the record of a submission and its arrival leaves a question for a person.
	if batch.exitCode() != 0 {
		blocked := b.having("blocked")
		t.Logf("%d sessions were blocked, with the batch", len(blocked))
		id := batch.says(`session (\w+)`)
		for _, item := range slices.DeleteFunc(blocked, func(item string) bool { return item == id }) {
			c.launch(nil, "resume", item, "--outcome=retry").endsWith(0)
		}
		batch = c.launch(nil, "resume", id, "--json")
	}
	got := b.verdicts(batch.endsWith(0))
	for _, id := range cases {
		got = append(got, gist(server.ended(id)))
	}

	if n := len(b.having("complete")); n != files+alerts+1 {
		t.Errorf("%d sessions are complete, want %d and their batch", n, files+alerts)
	}
	b.run("verify", "--all")
	distinct := map[string]bool{}
	for _, task := range gate.sandbox.Tasks() {
		distinct[task.SHA256] = true
	}
	if n := gate.sandbox.Submissions(); n != detonated || len(distinct) != detonated {
		t.Errorf("%d samples were detonated %d times, want %d once each", len(distinct), n, detonated)
	}
	c.wantOnlyIDsInHistory(files+alerts, capetest.Token, "packed.exe", "203.0.113", "malicious", c.home)

	b.home = t.TempDir()
	want := b.verdicts([]byte(b.exits(0, environ(capetest.New(t, results).Env()), triage...).stdout))
	local := b.serve()
	for i := range alerts {
		want = append(want, gist(local.ended(local.start(guesses(1+i%25)))))
	}
	if len(got) != files+alerts || len(want) != len(got) {
		t.Fatalf("got %d verdicts, and %d locally", len(got), len(want))
	}
	for i := range want {
		if got[i] != want[i] {
			t.Fatalf("investigation %d gave\n%slocally\n%s", i, got[i], want[i])
		}
	}
}

// wantOnlyIDsInHistory checks that n sessions went through Temporal, and that it
// knows nothing of the texts, though their transcripts or their workers do.
func (c cluster) wantOnlyIDsInHistory(n int, private ...string) {
	c.Helper()
	ids, err := c.store.IDs()
	c.check(err)
	for _, id := range ids {
		transcript, err := os.ReadFile(filepath.Join(c.store.Dir(), "transcripts", id+".jsonl"))
		if c.check(err); bytes.Contains(transcript, []byte(`"kind":"batch"`)) {
			continue
		}
		stored, _ := c.temporal.History(c, id)
		if n--; !bytes.Contains(stored, []byte(`{"session":"`+id)) || slices.ContainsFunc(private, func(text string) bool { return bytes.Contains(stored, []byte(text)) }) {
			c.Fatalf("the history of session %s is %q", id, stored)
		}
	}
	if n != 0 {
		c.Errorf("the count of sessions in Temporal is off by %d", n)
	}
}
