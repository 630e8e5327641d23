package incident_test

import (
	"strings"
	"testing"
	"time"

	"github.com/casebook/casebook/internal/dev/monitortest"
	"github.com/casebook/casebook/steps/incident"
	"github.com/casebook/casebook/steps/incident/tools"
)

func TestTheRealJaegerShowsTheCause(t *testing.T) {
	t.Parallel()
	var spans []monitortest.Span
	for i := range 300 {
		at, added := start.Add(time.Duration(i-180)*time.Second), time.Duration(0)
		if !at.Before(start) {
			added = 900 * time.Millisecond
		}
		for depth, s := range []monitortest.Span{{Service: "web", Kind: "SERVER"}, {Service: "web", Kind: "CLIENT"}, {Service: "cart", Kind: "SERVER"}} {
			s.Trace, s.ID, s.Parent, s.Start, s.Duration = i+1, depth+1, depth, at, time.Duration(10-depth)*time.Millisecond+added
			spans = append(spans, s)
		}
	}
	rt := newRuntime(t)
	sources, err := tools.NewSources(t.Context(), rt, tools.Options{Jaeger: monitortest.Jaeger(t, spans)})
	if err != nil {
		t.Fatal(err)
	}
	request, _ := sources.Request(t.Context(), incident.Page{Title: "The shop is slow", Service: "web", StartedAt: start})
	state, err := rt.Start(t.Context(), request)
	if err != nil {
		t.Fatal(err)
	}
	if v := state.Report().Verdict; !strings.HasPrefix(v.Summary, "cart is the likely cause") {
		t.Errorf("got %s", v.Summary)
	}
}
