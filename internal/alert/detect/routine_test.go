package detect

import (
	"strings"
	"testing"
)

func TestPassingOverRoutineRecordsLosesNoEvent(t *testing.T) {
	syslog := func(line string) string { return "Mar  4 10:00:00 web1 " + line }
	windows := func(channel, id string) string {
		return `<Event><System><EventID Qualifiers="">` + id + `</EventID><TimeCreated SystemTime="2024-03-04T10:00:00Z"/><Channel>` + channel +
			`</Channel><Computer>fs1</Computer></System><EventData><Data Name="TargetUserName">ana</Data><Data Name="TargetServerName">fs2</Data></EventData></Event>`
	}
	events := func(line string, exhaustive bool) bool {
		f := NewFollower(nil)
		defer f.Close()
		if _, err := f.Read(t.Context(), strings.NewReader(line), int64(len(line)), "log", Options{exhaustive: exhaustive}, false); err != nil {
			t.Fatal(err)
		}
		_, ok := f.events.Cursor().Next()
		return ok
	}
	for line, routine := range map[string]bool{
		syslog("sshd[7]: Accepted publickey for ana from 192.0.2.1 port 22 ssh2"):                      false,
		syslog("sshd-session[7]: pam_unix(sshd:session): session closed for user ana"):                 false,
		syslog("sshd[7]: pam_unix(sshd:session): session opened for user ana(uid=1001) by (uid=0)"):    false,
		syslog("su: pam_unix(su:session): session opened for user rooted(uid=1002) by (uid=0)"):        false,
		syslog("passwd[7]: pam_unix(passwd:chauthtok): password changed for ana"):                      false,
		syslog("sudo: ana : TTY=pts/0 ; PWD=/ ; USER=root ; COMMAND=/bin/echo sshd[1]: pam_unix(): x"): false,
		syslog("sshd[7]: Failed password for ana from 192.0.2.1 port 22 ssh2"):                         true,
		syslog("CRON[7]: pam_unix(cron:session): session opened for user root(uid=0) by (uid=0)"):      true,
		syslog("sudo: pam_unix(sudo:session): session closed for user root"):                           true,
		syslog("login[7]: pam_unix(login:auth): check pass; user unknown"):                             true,
		syslog("systemd-logind[7]: New session 4 of user ana."):                                        true,

		windows("Security", "4624"): false, windows("Security", "4648"): false, windows("Security", "4688"): false,
		windows("Security", "4720"): false, windows("Microsoft-Windows-Sysmon/Operational", "1"): false,
		windows("Security", "4634"): true, windows("Security", "4625"): true, windows("Security", "4672"): true,
	} {
		passed := isRoutineSyslog(line) || new(gatherer).isRoutineSecurityEvent(line)
		if parsed, kept := events(line, true), events(line, false); passed != routine || parsed == routine || kept != parsed {
			t.Errorf("%s: passed over %v, gives an event %v when parsed and %v as usual", line, passed, parsed, kept)
		}
	}
}
