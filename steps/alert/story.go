package alert

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/casebook/casebook/internal/alert/activity"
	"github.com/casebook/casebook/internal/alert/follow"
	"github.com/casebook/casebook/internal/base/text"
	"github.com/casebook/casebook/sessions/artifacts"
	"github.com/casebook/casebook/steps/alert/internal/calls"
)

// unnamedServer stands for the host of an access log, which does not name it.
const unnamedServer = "the web server"

// tell puts each trail into words. A story is as grave as its gravest finding.
func tell(trails []follow.Trail, episodes []episode) (stories []artifacts.Story) {
	for i, trail := range trails {
		story := artifacts.Story{Severity: trail.Severity, Summary: synopsis(trail), Omitted: trail.Omitted}
		if top := slices.IndexFunc(episodes, func(e episode) bool { return e.Story == i+1 }); top >= 0 && episodes[top].Severity.Rank() > story.Severity.Rank() {
			story.Severity = episodes[top].Severity
		}
		for _, s := range trail.Steps {
			step := artifacts.StoryStep{Time: s.Time, Stage: string(s.Stage), Claim: artifacts.Cited(deed(s)+"."+remarks(s), evidenceOf(s)...)}
			step.From, step.At = route(s)
			story.Steps = append(story.Steps, step)
		}
		stories = append(stories, story)
	}
	return stories
}

func hostOf(s *follow.Step) string {
	if s.Type == follow.Request {
		return cmp.Or(s.Host, unnamedServer)
	}
	return s.Host
}

// route gives the ends of a step's arrow, which points the way that data went.
func route(s *follow.Step) (from, at string) {
	switch {
	case s.Type == follow.Request && s.Stage == follow.Loss:
		return hostOf(s), s.From
	case s.Peer != "" && s.Purpose == follow.Upload:
		return s.Host, s.Peer
	case s.Peer != "" && s.Purpose == follow.Download:
		return s.Peer, s.Host
	case hostOf(s) == "":
		return "", s.From
	}
	return s.From, hostOf(s)
}

// deed says who did what, in a sentence that lacks its full stop.
func deed(s *follow.Step) string {
	who, on := cmp.Or(s.User, "The session"), phrase(" on ", s.Host)
	if strings.Trim(s.User, "0123456789") == "" && s.User != "" {
		who = "User " + s.User
	}
	switch {
	case s.Type == follow.Attempt:
		return s.Rule + " from " + s.From + on + " began, and came to " + text.Count(s.Count, "event")
	case s.Type == follow.Request:
		return s.From + " " + requested(s)
	case s.Type == follow.Login:
		return loggedIn(s)
	case s.Type == follow.Command && s.Purpose == follow.Upload:
		return who + " sent data" + phrase(" from ", s.Host) + " to " + s.Peer + " with " + samples(s, "command")
	case s.Type == follow.Command:
		return who + " ran " + samples(s, "command") + phrase(" as ", s.RunAs) + on
	case deeds[s.Activity] != "":
		tried := ""
		if s.Failed == s.Count {
			tried = ", or tried to"
		}
		return who + " " + deeds[s.Activity] + phrase(" ", bracketed(text.List(s.Targets))) + on + tried
	case s.Rule != "":
		return s.Rule + on + phrase(" ", bracketed(phrase("user ", s.User)))
	}
	return who + " called " + samples(s, "operation") + on
}

func bracketed(s string) string {
	if s == "" {
		return ""
	}
	return "(" + s + ")"
}

func requested(s *follow.Step) string {
	if s.Stage == follow.Loss {
		return "downloaded 10 MB or more from " + hostOf(s) + " with " + samples(s, "request")
	}
	if s.Stage == follow.Probing && s.Purpose == "" {
		return "sent " + text.Count(s.Count, "request") + " to " + hostOf(s) + `, such as "` + s.Details[0] + `"`
	}
	return "sent " + samples(s, "request") + " to " + hostOf(s)
}

func loggedIn(s *follow.Step) string {
	said := cmp.Or(s.From, "Someone") + " logged in" + phrase(" as ", s.User) + phrase(" on ", s.Host)
	switch {
	case s.Link == follow.FromHost:
		said = "The same actor moved" + phrase(" from ", s.From) + phrase(" to ", s.Host) + phrase(" as ", s.User)
	case s.Activity == activity.Impersonated:
		said = s.From + " began to use " + s.Host + " as " + s.User
	}
	if s.Guesses > 0 {
		said += " after " + text.Count(s.Guesses, "failure")
	} else if s.Count > 1 {
		said += " " + text.Count(s.Count, "time")
	}
	return said + map[follow.Link]string{
		follow.PlantedAccount: ", an account that the same actor had made",
		follow.ResetAccount:   ", an account whose credentials the same actor had reset",
		follow.IssuedKey:      ", with a key that the same actor had been given",
	}[s.Link]
}

// samples quotes a step's commands or requests, and counts them if some are left out.
func samples(s *follow.Step, noun string) string {
	var quoted []string
	for _, detail := range s.Details {
		quoted = append(quoted, `"`+detail+`"`)
	}
	if s.Count > len(quoted) {
		return text.Count(s.Count, noun) + phrase(" ", bracketed(phrase("such as ", text.List(quoted))))
	}
	return text.List(quoted)
}

// remarks are the sentences that follow a deed.
func remarks(s *follow.Step) (said string) {
	switch {
	case s.Failed == 0:
	case s.Count == 1:
		said = " It failed."
	case s.Failed == s.Count || s.Type == follow.Attempt:
		said = " All failed."
	default:
		said = fmt.Sprintf(" Of these, %d failed.", s.Failed)
	}
	if s.Rule != "" && (s.Type == follow.Command || s.Type == follow.Request) {
		said += " Rule: " + s.Rule + "."
	}
	if s.Link == follow.TimeAlone {
		said += " The line names no session; this one was the last active there."
	}
	return said
}

// synopsis tells a trail in two sentences: how it began, and what came of it.
func synopsis(trail follow.Trail) string {
	const most = 6
	first := max(slices.IndexFunc(trail.Steps, func(s *follow.Step) bool { return s.Stage != follow.Probing }), 0)
	if guessed := slices.IndexFunc(trail.Steps, func(s *follow.Step) bool { return s.Guesses > 0 }); guessed >= 0 && trail.Steps[first].Type == follow.Login {
		first = guessed
	}
	entry := trail.Steps[first]
	opening := deed(entry)
	if entry.Type == follow.Request && entry.Rule != "" {
		opening = fmt.Sprintf("%s attacked %s (%s)", entry.From, hostOf(entry), entry.Rule)
	}
	opening += " " + calls.Period(entry.Time, entry.Time)
	var results, reached []string
	for _, s := range trail.Steps[first+1:] {
		if s.Type == follow.Login && s.Host != entry.Host && s.Host != "" && !slices.Contains(reached, s.Host) {
			reached = append(reached, s.Host)
		}
	}
	for _, s := range trail.Steps[first+1:] {
		said := result(s)
		if s.Type == follow.Login && slices.Contains(reached, s.Host) {
			said = "reached " + text.Some(reached, 3)
		} else if s.Type == follow.Login && s.Stage == follow.Entry && s.User == entry.User {
			continue
		}
		if said != "" && s.Failed < s.Count && !slices.Contains(results, said) && (len(results) < most || (s.Stage == follow.Loss || s.Link == follow.PlantedAccount) && len(results) < most+2) {
			results = append(results, said)
		}
	}
	if results == nil {
		return opening + "."
	}
	return opening + ". The same actor then " + text.List(results) + "."
}

// result says in a few words what a step achieved, if that is worth a place in a synopsis.
func result(s *follow.Step) string {
	switch {
	case s.Type == follow.Login && s.Stage == follow.Persistence:
		return "came back as " + s.User + phrase(" from ", s.From)
	case s.Type == follow.Login:
		return "logged in" + phrase(" as ", s.User)
	case s.Activity == activity.AccountCreated && len(s.Targets) > 0:
		return "created the account " + text.List(s.Targets)
	case s.Stage == follow.Loss && s.Purpose == follow.Upload:
		return "sent data to " + s.Peer
	case s.Stage == follow.Loss && s.Purpose == follow.Download:
		return "downloaded data"
	case s.Stage == follow.Loss && deeds[s.Activity] != "":
		return deeds[s.Activity]
	}
	return map[follow.Stage]string{
		follow.Privilege: "gained more rights", follow.Credentials: "went after credentials",
		follow.Persistence: "set up a way back in", follow.Evasion: "worked to avoid notice", follow.Collection: "gathered data",
		follow.Loss: "took or destroyed data",
	}[s.Stage]
}

// deeds has the words for each kind of activity.
var deeds = map[activity.Kind]string{
	activity.Impersonated:        "took another identity",
	activity.AccountCreated:      "created an account",
	activity.AccountWeakened:     "weakened an account",
	activity.PasswordReset:       "set a password",
	activity.FactorReset:         "removed a second factor",
	activity.KeyCreated:          "created a key",
	activity.RoleGranted:         "granted a role",
	activity.AdminGranted:        "made an administrator",
	activity.AppAuthorized:       "authorized an application",
	activity.TrustChanged:        "changed who is trusted to sign users in",
	activity.DirectoryChanged:    "changed the directory",
	activity.SignInWeakened:      "weakened the sign-in policy",
	activity.LoggingStopped:      "stopped logging",
	activity.LoggingReduced:      "reduced logging",
	activity.LogCleared:          "cleared a log",
	activity.ProtectionDisabled:  "turned off a protection",
	activity.FirewallOpened:      "opened a firewall",
	activity.TrafficCaptured:     "captured traffic",
	activity.StorageOpened:       "opened storage to everyone",
	activity.DataShared:          "shared data with an outsider",
	activity.DataExported:        "exported data",
	activity.DataDestroyed:       "destroyed data",
	activity.RecoveryDestroyed:   "destroyed a means of recovery",
	activity.MailForwarded:       "had mail forwarded",
	activity.MailHidden:          "had mail hidden",
	activity.SecretRead:          "read a secret",
	activity.SecretsExposed:      "exposed secrets",
	activity.CredentialStoreRead: "read a store of credentials",
	activity.ProcessInjected:     "injected code into a process",
	activity.RemoteCommand:       "connected to another machine",
	activity.ShellOpened:         "opened a shell",
	activity.ServiceInstalled:    "installed a service",
	activity.TaskCreated:         "scheduled a task",
	activity.AutostartAdded:      "set a program to start by itself",
	activity.SystemHooked:        "had the system load its code",
	activity.PrivilegedContainer: "started a privileged container",
	activity.Discovery:           "looked around",
}
