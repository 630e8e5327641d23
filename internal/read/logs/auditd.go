package logs

import (
	"bytes"
	"encoding/hex"
	"strconv"
)

// readAuditd reads one line of the Linux audit log. The lines of one event share
// the field "serial".
func readAuditd(p *parser, b []byte) bool {
	var node []byte
	if rest, ok := cutPrefix(b, "node="); ok {
		node, b = word(rest)
	}
	b, ok := cutPrefix(b, "type=")
	if !ok {
		return false
	}
	kind, b := word(b)
	if b, ok = cutPrefix(b, "msg=audit("); !ok {
		return false
	}
	id, b, _ := cut(b, ")")
	if node != nil {
		p.Host = node
	}
	p.auditRecord(kind, id, b)
	return true
}

// commandType names the types of record that say what was run, given a name or the
// kernel's number. It is "" for any other.
func commandType(kind []byte) string {
	switch string(kind) {
	case "EXECVE", "1309":
		return "EXECVE"
	case "PROCTITLE", "1327":
		return "PROCTITLE"
	case "USER_CMD", "1123":
		return "USER_CMD"
	case "TTY", "1319":
		return "TTY"
	}
	return ""
}

// readRelayedAudit reads a command that reached the journal ("EXECVE argc=1 …") or the
// kernel's log ("audit: type=1309 audit(…): …") and not auditd. The sign-ins there
// repeat sshd's own lines, and are left as text.
func readRelayedAudit(p *parser, b []byte) bool {
	var id []byte
	kind, fields := word(b)
	if _, numbered, ok := cut(b[:min(len(b), 48)], "audit: type="); ok {
		kind, fields = word(b[min(len(b), 48)-len(numbered):])
		id, fields, _ = cut(bytes.TrimPrefix(fields, []byte("audit(")), ")")
	}
	if commandType(kind) == "" || keyLength(bytes.TrimLeft(fields, " :")) == 0 {
		return false
	}
	p.auditRecord(kind, id, fields)
	return true
}

// auditRecord reads the fields of a record, whose id is its time and serial number.
func (p *parser) auditRecord(kind, id, b []byte) {
	if isDigit(at(kind, 0)) {
		kind = firstKnown(p.join(commandType(kind)), kind)
	}
	when, serial, _ := cutLast(id, ":")
	p.Format, p.Source = Auditd, Source{Product: "linux", Service: "auditd"}
	p.timeValue(when)
	p.add("type", kind)
	p.add("serial", serial)
	// ausearch -i writes a date, and has decoded the values already.
	encoded := !contains(when, " ")
	p.auditFields(bytes.TrimLeft(b, " :"), string(kind) == "EXECVE", encoded)
	if p.Program = p.get("exe"); p.audit != nil {
		p.joinAuditEvent(encoded)
	}

	p.SrcIP, p.PID = address(p.get("addr")), number(p.get("pid"))
	p.User = firstKnown(p.get("acct"), p.AuditID("id"), p.AuditID("auid"))
	if p.User == nil && p.get("ppid") != nil { // a service, which nobody logged in to start
		p.User = p.AuditID("uid")
	}
	p.auditPeer(p.get("saddr"))
	result := outcome(hasPrefix(p.get("res"), "success"))
	switch string(kind) {
	case "USER_LOGIN":
		p.Auth = Auth{result, AuditLogin, hasPrefix(p.User, "(unknown") || hasPrefix(p.User, "(invalid")}
	case "USER_AUTH":
		p.Auth = Auth{Outcome: result, Kind: AuditAuth}
	}
}

// auditFields differs from pairs: a quoted value has no escapes, an unquoted one
// may be hex, and msg='...' holds more fields.
func (p *parser) auditFields(b []byte, isExec, encoded bool) {
	const separators = " '\x1d" // the last precedes the names that auditd has resolved
	for len(b) > 0 && len(p.fields) < maxFields {
		b, _ = cutPrefix(bytes.TrimLeft(b, separators), "msg='")
		n := keyLength(b)
		if n == 0 {
			_, b = word(b)
			continue
		}
		name := b[:n]
		var value []byte
		if b = b[n+1:]; at(b, 0) == '"' {
			value, b, _ = cut(b[1:], `"`)
		} else {
			end := bytes.IndexAny(b, separators)
			if end < 0 {
				end = len(b)
			}
			if !encoded {
				end = max(end, interpretedEnd(name, b, isExec))
			}
			if value, b = b[:end], b[end:]; encoded && mayBeHex(name, isExec) {
				value = p.unhex(value)
			}
		}
		p.Cut = p.Cut || string(name) == "msg" && hasPrefix(value, "audit(") // lines have run together
		p.add(view(name), value)
	}
}

// interpretedEnd finds the end of a command or an argument that ausearch -i has
// written with its spaces and no quotes. It is 0 for any other field.
func interpretedEnd(name, b []byte, isExec bool) int {
	b = bytes.TrimRight(b, " ")
	var buf [16]byte
	switch {
	case string(name) == "proctitle":
	case string(name) == "cmd":
		b, _, _ = cutLast(b, " terminal=")
		b, _, _ = cutLast(b, " exe=")
	case isExec && name[0] == 'a' && len(name) > 1 && len(bytes.TrimLeft(name[1:], "0123456789")) == 0:
		next := strconv.AppendInt(append(buf[:0], " a"...), int64(number(name[1:])+1), 10)
		b, _, _ = bytes.Cut(b, append(next, '='))
	default:
		return 0
	}
	return len(b)
}

func mayBeHex(name []byte, isExec bool) bool {
	switch string(name) {
	case "acct", "cmd", "comm", "cwd", "data", "dir", "exe", "file", "key", "name", "ocomm", "path", "proctitle", "watch":
		return true
	}
	return isExec && name[0] == 'a' && isDigit(at(name, 1)) && !contains(name, "_len")
}

// unhex decodes b if it is hex. The NULs between arguments become spaces.
func (p *parser) unhex(b []byte) []byte {
	start := len(p.scratch)
	decoded, err := hex.AppendDecode(p.scratch, b)
	if err != nil {
		return b
	}
	p.scratch = decoded
	return p.replace(p.since(start), 0, ' ')
}

// auditPeer reads the socket address of a SOCKADDR line.
func (p *parser) auditPeer(saddr []byte) {
	var raw [24]byte
	n, _ := hex.Decode(raw[:], saddr[:min(len(saddr), 2*len(raw))]) // n says how much was hex
	switch {
	case n >= 8 && raw[0] == 2:
		p.DstIP = addressOf(raw[4:8])
	case n == 24 && raw[0] == 10:
		p.DstIP = addressOf(raw[8:])
	default:
		return
	}
	p.DstPort = uint16(raw[2])<<8 | uint16(raw[3])
}
