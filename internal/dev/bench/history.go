//go:build linux

package main

import (
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"

	"github.com/casebook/casebook/sessions"
	"github.com/casebook/casebook/transcripts"
)

const (
	storedSessions = 100_000
	answerLimit    = 200 * time.Millisecond
)

var probe = []string{"alert", "--offline", "--text", "Mar  9 14:00:01 web-1 sshd[811]: Failed password for root from 203.0.113.9 port 4022 ssh2"}

// crowd returns a store of copies of one real alert, each with its own id, time and title.
func (l *lab) crowd() string {
	seed, store := l.folder(), l.folder()
	execute(l.casebook(append(probe, "--sessions", seed)...))
	_, events := onlySession(seed)
	check(os.Mkdir(filepath.Join(store, "transcripts"), 0o700))
	var data []transcripts.Data
	for _, event := range events {
		data = append(data, must(event.Decode()))
	}
	for n := range storedSessions {
		ago := time.Duration(storedSessions-n) * time.Minute
		id, start := sessions.NewID(events[0].Time.Add(-ago)), data[0].(transcripts.SessionStarted)
		start.Title = fmt.Sprintf("Failed sign-in on host%06d", n)
		data[0] = start
		var file unsynced
		w := transcripts.NewWriter(&file, transcripts.Position{Session: id})
		for i, event := range events {
			must(w.Append(event.Time.Add(-ago), event.Step, data[i]))
		}
		check(os.WriteFile(filepath.Join(store, "transcripts", id+".jsonl"), file.Bytes(), 0o600))
	}
	return store
}

func history(l *lab) (rows []row) {
	store := l.crowd()
	command := func(want string, args ...string) func() time.Duration {
		return func() time.Duration {
			d, printed := execute(l.casebook(append(args, "--sessions", store)...))
			mustHave(printed, want)
			return d
		}
	}
	const newest, oldest = "host099999", "host000000"
	built := command(newest, "list")()
	read := took(exec.Command("sh", "-c", `find "$0/transcripts" -type f -exec cat {} + >/dev/null`, store))
	server, url, _ := l.serve(store)
	defer func() { _, _ = server.Process.Kill(), server.Wait() }()
	page := func() time.Duration {
		began := time.Now()
		resp, err := http.Get(url + "/api/v1/sessions")
		check(err)
		defer resp.Body.Close()
		mustHave(string(must(io.ReadAll(resp.Body))), newest)
		return time.Since(began)
	}
	m := medians(9, command(newest, "list"), command(oldest, "search", oldest), command(newest, "search", "203.0.113.9"), page)
	for i, what := range []string{"`list`, with 100,000 sessions stored", "`search` for the oldest", "`search` for an address in all", "The console's history"} {
		rows = append(rows, row{what, millis(m[i]), "", "under 200 ms", m[i] < answerLimit})
	}
	rows = append(rows, row{
		"Rebuilding their index", fmt.Sprintf("%.1f s: %.1f times", built.Seconds(), ratio(built, read)), fmt.Sprintf("`cat` of the files: %.1f s", read.Seconds()),
		"10 s, or within 4 times", built < 10*time.Second || ratio(built, read) <= 4,
	})

	empty := l.folder()
	m = medians(9, command("Seen before", probe...), func() time.Duration { return took(l.casebook(append(probe, "--sessions", empty)...)) })
	return append(rows, row{"An alert in that store", millis(m[0]), "in a new one: " + millis(m[1]), "the same, within 25%", ratio(m[0], m[1]) <= 1.25})
}

func mustHave(printed, want string) {
	if !strings.Contains(printed, want) {
		check(fmt.Errorf("%q is not in: %.300s", want, printed))
	}
}
