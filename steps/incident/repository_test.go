package incident_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/casebook/casebook/internal/dev/testenv"
	"github.com/casebook/casebook/sessions/artifacts"
)

// A commit writes some files, a while before the start.
type commit struct {
	before time.Duration
	files  files
}

func investigateWithRepository(t *testing.T, evidence files, commits ...commit) artifacts.Report {
	t.Helper()
	dir := evidence.write(t)
	for _, c := range commits {
		git := func(args ...string) {
			cmd := exec.Command(testenv.Program(t, "git"), append([]string{"-c", "user.name=ci-bot", "-c", "user.email=ci@example.com"}, args...)...)
			cmd.Dir = dir
			cmd.Env = append(os.Environ(), "GIT_CONFIG_GLOBAL="+os.DevNull, "GIT_COMMITTER_DATE="+start.Add(-c.before).Format(time.RFC3339))
			if out, err := cmd.CombinedOutput(); err != nil {
				t.Fatalf("git %v: %v\n%s", args, err, out)
			}
		}
		git("init", "repo")
		for name, content := range c.files {
			if err := os.WriteFile(filepath.Join(dir, "repo", name), []byte(content), 0o600); err != nil {
				t.Fatal(err)
			}
		}
		git("-C", "repo", "add", ".")
		git("-C", "repo", "commit", "-m", "Tune")
	}
	return run(t, newRuntime(t), failingWeb, dir).Report()
}

const longAgo = 72 * time.Hour

func TestConfigurationSaysWhoCallsWhom(t *testing.T) {
	evidence := files{"metrics.csv": metrics(webFails, step{"error_ratio", "cart", 0.002, 0.6}, step{"error_ratio", "mailer", 0.002, 0.9})}
	report := investigateWithRepository(t, evidence, commit{longAgo, files{
		"web.yaml": "cart:\n  url: http://app:hunter2@192.0.2.5:7070\n", "mailer.yaml": "webUrl: http://192.0.2.4:80\n", "README.md": "# Shop\n\nweb fails with errors if cart does.\n",
	}})
	v := report.Verdict
	if v.Abstained || v.Suspects[0].Service != "cart" || !strings.Contains(texts(v.Suspects[0].For), "web → cart") {
		t.Errorf("got %s %+v", v.Summary, v.Suspects)
	}
	if said := strings.Join(report.Questions, " ") + texts(report.Recommendation.Steps); strings.Contains(said, "calls which") || strings.Contains(said, "runbook") {
		t.Errorf("got %s", said)
	}
}

func TestADependencyOutOfViewIsNamedByItsSetting(t *testing.T) {
	evidence := files{"metrics.csv": metrics(webFails), "web.log": logOf("INFO served", "ERROR dial tcp 192.0.2.7:9100: i/o timeout")}
	v := investigateWithRepository(t, evidence, commit{longAgo, files{"web.env": "TAX_API_URL=http://192.0.2.7:9100\n"}}).Verdict
	if v.Label != "dependency_failure" || v.Suspects[0].Service != "tax-api" || v.Confidence > 0.9 {
		t.Errorf("got %s at %.2f: %s", v.Label, v.Confidence, v.Summary)
	}
}

func TestAChangeAccountsForCallsThatOnlyItsServiceSeesFail(t *testing.T) {
	const restart = "2026-03-09T13:59:58Z INFO web listening on port 80\n"
	timeouts := logOf("INFO served", "ERROR call to cart failed: timed out")
	for name, test := range map[string]struct{ cart, label, cause string }{
		"a callee that logs no trouble": {"INFO served", "deployment_regression", "web"},
		"a callee that does":            {"FATAL out of memory", "resource_exhaustion", "cart"},
	} {
		evidence := files{"web.log": restart + timeouts, "cart.log": logOf("INFO served", test.cart)}
		v := investigateWithRepository(t, evidence, commit{longAgo, files{"web.yaml": "timeout: 2s\n"}}, commit{time.Minute, files{"web.yaml": "timeout: 2ms\n"}}).Verdict
		if v.Label != test.label || v.Suspects[0].Service != test.cause {
			t.Errorf("%s: got %s: %s", name, v.Label, v.Summary)
		}
	}
}
