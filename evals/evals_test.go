package evals_test

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/casebook/casebook/evals"
	"github.com/casebook/casebook/internal/app/demos"
	"github.com/casebook/casebook/runtime"
	"github.com/casebook/casebook/sessions/artifacts"
)

func write(t *testing.T, path, content string) {
	t.Helper()
	if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, []byte(content), 0o600)); err != nil {
		t.Fatal(err)
	}
}

// labelled makes a folder of cases, each the default demo with the given truth.
// That demo's suspects are payments, checkout and storefront.
func labelled(t *testing.T, truths map[string]string) string {
	t.Helper()
	dir := t.TempDir()
	common := must(demos.Extract(demos.Default, dir))
	if err := os.Remove(filepath.Join(common, "case.json")); err != nil {
		t.Fatal(err)
	}
	write(t, filepath.Join(common, "traces.jsonl"), `{"resourceSpans":[]}`) // which is no fixture
	for name, truth := range truths {
		write(t, filepath.Join(dir, name, "case.json"),
			fmt.Sprintf(`{"kind":"incident","input":"../%s/page.yaml","evidence":["../%[1]s/evidence"],"truth":%s}`, demos.Default, truth))
	}
	return dir
}

func TestScores(t *testing.T) {
	dir := labelled(t, map[string]string{
		"first":       `{"root_cause":["other","PAYMENTS"]}`,
		"second":      `{"root_cause":["checkout"]}`,
		"missed":      `{"root_cause":["search"]}`,
		"false-alarm": `{"root_cause":[]}`,
		"by-label":    `{"label":"deployment_regression"}`,
		"unlabelled":  `{"root_causes":["payments"]}`,
	})
	must(demos.Extract("runbook-only", dir))
	write(t, filepath.Join(dir, "no-page", "case.json"), `{"kind":"incident","input":"gone.yaml","truth":{"root_cause":["a"]}}`)

	results := must(evals.Run(t.Context(), newRuntime(t), dir, nil))
	want := evals.Scores{
		Labelled: evals.Share{Count: 1, Of: 1}, First: evals.Share{Count: 1, Of: 4}, FirstThree: evals.Share{Count: 2, Of: 4},
		Named: evals.Share{Count: 1, Of: 4}, AbstainedOnFault: evals.Share{Of: 4}, AbstainedOnHealthy: evals.Share{Count: 1, Of: 2},
		Confident: evals.Share{Count: 2, Of: 5},
	}
	if *results.Scores != want || results.Broken() != 2 || len(results.Fixtures) > 0 {
		t.Errorf("got  %+v, %d broken, fixtures %v\nwant %+v", results.Scores, results.Broken(), results.Fixtures, want)
	}
}

func TestCaseTellsOfItsFailedChecks(t *testing.T) {
	dir := must(demos.Extract("runbook-only", t.TempDir()))
	write(t, filepath.Join(dir, "evidence", "metrics.csv"), "time,a\nsoon,1\n")
	results := must(evals.Run(t.Context(), newRuntime(t), filepath.Join(dir, "case.json"), nil))
	if got := results.Cases[0].FailedChecks; !slices.Equal(got, []string{"metrics.csv"}) {
		t.Errorf("got %q", got)
	}
}

func TestBadCasesAreNamed(t *testing.T) {
	for content, want := range map[string]string{
		`{"kind":`:                                               "case.json: unexpected EOF",
		`{"kind":"incident","input":"page"}`:                     `needs an "input", and a "truth"`,
		`{"kind":"alert","truth":{"label":"a"}}`:                 `needs an "input"`,
		`{"kind":"seance","input":"page","truth":{"label":"a"}}`: `of the kind "seance"`,
	} {
		dir := t.TempDir()
		write(t, filepath.Join(dir, "case.json"), content)
		if _, _, err := evals.Load(t.Context(), dir); !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("%s gave %v, want %q", content, err, want)
		}
	}
}

func TestRunStopsWithNothingToDoOrWhenInterrupted(t *testing.T) {
	if _, err := evals.Run(t.Context(), newRuntime(t), t.TempDir(), nil); !strings.Contains(fmt.Sprint(err), "holds no fixture") {
		t.Errorf("an empty folder gave %v", err)
	}
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	if results, err := evals.Run(ctx, newRuntime(t), "", func(string) { cancel() }); !errors.Is(err, context.Canceled) || len(results.Fixtures) > 1 {
		t.Errorf("it went on to %d fixtures, %v", len(results.Fixtures), err)
	}
}

func TestChangedStepFailsItsFixtureWithTheDifference(t *testing.T) {
	type opinion struct {
		Report artifacts.Report `json:"report"`
	}
	release := func(label string) []runtime.Investigation {
		judge := runtime.NewStep("judge", func(*runtime.Scope) (opinion, error) {
			return opinion{artifacts.Report{Verdict: &artifacts.Verdict{Label: label, Summary: "Too little is known.", Abstained: true}}}, nil
		})
		return []runtime.Investigation{{Kind: "toy", Input: struct{}{}, Steps: []runtime.Step{judge}}}
	}
	rt, dir := newRuntime(t), t.TempDir()
	rt.Investigations = release("inconclusive")
	state := must(rt.Start(t.Context(), runtime.Request{Kind: "toy", Input: struct{}{}}))
	write(t, filepath.Join(dir, "toy.jsonl"), string(must(evals.Record(t.Context(), rt, state.ID))))

	rt.Investigations = release("unknown")
	results := must(evals.Run(t.Context(), rt, dir, nil))
	want := `step judge (round 1, line 3) differs in report.verdict.label: recorded "inconclusive", replayed "unknown"`
	if got := results.Fixtures[0].Error; got != want || results.Broken() != 1 {
		t.Errorf("got  %s\nwant %s", got, want)
	}
}

func TestRecordLeavesOutFoldersAndKeys(t *testing.T) {
	for _, name := range demos.Names() {
		rt, root := newRuntime(t), t.TempDir()
		request, _, err := evals.Load(t.Context(), must(demos.Extract(name, filepath.Join(root, "private-folder", "our cases"))))
		if err != nil {
			t.Fatal(err)
		}
		request.Title, request.Settings.Offline = "Leaked k3y-of-ours", true
		id := must(rt.Start(t.Context(), request)).ID
		rt.Secrets = []string{"k3y-of-ours"} // known to be a key only now
		fixture := must(evals.Record(t.Context(), rt, id))
		for _, private := range []string{"private-folder", "k3y-of-ours"} {
			if bytes.Contains(fixture, []byte(private)) {
				t.Errorf("the fixture of %s holds %s", name, private)
			}
		}
	}
}

func TestRecordRefusesAnUnfinishedSession(t *testing.T) {
	rt := newRuntime(t)
	request, _, err := evals.Load(t.Context(), must(demos.Extract(demos.Default, t.TempDir())))
	if err != nil {
		t.Fatal(err)
	}
	if _, err := evals.Record(t.Context(), rt, must(rt.Create(request))); !strings.Contains(fmt.Sprint(err), "only a complete one") {
		t.Errorf("got %v", err)
	}
}
