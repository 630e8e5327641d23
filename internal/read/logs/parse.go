package logs

import (
	"bytes"
	"time"
)

// A parser fills its Record from one span after another.
type parser struct {
	Record
	stream  *stream
	table   *table
	audit   *auditEvent
	year    int
	assumed assumption // what Time rests on
	depth   int        // of envelopes opened

	tagged     []byte // a syslog message with its tag
	hasMessage bool   // Message is from a field of that name
}

// A lineFormat reads one format. If b is not in it, it returns false and leaves
// the record as it was. Each rejects other formats within a few bytes where it can.
type lineFormat func(p *parser, b []byte) bool

const maxEnvelopes = 8

func (p *parser) parse(raw []byte, s span) {
	fields, nulls, scratch := p.fields[:0], p.nulls[:0], p.scratch[:0]
	p.Record = Record{}
	p.Raw, p.Message, p.Line, p.Cut, p.Format, p.Repeat = raw, raw, s.line, s.cut, Text, 1
	p.fields, p.nulls, p.scratch = fields, nulls, scratch
	p.table, p.year, p.assumed, p.depth = s.table, int(s.year), 0, 0
	p.tagged, p.hasMessage, p.audit = nil, false, s.audit
	switch {
	case p.stream.utmp:
		readUtmp(p, raw)
	case s.kind == element:
		p.readElement(raw)
	case s.kind == eventText:
		p.readEventText(raw)
	case s.kind == repetition:
		p.readRepetition(raw, s.repeated)
	case p.table == nil || !readRow(p, raw):
		p.anyLine(skipSpace(raw))
	default:
		p.maskRow()
	}
	if p.readWording(); p.Format == Text || p.Format == Syslog && p.Time.IsZero() {
		clock := findClock(raw)
		if p.Format == Text && (clock >= 0 || hasMark(raw) || contains(raw, "<")) {
			p.readAfterPrefix(p.Message)
		}
		if p.Time.IsZero() && clock >= 0 {
			p.readDateBefore(raw, clock)
		}
	}
	if n := len(raw); n == p.stream.pagerWidth && at(raw, max(n-1, 0)) == '>' || n > longMessage && p.Format == Syslog && p.holdsLines() || len(p.fields) >= maxFields {
		p.Cut = true
	}
	p.Understood = p.understood()
	if all := &p.stream.assumed; uint32(p.assumed)&^all.Load() != 0 {
		all.Or(uint32(p.assumed))
	}
}

// understood reports whether what has been read so far says what the record means.
// A new source of structured records becomes understood by setting Source.
func (p *parser) understood() bool {
	if p.Unclear {
		return false
	}
	switch p.Format {
	case Text, Container:
		return p.Auth.Kind != ""
	case Syslog: // any program's log may start with a time
		return p.Auth.Kind != "" || p.Program != nil
	case JSON: // a syslog header before it says nothing of its fields
		return p.Auth.Kind != "" || p.Source != Source{} && p.Source.Service != "syslog"
	case Windows:
		return p.get("EventID") != nil && (p.Program != nil || p.get("Channel") != nil)
	case CSV, KeyValue, W3C:
		return p.Auth.Kind != "" || p.Source != Source{}
	}
	return true
}

// anyLine reads a whole line, from a file or from inside a container's wrapping.
func (p *parser) anyLine(b []byte) {
	p.try(p.plain(b), readJSON, readSyslog, readWindowsXML, readAuditd, readApacheError, readNginxError, readLoadBalancer,
		readStamped, readCEF, readLEEF, readAccess, readNetfilter, readASA, readKeyValue, readHeadless,
		readSquid, readHAProxy, readFlow, readFastAlert, readPrefixed)
}

// plain removes what a line picks up in a terminal or a web page: colour codes
// and no-break spaces. In JSON and XML they are data.
func (p *parser) plain(b []byte) []byte {
	if at(b, 0) == '{' || opensEvent(b) || bytes.IndexByte(b, '\x1b') < 0 && bytes.IndexByte(b, 0xc2) < 0 {
		return b
	}
	start := len(p.scratch)
	for len(b) > 0 {
		if rest, ok := cutPrefix(b, "\u00a0"); ok {
			p.scratch, b = append(p.scratch, ' '), rest
		} else if code, ok := cutPrefix(b, "\x1b["); ok {
			code = bytes.TrimLeft(code, "0123456789;")
			b = code[min(1, len(code)):]
		} else {
			p.scratch, b = append(p.scratch, b[0]), b[1:]
		}
	}
	p.Plain = p.since(start)
	return p.Plain
}

// try reads b as the first of the formats that it is in.
func (p *parser) try(b []byte, formats ...lineFormat) {
	if len(b) == 0 || p.depth == maxEnvelopes {
		return
	}
	p.depth++
	for _, read := range formats {
		if read(p, b) {
			break
		}
	}
	p.depth--
}

// unwrap reads the line that a container runtime has wrapped.
func (p *parser) unwrap(line []byte) {
	p.Format, p.Message = Container, bytes.TrimRight(line, "\r\n")
	p.anyLine(p.Message)
}

// setTime keeps an envelope's time only if it rests on less than t does.
func (p *parser) setTime(t time.Time, assumed assumption) {
	if p.Time.IsZero() || assumed&^p.assumed == 0 {
		p.Time, p.assumed, p.BadTime = t, assumed, false
	}
}
