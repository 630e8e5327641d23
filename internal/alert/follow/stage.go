package follow

import (
	"regexp"
	"strings"

	"github.com/casebook/casebook/internal/alert/activity"
	"github.com/casebook/casebook/internal/base/text"
	"github.com/casebook/casebook/internal/threat/attack"
)

// A Stage is what a step achieved. The stages are ATT&CK's tactics, in plainer words.
type Stage string

// The stages.
const (
	Probing     Stage = "probing"
	Entry       Stage = "entry"
	Execution   Stage = "execution"
	Discovery   Stage = "discovery"
	Privilege   Stage = "privilege"
	Credentials Stage = "credentials"
	Persistence Stage = "persistence"
	Evasion     Stage = "evasion"
	Movement    Stage = "movement"
	Collection  Stage = "collection"
	Loss        Stage = "loss"
)

// A Purpose says which way a command or a request moved data.
type Purpose string

// The purposes.
const (
	Download Purpose = "download"
	Upload   Purpose = "upload"
)

// commands gives the stage of an intruder's command. Administrators run the same
// ones all day, so they accuse nobody. The first that matches counts.
var commands = []struct {
	Stage
	Purpose
	pattern func() *regexp.Regexp
}{
	{Loss, Upload, text.Pattern(`\bcurl(?:\.exe)?"? (?:.* )?(?:-[a-zA-Z]*T|--upload-file|(?:-F|--form|-d|--data\S*) ?\S*@)|(?i:--post-file|-InFile |\.UploadFile\(|bitsadmin.* /upload)`)},
	{Loss, Upload, text.Pattern(`\b(?:p?scp|rsync)(?:\.exe)?"? .* [\w@.-]{2,}:\S*$|\b(?:nc|ncat) .*\d ?< ?\S|\| ?(?:nc|ncat) \S+ \d+$`)},
	{Loss, "", text.Pattern(`\brclone(?:\.exe)?"? (?:copy|sync|move) |\baws s3 (?:cp|sync|mv) .* s3://\S+(?: --\S+)*$`)},
	{Persistence, "", text.Pattern(`(?i)authorized_keys|/etc/cron|\bcrontab (?:-[^l]|-$|[^-])|systemctl enable|/etc/rc\.local|/etc/ld\.so\.preload|\b(?:useradd|adduser) |` +
		`\bnet1?(?:\.exe)?"? +user .*/add|schtasks.* /create|\bsc(?:\.exe)?"? +create |\breg(?:\.exe)?"? +add .*\\run`)},
	{Execution, Download, text.Pattern(`(?i)\b(?:curl|wget|certutil|bitsadmin|iwr|invoke-webrequest|downloadstring|downloadfile)\b.*(?:https?|ftp)://`)},
	{Collection, "", text.Pattern(`(?i)\b(?:mysqldump|mariadb-dump|pg_dump|pg_dumpall|mongodump|compress-archive)\b|\btar -?[a-bd-z]*c[a-z]* |\bzip -\w*r|\b(?:7za?|rar)(?:\.exe)?"? a `)},
	{Credentials, "", text.Pattern(`(?i)/etc/shadow|\b(?:cat|cp|type|base64|less|more) .*(?:\bid_(?:rsa|ed25519|ecdsa)(?: |$)|\.aws.credentials|[ /]\.env\b|\.pgpass|\.kube.config|wp-config\.php)`)},
	{Movement, "", text.Pattern(`(?i)(?:^|[ /\\"])(?:ssh|scp|sftp|plink|psexec(?:64)?|winrs|mstsc|smbclient|xfreerdp|evil-winrm|enter-pssession|\w+exec\.py)(?:\.exe)?"? |` +
		`wmic.* /node:|invoke-command .*-computername|\bnet1?(?:\.exe)?"? +use .*\\\\`)},
}

var (
	remotePath = text.Pattern(`[ @]([\w.-]+\.\w+):(?:[/~\w]|$| )`)
	shell      = text.Pattern(`^(?:(?:ba|da|z)?sh|su)(?: -[il]?| root)*$`)
	wrapping   = text.Pattern(`^(?:\S*[/\\])?(?:sudo |(?:ba|da)?sh -c |cmd(?:\.exe)?"? +/c )?(?:/\S*/)?`)
)

// bareCommand drops the folder, the sudo or the shell before a command.
func bareCommand(command string) string {
	return strings.TrimSpace(command[len(wrapping().FindString(command)):])
}

// classify goes by what a command or an action is, and failing that by the lead that matched it.
func classify(e *Event, lead *Lead) (Stage, Purpose) {
	if e.Type != Command {
		switch stage := activities[e.Activity]; {
		case stage != "":
			return stage, ""
		case e.Issued != "":
			return Privilege, ""
		case e.Realm == Cloud && isRead(e.Detail):
			return stageOf(lead, Discovery), ""
		}
		return stageOf(lead, Execution), ""
	}
	for _, c := range commands {
		if c.pattern().MatchString(e.Detail) {
			return c.Stage, c.Purpose
		}
	}
	if e.RunAs == "root" && e.User != "root" && shell().MatchString(bareCommand(e.Detail)) {
		return Privilege, ""
	}
	return stageOf(lead, Execution), ""
}

var reads = text.Pattern(`(?i)(?:^|[./])(?:get|list|describe|read|search)`)

func isRead(operation string) bool { return reads().MatchString(operation) }

// stageOf returns the stage of a lead's first technique, or otherwise.
func stageOf(lead *Lead, otherwise Stage) Stage {
	if lead == nil || len(lead.Attack) == 0 {
		return otherwise
	}
	if technique, ok := attack.Lookup(lead.Attack[0]); ok && len(technique.Tactics) > 0 && tactics[technique.Tactics[0]] != "" {
		return tactics[technique.Tactics[0]]
	}
	return otherwise
}

var tactics = map[string]Stage{
	"reconnaissance": Probing, "initial-access": Entry, "execution": Execution, "discovery": Discovery,
	"privilege-escalation": Privilege, "credential-access": Credentials, "persistence": Persistence,
	"stealth": Evasion, "defense-impairment": Evasion, "lateral-movement": Movement,
	"collection": Collection, "exfiltration": Loss, "impact": Loss,
}

var activities = map[activity.Kind]Stage{
	activity.Impersonated: Privilege, activity.RoleGranted: Privilege, activity.AdminGranted: Privilege, activity.PrivilegedContainer: Privilege,

	activity.AccountCreated: Persistence, activity.PasswordReset: Persistence, activity.FactorReset: Persistence, activity.KeyCreated: Persistence,
	activity.AppAuthorized: Persistence, activity.TrustChanged: Persistence, activity.DirectoryChanged: Persistence, activity.AccountWeakened: Persistence,
	activity.ServiceInstalled: Persistence, activity.TaskCreated: Persistence, activity.AutostartAdded: Persistence, activity.SystemHooked: Persistence,

	activity.SignInWeakened: Evasion, activity.LoggingStopped: Evasion, activity.LoggingReduced: Evasion, activity.LogCleared: Evasion,
	activity.ProtectionDisabled: Evasion, activity.FirewallOpened: Evasion, activity.MailHidden: Evasion, activity.ProcessInjected: Evasion,
	activity.TracesHidden: Evasion,

	activity.SecretRead: Credentials, activity.SecretsExposed: Credentials, activity.CredentialStoreRead: Credentials,
	activity.RemoteCommand: Movement, activity.ShellOpened: Movement, activity.Discovery: Discovery, activity.TrafficCaptured: Collection,

	activity.StorageOpened: Loss, activity.DataShared: Loss, activity.DataExported: Loss, activity.MailForwarded: Loss,
	activity.DataDestroyed: Loss, activity.RecoveryDestroyed: Loss, activity.DataEncrypted: Loss, activity.AccountRemoved: Loss, activity.DataDownloaded: Collection,
}
