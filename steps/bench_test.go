package steps_test

import (
	"testing"

	"github.com/casebook/casebook/evals"
	"github.com/casebook/casebook/handoff"
	"github.com/casebook/casebook/internal/app/demos"
	"github.com/casebook/casebook/runtime"
	"github.com/casebook/casebook/sessions"
	"github.com/casebook/casebook/skills"
	"github.com/casebook/casebook/steps"
)

// BenchmarkEmbeddedIncident is for profiles of a whole session, start to handoff.
// internal/dev/bench measures it beside its peer.
func BenchmarkEmbeddedIncident(b *testing.B) {
	check := func(err error) {
		if err != nil {
			b.Fatal(err)
		}
	}
	dir, err := demos.Extract(demos.Default, b.TempDir())
	check(err)
	loaded, err := skills.Load()
	check(err)
	rt := runtime.Runtime{Store: sessions.NewStore(b.TempDir()), Skills: loaded, Investigations: steps.All(steps.Config{})}
	b.ReportAllocs()
	for b.Loop() {
		request, _, err := evals.Load(b.Context(), dir)
		check(err)
		state, err := rt.Start(b.Context(), request)
		check(err)
		h, err := handoff.New(state)
		check(err)
		_, err = h.Render(handoff.JSON)
		check(err)
	}
}
