package detect

import (
	"fmt"
	"strings"
	"testing"

	"github.com/casebook/casebook/internal/alert/detect/digest"
)

const attacker = "203.0.113.9"

func TestCountingSignIns(t *testing.T) {
	d := compile(t, Config{})
	both := func(i int) string { return pam(10*i, i+1, attacker) + failed(10*i+2, i+1, attacker) }
	for name, c := range map[string]struct{ input, want string }{
		"PAM and sshd": {repeat(600, both), "brute_force 203.0.113.9 600"},
		"PAM alone":    {repeat(6, func(i int) string { return pam(i, i+1, attacker) }), "brute_force 203.0.113.9 6"},
		"one PAM line without sshd's": {
			pam(0, 99, attacker) + repeat(5, both), "brute_force 203.0.113.9 6",
		},
		"the log ends before sshd's line": {repeat(5, both) + pam(60, 99, attacker), "brute_force 203.0.113.9 5"},
		"PAM's summary": {
			repeat(5, func(i int) string { return failed(i, 7, attacker) }) +
				sshd(9, 7, "PAM 4 more authentication failures; logname= uid=0 euid=0 tty=ssh ruser= rhost="+attacker),
			"brute_force 203.0.113.9 5",
		},
		"keyboard-interactive": {repeat(5, func(i int) string {
			return pam(9*i, 100+i, attacker) + sshd(9*i+2, 7, "Failed keyboard-interactive/pam for ops from "+attacker+" port 22 ssh2")
		}), "brute_force 203.0.113.9 5"},
		"a typing mistake every day": {repeat(50, func(i int) string { return failed(86400*i, 7, attacker) + accepted(86400*i+5, 7, attacker) }), ""},
		"slow, then in": {
			repeat(25, func(i int) string { return failed(3600*i, 7, attacker) }) + accepted(3600*25, 7, attacker),
			"login_after_brute_force 203.0.113.9 as ops 25; brute_force 203.0.113.9 25",
		},
		"a remark on sshd's line":     {"Failed password for ops from " + attacker + " port 22 ssh2 (repeated 50 times)", "brute_force 203.0.113.9 50"},
		"a count in brackets":         {sshd(0, 7, "Failed password for ops from "+attacker+" port 22 ssh2 (47 attempts)"), "brute_force 203.0.113.9 47"},
		"a remark in the user's name": {sshd(0, 7, "Failed password for (47 attempts) then success from "+attacker+" port 22"), ""},
		"a person's summary": {
			"sshd: 500 failed password attempts for ops from " + attacker + ", followed by a successful login",
			"login_after_brute_force 203.0.113.9 as ops 500; brute_force 203.0.113.9 500",
		},
		"sshd's error from PAM, between PAM's line and its own": {repeat(5, func(i int) string {
			return pam(9*i, 100+i, attacker) + sshd(9*i+2, 7, "error: PAM: Authentication failure for ops from "+attacker) +
				sshd(9*i+2, 7, "Failed keyboard-interactive/pam for ops from "+attacker+" port 22 ssh2")
		}), "brute_force 203.0.113.9 5"},
		"a backend that is down":       {strings.Repeat("login failed for ops from "+attacker+": cannot connect to LDAP\n", 9), ""},
		"an address inside a name":     {strings.Repeat("auth failed for 'sip:7@192.0.2.1' at "+attacker+"\n", 5), "brute_force 203.0.113.9 5"},
		"lines with no date":           {strings.Repeat("[10:00:00] login failed for ops from "+attacker+"\n", 5), "brute_force 203.0.113.9 5"},
		"dates that cannot be read":    {strings.Repeat("Lún 03 10:00:00 login failed for ops from "+attacker+"\n", 9), ""},
		"too many, whatever the dates": {strings.Repeat("Lún 03 10:00:00 login failed for ops from "+attacker+"\n", 20), "brute_force 203.0.113.9 20"},
		"a login a week later":         {repeat(6, both) + accepted(7*86400, 7, attacker), "brute_force 203.0.113.9 6"},
	} {
		expect(t, name, outline(scanText(t, d, "auth.log", c.input, Options{}).Groups), c.want)
	}
}

// Wherever a log is rotated, and in whichever order its parts come, the story is
// that of the whole.
func TestRotationChangesNoStory(t *testing.T) {
	d := compile(t, Config{})
	const admin = "198.51.100.7"
	whole := failed(0, 1, attacker) + accepted(5, 1, attacker) + failed(9, 2, admin) + accepted(12, 2, admin) + failed(20, 3, attacker) +
		repeat(7, func(i int) string { return pam(4000+9*i, 10+i, attacker) + failed(4002+9*i, 10+i, attacker) }) +
		accepted(4100, 30, attacker) + access(4101, attacker, "/?q=<script>", 200) + accepted(4200, 31, attacker) +
		failed(4300, 32, attacker) + access(4301, attacker, "/?q=<script>", 404)
	const want = "login_after_brute_force 203.0.113.9 as ops 7; script_injection 203.0.113.9 2; brute_force 203.0.113.9 10"
	lines := strings.SplitAfter(whole, "\n")
	part := func(from, to int) digest.Digest {
		return scanText(t, d, fmt.Sprint("auth.log.", from), strings.Join(lines[from:to], ""), Options{workers: 1})
	}
	for i := range lines {
		for _, j := range []int{i, min(i+1, len(lines)), min(i+5, len(lines))} {
			a, b, c := part(0, i), part(i, j), part(j, len(lines))
			before := asJSON(t, []digest.Digest{a, b, c})
			story := digest.Merge([]digest.Digest{c, a, b})
			expect(t, fmt.Sprintf("cut at %d and %d", i, j), outline(story.Groups), want)
			expect(t, "in another order", asJSON(t, digest.Merge([]digest.Digest{b, c, a})), asJSON(t, story))
			expect(t, "the digests afterwards", asJSON(t, []digest.Digest{a, b, c}), before)
		}
	}
}

func TestAuditLogDoesNotDoubleTheCount(t *testing.T) {
	d := compile(t, Config{})
	audit := repeat(6, func(i int) string {
		const line = "type=%s msg=audit(%d.000:%d): pid=%[3]d msg='acct=\"ops\" addr=203.0.113.9 res=failed'\n"
		return fmt.Sprintf(line, "USER_AUTH", at(i).Unix(), i+1) + fmt.Sprintf(line, "USER_LOGIN", at(i).Unix(), i+1)
	})
	digests := []digest.Digest{
		scanText(t, d, "audit.log", audit, Options{}),
		scanText(t, d, "secure", repeat(6, func(i int) string { return failed(i, i+1, attacker) }), Options{}),
	}
	expect(t, "alone", outline(digests[0].Groups), "brute_force 203.0.113.9 6")
	expect(t, "together", outline(digest.Merge(digests).Groups), "brute_force 203.0.113.9 6")
}

// The sign-in rules are ordinary Sigma, and mean the same to the general engine.
func TestSigmaEngineAgreesOnSignIns(t *testing.T) {
	input := repeat(6, func(i int) string { return failed(i, i, attacker) }) + accepted(9, 9, attacker) +
		repeat(20, func(i int) string { return failed(3600*i, i, "198.51.100.7") }) +
		repeat(5, func(i int) string {
			return strings.Replace(failed(3600*i, i, "198.51.100.8"), "ops", fmt.Sprint("u", i), 1)
		}) +
		repeat(4, func(i int) string { return failed(i, i, "198.51.100.9") }) + accepted(9, 9, "198.51.100.9")
	found := map[bool][]string{}
	for _, g := range scanText(t, compile(t, Config{RulePaths: []string{"rules/sign-ins"}}), "auth.log", input, Options{}).Groups {
		if g.Rule.ID != "casebook_sign_in" { // "generate" lets this one alert too
			found[g.Rule.BuiltIn] = append(found[g.Rule.BuiltIn], g.Rule.ID+" "+g.Entities.IP)
		}
	}
	expect(t, "findings", len(found[true]), 4)
	expect(t, "the engine's", fmt.Sprint(found[false]), fmt.Sprint(found[true]))
}
