package alert_test

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/casebook/casebook/handoff"
	"github.com/casebook/casebook/internal/dev/inteltest"
	"github.com/casebook/casebook/runtime"
	"github.com/casebook/casebook/sessions"
	"github.com/casebook/casebook/skills"
	"github.com/casebook/casebook/steps/alert/tools"
	"github.com/casebook/casebook/steps/kit"
	"github.com/casebook/casebook/transcripts"
)

const attacker = "203.0.113.9"

// A bench runs the investigation with its real tools, and with every service on loopback.
type bench struct {
	runtime.Runtime
	t        *testing.T
	services *inteltest.Server
	options  tools.Options
	settings transcripts.Settings
	scanned  []string
}

func newBench(t *testing.T) *bench {
	b := &bench{t: t, services: inteltest.Start(), options: tools.Options{Lookups: 3}}
	t.Cleanup(b.services.Close)
	var err error
	if b.Skills, err = skills.Load(); err != nil {
		t.Fatal(err)
	}
	b.Store = sessions.NewStore(t.TempDir())
	k := &kit.Kit{Env: b.services.Getenv}
	k.Progress = func(name string, _, _ int64) { b.scanned = slices.Compact(append(b.scanned, name)) }
	b.Investigations = []runtime.Investigation{tools.Investigation(k)}
	return b
}

func (b *bench) write(name, content string) string {
	path := filepath.Join(b.t.TempDir(), name)
	if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
		b.t.Fatal(err)
	}
	return path
}

func (b *bench) request() runtime.Request {
	request, err := tools.NewRequest(b.t.Context(), b.options)
	if err != nil {
		b.t.Fatal(err)
	}
	request.Settings = b.settings
	return request
}

func (b *bench) paste(text string) handoff.Handoff {
	b.t.Helper()
	b.options.Pasted = strings.NewReader(text)
	return b.conclude(b.Start(b.t.Context(), b.request()))
}

func (b *bench) conclude(state *sessions.SessionArtifactContext, err error) handoff.Handoff {
	b.t.Helper()
	if err != nil {
		b.t.Fatal(err)
	}
	h, err := handoff.New(state)
	if err != nil {
		b.t.Fatal(err)
	}
	return h
}

// outline gives the verdict, and each finding's signal, severity and count.
func outline(h handoff.Handoff) string {
	var findings []string
	for _, f := range h.Findings {
		findings = append(findings, fmt.Sprint(" ", f.Signal, " ", f.Severity, " ", f.Count))
	}
	return h.Verdict.Label + ":" + strings.Join(findings, ",")
}

func expect[T comparable](t *testing.T, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("got %v, want %v", got, want)
	}
}

func lines(n int, line func(i int) string) string {
	var all strings.Builder
	for i := range n {
		all.WriteString(line(i))
	}
	return all.String()
}

func syslog(second int, host, message string) string {
	return fmt.Sprintf("2026-03-03T10:00:%02dZ %s %s\n", second, host, message)
}

func failures(n int, ip string) string {
	return lines(n, func(i int) string {
		return syslog(i, "web-1", "sshd[7]: Failed password for ops from "+ip+" port 4022 ssh2")
	})
}

func login(second int, ip string) string {
	return syslog(second, "web-1", "sshd[8]: Accepted password for ops from "+ip+" port 4022 ssh2")
}

func request(ip, uri string, status int) string {
	return fmt.Sprintf(`%s - - [03/Mar/2026:10:00:00 +0000] "GET %s HTTP/1.1" %d 5 "-" "-"`+"\n", ip, uri, status)
}
