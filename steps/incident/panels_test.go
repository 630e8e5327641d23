package incident_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/casebook/casebook/internal/store/inputs"
	"github.com/casebook/casebook/runtime"
	"github.com/casebook/casebook/sessions/artifacts"
	"github.com/casebook/casebook/steps/incident"
	"github.com/casebook/casebook/steps/incident/tools"
	"github.com/casebook/casebook/steps/kit"
)

// panel is Grafana's export of an hour of one series, whose legend is only a service.
func panel(from time.Time, format string, value func(minute int) int) string {
	rows := []string{"Time,web"}
	for minute := range 60 {
		rows = append(rows, from.Add(time.Duration(minute)*time.Minute).Format(time.DateTime)+","+fmt.Sprintf(format, value(minute)))
	}
	return strings.Join(rows, "\n")
}

func panels(memory func(minute int) int) files {
	from := start.Add(-45 * time.Minute)
	return files{
		"p95 latency-data.csv": panel(from, "%d ms", jumps(100, 2000)),
		"CPU usage-data.csv":   panel(from, "%d%%", jumps(30, 30)),
		"Memory-data.csv":      panel(from, "%d MiB", memory),
	}
}

func jumps(before, after int) func(int) int {
	return func(minute int) int {
		if minute < 45 {
			return before
		}
		return after
	}
}

func TestALeakIsNamedByItsPanel(t *testing.T) {
	report := investigate(t, slowWeb, panels(func(minute int) int { return 400 + 25*minute }))
	if v := report.Verdict; v.Label != "memory_leak" || !strings.Contains(v.Summary, "its memory rose") {
		t.Errorf("got %s: %s", v.Label, v.Summary)
	}
	if len(report.Assumptions) != 1 {
		t.Errorf("want the missing zone said once, got %q", report.Assumptions)
	}
}

func TestARecheckDoesNotTakeOnePanelForAnother(t *testing.T) {
	for want, names := range map[string][2]string{
		"partly_recovered": {"CPU usage-data.csv", "Memory-data.csv"},
		"several fresh":    {"a usage.csv", "b usage.csv"},
	} {
		export := func(from time.Time, latency, memory func(int) int) string {
			return files{
				"latency.csv": panel(from, "%d ms", latency), names[0]: panel(from, "%d%%", jumps(30, 30)), names[1]: panel(from, "%d MiB", memory),
			}.write(t)
		}
		rt := newRuntime(t)
		rt.Investigations = append(rt.Investigations, tools.Recheck(new(kit.Kit)))
		fresh, err := incident.RecheckOf(run(t, rt, slowWeb, export(start.Add(-45*time.Minute), jumps(100, 2000), jumps(400, 2000))))
		if err == nil {
			fresh.Evidence, err = inputs.Pin(t.Context(), []string{export(start.Add(time.Hour), jumps(100, 100), jumps(2000, 2000))}, nil)
		}
		if err != nil {
			t.Fatal(err)
		}
		state, err := rt.Start(t.Context(), runtime.Request{Kind: incident.RecheckKind, Title: "Recheck", Input: fresh})
		if err != nil {
			t.Fatal(err)
		}
		if got := fmt.Sprint(state.Report().Verdict.Label, state.Report().Checks(artifacts.Skipped)); !strings.Contains(got, want) {
			t.Errorf("with %s: got %s, want %s", names, got, want)
		}
	}
}

func TestALongChainOfCallsIsFollowedOnlySoFar(t *testing.T) {
	chain := []string{"caller,callee", "web,s1"}
	for i := 1; i < 40; i++ {
		chain = append(chain, fmt.Sprintf("s%d,s%d", i, i+1))
	}
	for far, want := range map[string]string{"s32": "s32", "s33": "web"} {
		v := investigate(t, slowWeb, files{"a.csv": strings.Join(chain, "\n"), "b.csv": metrics(webSlows, step{"latency_ms", far, 20, 2000})}).Verdict
		if v.Suspects[0].Service != want {
			t.Errorf("with %s slow: %s", far, v.Summary)
		}
	}
}

func TestAdviceWithoutACommandSaysWhatToKeep(t *testing.T) {
	pods := "NAME                   READY   STATUS             RESTARTS      AGE\n" +
		"web-7c9d8f6b5d-k8j2p   0/1     CrashLoopBackOff   7 (40s ago)   14m\n"
	if action := investigate(t, slowWeb, files{"pods.txt": pods}).Action; action.Command != "" || !strings.HasPrefix(action.Undo, "Save whatever") {
		t.Errorf("got %+v", action)
	}
}
