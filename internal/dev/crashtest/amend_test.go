package crashtest

import (
	"bytes"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/casebook/casebook/runtime"
	"github.com/casebook/casebook/sessions"
	"github.com/casebook/casebook/steps"
	alerttools "github.com/casebook/casebook/steps/alert/tools"
	"github.com/casebook/casebook/transcripts"
)

func TestACaseGoesOnThroughAnyFault(t *testing.T) {
	t.Parallel()
	const line = "2026-03-09T14:00:00Z gate sshd[7]: Failed password for deploy from 203.0.113.9 port 4000 ssh2\n"
	failures, login := filepath.Join(t.TempDir(), "failures.log"), filepath.Join(t.TempDir(), "login.log")
	must(t, os.WriteFile(failures, []byte(strings.Repeat(line, 9)), 0o600))
	must(t, os.WriteFile(login, []byte(strings.NewReplacer("Failed", "Accepted", ":00Z", ":30Z").Replace(line)), 0o600))
	all := steps.All(steps.Config{})
	on := func(store *sessions.Store) *runtime.Runtime {
		return &runtime.Runtime{Store: store, Investigations: all}
	}

	store := sessions.NewStore(t.TempDir())
	request, err := alerttools.NewRequest(t.Context(), alerttools.Options{Paths: []string{failures}})
	must(t, err)
	request.Settings.Offline = true
	first, err := on(store).Start(t.Context(), request)
	must(t, err)
	id, fork := first.ID, sessions.KeyedID("fork", time.Now())
	quiet := transcripts.Settings{Offline: true, Suppressions: []transcripts.Suppression{{Signal: "*", Entity: "203.0.113.9", Reason: "ours", Expires: time.Now().Add(time.Hour)}}}

	for name, test := range map[string]struct {
		// ask makes the request, unless the store shows that it was made.
		ask     func(*runtime.Runtime, *sessions.SessionArtifactContext) error
		session string
		done    func(*sessions.SessionArtifactContext) bool
	}{
		"add": {func(rt *runtime.Runtime, state *sessions.SessionArtifactContext) (err error) {
			if len(state.Amendments) == 0 {
				_, err = rt.Amend(id, func(s *sessions.SessionArtifactContext) (runtime.Amendment, error) {
					return steps.AddEvidence(t.Context(), s, login)
				})
			}
			return err
		}, id, func(s *sessions.SessionArtifactContext) bool {
			return s.Reversals() == 1 && s.Report().Verdict.Label == "high"
		}},
		"ask": {func(rt *runtime.Runtime, state *sessions.SessionArtifactContext) (err error) {
			if len(state.Questions) == 0 {
				_, err = rt.Ask(id, "ana", "who is 203.0.113.9?")
			}
			return err
		}, id, func(s *sessions.SessionArtifactContext) bool {
			return len(s.Questions) == 1 && len(s.Questions[0].Answer.Background) > 0 && s.Report().Verdict.Label == "medium"
		}},
		"fork": {func(rt *runtime.Runtime, _ *sessions.SessionArtifactContext) error {
			if _, err := rt.Fork(id, runtime.Request{ID: fork, Settings: quiet}); !errors.Is(err, sessions.ErrExists) {
				return err
			}
			return nil
		}, fork, func(s *sessions.SessionArtifactContext) bool { return len(s.Report().Suppressed) == 1 }},
	} {
		t.Run(name, func(t *testing.T) {
			breakEach(t, imageOf(t, store.Dir()), func(store *sessions.Store) error {
				state, err := store.Read(id)
				if err == nil {
					err = test.ask(on(store), state)
				}
				if err == nil {
					_, err = on(store).Resume(t.Context(), test.session, runtime.Resumption{})
				}
				return err
			}, func(t *testing.T, live *sessions.Store, durable image) {
				transcript := durable[transcriptPath(test.session)]
				state, err := on(live).Replay(t.Context(), bytes.NewReader(transcript))
				must(t, err)
				if state.Status != sessions.Complete || !test.done(state) {
					t.Errorf("it is %s, with %+v", state.Status, state.Report().Verdict)
				}
				if name == "fork" && bytes.Count(transcript, []byte(`"reused":true`)) < 2 {
					t.Error("it read the rules or the log again")
				}
				_, err = on(live).Audit(test.session, "")
				must(t, err)
			})
		})
	}
}
