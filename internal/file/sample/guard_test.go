package sample

import (
	"context"
	"strings"
	"testing"
	"testing/synctest"

	"github.com/casebook/casebook/internal/dev/sampletest"
	"github.com/casebook/casebook/internal/file/sample/trait"
)

func TestAFaultyParserCostsOnlyItsOwnNotes(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		release := make(chan struct{})
		defer close(release)
		in := newInspector()
		in.analysers = func(p part) []analyser {
			return append([]analyser{
				{name: "first", analyse: func(context.Context, trait.Part) report { panic("oops") }},
				{name: "second", analyse: func(_ context.Context, p trait.Part) report {
					<-release
					p.Nested("late", strings.NewReader("x"))
					return report{}
				}},
			}, analysersFor(p)...)
		}
		r := in.run(t.Context(), "a.exe", sampletest.PackedProgram().Reader())
		if len(r.Gaps) != 2 || !r.Gaps[0].Fault || !r.Gaps[1].Fault || len(r.Traits) == 0 {
			t.Errorf("gaps %+v, traits %+v", r.Gaps, r.Traits)
		}
	})
}
