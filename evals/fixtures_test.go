package evals_test

import (
	"bytes"
	"errors"
	"flag"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/casebook/casebook/evals"
	"github.com/casebook/casebook/internal/app/demos"
	"github.com/casebook/casebook/internal/base/jsondiff"
	"github.com/casebook/casebook/internal/dev/standin"
	"github.com/casebook/casebook/runtime"
	"github.com/casebook/casebook/sessions"
	"github.com/casebook/casebook/skills"
	"github.com/casebook/casebook/steps"
	"github.com/casebook/casebook/transcripts"
)

var update = flag.Bool("update", false, "record the fixtures that no longer match their demo cases again")

func newRuntime(t *testing.T) *runtime.Runtime {
	t.Helper()
	builtIn, err := skills.Load()
	if err != nil {
		t.Fatal(err)
	}
	return &runtime.Runtime{
		Store: sessions.NewStore(t.TempDir()), Skills: builtIn,
		Investigations: steps.All(steps.Config{}),
		Hooks:          sessions.Hooks{Now: func() time.Time { return time.Date(2026, 3, 9, 14, 20, 0, 0, time.UTC) }},
	}
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// A replay exercises the steps alone. Running each demo afresh and comparing it
// with its fixture holds the tools to the same record.
func TestFixturesMatchTheDemos(t *testing.T) {
	for _, name := range demos.Names() {
		t.Run(name, func(t *testing.T) {
			rt := newRuntime(t)
			request, _, err := evals.Load(t.Context(), must(demos.Extract(name, t.TempDir())))
			if err != nil {
				t.Fatal(err)
			}
			env := standin.ForDemo(t, name)
			rt.Investigations = steps.All(steps.Config{Getenv: func(name string) string { return env[name] }})
			report := func(state *sessions.SessionArtifactContext) []byte {
				encoded := must(transcripts.Marshal(state.Report()))
				if env != nil { // an id follows from its source, whose port differs in each run
					encoded = regexp.MustCompile(`ev-[0-9a-f]+`).ReplaceAll(encoded, nil)
				}
				return encoded
			}
			fresh := must(rt.Start(t.Context(), request))

			path := filepath.Join("fixtures", name+".jsonl")
			stored, _ := os.ReadFile(path) // a missing one fails to replay
			recorded, err := rt.Replay(t.Context(), bytes.NewReader(stored))
			var change *jsondiff.Difference
			if err == nil {
				change, err = jsondiff.First(report(recorded), report(fresh))
			}
			if err == nil && recorded.Start.Build != fresh.Start.Build {
				err = errors.New("another build recorded it")
			}
			switch {
			case err == nil && change == nil:
			case *update:
				if err := os.WriteFile(path, must(evals.Record(t.Context(), rt, fresh.ID)), 0o644); err != nil {
					t.Fatal(err)
				}
			default:
				t.Errorf("%s is out of date (%v, %+v); if that is meant, run: go test ./evals -update", path, err, change)
			}
		})
	}
}

func TestNamedBranches(t *testing.T) {
	branches := map[string]string{}
	for _, fixture := range must(evals.Run(t.Context(), newRuntime(t), "", nil)).Fixtures {
		branches[fixture.Name] = fixture.Error + strings.Join(fixture.Branch, " → ")
	}
	for name, want := range map[string]string{
		"deployment-regression": "recent_deployment → deployment_regression → validate_recent_deployment → deployment_validation_candidate",
		"runbook-only":          "runbook → insufficient_evidence → investigate_more → no_actionable_stub_yet",
		"unrelated-deployment":  "recent_deployment → insufficient_evidence → investigate_more → no_actionable_stub_yet",
	} {
		if branches[name] != want {
			t.Errorf("%s took the branch %q, want %q", name, branches[name], want)
		}
	}
}
