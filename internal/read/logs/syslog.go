package logs

import (
	"bytes"

	"github.com/casebook/casebook/internal/read/timestamp"
)

// skipPriority passes over a leading "<34>".
func skipPriority(b []byte) []byte {
	if at(b, 0) == '<' {
		if _, n := digits(b[1:]); n > 0 && n <= 3 && at(b, 1+n) == '>' {
			return b[n+2:]
		}
	}
	return b
}

// readSyslog reads RFC 3164, RFC 5424, and the classic layout with a full date.
func readSyslog(p *parser, b []byte) bool {
	body := skipPriority(b)
	hasPriority := len(body) < len(b)
	if hasPriority && hasPrefix(body, "1 ") {
		return read5424(p, body[2:])
	}
	s, rest, ok := timestamp.ScanClassic(body)
	if ok && at(rest, 5) == ' ' && number(rest[1:5]) > 1970 {
		s.Year, rest = number(rest[1:5]), rest[5:]
	}
	certain := ok || hasPriority
	if !ok {
		s, rest, ok = timestamp.Scan(body)
	}
	if !ok && !hasPriority || ok && (!s.HasClock || fromRuntime(s) && !hasPriority) {
		return false
	}
	if !ok {
		rest = body
	}
	rest, _ = cutPrefix(rest, ":")
	rest = skipSpace(rest)
	host, message := word(rest)
	if !isHost(host) {
		host, message = nil, rest
	}
	message, _ = cutPrefix(message, ": ") // as Cisco devices write it
	if next, after := word(message); isFacility(next) {
		message = after
	}
	if !certain && (host == nil || at(message, 0) != '%') {
		if program, _, _ := cutTag(message); host == nil || program == nil || isLevel(host) {
			return false
		}
	}
	if ok {
		p.setTime(p.resolve(s))
	}
	if !isFacility(host) {
		p.Host = host
	}
	if p.tagged = message; !certain {
		p.tagged = rest // what looks like a host may be the message's first word
	}
	p.Program, p.PID, message = cutTag(message)
	p.syslogMessage(Syslog, message)
	return true
}

func isHost(b []byte) bool {
	for _, c := range b {
		if !isLetter(c) && !isDigit(c) && c != '.' && c != '-' && c != '_' && c != '/' {
			return c == ':' && address(b).Is6()
		}
	}
	return len(b) > 0
}

// isFacility recognises "authpriv.warn", which BusyBox, OpenWrt and the BSDs write
// after the host's name or in its place.
func isFacility(b []byte) bool {
	if len(b) == 0 || b[len(b)-1] < '>' { // as a tag and many a host's name end
		return false
	}
	dot := bytes.LastIndexByte(b, '.')
	if dot < 0 {
		return false
	}
	switch string(bytes.TrimSuffix(b[dot+1:], []byte(">"))) {
	case "emerg", "alert", "crit", "err", "error", "warn", "warning", "notice", "info", "debug":
	default:
		return false
	}
	switch string(bytes.Trim(b[:dot], "<01234567")) {
	case "kern", "user", "mail", "daemon", "auth", "syslog", "lpr", "news", "uucp", "cron", "authpriv", "ftp", "local":
		return true
	}
	return false
}

func isLevel(b []byte) bool {
	var buf [8]byte
	switch string(fold(buf[:], view(b))) {
	case "trace", "debug", "info", "notice", "warn", "warning", "error", "fatal", "critical":
		return true
	}
	return false
}

// cutTag splits "sshd[812]: text". Without such a tag it returns all of b.
func cutTag(b []byte) (program []byte, pid int, message []byte) {
	tag, message := word(b)
	tag, ok := bytes.CutSuffix(tag, []byte(":"))
	if !ok || len(tag) == 0 || tag[0] == '%' || tag[0] == '{' || string(tag) == "CEF" {
		return nil, 0, b
	}
	if i := bytes.IndexByte(tag, '['); i > 0 && tag[len(tag)-1] == ']' {
		return tag[:i], number(tag[i+1 : len(tag)-1]), message
	}
	return tag, 0, message
}

func read5424(p *parser, b []byte) bool {
	var header [5][]byte // time, host, program, process and message id
	for i := range header {
		header[i], b = word(b)
	}
	if len(header[4]) == 0 || known(header[0]) != nil && !p.timeValue(header[0]) {
		return false
	}
	p.Host, p.Program, p.PID = known(header[1]), known(header[2]), number(header[3])
	p.addKnown("msgid", header[4])
	b, _ = cutPrefix(b, "- ")
	for at(b, 0) == '[' {
		end := 1
		for end > 0 && end < len(b) && b[end] != ']' {
			if b[end] == '"' {
				end, _ = stringEnd(b, end+1)
			}
			end++
		}
		if end == 0 || end == len(b) {
			break
		}
		p.pairs(b[1:end])
		p.Wrapped = true // a message may be all in its structured data
		b = b[end+1:]
	}
	b, _ = cutPrefix(skipSpace(b), "\ufeff")
	p.syslogMessage(Syslog, b)
	return true
}

// readHeadless reads what sshd writes without a syslog header, as it does in a
// container, or as a person pastes it.
func readHeadless(p *parser, b []byte) bool {
	program, pid, message := cutTag(b)
	switch {
	case hasPrefix(program, "sshd") && !isDigit(at(message, 0)): // "sshd: 500 failed logins" is a person's summary
		p.Program, p.PID = program, pid
	case program == nil && (sshdAttempt(p, b) || sshdPAMError(p, b)):
		p.Program = p.join("sshd")
	default:
		return false
	}
	p.syslogMessage(Syslog, message)
	return true
}

// syslogMessage reads the text that Program logged.
func (p *parser) syslogMessage(format Format, b []byte) {
	if rest, ok := cutPrefix(b, "message repeated "); ok {
		count, n := digits(rest)
		if inner, ok := cutPrefix(rest[n:], " times: ["); ok && count > 0 && n <= 9 {
			p.Repeat, b = int(count), bytes.TrimSuffix(bytes.TrimSpace(inner), []byte("]"))
		}
	}
	program := p.Program[bytes.LastIndexByte(p.Program, '/')+1:]
	p.Format, p.Message, p.Source = format, b, Source{Product: "linux", Service: serviceOf(program)}
	if len(b) > shortestLine && (b[3] == ' ' || isDigit(b[0]) || b[0] == '<') && startsLine(b) && p.Source.Service == "syslog" && p.inside(func() { p.try(b, readSyslog) }) {
		return // a relay has put its own header before the line
	}
	if p.Source.Service != "syslog" {
		b = skipOwnPrefix(b)
	}
	switch {
	case hasPrefix(b, "pam_") || hasPrefix(b, "PAM "):
		pamMessage(p, b)
	case p.Source.Service == "sshd":
		sshdMessage(p, b)
	case p.Source.Service == "sudo":
		sudoMessage(p, b)
	case string(program) == "useradd" || string(program) == "usermod" || string(program) == "gpasswd":
		p.User = accountChanged(b)
	case p.Source.Service == "auth" || p.Source.Service == "cron":
		// These quote what users type, which must not pass for another format.
	case string(program) == "filterlog":
		readFilterlog(p, b)
	case hasPrefix(program, "openvpn") || hasPrefix(program, "ovpn-"):
		readOpenVPN(p, b)
	case p.daemonMessage(program, b):
	default:
		// Prose, the usual case, has none of the marks of another format.
		if at(b, 0) != '%' && !hasMark(b) {
			return
		}
		p.try(b, readJSON, readWindowsXML, readASA, readCEF, readLEEF, readAuditd, readNetfilter, readApacheError, readNginxError, readAccess, readKeyValue)
		if p.Format == format && b[len(b)-1] == '}' {
			p.readObjectAtEnd(b)
		}
	}
}

// readObjectAtEnd reads the JSON that follows a logger's own words, such as its level.
func (p *parser) readObjectAtEnd(b []byte) {
	if i := bytes.Index(b, []byte(`{"`)); i > 0 && p.inside(func() { p.try(b[i:], readJSON) }) {
		p.Wrapped = true
	}
}

// daemonMessage reads the lines that only one program writes.
func (p *parser) daemonMessage(program, b []byte) bool {
	switch string(program) {
	case "audit", "kernel":
		return readRelayedAudit(p, b)
	case "haproxy":
		return readHAProxy(p, b)
	case "squid", "(squid-1)":
		return readSquid(p, b)
	case "snort", "suricata":
		return readFastAlert(p, b)
	}
	return false
}

func hasMark(b []byte) bool {
	for _, mark := range []byte(`="|]`) {
		if bytes.IndexByte(b, mark) >= 0 {
			return true
		}
	}
	return false
}

func serviceOf(program []byte) string {
	switch string(program) {
	case "sshd", "sshd-session", "sshd-auth":
		return "sshd"
	case "sudo":
		return "sudo"
	case "su", "login", "passwd", "chpasswd", "useradd", "usermod", "userdel", "groupadd", "groupmod", "groupdel",
		"gpasswd", "pkexec", "polkitd", "systemd-logind", "unix_chkpwd":
		return "auth"
	case "cron", "CRON", "crond", "CROND", "crontab", "anacron":
		return "cron"
	case "clamd", "clamav", "freshclam":
		return "clamav"
	case "vsftpd":
		return "vsftpd"
	case "guacd":
		return "guacamole"
	}
	return "syslog"
}

// repetitions reads the count of "last message repeated 3 times", or gives 0.
func repetitions(line []byte) int {
	for len(line) > 0 && (line[len(line)-1] == ' ' || line[len(line)-1] == '-') {
		line = line[:len(line)-1]
	}
	if !bytes.HasSuffix(line, []byte(" times")) && !bytes.HasSuffix(line, []byte(" time")) {
		return 0
	}
	_, rest, _ := cut(line, " last message repeated ")
	count, _ := word(rest)
	return number(count)
}

// readRepetition reads such a line as more of the one before it, at its own time.
func (p *parser) readRepetition(line, repeated []byte) {
	p.anyLine(skipSpace(line))
	own, assumed := p.Record, p.assumed
	if p.Format != Syslog || p.Program != nil && !contains(p.Program, "syslog") {
		return
	}
	p.anyLine(skipSpace(repeated))
	if host := string(own.Host); host != string(p.Host) && host != "---" && host != "last" {
		own.scratch = p.scratch // on a central server, another host's line came between
		p.Record = own
		p.Format, p.Source = Text, Source{}
		return
	}
	p.Time, p.assumed, p.Repeat = own.Time, assumed, p.Repeat*repetitions(line)
}
