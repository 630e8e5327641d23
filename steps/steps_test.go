package steps_test

import (
	"path/filepath"
	"runtime/debug"
	"strings"
	"testing"

	"github.com/casebook/casebook/evals"
	"github.com/casebook/casebook/internal/app/demos"
	"github.com/casebook/casebook/internal/dev/crashtest"
	"github.com/casebook/casebook/internal/dev/standin"
	"github.com/casebook/casebook/steps"
	alerttools "github.com/casebook/casebook/steps/alert/tools"
)

// Each kind of investigation joins the suite by naming one of its demos.
func TestInvestigationsSurviveCrashes(t *testing.T) {
	defer debug.SetGCPercent(debug.SetGCPercent(1000)) // the heap is tiny, and nearly all garbage
	for _, demo := range []string{
		"deployment-regression",
		"ssh-brute-force",
		"phishing-mail",
		"careless-domain",
	} {
		t.Run(demo, func(t *testing.T) {
			dir, err := demos.Extract(demo, t.TempDir())
			if err != nil {
				t.Fatal(err)
			}
			request, _, err := evals.Load(t.Context(), dir)
			if err != nil {
				t.Fatal(err)
			}
			env := standin.ForDemo(t, demo)
			crashtest.Run(t, steps.All(steps.Config{Getenv: func(name string) string { return env[name] }, CacheDir: t.TempDir()}), request)
		})
	}
}

func TestAlertWithAChildSurvivesCrashes(t *testing.T) {
	defer debug.SetGCPercent(debug.SetGCPercent(1000))
	dir, err := demos.Extract("phishing-mail", t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	request, err := alerttools.NewRequest(t.Context(), alerttools.Options{
		Paths:  []string{filepath.Join(dir, "mailbox-full.eml")},
		Pasted: strings.NewReader("2026-03-09T08:12:41Z mx-1 filter[52]: a user reported mailbox-full.eml\n"),
	})
	if err != nil {
		t.Fatal(err)
	}
	crashtest.Run(t, steps.All(steps.Config{}), request)
}

func TestEveryInvestigationEarnsItsAllClear(t *testing.T) {
	for _, inv := range steps.All(steps.Config{}) {
		if !inv.EarnsAllClear {
			t.Errorf("the %s investigation may say that nothing is wrong without having looked", inv.Kind)
		}
	}
}
