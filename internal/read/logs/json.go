package logs

import (
	"bytes"
	"strings"
)

// readJSON reads one object, and hands it to the reader of its producer.
func readJSON(p *parser, b []byte) bool {
	if b[0] != '{' {
		return false
	}
	mark := len(p.fields)
	if end := p.flatten(b, 0, "", "", 0); end < 0 || len(bytes.TrimRight(b[end:], ", \t\r\n")) > 0 {
		p.fields = p.fields[:mark]
		return false
	}
	p.readFields(mark, JSON)
	return true
}

// readFields hands the fields from first on to the reader of their producer. They
// keep the given format if it is unknown.
func (p *parser) readFields(first int, format Format) {
	if p.Format = producer(p.fields[first:]); format == CSV && p.Format != Windows && p.Format != CloudTrail {
		p.Format = CSV
	}
	switch p.Format {
	case Windows:
		readWindowsFields(p, first)
	case Journald:
		readJournald(p)
	case CloudTrail:
		readCloudTrail(p)
	case Container:
		readDocker(p)
	case Zeek:
		readZeek(p, first, p.get("_path"))
	case Suricata:
		p.Source = Source{Product: "suricata"}
		p.normalise(first)
	default:
		if event := p.get("CloudTrailEvent"); event != nil { // from aws cloudtrail lookup-events
			p.fields = p.fields[:first]
			p.try(event, readJSON)
			return
		}
		if p.readAuditLog(first) {
			return
		}
		if p.normalise(first); !p.understood() && !p.Unclear && !p.readProcessECS(first) {
			p.readContents(first)
		}
	}
}

// producer recognises a record's origin by the names that only it uses.
func producer(fields []field) Format {
	// A sign is half of a pair of names that together settle the question.
	const (
		eventID = 1 << iota
		channel
		log
		stream
		eventType
		flow
		stats
		ts
		uid
		awsSource
		eventTime
	)
	signs := 0
	for i := range fields {
		f := &fields[i]
		if f.path != "" {
			if f.path == "winlog." || strings.HasPrefix(f.path, "Event.System.") || f.path == "System.Provider." {
				return Windows
			} else if f.path == "stats." {
				signs |= stats
			}
			continue
		}
		switch f.name {
		case "__REALTIME_TIMESTAMP":
			return Journald
		case "eventSource", "awsRegion", "eventsource", "Event source":
			signs |= awsSource
		case "eventTime", "eventtime", "Event time":
			signs |= eventTime
		case "id.orig_h", "_path":
			return Zeek
		case "winlog.event_id":
			return Windows
		case "EventID", "EventId", "Event ID", "EventCode", "Id":
			signs |= eventID
		case "Channel", "LogName", "ProviderName", "SourceName", "Provider_Name", "Task Category":
			signs |= channel
		case "log":
			signs |= log
		case "stream":
			signs |= stream
		case "event_type":
			signs |= eventType
		case "flow_id", "in_iface":
			signs |= flow
		case "ts":
			signs |= ts
		case "fuid", "port_num":
			signs |= uid
		}
	}
	switch both := func(pair int) bool { return signs&pair == pair }; {
	case both(eventID | channel):
		return Windows
	case both(awsSource | eventTime):
		return CloudTrail
	case both(log | stream):
		return Container
	case both(ts | uid):
		return Zeek
	case both(eventType | flow), both(eventType | stats):
		return Suricata
	}
	return JSON
}

func readJournald(p *parser) {
	p.timeValue(p.get("__REALTIME_TIMESTAMP"))
	p.Host, p.Program = p.get("_HOSTNAME"), firstKnown(p.get("SYSLOG_IDENTIFIER"), p.get("_COMM"))
	p.PID = number(firstKnown(p.get("_PID"), p.get("SYSLOG_PID")))

	// A message that is not printable text is written as an array of bytes.
	message, start, n := p.get("MESSAGE"), len(p.scratch), 0
	for i := range p.fields {
		if f := &p.fields[i]; f.name == "MESSAGE" {
			p.scratch = append(p.scratch, byte(number(f.value)))
			n++
		}
	}
	if n > 1 && number(message) > 0 {
		message = p.since(start)
	}
	p.Cut = p.Cut || p.get("CONTAINER_PARTIAL_MESSAGE") != nil || p.IsNull("MESSAGE") // as a long one is without --all
	p.syslogMessage(Journald, message)
}

// journalCommand returns the command that converts a binary journal. An archive's
// member has to be unpacked first, and is named as it will be then.
func journalCommand(name, path string) string {
	if i := strings.LastIndexByte(name, '!'); i >= 0 || path == "" {
		name = name[i+1:]
	} else {
		name = path
	}
	return "journalctl --file '" + strings.ReplaceAll(name, "'", `'\''`) + "' -o json --all > journal.jsonl"
}
