package detect

import (
	"strconv"
	"strings"

	"github.com/casebook/casebook/internal/read/logs"
)

// Most records of a host's log add nothing to a trail. This file tells the commonest
// of them by their text, which spares parsing them again. What is in doubt is parsed.

// isRoutineSyslog reports a line of sshd's, logind's or pam_unix's that tells of no
// login, logout, account number or new password.
func isRoutineSyslog(line string) bool {
	program, message := cutSyslogTag(line)
	if rest, ok := strings.CutPrefix(message, "pam_unix("); ok {
		_, said, _ := strings.Cut(rest, "): ")
		if user, ok := strings.CutPrefix(said, "session opened for user "); ok {
			return strings.HasPrefix(user, "root ") || strings.HasPrefix(user, "root(uid=0)")
		}
		if strings.HasPrefix(said, "session closed for user ") {
			return !strings.Contains(program, "sshd")
		}
		return said != "" && !strings.Contains(said, "changed for ")
	}
	switch program {
	case "sshd", "sshd-session", "sshd-auth":
		return !strings.Contains(message, "session ") && !strings.Contains(message, "Accepted ")
	case "systemd-logind":
		return true
	}
	return false
}

// cutSyslogTag returns nothing unless the line has a plain header, and then a tag
// such as "sshd[812]: ".
func cutSyslogTag(line string) (program, message string) {
	const reach = 320 // a header with the longest name of a host
	start := 0
	for i := range min(len(line)-1, reach) {
		switch line[i] {
		case '=', '"', '<', '{':
			return "", ""
		case ' ':
			if i > 0 && line[i-1] == ':' {
				program, _, _ = strings.Cut(line[start:i-1], "[")
				return program, line[i+1:]
			}
			start = i + 1
		}
	}
	return "", ""
}

// isRoutineSecurityEvent reports, without parsing it, an event in the XML of Windows'
// Security log whose id stands for no logon, command or activity.
func (g *gatherer) isRoutineSecurityEvent(raw string) bool {
	if !strings.HasPrefix(raw, "<Event") {
		return false
	}
	_, rest, _ := strings.Cut(raw, "<EventID")
	_, rest, _ = strings.Cut(rest, ">")
	id, rest, _ := strings.Cut(rest, "</")
	_, channel, _ := strings.Cut(rest, "Channel>")
	if _, err := strconv.ParseUint(id, 10, 16); err != nil || id[0] == '0' || !strings.HasPrefix(channel, "Security<") {
		return false
	}
	return id != logonEvent && id != processEvent && id != explicitLogonEvent &&
		!g.view.classifier.Lists(logs.Source{Product: "windows", Service: "security"}, id)
}
