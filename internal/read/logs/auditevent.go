package logs

import (
	"bytes"
	"slices"
)

// The kernel writes one audit event as several lines, and only the SYSCALL line says
// who did it. Each line stays a record, since Sigma rules and citations address
// lines, and the others are given the user, session and process of that one.

const (
	// auditMemory is how many SYSCALL and EXECVE lines are kept, as events may interleave.
	auditMemory = 32
	// auditLookahead is how many bytes are searched for a later line: ausearch -i
	// prints an event's lines in reverse.
	auditLookahead = 8 << 10
	maxAuditLine   = 2048
)

// An auditEvent is what the other lines of its event say about one line.
type auditEvent struct {
	syscall []byte // the fields of the SYSCALL line
	execve  bool   // there is an EXECVE line
}

// auditLines remembers the latest lines that other lines may belong to.
type auditLines struct {
	recent [auditMemory][]byte
	next   int
}

// join returns the event of a line, or nil if it needs none. The text after the line is rest.
func (a *auditLines) join(line, rest []byte) *auditEvent {
	before, after, ok := cut(line, " msg=audit(")
	if !ok {
		return nil
	}
	_, kind, _ := cutLast(before, "type=")
	id, _, _ := cut(after, ")")
	var node []byte
	if _, named, ok := cut(before, "node="); ok {
		node, _ = word(named)
	}
	switch string(kind) {
	case "SYSCALL":
		a.remember(line[:min(len(line), maxAuditLine)])
		return nil
	case "EXECVE":
		a.remember(line[:len(line)-len(after)+min(len(id)+1, len(after))])
	case "PROCTITLE", "CWD", "PATH", "SOCKADDR":
	default:
		return nil
	}
	rest = rest[:min(len(rest), auditLookahead)]
	event := new(auditEvent)
	event.syscall, _ = a.find(node, "SYSCALL", id, rest)
	if string(kind) == "PROCTITLE" {
		_, event.execve = a.find(node, "EXECVE", id, rest)
	}
	return event
}

func (a *auditLines) remember(line []byte) {
	a.recent[a.next%auditMemory] = bytes.Clone(line)
	a.next++
}

// find returns the fields of an event's line of one type.
func (a *auditLines) find(node []byte, kind string, id, rest []byte) (fields []byte, ok bool) {
	header := slices.Concat([]byte("type="+kind+" msg=audit("), id, []byte(")"))
	if node != nil {
		header = slices.Concat([]byte("node="), node, []byte(" "), header)
	}
	for i := a.next - 1; i >= max(a.next-auditMemory, 0); i-- {
		if _, fields, ok = bytes.Cut(a.recent[i%auditMemory], header); ok {
			return fields, true
		}
	}
	_, fields, ok = bytes.Cut(rest, header)
	return bytes.Clone(firstLine(fields)), ok
}

// joinAuditEvent adds the fields that say who was behind the line's event.
func (p *parser) joinAuditEvent(encoded bool) {
	first := len(p.fields)
	p.auditFields(bytes.TrimLeft(p.audit.syscall, " :"), false, encoded)
	kept := p.fields[:first]
	for _, f := range p.fields[first:] {
		switch f.name {
		case "pid", "ppid", "auid", "uid", "euid", "ses", "tty", "success", "AUID", "UID", "EUID":
			kept = append(kept, f)
		case "exe":
			p.Program = f.value
		}
	}
	p.fields, p.Restated = kept, p.audit.execve
}

// AuditID returns the value of one of auditd's fields for an account or a session,
// such as auid or ses: the name that an enriched log gives it, or else its number.
// It is nil if the id is not set.
func (r *Record) AuditID(name string) []byte {
	var value []byte
	for i := range r.fields {
		if f := &r.fields[i]; f.is(name) && (value == nil || f.name != name) {
			value = f.value
		}
	}
	switch string(value) {
	case "4294967295", "-1", "unset":
		return nil
	}
	return value
}
