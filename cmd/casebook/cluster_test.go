//go:build unix

package main

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"
	"time"

	"github.com/casebook/casebook/handoff"
	"github.com/casebook/casebook/internal/dev/fleettest"
	"github.com/casebook/casebook/internal/dev/sampletest"
	"github.com/casebook/casebook/sessions"
)

// cluster is a store, and a queue of its own on the real Temporal server.
type cluster struct {
	bench
	temporal *fleettest.Server
	store    *sessions.Store
	// queue is the flags that name the queue.
	queue []string
}

func (b bench) cluster(temporal *fleettest.Server) cluster {
	return cluster{
		bench: b, temporal: temporal, store: sessions.NewStore(filepath.Join(b.home, "store")),
		queue: []string{"--temporal", temporal.Address, "--temporal-queue", sessions.NewID(time.Now())},
	}
}

// member is a process of a cluster.
type member struct {
	bench
	cmd    *exec.Cmd
	stdout bytes.Buffer
	log    string
	gone   chan struct{}
}

// launch starts a command on the cluster's queue.
func (c cluster) launch(env []string, args ...string) *member {
	log, err := os.CreateTemp(c.home, "*.log")
	c.check(err)
	defer log.Close()
	m := &member{bench: c.bench, cmd: c.command(append(args, c.queue...)...), log: log.Name(), gone: make(chan struct{})}
	m.cmd.Env, m.cmd.Stdout, m.cmd.Stderr = append(m.cmd.Env, env...), &m.stdout, log
	c.check(m.cmd.Start())
	go func() {
		_ = m.cmd.Wait() // callers look at the exit code
		close(m.gone)
	}()
	c.Cleanup(func() {
		if <-m.gone; c.Failed() {
			said := m.said()
			c.Logf("casebook %s ended with:\n%s", args[0], said[max(0, len(said)-2000):])
		}
	})
	return m
}

// worker returns once the process has connected.
func (c cluster) worker(env []string, args ...string) *member {
	m := c.launch(env, append([]string{"worker"}, args...)...)
	m.says("msg=working")
	return m
}

func (m *member) said() string {
	said, err := os.ReadFile(m.log)
	m.check(err)
	return string(said)
}

// says waits for a pattern on standard error, and returns its last group.
func (m *member) says(pattern string) string {
	m.Helper()
	var match []string
	m.eventually("casebook "+m.cmd.Args[1]+" said "+pattern, func() bool {
		match = regexp.MustCompile(pattern).FindStringSubmatch(m.said())
		return match != nil
	})
	return match[len(match)-1]
}

func (m *member) signal(s syscall.Signal) { m.check(m.cmd.Process.Signal(s)) }

func (m *member) exitCode() int {
	m.Helper()
	select {
	case <-m.gone:
	case <-time.After(5 * time.Minute):
		m.Fatalf("casebook %v has not ended", m.cmd.Args[1:])
	}
	return m.cmd.ProcessState.ExitCode()
}

// endsWith waits for an exit code, and returns standard output.
func (m *member) endsWith(code int) []byte {
	m.Helper()
	if m.exitCode() != code {
		m.Fatalf("casebook %v: %v, want exit code %d", m.cmd.Args[1:], m.cmd.ProcessState, code)
	}
	return m.stdout.Bytes()
}

// having returns the sessions to which casebook list gives a status.
func (b bench) having(status string) (ids []string) {
	var all []struct{ Session, Status string }
	b.check(json.Unmarshal(b.run("list", "--json"), &all))
	for _, s := range all {
		if s.Status == status {
			ids = append(ids, s.Session)
		}
	}
	return ids
}

// verdicts returns the gist of each handoff that a batch printed.
func (b bench) verdicts(printed []byte) (gists []string) {
	for line := range bytes.Lines(printed) {
		var h handoff.Handoff
		b.check(json.Unmarshal(line, &h))
		gists = append(gists, gist(h))
	}
	return gists
}

// gist is what must not depend on who ran a session.
func gist(h handoff.Handoff) string {
	words := fmt.Appendln(nil, h.Status, h.Verdict.Label, h.Verdict.Confidence, h.Verdict.Summary, h.FailedChecks())
	for _, f := range h.Findings {
		words = fmt.Appendln(words, f.Signal, f.Severity, f.Summary)
	}
	return string(words)
}

// quarantine writes a folder of different files, each a variant of one of kinds.
func (b bench) quarantine(n int, kinds ...sampletest.File) string {
	dir := b.TempDir()
	for i := range n {
		f := kinds[i%len(kinds)]
		b.check(os.WriteFile(filepath.Join(dir, fmt.Sprintf("%03d-%s", i, f.Name)), fmt.Appendln(bytes.Clone(f.Data), i), 0o600))
	}
	return dir
}

// guesses is the order for an alert about n failed sign-ins.
func guesses(n int) string {
	var log strings.Builder
	for i := range n {
		fmt.Fprintf(&log, "2026-03-09T02:14:%02dZ web-1 sshd[21]: Failed password for root from 203.0.113.45 port 41022 ssh2\n", i)
	}
	return `{"kind":"alert","text":` + quoted(log.String()) + `}`
}

func environ(variables map[string]string) (env []string) {
	for name, value := range variables {
		env = append(env, name+"="+value)
	}
	return env
}
