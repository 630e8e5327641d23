package rulestore_test

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/casebook/casebook/internal/app/desk"
	"github.com/casebook/casebook/internal/app/rulestore"
	"github.com/casebook/casebook/runtime"
	"github.com/casebook/casebook/sessions"
	"github.com/casebook/casebook/sessions/artifacts"
	"github.com/casebook/casebook/steps"
)

// The server and MCP both take orders at a desk, and a worker may run them.
func TestDeskAndWorkerUseInstalledRules(t *testing.T) {
	store, rules := sessions.NewStore(t.TempDir()), filepath.Join(t.TempDir(), "kettle.yml")
	if err := os.WriteFile(rules, []byte("{title: Boiled Dry, level: high, detection: {words: [boiled dry], condition: words}}"), 0o600); err != nil {
		t.Fatal(err)
	}
	d, worker := desk.Desk{Runtime: &runtime.Runtime{Store: store}, Rules: rulestore.Store{Dir: t.TempDir()}}, rulestore.Store{Dir: t.TempDir()}
	order := func() runtime.Request {
		request, err := d.Request(t.Context(), desk.Order{Kind: "alert", Text: "Mar  3 10:00:01 kitchen kettled[7]: boiled dry", Offline: true})
		if err != nil {
			t.Fatal(err)
		}
		return request
	}
	run := func(request runtime.Request) artifacts.Report {
		rt := runtime.Runtime{Store: store, Investigations: steps.All(steps.Config{RulesDir: worker.Dir})}
		state, err := rt.Start(t.Context(), request)
		if err != nil {
			t.Fatal(err)
		}
		return state.Report()
	}
	install := func(s rulestore.Store) {
		if _, err := s.Install(rules); err != nil {
			t.Fatal(err)
		}
	}

	before := order()
	install(d.Rules)
	after := order()
	if early, late := run(before).Verdict.Label, run(after).Verdict.Label; early != "low" || late != "high" {
		t.Errorf("the verdict is %s before the update and %s after it", early, late)
	}

	if err := os.RemoveAll(d.Rules.Dir); err != nil {
		t.Fatal(err)
	}
	if failed := run(after).Checks(artifacts.Failed); !slices.ContainsFunc(failed, func(c artifacts.Check) bool { return strings.Contains(c.Reason, "casebook rules update") }) {
		t.Errorf("a worker without the release failed %v", failed)
	}
	install(worker)
	if label := run(after).Verdict.Label; label != "high" {
		t.Errorf("with the worker's own copy, the verdict is %s", label)
	}
}
