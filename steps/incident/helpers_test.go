package incident_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/casebook/casebook/runtime"
	"github.com/casebook/casebook/sessions"
	"github.com/casebook/casebook/sessions/artifacts"
	"github.com/casebook/casebook/skills"
	"github.com/casebook/casebook/steps/incident/tools"
	"github.com/casebook/casebook/steps/kit"
)

// start is when every invented incident begins.
var start = time.Date(2026, 3, 9, 14, 0, 0, 0, time.UTC)

const (
	slowWeb = "{title: The shop is slow, service: web, started_at: 2026-03-09T14:00:00Z}"
	shop    = "caller,callee\nweb,cart\ncart,store\n"
)

// files are the evidence, by name.
type files map[string]string

// A step is a series that goes from one level to another at the start.
type step struct {
	metric, owner string
	before, after float64
}

// metrics has a sample a minute, from half an hour before the start to ten minutes after.
func metrics(steps ...step) string {
	var csv strings.Builder
	csv.WriteString("time")
	for _, s := range steps {
		label, name, ok := strings.Cut(s.owner, "=")
		if !ok {
			label, name = "service", s.owner
		}
		fmt.Fprintf(&csv, `,"%s{%s=""%s""}"`, s.metric, label, name)
	}
	for minute := -30; minute <= 10; minute++ {
		csv.WriteString("\n" + start.Add(time.Duration(minute)*time.Minute).Format(time.RFC3339))
		for _, s := range steps {
			level := s.before
			if minute >= 0 {
				level = s.after
			}
			fmt.Fprintf(&csv, ",%.5g", level*(1+float64(minute%2)/100))
		}
	}
	return csv.String() + "\n"
}

func (f files) write(tb testing.TB) string {
	dir := tb.TempDir()
	for name, content := range f {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(content), 0o600); err != nil {
			tb.Fatal(err)
		}
	}
	return dir
}

func newRuntime(tb testing.TB) *runtime.Runtime {
	loaded, err := skills.Load()
	if err != nil {
		tb.Fatal(err)
	}
	return &runtime.Runtime{Store: sessions.NewStore(tb.TempDir()), Skills: loaded, Investigations: []runtime.Investigation{tools.Investigation(new(kit.Kit))}}
}

func run(tb testing.TB, rt *runtime.Runtime, page, dir string) *sessions.SessionArtifactContext {
	tb.Helper()
	request, err := tools.NewRequest(tb.Context(), strings.NewReader(page), dir)
	if err != nil {
		tb.Fatal(err)
	}
	state, err := rt.Start(tb.Context(), request)
	if err != nil {
		tb.Fatal(err)
	}
	if failed := state.Report().Checks(artifacts.Failed); len(failed) > 0 {
		tb.Fatalf("checks failed: %+v", failed)
	}
	return state
}

func investigate(t *testing.T, page string, evidence files) artifacts.Report {
	t.Helper()
	return run(t, newRuntime(t), page, evidence.write(t)).Report()
}

func texts(claims []artifacts.Claim) string {
	var all []string
	for _, claim := range claims {
		all = append(all, claim.Text)
	}
	return strings.Join(all, "\n")
}
