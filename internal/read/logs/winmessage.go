package logs

import (
	"bytes"
	"cmp"
	"strings"
)

// maxMessageLines bounds the work on a message. Those that Windows renders from
// named values are far shorter.
const maxMessageLines = 100

// messageFields recovers an event's values from its English message, which is
// all that Event Viewer's CSV and Get-WinEvent keep of their names.
func (p *parser) messageFields(message []byte) {
	var section []byte
	for n := 0; len(message) > 0 && n < maxMessageLines; n++ {
		var line []byte
		line, message, _ = cut(message, "\n")
		if hasPrefix(line, "Creating Scriptblock text") {
			script, _, _ := cutLast(message, "\nScriptBlock ID:")
			p.alias("ScriptBlockText", bytes.TrimSpace(script))
			return
		}
		label, value, ok := cut(line, ":")
		if value = bytes.TrimSpace(value); !ok {
			continue
		}
		if !isSpace(line[0]) {
			if section = nil; len(value) == 0 {
				section = label
				continue
			}
		}
		label = bytes.TrimSpace(label)
		name := labelName(section, label)
		if name == "" && len(label) > 0 && !contains(label, " ") { // Sysmon's labels are the names
			name = view(label)
		}
		if _, has := p.Field(name); name != "" && !has {
			p.add(name, value)
		}
	}
}

// addLabelNames gives their own names to the values that an export calls by their
// labels, as Splunk does with Process_Command_Line, or by ECS's names with underscores.
func (p *parser) addLabelNames(first int) {
	for i, n := first, len(p.fields); i < n; i++ {
		f := &p.fields[i]
		if strings.IndexByte(f.name, '_') <= 0 || f.name == "Account_Name" || f.name == "Account_Domain" { // which stand for two accounts
			continue
		}
		var buf [32]byte
		if name := cmp.Or(labelName(nil, p.replace(p.join(f.name), '_', ' ')), sysmonName(fold(buf[:], f.name))); name != "" {
			p.alias(name, p.value(f))
		}
	}
}

// eventTextExtent returns the length of the event that b starts with, as Event
// Viewer, wevtutil or Splunk write one in words, or 0. Event Viewer follows the words
// with the XML, which says more: then they are no record.
func eventTextExtent(b []byte) (n int, isRecord bool) {
	opens := func(b []byte) bool {
		if _, second, _ := cut(b[:min(len(b), 40)], "\n"); isDigit(at(b, 0)) { // Splunk starts with the time
			return hasPrefix(second, "LogName=")
		}
		return hasPrefix(b, "Log Name:") || hasPrefix(b, "Event[")
	}
	if !opens(b) {
		return 0, false
	}
	for line := range bytes.Lines(b) {
		if hasPrefix(line, "Event Xml:") {
			return n + len(line), false
		}
		if n > 0 && opens(b[n:]) {
			break
		}
		n += len(line)
	}
	return len(bytes.TrimSpace(b[:n])), true
}

// readEventText reads such an event: a header of labelled lines, then the message.
func (p *parser) readEventText(b []byte) {
	if isDigit(at(b, 0)) {
		p.add("TimeCreated", firstLine(b))
		_, b, _ = cut(b, "\n")
	}
	for len(b) > 0 && len(p.fields) < maxMessageLines {
		line := firstLine(b)
		end := bytes.IndexAny(line, ":=")
		if end > 0 {
			switch label, value := view(bytes.TrimSpace(line[:end])), bytes.TrimSpace(line[end+1:]); label {
			case "Description", "Message":
				p.add("Message", skipSpace(b[end+1:]))
				b = nil
			case "Log Name":
				p.add("Channel", value)
			case "Source":
				p.add("Provider_Name", value)
			case "Date":
				p.add("TimeCreated", value)
			case "User": // whose session logged it, and not whom it is about
			default:
				p.add(label, value)
			}
		}
		_, b, _ = cut(b, "\n")
	}
	if p.get("Event ID") != nil || p.get("EventCode") != nil {
		p.Format = Windows
		readWindowsFields(p, 0)
	}
}

func labelName(section, label []byte) string {
	pick := func(subject, member, target string) string {
		switch string(section) {
		case "Subject", "Creator Subject":
			return subject
		case "Member":
			return member
		}
		return target
	}
	switch string(label) {
	case "Security ID":
		if string(section) == "Group" || string(section) == "New Account" || string(section) == "Target Account" {
			return "TargetSid"
		}
		return pick("SubjectUserSid", "MemberSid", "TargetUserSid")
	case "Account Name", "Logon Account", "Group Name":
		return pick("SubjectUserName", "MemberName", "TargetUserName")
	case "Account Domain", "Group Domain", "Domain Name":
		return pick("SubjectDomainName", "", "TargetDomainName")
	case "Logon ID":
		return pick("SubjectLogonId", "", "TargetLogonId")
	case "Source Network Address", "Client Address":
		return "IpAddress"
	case "Source Port", "Client Port":
		return "IpPort"
	case "Failure Code", "Error Code", "Result Code":
		return "Status"
	case "Sub Status":
		return "SubStatus"
	case "Logon Type":
		return "LogonType"
	case "Logon Process":
		return "LogonProcessName"
	case "Authentication Package":
		return "AuthenticationPackageName"
	case "Workstation Name":
		return "WorkstationName"
	case "Source Workstation":
		return "Workstation"
	case "Process Name", "Caller Process Name":
		return "ProcessName"
	case "New Process Name":
		return "NewProcessName"
	case "Creator Process Name":
		return "ParentProcessName"
	case "Process Command Line":
		return "CommandLine"
	case "Service Name":
		return "ServiceName"
	case "Service File Name":
		return "ImagePath"
	case "Task Name":
		return "TaskName"
	}
	return ""
}
