package logs

import (
	"bytes"
	"strings"
)

// readWindowsFields gives the fields of a JSON or CSV export the names that they
// have in the event's XML.
func readWindowsFields(p *parser, first int) {
	if raw := p.get("_raw"); opensEvent(raw) && p.readLineInside(raw) { // Splunk keeps the event's XML
		return
	}
	hasData, isECS := false, false
	for i := first; i < len(p.fields); i++ {
		f := &p.fields[i]
		if f.path == "" && strings.HasPrefix(f.name, "winlog.") {
			dot := strings.LastIndexByte(f.name, '.')
			f.path, f.name = f.name[:dot+1], f.name[dot+1:]
		}
		isECS = isECS || f.path == "winlog."
		switch path := strings.TrimPrefix(f.path, "Event."); {
		case path == "EventData.Data." && f.name == "@Name" && i+1 < len(p.fields) && p.fields[i+1].name == "#text":
			p.fields[i+1].path, p.fields[i+1].name = "EventData.", view(f.value)
		case path == "EventData.Data." && f.name == "#text":
			f.path, f.name = "", "Data"
		case path == "EventData.", path == "winlog.event_data.", path == "winlog.user_data.", strings.HasPrefix(path, "UserData."):
			f.path, hasData = "", true
		case path == "System.":
			f.path = ""
		default:
			if name := systemName(path, f.name, p.table != nil); name != "" {
				f.path, f.name = "", name
			}
		}
	}
	if isECS {
		p.addSysmonNames(first)
	}
	if !hasData {
		p.messageFields(firstKnown(p.get("Message"), p.get("_raw")))
		p.addLabelNames(first)
	}
	p.windowsView(first)
	p.Unclear = !hasData && p.lacksCommand()
}

// systemName translates an exporter's name for a part of the System element.
func systemName(path, name string, isCSV bool) string {
	if element, ok := strings.CutPrefix(path, "System."); ok {
		switch name = strings.TrimPrefix(name, "@"); {
		case name == "Name" && strings.HasPrefix(element, "Provider"):
			return "Provider_Name"
		case name == "SystemTime":
			return "TimeCreated"
		case element == "EventID." && (name == "#text" || name == "Value"):
			return "EventID"
		}
	}
	if path != "" && path != "winlog." {
		return ""
	}
	switch name {
	case "event_id", "Id", "Event ID", "EventCode":
		return "EventID"
	case "channel", "LogName":
		return "Channel"
	case "provider_name", "ProviderName", "SourceName":
		return "Provider_Name"
	case "computer_name", "MachineName", "Hostname", "ComputerName":
		return "Computer"
	case "record_id", "RecordId", "RecordNumber":
		return "EventRecordID"
	case "@timestamp", "EventTime", "Date and Time", "_time":
		return "TimeCreated"
	}
	if isCSV && strings.EqualFold(name, "Source") {
		return "Provider_Name"
	}
	return ""
}

// windowsView fills the common view from fields that have their XML names.
func (p *parser) windowsView(first int) {
	var id int
	var channel, provider, target, subject, status, subStatus, image, parent []byte
	for i := first; i < len(p.fields); i++ {
		f := &p.fields[i]
		if f.path != "" {
			continue
		}
		if len(f.value) > len("0x0") && string(f.value[:3]) == "0x0" {
			p.addUnpadded(f.name, f.value)
		}
		switch f.name {
		case "LogonProcessName": // which Windows pads, as in "NtLmSsp "
			if name := bytes.TrimRight(f.value, " "); len(name) < len(f.value) {
				p.add(f.name, name)
			}
		case "EventID", "EventId":
			id = number(f.value)
		case "Channel":
			if _, name, ok := cut(f.value, "WinEventLog:"); ok { // as Splunk writes it
				f.value = name
			}
			channel = firstKnown(channel, p.value(f))
		case "Provider_Name":
			provider = p.value(f)
		case "TimeCreated":
			p.timeValue(p.value(f))
		case "Computer":
			p.Host = p.value(f)
		case "Message", "message":
			p.Message = p.value(f)
		case "TargetUserName":
			target = p.value(f)
		case "SubjectUserName", "User":
			subject = p.value(f)
		case "IpAddress", "SourceIp", "SourceAddress", "ClientAddress", "ClientIP":
			p.SrcIP = address(f.value)
		case "DestinationIp", "DestAddress":
			p.DstIP = address(f.value)
		case "DestinationPort", "DestPort":
			p.DstPort = port(f.value)
		case "Status":
			status = f.value
		case "SubStatus":
			subStatus = f.value
		case "NewProcessName":
			image = p.value(f)
		case "ParentProcessName":
			parent = p.value(f)
		}
	}
	if channel == nil {
		channel = p.join(channelOf(provider))
		p.addKnown("Channel", channel)
	}
	p.Source, p.Program, p.User = Source{Product: "windows", Service: windowsService(channel)}, provider, firstKnown(target, subject)
	switch {
	case string(channel) == "Linux-Sysmon/Operational":
		p.Source = Source{Product: "linux", Service: "sysmon"}
		return
	case p.Source.Service == "sysmon":
		return
	case p.Source.Service == "powershell-classic":
		p.addHostDetails(first)
		return
	case p.Source.Service == "openssh":
		sshdMessage(p, p.get("payload"))
		return
	case id == 18456 && hasPrefix(provider, "MSSQL"):
		p.readSQLServerFailure()
		return
	case id == 33205 && hasPrefix(provider, "MSSQL"):
		p.readSQLServerAudit()
		return
	case id == 6272 && p.Source.Service == "security", id == 6273 && string(p.get("ReasonCode")) == "16":
		// Network Policy Server let a VPN or Wi-Fi client in, or found its password wrong.
		p.User, p.SrcIP, p.Auth = subject, address(p.get("CallingStationID")), Auth{Outcome: outcome(id == 6272), Kind: VPN}
		return
	case p.Source.Service != "security":
		p.addUnspaced(first)
		return
	}
	if id == 4728 || id == 4732 || id == 4756 { // the target is the group that was joined
		p.User = firstKnown(p.get("MemberName"), p.get("MemberSid"), subject)
	}
	if p.Auth = windowsAuth(id, status, subStatus); id == 4688 { // process rules use Sysmon's names
		p.alias("Image", image)
		p.alias("ParentImage", parent)
	} else if id == 4657 {
		p.addRegistryNames()
	}
}

// readSQLServerFailure reads a failed login, whose unnamed values are the account, the
// reason and the client.
func (p *parser) readSQLServerFailure() {
	var buf [3][]byte
	values := p.AppendValues(buf[:0], "Data")
	if len(values) != len(buf) || contains(values[1], "Failed to open") { // a database, after the password was accepted
		return
	}
	p.User, p.SrcIP = values[0], address(between(values[2], "CLIENT: ", "]"))
	p.Auth = Auth{Outcome: Failure, Kind: ServiceLogin}
}

// readSQLServerAudit reads a login from an audit record, which is lines of name:value.
func (p *parser) readSQLServerAudit() {
	record := p.get("Data")
	action, _ := word(between(record, "action_id:", "succeeded:"))
	if failed := hasPrefix(action, "LGIF"); failed && !contains(record, "Failed to open") || hasPrefix(action, "LGIS") {
		name := bytes.TrimSpace(between(record, "\nserver_principal_name:", "\n"))
		p.User, p.SrcIP, p.Auth = name, address(between(record, "<address>", "<")), Auth{Outcome: outcome(!failed), Kind: AuditAuth}
	}
}

// addHostDetails reads the lines of name=value that classic PowerShell events keep
// in an unnamed value.
func (p *parser) addHostDetails(first int) {
	for i, n := first, len(p.fields); i < n; i++ {
		f := &p.fields[i]
		if f.name != "Data" && !strings.EqualFold(f.name, "Message") && !strings.HasPrefix(f.name, "param") {
			continue
		}
		details, lines := p.value(f), 0
		for line := range bytes.Lines(details) {
			if lines++; lines > maxMessageLines {
				break
			}
			if name := keyLength(skipSpace(line)); name > 0 && isSpace(line[0]) {
				line = bytes.TrimSpace(line)
				p.alias(view(line[:name]), line[name+1:])
			}
		}
	}
	if _, named := p.Field("Data"); !named { // rules search the whole of it, too
		p.addKnown("Data", firstKnown(p.get("param3"), p.get("Message")))
	}
}

// lacksCommand reports an event about a process, a script or a service whose export does not
// say which, as when its message is not in English.
func (p *parser) lacksCommand() bool {
	switch id := number(p.get("EventID")); {
	case id == 4688 && p.Source.Service == "security", id == 1 && p.Source.Service == "sysmon":
		return p.get("Image") == nil && p.get("CommandLine") == nil
	case id == 4104 && p.Source.Service == "powershell":
		return p.get("ScriptBlockText") == nil
	case id == 7045 && p.Source.Service == "system", id == 4697 && p.Source.Service == "security":
		return p.get("ImagePath") == nil && p.get("ServiceFileName") == nil
	}
	return false
}

func windowsAuth(id int, status, subStatus []byte) Auth {
	code, isHex := cutPrefix(status, "0x")
	code = bytes.TrimLeft(code, "0")
	result := outcome(len(code) == 0)
	noSuchUser := bytes.EqualFold(code, []byte("c0000064")) || bytes.EqualFold(subStatus, []byte("0xc0000064"))
	switch id {
	case 4624:
		return Auth{Outcome: Success, Kind: WindowsLogon}
	case 4625:
		return Auth{Failure, WindowsLogon, noSuchUser}
	case 4771:
		return Auth{Outcome: Failure, Kind: Kerberos}
	}
	switch {
	case status == nil:
	case id == 4768:
		return Auth{result, Kerberos, isHex && string(code) == "6"}
	case id == 4776:
		return Auth{result, NTLM, noSuchUser}
	}
	return Auth{}
}
