package view

import (
	"bytes"
	"fmt"
	"io"
	"os"
	"regexp"
	"strings"
	"testing"
	"testing/synctest"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/casebook/casebook/sessions"
	"github.com/casebook/casebook/sessions/artifacts"
	"github.com/casebook/casebook/transcripts"
)

// A stage is a monitor on a pretended terminal, in a synctest bubble.
type stage struct {
	*Monitor
	out           bytes.Buffer
	columns, rows int
	background    bool
	hooks         sessions.Hooks
	settle        func()
}

func onStage(t *testing.T, columns, rows int, store *sessions.Store, play func(*testing.T, *stage)) {
	synctest.Test(t, func(t *testing.T) {
		s := &stage{columns: columns, rows: rows}
		s.Monitor = &Monitor{w: &s.out, open: func() terminal {
			return func() (int, int, bool) { return s.columns, s.rows, !s.background }
		}}
		s.settle = s.Watch(&s.hooks, store)
		defer s.settle()
		play(t, s)
	})
}

func (s *stage) tell(step string, events ...transcripts.Data) {
	for _, data := range events {
		s.hooks.Observe(transcripts.Event{Seq: 1, Session: "S", Step: step, Time: time.Now()}, data)
	}
}

func (s *stage) wait(d time.Duration) {
	time.Sleep(d)
	synctest.Wait()
}

// ours matches every sequence that the dashboard means to send.
var ours = regexp.MustCompile(`\x1b\[(\d*m|\d+A|K|J|\?7[hl])|\r|\n`)

// screen plays all that was written as a terminal would, and fails on anything
// else that a terminal would obey, or that would wrap or scroll.
func (s *stage) screen(t *testing.T) string {
	t.Helper()
	lines, at, fresh := []string{""}, 0, true
	for rest := s.out.String(); rest != ""; {
		next := ours.FindStringIndex(rest)
		words, control := rest[:next[0]], rest[next[0]:next[1]]
		if rest = rest[next[1]:]; fresh && (words != "" || control == eraseLine || control == eraseBelow) {
			lines[at], fresh = "", false
		}
		lines[at] += words
		if !utf8.ValidString(words) || strings.ContainsFunc(words, func(r rune) bool { return unicode.In(r, unicode.Cc, unicode.Cf, unicode.Zl) }) {
			t.Fatalf("a terminal would obey %q", words)
		}
		var up int
		switch _, err := fmt.Sscanf(control, "\x1b[%dA", &up); {
		case err == nil:
			if at -= up; up >= s.rows || up == 0 {
				t.Fatalf("a frame of %d rows on a screen of %d", up, s.rows)
			}
		case control == "\r":
			fresh = true
		case control == "\n":
			if at, fresh = at+1, true; at == len(lines) {
				lines = append(lines, "")
			}
		case control == eraseBelow:
			lines = lines[:at+1]
		}
	}
	for i, line := range lines {
		if lines[i] = strings.TrimRight(line, " "); i > 0 && (row{{plain, line}}).width() >= s.columns {
			t.Fatalf("%q fills %d columns", line, s.columns)
		}
	}
	return strings.TrimSpace(strings.Join(lines, "\n"))
}

func (s *stage) expect(t *testing.T, want string) {
	t.Helper()
	if got, want := s.screen(t), strings.TrimSpace(strings.ReplaceAll(want, "\t", "")); got != want {
		t.Errorf("got:\n%s\nwant:\n%s", got, want)
	}
}

func (s *stage) ask(tool, args string) transcripts.Call {
	call := transcripts.Call{Key: tool + args, Tool: tool}
	s.tell("", transcripts.PermissionDecision{Call: call, Args: []byte(args)}, transcripts.ToolRequest{Call: call})
	return call
}

func failure(call transcripts.Call, code, message string) transcripts.Data {
	return transcripts.ToolFailed{Call: call, Failure: transcripts.Failure{Code: code, Message: message}}
}

// midway plays half an investigation, with more added to each of its texts.
func (s *stage) midway(more string) {
	quoted, _ := transcripts.Marshal("a.example" + more)
	args := `{"resolver":"r","subject":` + string(quoted) + `}`
	s.tell("", transcripts.SessionStarted{Kind: "osint" + more, Title: "a.example" + more, Steps: []string{"plan", "collect" + more, "briefing"}})
	s.tell("plan", transcripts.StepStarted{Round: 1}, transcripts.CheckpointWritten{})
	s.tell("collect"+more, transcripts.StepStarted{Round: 1})
	_, dns, registry, code := s.ask("wayback"+more, args), s.ask("dns", args), s.ask("registration", args), s.ask("github", args)
	s.wait(time.Second)
	found := artifacts.Evidence{ID: "1", Kind: "txt" + more, Value: "a.example TXT password=hunter22 " + more}
	s.tell("", transcripts.ToolResult{Call: dns, Evidence: []artifacts.Evidence{found, found}},
		failure(registry, transcripts.CodeTimeout, "no answer"+more), failure(code, transcripts.CodeUnavailable, "no token"+more),
		transcripts.ModelStep{Turn: 2, Phase: transcripts.Thought, Text: "The archive may know of hosts that the certificates have long forgotten." + more},
		transcripts.ModelStep{Turn: 2, Phase: transcripts.Action + transcripts.Phase(more), Text: "resolve_hosts" + more})
	s.Reading("big.log"+more, 25e6, 100e6)
	s.wait(time.Second)
}

func TestDashboard(t *testing.T) {
	onStage(t, 61, 24, nil, func(t *testing.T, s *stage) {
		s.midway("")
		s.expect(t, `
			session S

			osint  a.example                                        2.0s
			✓ plan  ⠋ collect  ○ briefing

			━━━━━───────────────  25%  25 of 100 MB  3s left  big.log

			Calls  1 running · 1 done · 1 skipped · 1 failed ───────────
			⠋ wayback       a.example                               2.0s
			✓ dns           a.example                           +2  1.0s
			✗ registration  no answer                               1.0s
			– github        no token

			Evidence  1 so far ─────────────────────────────────────────
			txt  a.example TXT password=[masked]

			Model  turn 2 · unverified ─────────────────────────────────
			The archive may know of hosts that the certificates have
			long forgotten.
			action  resolve_hosts`)
		s.settle()
		s.expect(t, "session S\n✓ plan  ■ collect  ○ briefing   3 calls · 2.0s")
	})
}

func TestInvestigatedTextStaysTextAtAnySize(t *testing.T) {
	hostile := "\x1b[2J\x1b]0;title\a\x9b1A\u009b\r\n\b\u202e\u2028" + strings.Repeat("調査e\u0301", 60)
	for _, columns := range []int{1, 2, 9, 30, 80, 131, 160, 400} {
		for _, rows := range []int{1, 3, 8, 24, 60} {
			onStage(t, columns, rows, nil, func(t *testing.T, s *stage) {
				s.midway(hostile)
				if screen := s.screen(t); columns >= 80 && rows >= 24 && strings.Count(screen, `\u001b[2J`) < 8 {
					t.Errorf("%d by %d shows too little:\n%s", columns, rows, screen)
				}
				s.settle()
				if screen := s.screen(t); strings.Count(screen, "\n") > 1 {
					t.Errorf("%d by %d leaves:\n%s", columns, rows, screen)
				}
			})
		}
	}
}

func TestWideCharactersTakeTwoColumns(t *testing.T) {
	if got := plain.of("調査e\u0301調査").fit(7).String(); got != "調査e\u0301… " {
		t.Errorf("%q", got)
	}
}

func TestBatchCountsItemsAndIgnoresTheirSessions(t *testing.T) {
	onStage(t, 61, 10, nil, func(t *testing.T, s *stage) {
		entries := strings.Repeat(`{"input":{}},`, 40) + `{"same_as":0}`
		s.tell("items", transcripts.SessionStarted{Kind: "batch", Title: "inbox", Steps: []string{"items"}, Input: []byte(`{"entries":[` + entries + `]}`)}, transcripts.StepStarted{})
		s.ask("investigate", `{"kind":"file","title":"slow.iso"}`)
		for i := range 20 {
			call := s.ask("investigate", fmt.Sprintf(`{"kind":"file","title":"%d.exe"}`, i))
			s.hooks.Observe(transcripts.Event{Session: "item", Seq: 1}, transcripts.SessionStarted{Steps: []string{"intake"}})
			s.tell("", transcripts.ToolResult{Call: call, Result: []byte(either(i == 9, `{"label":"malicious"}`, `{"label":"benign"}`))})
		}
		s.wait(2 * time.Second)
		s.expect(t, `
			session S

			batch  inbox                                            2.0s
			⠋ items

			━━━━━━━━━━──────────  50%  20 of 40  2s left

			Items  1 running · 19 benign · 1 malicious ─────────────────
			✓ 9.exe                                      malicious  0.0s
			⠋ slow.iso                                              2.0s`)
	})
}

func TestResumeCatchesUpFromTheTranscript(t *testing.T) {
	store, id := sessions.NewStore(t.TempDir()), "01JAAAAAAAAAAAAAAAAAAAAAAA"
	session, err := store.Create(id, transcripts.SessionStarted{Kind: "toy", Title: "Old", Steps: []string{"look", "judge"}, Input: []byte("{}")}, sessions.Hooks{})
	if err != nil || session.Close() != nil {
		t.Fatal(err)
	}
	onStage(t, 41, 24, store, func(t *testing.T, s *stage) {
		session, err := store.Open(id, s.hooks)
		if err != nil {
			t.Fatal(err)
		}
		defer session.Close()
		if err := session.Append("", transcripts.ResumeStarted{}); err != nil {
			t.Fatal(err)
		}
		s.wait(time.Second)
		s.expect(t, "session "+id+" resumed\n\ntoy  Old                            1.0s\n○ look  ○ judge")
	})
}

func TestNoFrameForAQuickRunOrABackgroundJob(t *testing.T) {
	for _, background := range []bool{false, true} {
		onStage(t, 80, 24, nil, func(t *testing.T, s *stage) {
			s.locked(func() { s.background = background })
			s.tell("look", transcripts.SessionStarted{Steps: []string{"look"}}, transcripts.StepStarted{}, transcripts.CheckpointWritten{})
			if s.wait(frameEvery / 2); background {
				s.wait(time.Second)
			}
			if s.settle(); strings.Contains(s.out.String(), "\r") || !strings.Contains(s.screen(t), "✓ look") {
				t.Errorf("%q", &s.out)
			}
		})
	}
}

func TestPlainLinesAnywhereButOnAWillingTerminal(t *testing.T) {
	var said strings.Builder
	var hooks sessions.Hooks
	settle := NewMonitor(&said, os.Getenv).Watch(&hooks, nil)
	hooks.Observe(transcripts.Event{Session: "S"}, transcripts.SessionStarted{})
	if settle(); said.String() != "session S\n" {
		t.Errorf("%q", &said)
	}

	pty, err := os.OpenFile("/dev/ptmx", os.O_RDWR, 0)
	if err != nil {
		t.Skip("no pseudo-terminal:", err)
	}
	defer pty.Close()
	for setting, want := range map[string]bool{"TERM=xterm": true, "NO_COLOR=": true, "NO_COLOR=1": false, "TERM=dumb": false} {
		name, value, _ := strings.Cut(setting, "=")
		if got := terminalOf(pty, func(asked string) string { return either(asked == name, value, "") }) != nil; got != want {
			t.Errorf("with %s, a dashboard: %t", setting, got)
		}
	}
}

// BenchmarkFrame is the cost of a frame, to set beside the 100 ms between two.
func BenchmarkFrame(b *testing.B) {
	board, now := newBoard(), time.Now()
	board.start(transcripts.SessionStarted{Steps: []string{"look"}})
	for i := range 50 {
		found := artifacts.Evidence{ID: artifacts.EvidenceID(fmt.Sprint(i)), Kind: "log_line", Value: strings.Repeat("some words ", 30)}
		board.applyCall(now, transcripts.ToolResult{Call: transcripts.Call{Tool: "search"}, Evidence: []artifacts.Evidence{found}})
	}
	m := &Monitor{w: io.Discard, board: board}
	for b.Loop() {
		m.draw(func() (int, int, bool) { return 160, 40, true }, now)
	}
}
