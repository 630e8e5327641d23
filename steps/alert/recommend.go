package alert

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/casebook/casebook/internal/alert/detect/digest"
	"github.com/casebook/casebook/internal/alert/follow"
	"github.com/casebook/casebook/internal/base/text"
	"github.com/casebook/casebook/sessions/artifacts"
)

const maxAdvice = 4

// playbook holds what to do about each signal. {ip} and {user} are the episode's.
var playbook = []struct{ signals, advice string }{
	{"login_after_brute_force", "Treat the account {user} as compromised until its owner confirms the login: end its sessions, reset its credentials, and review what it did afterwards."},
	{loginToPlantedAccount, "Lock the account {user}, end its sessions, block {ip}, and review what it did."},
	{dataSentOut, "Find out what the data that was sent held, and whom you must tell of its loss."},
	{"brute_force password_spraying account_lockout", "Block or rate-limit {ip}, and require keys or a second factor on the accounts that it tried."},
	{"distributed_brute_force", "Require a second factor on the account {user}, and check its logins: blocking addresses will not stop this."},
	{"sql_injection", "Check the database's log and the size of the responses to {ip} for data that left, and fix the query behind that page."},
	{"path_traversal secret_file_request request_forgery", "Find out which files the responses to {ip} held, rotate any secret in them, and fix the page."},
	{"script_injection", "Check whether the page stores or reflects what {ip} sent."},
	{"command_injection web_shell download_and_run reverse_shell encoded_powershell encoded_shell", "Look on the host for processes, files and connections from that time. If it ran, isolate the host and preserve it."},
	{"credential_dumping recovery_destroyed", "Unless an administrator confirms the command, isolate the host, reset the credentials used on it, and check that its backups are whole."},
	{"ids_alert reported_attack", "Open the alert in the product that raised it, and fetch the logs of the host and account for that time."},
	{"log_cleared logging_disabled defence_disabled", "Find out who did it and why, turn back on what was stopped, and fetch the missing period from a central copy."},
	{"new_account privilege_change access_key_created root_account_use login_without_mfa", "Match the change against a request or ticket. If there is none, undo it and reset the account that made it."},
	{"bucket_opened firewall_opened", "Close it again unless it was meant, and review who reached it meanwhile."},
	{"kerberoasting pass_the_hash external_rdp", "Ask the account's owner about it, and reset the credentials involved if they cannot explain it."},
	{maliciousFile + " " + suspiciousFile, "Quarantine the file, find every host that received or ran it, and read its own case for the details."},
	{"blocklisted_contact bad_reputation", "Block the listed address or name, and find what on your side talked to it."},
	{"suspicious_tld lookalike_domain mixed_scripts young_domain", "Search your DNS, proxy and mail logs for the name, and block it if nobody has a reason to use it."},
	{"scanner port_scan", "Check what {ip} found open or was served, and block it if it goes on."},
}

func recommend(verdict string, episodes []episode, trails []follow.Trail, withoutReputation bool) *artifacts.Recommendation {
	r := artifacts.Recommendation{Risk: artifacts.Info}
	switch verdict {
	case high:
		r.Name, r.Summary = "respond_now", "Treat this as an incident."
	case medium:
		r.Name, r.Summary = "investigate", "Look into this today."
	case inconclusive:
		r.Name, r.Summary = "investigate_more", "Fix what could not be checked, and run it again."
	default:
		r.Name, r.Summary = "no_action", "No response is called for."
		if withoutReputation {
			r.Name, r.Summary = "investigate_more", "Do not take this for a clean record: search your own logs for it, or look again with a blocklist or a reputation service."
		}
	}
	var given []string
	if verdict == high && episodes[0].Story > 0 {
		for _, step := range containment(trails[episodes[0].Story-1]) {
			r.Steps, given = append(r.Steps, step), append(given, step.Text)
		}
	}
	for _, e := range episodes {
		advice := adviceFor(e.Signal)
		if len(r.Steps) > 0 && verdict == high && e.Story > 0 && e.Story == episodes[0].Story && e.Signal != dataSentOut {
			continue // containment has covered it
		}
		if e.Signal == digest.BruteForce && e.Entities["ip"] == "" {
			advice = "Find out where the attempts on the account {user} came from: this log does not say."
		}
		source := cmp.Or(e.Entities["ip"], "the source")
		if client := e.Entities[forwardedFor]; client != "" {
			if label(e.Severity) != low && !slices.Contains(given, forwardedFor) {
				given = append(given, forwardedFor)
				r.Steps = append(r.Steps, artifacts.Cited(fmt.Sprintf("Find out whether %s is your own proxy. If it is, run again with --trusted-proxies %[1]s, and the client is %s.", source, client), e.Evidence[0]))
			}
			source = "the real client"
		}
		if label(e.Severity) != low && len(given) < maxAdvice && !slices.Contains(given, advice) {
			given = append(given, advice)
			fill := strings.NewReplacer("{ip}", source, "{user}", cmp.Or(e.Entities["user"], "concerned"))
			r.Steps = append(r.Steps, artifacts.Cited(fill.Replace(advice), e.Evidence[0]))
		}
	}
	r.Steps = append(r.Steps, artifacts.Claim{Text: "Confirm this against your own telemetry before you act: casebook saw only what it was given."})
	return &r
}

// containment names the hosts, accounts and addresses of a story, each where it first appears.
func containment(trail follow.Trail) (advice []artifacts.Claim) {
	advise := func(format string, name func(*follow.Step) string) {
		var names []string
		var evidence []artifacts.EvidenceID
		for _, s := range trail.Steps {
			if n := name(s); n != "" && s.Failed < s.Count && !slices.Contains(names, n) {
				names, evidence = append(names, n), append(evidence, evidenceOf(s)[0])
			}
		}
		if names != nil {
			advice = append(advice, artifacts.Cited(fmt.Sprintf(format, text.Some(names, 5)), evidence[:min(len(evidence), 3)]...))
		}
	}
	advise("Unless an owner confirms this work, end the sessions of %s, and reset or disable each account.", func(s *follow.Step) string {
		if s.Type == follow.Login {
			return s.User
		}
		return ""
	})
	advise("Isolate %s and preserve it, undo the story's changes, and rotate the secrets that it held.", func(s *follow.Step) string {
		if s.Cloud || s.Stage == follow.Probing {
			return ""
		}
		return hostOf(s)
	})
	advise("Undo the story's changes in %s, and revoke the keys that it made.", func(s *follow.Step) string {
		if s.Cloud {
			return s.Host
		}
		return ""
	})
	var addresses []string
	for _, i := range trail.Indicators {
		if i.Type == "ip" {
			addresses = append(addresses, i.Value)
		}
	}
	if addresses != nil {
		advice = append(advice, artifacts.Cited("Block "+text.Some(addresses, 5)+", and search your other logs for each.", trail.Indicators[0].Quote.Evidence))
	}
	return advice
}

func adviceFor(signal string) string {
	for _, entry := range playbook {
		if slices.Contains(strings.Fields(entry.signals), signal) {
			return entry.advice
		}
	}
	return "Read the matched lines beside the rule's description, and rule out its known false positives."
}
