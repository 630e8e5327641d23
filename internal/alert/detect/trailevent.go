package detect

import (
	"bytes"
	"cmp"
	"strconv"
	"strings"

	"github.com/casebook/casebook/internal/alert/activity"
	"github.com/casebook/casebook/internal/alert/follow"
	"github.com/casebook/casebook/internal/read/logs"
)

const commandBytes = 2 * quoteBytes

// The events of Windows' Security log that a trail needs whatever their activity.
const logonEvent, explicitLogonEvent, processEvent = "4624", "4648", "4688"

// cloudServices names the products whose sessions are an account and an address.
var cloudServices = map[string]string{
	"aws": "AWS", "azure": "Azure", "gcp": "Google Cloud", "google_workspace": "Google Workspace",
	"m365": "Microsoft 365", "okta": "Okta", "github": "GitHub", "kubernetes": "Kubernetes",
}

// describe fills in what the record adds to a trail, and reports whether that is anything.
// The line of a lead always adds something. The event borrows the record's bytes.
func (v *view) describe(e *follow.Event, isLead bool) bool {
	*e = follow.Event{
		Time: v.Time, Type: follow.Action, Activity: v.activity.Kind, Host: name(v.Host),
		User: name(v.activity.Actor), Target: name(v.activity.Target),
	}
	wanted := true
	switch service := cloudServices[v.Source.Product]; {
	case v.Auth.Outcome == logs.Failure:
		e.Type, e.Host = follow.Attempt, cmp.Or(service, e.Host)
	case v.Source.Category == "webserver":
		v.describeRequest(e)
	case service != "":
		wanted = v.describeCloudCall(e, service)
	case v.Format == logs.Windows:
		wanted = v.describeWindowsEvent(e, isLead)
	case v.Format == logs.Auditd:
		wanted = v.describeAuditEvent(e)
	default:
		wanted = v.describeMessage(e)
	}
	if !wanted && !isLead {
		return false
	}
	// What is done on a host is placed by its session, and not by an address.
	onHost := e.Type == follow.Command || e.Type == follow.Action && e.Realm != follow.Cloud && (wanted || e.Session != "" || e.ParentPID != "")
	if src, _ := v.addresses(); src.IsValid() && !src.IsLoopback() && !src.IsUnspecified() && !onHost {
		if e.Address = src.String(); e.Type == follow.Action && e.Realm != follow.Cloud {
			e.Type = follow.Attempt
		}
	}
	if e.Failed = e.Failed || v.outcome() == refused; e.Detail == "" && e.Type == follow.Action && e.Activity == "" {
		e.Detail = clip(borrow(v.detail()), 0, quoteBytes)
	}
	line := borrow(v.Raw)
	start := pastHeader(line)
	if at := strings.Index(line, "CommandLine"); at >= 0 && e.Type == follow.Command {
		start = at - leadBytes
	}
	e.Text = roughClip(line, start)
	return true
}

// name borrows a value that names something, unless it is a placeholder.
func name(value []byte) string {
	if string(value) == "-" || string(value) == "?" {
		return ""
	}
	return clip(borrow(value), 0, maxName)
}

func (v *view) name(fields ...string) string { return name(v.first(fields...)) }

func (v *view) describeCommand(e *follow.Event, command []byte) {
	e.Type, e.Activity, e.Detail, e.Target = follow.Command, "", clip(strings.TrimSpace(borrow(command)), 0, commandBytes), ""
}

// describeRequest takes a server error for a success, since an exploit often ends in one.
func (v *view) describeRequest(e *follow.Event) {
	uri := v.first("cs-uri")
	if decoded := v.decoder.append(nil, uri); len(decoded) > 0 {
		uri = decoded[0]
	}
	path, _, _ := bytes.Cut(uri, []byte("?"))
	e.Type, e.Target, e.Bytes = follow.Request, name(path), v.name("sc-bytes")
	e.Detail = strings.TrimSpace(v.name("cs-method") + " " + clip(borrow(uri), 0, commandBytes))
	e.Failed = v.outcome() == redirected
}

func (v *view) describeCloudCall(e *follow.Event, service string) bool {
	e.Realm, e.Host, e.User = follow.Cloud, service, cmp.Or(name(v.User), e.User)
	if v.Auth.Outcome == logs.Success {
		e.Type, e.Activity, e.Target = follow.Login, "", ""
	}
	e.Detail = v.name("eventName", "protoPayload.methodName", "operationName.value", "operationName", "activityDisplayName", "Operation", "eventType", "events.name", "action", "verb")
	e.Key = v.name("userIdentity.accessKeyId")
	e.Issued = v.name("responseElements.accessKey.accessKeyId", "responseElements.credentials.accessKeyId")
	return e.User != ""
}

func (v *view) describeWindowsEvent(e *follow.Event, isLead bool) bool {
	e.Realm, e.User = follow.Windows, cmp.Or(e.User, v.name("SubjectUserName", "User"))
	e.Session = logonID(v.name("SubjectLogonId", "LogonId"))
	switch id := v.name("EventID"); {
	case v.Auth.Outcome == logs.Success:
		e.Type, e.Activity, e.Target, e.User, e.FromHost = follow.Login, "", "", name(v.User), v.name("WorkstationName", "Workstation")
		e.Session, e.Linked = logonID(v.name("TargetLogonId")), logonID(v.name("TargetLinkedLogonId"))
		return v.Auth.Kind == logs.WindowsLogon || isLead // a ticket opens no session
	case v.Source.Service == "security" && id == processEvent:
		v.describeCommand(e, orElse(v.first("CommandLine"), v.first("NewProcessName")))
		e.PID, e.ParentPID, e.Parent = processID(v.name("NewProcessId")), processID(v.name("ProcessId")), v.name("ParentProcessName")
		if target := logonID(v.name("TargetLogonId")); target != "" { // a service started it for a user, as WMI does
			e.Session, e.User = target, v.name("TargetUserName")
		}
	case v.Source.Service == "sysmon" && id == "1":
		v.describeCommand(e, orElse(v.first("CommandLine"), v.first("Image")))
		e.PID, e.ParentPID, e.Parent = processID(v.name("ProcessId")), processID(v.name("ParentProcessId")), v.name("ParentImage")
	case v.Source.Service == "security" && id == explicitLogonEvent: // a login elsewhere with another account's password
		if server := v.name("TargetServerName"); server != "" && server != "localhost" {
			e.Activity, e.Target = activity.RemoteCommand, server+" as "+v.name("TargetUserName")
		}
	case v.Source.Service == "sysmon": // the process that did it is its parent
		e.ParentPID = processID(v.name("ProcessId", "SourceProcessId"))
	}
	return e.Type == follow.Command || e.Activity != ""
}

func orElse(value, otherwise []byte) []byte {
	if len(value) == 0 {
		return otherwise
	}
	return value
}

// logonID spells an id one way. It is empty for the sessions that Windows' services share.
func logonID(id string) string {
	n, _ := strconv.ParseUint(id, 0, 64) // 0 is no session
	if n == 0 || n == 0x3e4 || n == 0x3e5 || n == 0x3e7 {
		return ""
	}
	return strconv.FormatUint(n, 16)
}

// processID spells in decimal what the Security log has in hex.
func processID(id string) string {
	if n, err := strconv.ParseUint(id, 0, 32); err == nil {
		return strconv.FormatUint(n, 10)
	}
	return ""
}

func (v *view) describeAuditEvent(e *follow.Event) bool {
	user := orElse(v.AuditID("auid"), v.AuditID("uid"))
	e.User, e.UserID, e.Session = name(user), name(user), name(v.AuditID("ses"))
	e.PID, e.ParentPID, e.Terminal = v.name("pid"), v.name("ppid"), terminal(v.name("tty", "terminal"))
	switch kind := v.name("type"); {
	case v.Auth == logs.Auth{Outcome: logs.Success, Kind: logs.AuditLogin}:
		e.Type, e.Activity, e.Target, e.User = follow.Login, "", "", name(v.User)
	case kind == "USER_START" && bytes.Contains(v.Program, []byte("cron")):
		e.Type, e.User = follow.Identity, name(v.User)
	case len(v.payload) > 0 && (kind != "PROCTITLE" || v.first("ppid") == nil):
		v.describeCommand(e, v.payload[0])
		e.RunAs, e.Failed = name(v.AuditID("euid")), v.name("success") == "no"
	default:
		return e.Activity != "" && e.Activity != activity.SignIn
	}
	return true
}

// terminal spells /dev/pts/0, pts/0 and pts0 alike.
func terminal(tty string) string {
	if _, number, ok := strings.Cut(tty, "pts"); ok {
		return "pts" + strings.TrimPrefix(number, "/")
	}
	return ""
}

// describeMessage reads syslog, the journal, and any other log of sign-ins.
func (v *view) describeMessage(e *follow.Event) bool {
	switch message := borrow(v.Message); {
	case v.Auth.Outcome == logs.Success:
		e.Type, e.Activity, e.Target, e.User = follow.Login, "", "", name(v.User)
		if v.PID != 0 {
			e.PID = strconv.Itoa(v.PID)
		}
	case v.Source.Service == "sshd" && strings.Contains(message, "session closed for user"):
		e.Type, e.User, e.PID = follow.Logout, name(v.User), strconv.Itoa(v.PID)
	case v.Source.Service == "sudo" && len(v.payload) > 0:
		v.describeCommand(e, v.payload[0])
		e.User, e.RunAs, e.Terminal = name(v.User), v.name("USER"), terminal(v.name("TTY"))
		before, _, _ := strings.Cut(message, "PWD=")
		e.Failed = strings.Contains(before, "NOT in sudoers") || strings.Contains(before, "incorrect password") || strings.Contains(before, "not allowed")
	case v.Source.Service == "cron" && len(v.payload) > 0: // it runs in nobody's login
		v.describeCommand(e, bytes.Trim(v.payload[0], "()"))
		e.ParentPID = "1"
	default:
		_, from, _ := strings.Cut(message, ", from=")
		e.Terminal = terminal(from)
		return e.Activity != ""
	}
	return true
}

// identity reads the number of an account from PAM's or useradd's line. auditd has only numbers.
func (v *view) identity(e *follow.Event) bool {
	message, user := borrow(v.Message), borrow(v.User)
	var rest string
	if _, after, ok := strings.Cut(message, "session opened for user "); ok {
		rest = strings.TrimPrefix(strings.TrimPrefix(after, user), "(uid=")
	} else if after, ok := strings.CutPrefix(message, "new user: name="); ok {
		rest = strings.TrimPrefix(strings.TrimPrefix(after, user), ", UID=")
	}
	id := rest[:len(rest)-len(strings.TrimLeft(rest, "0123456789"))]
	*e = follow.Event{Time: v.Time, Type: follow.Identity, Host: name(v.Host), User: name(v.User), UserID: id}
	return user != "" && id != "" && id != "0"
}
