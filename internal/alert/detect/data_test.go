package detect

import (
	"os"
	"strings"
	"testing"

	"github.com/casebook/casebook/internal/alert/detect/digest"
	"github.com/casebook/casebook/internal/dev/testenv"
)

// These tests use public logs, whose facts were counted by other means.

func publicLog(t *testing.T, folder, name string) string {
	t.Helper()
	content, err := os.ReadFile(testenv.Data(t, "logs", folder, name))
	if err != nil {
		t.Fatal(err)
	}
	return string(content)
}

func TestPublicAuthLog(t *testing.T) {
	d, content := compile(t, Config{}), publicLog(t, "server", "auth.log")
	whole := scanText(t, d, "auth.log", content, Options{})
	expect(t, "lines", whole.Streams[0].Lines, digest.Lines{Read: 3506, Understood: 3506})
	expect(t, "first", outline(whole.Groups[:2]), "login_after_brute_force 24.151.103.17 as elastic_user_0 147; brute_force 24.151.103.17 157")
	expect(t, "login", whole.Groups[0].Quotes[0].Source, "auth.log:3180")
	expect(t, "the everyday address is accused", strings.Contains(asJSON(t, whole.Groups), "85.245.107.41"), false)
	for _, g := range whole.Groups[1:] {
		if g.Rule.Signal != digest.BruteForce && g.Rule.Level.Rank() > 1 {
			t.Errorf("routine work is %s: %s", g.Rule.Level, g.Quotes[0].Text)
		}
	}
	expect(t, "failures and logins", totals(whole), [2]int{217, 160})

	lines := strings.SplitAfter(content, "\n")
	for _, cut := range []int{3000, 3001, 3002, 3177, 3179} {
		story := digest.Merge([]digest.Digest{
			scanText(t, d, "auth.log", strings.Join(lines[cut:], ""), Options{}),
			scanText(t, d, "auth.log.1", strings.Join(lines[:cut], ""), Options{}),
		})
		expect(t, "rotated", outline(story.Groups), outline(whole.Groups))
	}
}

func totals(d digest.Digest) (sum [2]int) {
	for _, c := range d.Clients {
		sum[0], sum[1] = sum[0]+c.Failures, sum[1]+c.Logins
	}
	return sum
}

func TestPublicOpenSSHLog(t *testing.T) {
	got := scanText(t, compile(t, Config{}), "ssh.log", publicLog(t, "loghub", "OpenSSH_2k.log"), Options{})
	expect(t, "first", outline(got.Groups[:3]), "brute_force 183.62.140.253 286; brute_force 187.141.143.180 80; brute_force 103.99.0.122 46")
	expect(t, "failures and logins", totals(got), [2]int{528, 1})
}

func TestPublicWebLogs(t *testing.T) {
	d := compile(t, Config{})
	expect(t, "visitors", outline(scanText(t, d, "access.log", publicLog(t, "server", "access.log"), Options{}).Groups), "")
	groups := scanText(t, d, "iis.log", publicLog(t, "server", "iis.log"), Options{}).Groups
	expect(t, "scanner", outline(groups), "scanner 183.60.244.30 190")
	expect(t, "its outcomes", groups[0].Outcomes, digest.Outcomes{Refused: 190})
}
