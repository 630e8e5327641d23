//go:build unix

package main

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/casebook/casebook/internal/dev/capetest"
	"github.com/casebook/casebook/internal/dev/sampletest"
	"github.com/casebook/casebook/runtime"
	"github.com/casebook/casebook/sessions"
	filetools "github.com/casebook/casebook/steps/file/tools"
	"github.com/casebook/casebook/transcripts"
)

// The first server's only worker is stuck, so it can carry out nothing that it accepts.
func TestAKilledServerLosesNothingThatItAcknowledged(t *testing.T) {
	b := newBench(t)
	sandbox := capetest.New(t, capetest.Results{Report: capetest.Malicious})
	store := sessions.NewStore(filepath.Join(b.home, "store"))
	rt := runtime.Runtime{Store: store, Investigations: (&app{logging: true}).investigations(store, sandbox.Getenv)}
	detonation := func(getenv func(string) string, code string, allow bool) string {
		options := filetools.DefaultOptions(writeSample(t, t.TempDir(), sampletest.PackedProgram()))
		options.Getenv = sandbox.Getenv
		request, err := filetools.NewRequest(t.Context(), options)
		b.check(err)
		if request.Settings.Offline = true; !allow {
			request.Settings.Allow = nil
		}
		rt.Investigations = (&app{logging: true}).investigations(store, getenv)
		state, _ := rt.Start(t.Context(), request)
		if state.Failure == nil || state.Failure.Code != code {
			t.Fatalf("the session is %s: %v", state.Status, state.Failure)
		}
		return state.ID
	}
	hangsUp := receiver(t, func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) })
	approved := detonation(sandbox.Getenv, transcripts.CodeAwaitsApproval, false)
	denied := detonation(sandbox.Getenv, transcripts.CodeAwaitsApproval, false)
	settled := detonation(func(name string) string { return map[string]string{"CAPE_URL": hangsUp}[name] }, transcripts.CodeOutcomeUnknown, true)
	broken := filepath.Join(t.TempDir(), "metrics.csv.gz")
	b.check(os.WriteFile(broken, []byte("\x1f\x8b cut short"), 0o600))
	retried := b.decode([]byte(b.exits(3, nil, "incident", "--title", "Slow", "--evidence", broken, "--json").stdout)).Session
	b.check(os.WriteFile(broken, b.read(filepath.Join(b.incident[3], "metrics.csv")), 0o600))

	arrived, held := make(chan struct{}, 64), make(chan struct{})
	stuck := receiver(t, func(http.ResponseWriter, *http.Request) {
		select {
		case arrived <- struct{}{}:
		default:
		}
		<-held
	})
	s := b.serve("--parallel", "1", "--prometheus", stuck)
	hooked := s.delivers("json", `{"title":"Checkout is slow"}`, "opened")
	<-arrived
	opened := s.start(`{"kind":"alert","text":"nothing much"}`)
	s.want(200, "POST /api/v1/sessions/"+hooked+"/notes", `{"text":"we are on it"}`)
	for id, decision := range map[string]string{approved: "approve", denied: "deny"} {
		s.want(200, "POST /api/v1/sessions/"+id+"/"+decision, `{"digest":"`+s.ended(id).Approval.Digest+`","reason":"read"}`)
	}
	s.want(202, "POST /api/v1/sessions/"+settled+"/resume", `{"outcome":"retry"}`)
	s.want(202, "POST /api/v1/sessions/"+retried+"/resume", `{"retry_failed":true}`)
	s.kill()
	close(held)

	var env []string
	for name, value := range sandbox.Env() {
		env = append(env, name+"="+value)
	}
	s = b.serve(env...)
	for _, id := range []string{hooked, opened, approved, denied, settled, retried} {
		s.eventually(id+" is complete", func() bool { return s.ended(id).Status == sessions.Complete })
	}
	if failed := s.ended(retried).FailedChecks(); len(failed) > 0 || sandbox.Submissions() != 2 {
		t.Errorf("the retry left %v, and there were %d submissions", failed, sandbox.Submissions())
	}
	if notes := fmt.Sprint(s.ended(hooked).Notes); !strings.Contains(notes, "we are on it") {
		t.Errorf("the notes are %s", notes)
	}
}
