//go:build unix

package main

import (
	"bufio"
	"encoding/json"
	"io"
	"net/http"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/casebook/casebook/handoff"
	"github.com/casebook/casebook/internal/store/index"
)

// serving is a real server on the bench's store.
type serving struct {
	bench
	url  string
	cmd  *exec.Cmd
	kill func()
	// header goes with every request, as pairs of a name and a value.
	header []string
	// operator is the token that the server made, if it was given none. It goes with every request.
	operator string
}

// serve starts a server. An argument that looks like NAME=value is for its environment.
func (b bench) serve(args ...string) serving {
	b.Helper()
	cmd := b.command("serve", "--json", "--offline", "--listen", "127.0.0.1:0")
	for _, arg := range args {
		if strings.HasPrefix(arg, "CASEBOOK_") || strings.HasPrefix(arg, "CAPE_") {
			cmd.Env = append(cmd.Env, arg)
		} else {
			cmd.Args = append(cmd.Args, arg)
		}
	}
	stderr, err := cmd.StderrPipe()
	b.check(err)
	b.check(cmd.Start())
	s := serving{bench: b, cmd: cmd, kill: sync.OnceFunc(func() { _, _ = cmd.Process.Kill(), cmd.Wait() })}
	b.Cleanup(s.kill)
	log := bufio.NewReader(stderr)
	for s.url == "" || s.operator == "" && !slices.Contains(args, "--tokens") {
		line, err := log.ReadBytes('\n')
		var said struct{ Listen, Link string }
		if err != nil || json.Unmarshal(line, &said) != nil {
			b.Fatalf("the server did not start: %s%v", line, err)
		}
		if said.Listen != "" {
			s.url = "http://" + said.Listen
		}
		_, s.operator, _ = strings.Cut(said.Link, "/?token=")
	}
	go func() { _, _ = io.Copy(io.Discard, log) }()
	return s
}

func (b bench) token(name, role string) string {
	return strings.TrimSpace(string(b.run("token", name, "--role", role, "--tokens", b.tokens())))
}

func (b bench) tokens() string { return filepath.Join(b.home, "tokens.txt") }

func (s serving) with(header ...string) serving {
	s.header = append(header, s.header...)
	return s
}

func (s serving) anonymous() serving {
	s.operator = ""
	return s
}

func (s serving) as(token string) serving { return s.with("Authorization", "Bearer "+token) }

// try makes a request such as "GET /healthz".
func (s serving) try(request, body string) (status int, reply []byte, err error) {
	method, path, _ := strings.Cut(request, " ")
	req, err := http.NewRequestWithContext(s.Context(), method, s.url+path, strings.NewReader(body))
	if err != nil {
		return 0, nil, err
	}
	if s.operator != "" {
		req.Header.Set("Authorization", "Bearer "+s.operator)
	}
	for i := 0; i < len(s.header); i += 2 {
		req.Header.Set(s.header[i], s.header[i+1])
	}
	req.Host = req.Header.Get("Host")
	resp, err := http.DefaultClient.Do(req)
	if err != nil {
		return 0, nil, err
	}
	defer resp.Body.Close()
	reply, err = io.ReadAll(resp.Body)
	return resp.StatusCode, reply, err
}

// want makes a request, which must get that status, and decodes the reply into each of into.
func (s serving) want(status int, request, body string, into ...any) string {
	s.Helper()
	got, reply, err := s.try(request, body)
	if err != nil || got != status {
		s.Fatalf("%s: status %d, want %d: %v %.400s", request, got, status, err, reply)
	}
	for _, value := range into {
		s.check(json.Unmarshal(reply, value))
	}
	return string(reply)
}

func (s serving) start(order string) string {
	s.Helper()
	var ticket struct{ Session string }
	s.want(http.StatusAccepted, "POST /api/v1/sessions", order, &ticket)
	return ticket.Session
}

// ended waits for a session's run to end.
func (s serving) ended(id string) handoff.Handoff {
	s.Helper()
	s.want(http.StatusOK, "GET /api/v1/sessions/"+id+"/events", "")
	var standing struct{ Handoff handoff.Handoff }
	s.want(http.StatusOK, "GET /api/v1/sessions/"+id, "", &standing)
	return standing.Handoff
}

func (s serving) history(query string) []index.Entry {
	s.Helper()
	var page struct{ Sessions []index.Entry }
	s.want(http.StatusOK, "GET /api/v1/sessions?"+query, "", &page)
	return page.Sessions
}

// eventually waits for what must come, however slow the machine is.
func (b bench) eventually(what string, done func() bool) {
	b.Helper()
	for deadline := time.Now().Add(2 * time.Minute); !done(); time.Sleep(50 * time.Millisecond) {
		if time.Now().After(deadline) {
			b.Fatalf("gave up waiting until %s", what)
		}
	}
}

func (b bench) contains(got string, wants ...string) {
	b.Helper()
	for _, want := range wants {
		if !strings.Contains(got, want) {
			b.Errorf("%q is not in: %.600s", want, got)
		}
	}
}

func quoted(s string) string {
	encoded, _ := json.Marshal(s) // a string always encodes
	return string(encoded)
}
