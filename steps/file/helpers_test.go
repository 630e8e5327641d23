package file_test

import (
	"cmp"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/casebook/casebook/handoff"
	"github.com/casebook/casebook/internal/dev/capetest"
	"github.com/casebook/casebook/internal/dev/sampletest"
	"github.com/casebook/casebook/runtime"
	"github.com/casebook/casebook/sessions"
	"github.com/casebook/casebook/sessions/artifacts"
	"github.com/casebook/casebook/skills"
	"github.com/casebook/casebook/steps"
	"github.com/casebook/casebook/steps/file/tools"
	"github.com/casebook/casebook/transcripts"
)

// A bench runs the triage with its real tools. It is offline, and reaches
// only the loopback servers that env names.
type bench struct {
	runtime.Runtime
	t        *testing.T
	env      map[string]string
	options  tools.Options
	settings transcripts.Settings
}

func newBench(t *testing.T) *bench {
	t.Parallel()
	b := &bench{t: t, env: map[string]string{}, options: tools.DefaultOptions(), settings: transcripts.Settings{Offline: true}}
	b.Getenv = func(name string) string { return b.env[name] }
	b.Store, b.options.Getenv = sessions.NewStore(t.TempDir()), b.Getenv
	var err error
	b.Skills, err = skills.Load()
	b.check(err)
	return b
}

func (b *bench) check(err error) {
	b.t.Helper()
	if err != nil {
		b.t.Fatal(err)
	}
}

func (b *bench) sandbox(results capetest.Results) *capetest.Server {
	server := capetest.New(b.t, results)
	maps.Copy(b.env, server.Env())
	return server
}

func (b *bench) write(f sampletest.File) string {
	path := filepath.Join(b.t.TempDir(), f.Name)
	b.check(os.WriteFile(path, f.Data, 0o600))
	return path
}

func (b *bench) request(paths ...string) runtime.Request {
	b.t.Helper()
	b.Investigations, b.options.Paths = steps.All(steps.Config{Getenv: b.Getenv}), paths
	request, err := tools.NewRequest(b.t.Context(), b.options)
	b.check(err)
	b.settings.Allow = request.Settings.Allow
	request.Settings = b.settings
	return request
}

func (b *bench) triage(f sampletest.File) handoff.Handoff {
	b.t.Helper()
	return b.conclude(b.Start(b.t.Context(), b.request(b.write(f))))
}

// conclude also replays the session, which must need nothing but its transcript.
func (b *bench) conclude(state *sessions.SessionArtifactContext, err error) handoff.Handoff {
	b.t.Helper()
	b.check(err)
	transcript, err := b.Store.Transcript(state.ID)
	b.check(err)
	defer transcript.Close()
	_, err = b.Replay(b.t.Context(), transcript)
	b.check(err)
	h, err := handoff.New(state)
	b.check(err)
	return h
}

// expect checks the label, and the signal of the heaviest finding or that there is none.
func (b *bench) expect(h handoff.Handoff, label, signal string) {
	b.t.Helper()
	top := ""
	if len(h.Findings) > 0 {
		top = slices.MaxFunc(h.Findings, func(x, y artifacts.Finding) int { return cmp.Compare(*x.Weight, *y.Weight) }).Signal
	}
	if h.Verdict.Label != label || h.Verdict.Classification != label || top != signal {
		b.t.Errorf("%s: %s for %q, want %s for %q; coverage %+v", h.Title, h.Verdict.Label, top, label, signal, h.Coverage)
	}
}

// ended checks a check's state, and a part of its reason.
func (b *bench) ended(h handoff.Handoff, name, state, reason string) {
	b.t.Helper()
	if !slices.ContainsFunc(h.Coverage, func(c artifacts.Check) bool {
		return c.Name == name && string(c.State) == state && strings.Contains(c.Reason, reason)
	}) {
		b.t.Errorf("%s: want %s %s with %q, got %+v", h.Title, name, state, reason, h.Coverage)
	}
}

func (b *bench) holds(got, want string) {
	b.t.Helper()
	if !strings.Contains(got, want) {
		b.t.Errorf("%q lacks %q", got, want)
	}
}

func fact(h handoff.Handoff, name string) string { return artifacts.Report{Facts: h.Facts}.Fact(name) }
