//go:build unix

package main

import (
	"bufio"
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"reflect"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/casebook/casebook/handoff"
	"github.com/casebook/casebook/internal/app/demos"
)

// bench runs real processes on one store and one case.
type bench struct {
	testing.TB
	home     string
	incident []string
}

func newBench(t *testing.T) bench {
	t.Parallel()
	return benchOf(t)
}

func benchOf(tb testing.TB) bench {
	home := tb.TempDir()
	dir, err := demos.Extract(demos.Default, home)
	if err != nil {
		tb.Fatal(err)
	}
	return bench{tb, home, []string{"incident", filepath.Join(dir, "page.yaml"), "--evidence", filepath.Join(dir, "evidence"), "--json"}}
}

func (b bench) check(err error) {
	b.Helper()
	if err != nil {
		b.Fatal(err)
	}
}

func (b bench) command(args ...string) *exec.Cmd {
	cmd := exec.CommandContext(b.Context(), "casebook", args...)
	cmd.Env = []string{"HOME=" + b.home, "CASEBOOK_SESSIONS=" + filepath.Join(b.home, "store"), "GOCOVERDIR=" + os.Getenv("GOCOVERDIR"), "GORACE=halt_on_error=1"}
	return cmd
}

func (b bench) run(args ...string) []byte {
	b.Helper()
	var stderr bytes.Buffer
	cmd := b.command(args...)
	cmd.Stderr = &stderr
	stdout, err := cmd.Output()
	if err != nil {
		b.Fatalf("casebook %v: %v\n%s", args, err, &stderr)
	}
	return stdout
}

// conclusion is the part of a handoff that no crash may change.
func (b bench) conclusion(printed []byte) []any {
	var h handoff.Handoff
	b.check(json.Unmarshal(printed, &h))
	return []any{h.Status, h.Verdict, h.Findings, h.Evidence, h.Action}
}

// forget empties the store, so that the next case recalls no earlier one.
func (b bench) forget() { b.check(os.RemoveAll(filepath.Join(b.home, "store"))) }

// begin starts an investigation, and returns once it has printed its id.
func (b bench) begin() (cmd *exec.Cmd, id string, progress *bufio.Reader) {
	cmd = b.command(b.incident...)
	stderr, err := cmd.StderrPipe()
	b.check(err)
	b.check(cmd.Start())
	progress = bufio.NewReader(stderr)
	_, err = fmt.Fscanf(progress, "session %s\n", &id)
	b.check(err)
	return cmd, id, progress
}

// stall starts a command whose standard error is a full pipe. It stops at its first
// line of progress, with its session locked, until release reads what it says.
func (b bench) stall(args ...string) (cmd *exec.Cmd, id string, release func() string) {
	r, w, err := os.Pipe()
	b.check(err)
	fd := int(w.Fd())
	b.check(syscall.SetNonblock(fd, true))
	for _, size := range []int{4096, 1} {
		for err = nil; err == nil; {
			_, err = syscall.Write(fd, make([]byte, size))
		}
	}
	b.check(syscall.SetNonblock(fd, false))
	cmd = b.command(args...)
	cmd.Stderr = w
	b.check(cmd.Start())
	b.check(w.Close())

	for deadline := time.Now().Add(time.Minute); id == ""; time.Sleep(5 * time.Millisecond) {
		var all []listed
		b.check(json.Unmarshal(b.run("list", "--json"), &all))
		if len(all) > 0 && all[0].Status == "running" {
			id = all[0].Session
		} else if time.Now().After(deadline) {
			b.Fatalf("casebook %v never held a session", args)
		}
	}
	return cmd, id, func() string {
		said, err := io.ReadAll(r)
		b.check(err)
		b.check(r.Close())
		_ = cmd.Wait() // callers look at the exit code
		return strings.TrimLeft(string(said), "\x00")
	}
}

// crashed returns a session whose process was killed at its start.
func (b bench) crashed() string {
	cmd, id, release := b.stall(b.incident...)
	b.check(cmd.Process.Kill())
	release()
	return id
}

func TestKilledAtRandomMoments(t *testing.T) {
	b := newBench(t)
	want := b.conclusion(b.run(b.incident...))
	random, cut := rand.New(rand.NewPCG(1, 2)), 0
	for range 20 {
		b.forget()
		cmd, id, progress := b.begin()
		for range random.IntN(12) {
			_, _ = progress.ReadString('\n') // a run that has ended is a fair moment too
		}
		time.Sleep(time.Duration(random.IntN(2000)) * time.Microsecond)
		b.check(cmd.Process.Kill())
		if cmd.Wait() != nil {
			cut++
		}
		if got := b.conclusion(b.run("resume", id, "--json")); !reflect.DeepEqual(got, want) {
			t.Fatalf("session %s resumed to\n%+v\nwant\n%+v", id, got, want)
		}
		b.run("verify", id)
	}
	if cut == 0 {
		t.Error("every run ended before it was killed")
	}
	t.Logf("%d runs were cut short", cut)
}

func TestOneOfTwoResumersWins(t *testing.T) {
	b := newBench(t)
	id := b.crashed()
	winner, _, release := b.stall("resume", id)
	loser := b.command("resume", id)
	if said, _ := loser.CombinedOutput(); loser.ProcessState.ExitCode() != 1 || !bytes.Contains(said, []byte("wait for that run to end")) {
		t.Errorf("the second resumer ended with %v: %s", loser.ProcessState, said)
	}
	if said := release(); !winner.ProcessState.Success() {
		t.Errorf("the first resumer ended with %v: %s", winner.ProcessState, said)
	}
	b.resumedOnce(id)
}

func TestResumersStartedTogether(t *testing.T) {
	b := newBench(t)
	for range 3 {
		id := b.crashed()
		first, second := b.command("resume", id), b.command("resume", id)
		b.check(first.Start())
		b.check(second.Start())
		if one, other := first.Wait(), second.Wait(); one != nil && other != nil {
			t.Fatalf("neither won: %v, %v", one, other)
		}
		b.resumedOnce(id)
	}
}

func (b bench) resumedOnce(id string) {
	b.Helper()
	b.run("verify", id)
	events := b.run("show", id, "--json")
	for _, event := range []string{"resume_started", "session_finished"} {
		if n := bytes.Count(events, []byte(`"type":"`+event+`"`)); n != 1 {
			b.Errorf("%d %s events, want 1", n, event)
		}
	}
}

func TestInterruptPrintsHowToResume(t *testing.T) {
	b := newBench(t)
	want := b.conclusion(b.run(b.incident...))
	b.forget()
	cmd, id, release := b.stall(b.incident...)
	b.check(cmd.Process.Signal(os.Interrupt))
	if said := release(); cmd.ProcessState.ExitCode() != 130 || !strings.Contains(said, "go on with: casebook resume "+id) {
		t.Fatalf("it ended with %v: %s", cmd.ProcessState, said)
	}
	if got := b.conclusion(b.run("resume", id, "--json")); !reflect.DeepEqual(got, want) {
		t.Errorf("it resumed to\n%+v\nwant\n%+v", got, want)
	}
}

func TestFollowPrintsARunToItsEnd(t *testing.T) {
	b := newBench(t)
	_, id, release := b.stall(b.incident...)
	follower := b.command("show", id, "--follow")
	stdout, err := follower.StdoutPipe()
	b.check(err)
	b.check(follower.Start())
	lines := bufio.NewReader(stdout)
	first, err := lines.ReadString('\n')
	b.check(err)
	release()
	rest, err := io.ReadAll(lines)
	b.check(err)
	b.check(follower.Wait())
	if got, want := first+string(rest), string(b.run("show", id)); got != want || !strings.Contains(got, "finished") {
		t.Errorf("it followed\n%s\nwant\n%s", got, want)
	}
}
