package logs

import (
	"bytes"
	"slices"
	"strings"

	"github.com/casebook/casebook/internal/read/timestamp"
)

// Shippers, exports and tools wrap an event in three ways: as a member of a bigger
// record, as a line in a field, and after a prefix. None is known by name. Where a
// record is not understood, what lies inside is tried, and kept if it is understood.

// inside runs read with the record's fields hidden. If that makes the record
// understood, the fields that read added come first. If not, nothing has changed.
func (p *parser) inside(read func()) bool {
	if p.depth >= maxEnvelopes {
		return false
	}
	p.fields = slices.Grow(p.fields, len(p.fields)+32) // so that a failed try leaves nothing to collect
	before, assumed, outer := p.Record, p.assumed, p.fields
	p.fields, p.Format, p.Source, p.Unclear, p.OutcomeWord = outer[len(outer):], Text, Source{}, false, nil
	p.depth++
	read()
	p.readWording()
	p.depth--
	if !p.understood() && !p.Unclear {
		before.scratch = p.scratch
		p.Record, p.assumed = before, assumed
		return false
	}
	p.fields = append(outer, p.fields...)
	if len(outer) < len(p.fields) {
		slices.Reverse(p.fields[:len(outer)])
		slices.Reverse(p.fields[len(outer):])
		slices.Reverse(p.fields)
	}
	return true
}

// readLineInside reads the value of a field as a whole line.
func (p *parser) readLineInside(line []byte) bool {
	line = bytes.TrimSpace(line)
	if !p.inside(func() { p.Message = line; p.anyLine(line) }) {
		return false
	}
	if _, more, ok := cut(line, "\n"); ok && p.Format != Windows && startsLine(more) {
		p.Cut = true // several lines, of which only the first was read
	}
	return true
}

// mayBeLine turns away a message that is only prose, as most are.
func mayBeLine(b []byte) bool {
	switch first, _ := word(b); string(first) {
	case "Failed", "Accepted", "Invalid", "error:":
		return true
	}
	return len(b) >= shortestLine && (startsLine(b) || hasMark(b) || b[0] == '%' || isDigit(b[0]) || bytes.Count(b, []byte(":")) > 1)
}

// readContents looks inside a structured record whose fields from first on mean nothing.
func (p *parser) readContents(first int) {
	const maxMembers = 8
	var members [maxMembers]string
	fields, n, longest := p.fields[first:], 0, -1
	for i := range fields {
		f := &fields[i]
		// A member is worth a try if it has three fields, or one that could be a line.
		if dot := strings.IndexByte(f.path, '.'); dot >= 0 && n < maxMembers && !slices.Contains(members[:n], f.path[:dot+1]) &&
			(len(f.value) >= shortestLine || i >= 2 && strings.HasPrefix(fields[i-2].path, f.path[:dot+1])) {
			members[n] = f.path[:dot+1]
			n++
		}
		if longest < 0 || len(f.value) > len(fields[longest].value) {
			longest = i
		}
	}
	if longest < 0 {
		return
	}
	f := &fields[longest]
	several := namesakes(fields, f) > 2 || holdsOtherLine(fields, f) // asked first, since a try that works reorders the fields
	found := slices.ContainsFunc(members[:n], func(member string) bool { return p.inside(func() { p.readMember(fields, member) }) })
	if !found && len(f.value) >= shortestLine && roleOf("", f.name) == noRole && (contains(p.value(f), " ") || startsLine(f.value)) {
		found = p.readLineInside(f.value)
		p.Wrapped = p.Wrapped || found
	}
	// An envelope inside a line is not split, so only one of its records has been read.
	p.Cut = p.Cut || found && several
}

// holdsOtherLine reports whether a field of f's name has a different line of a log.
func holdsOtherLine(fields []field, f *field) bool {
	for i := range fields {
		if other := &fields[i]; other.name == f.name && other != f && isLine(other.value) && !bytes.Contains(f.value, other.value) {
			return true
		}
	}
	return false
}

// namesakes counts the fields that have f's name, and a value of a like length.
func namesakes(fields []field, f *field) (n int) {
	for i := range fields {
		if other := &fields[i]; other.name == f.name && other.path == f.path && 2*len(other.value) > len(f.value) {
			n++
		}
	}
	return n
}

// shortestLine is the least that a time and a few words take.
const shortestLine = 24

// readMember reads the fields under one name as a record of their own.
func (p *parser) readMember(fields []field, member string) {
	for _, f := range fields {
		if path, ok := strings.CutPrefix(f.path, member); ok {
			f.path = path
			p.fields = append(p.fields, f)
		}
	}
	p.readFields(0, JSON)
}

// readElement reads what an array of records holds in place of an object: a line,
// or a row such as [time, line].
func (p *parser) readElement(b []byte) {
	if p.flatten(b, 0, "", "", 0) < 0 || len(p.fields) == 0 {
		p.fields = p.fields[:0]
		return
	}
	row := p.fields
	line := &row[0]
	for i := range row {
		if len(row[i].value) > len(line.value) || i == 1 && len(row) == 2 {
			line = &row[i]
		}
	}
	if p.fields = row[len(row):]; len(row) > 1 {
		p.timeValue(row[0].value)
	}
	p.Wrapped = len(row) > 2
	p.unwrap(p.value(line))
	p.fields = append(row[:0], p.fields...)
}

// readAfterPrefix looks for a line that starts a little way into b, as it does in
// the output of grep or in a quoted mail.
func (p *parser) readAfterPrefix(b []byte) {
	const longestPrefix, maxParts = 160, 8
	for i, parts := 1, 0; i < min(len(b)-shortestLine, longestPrefix) && parts < maxParts; i++ {
		if c := b[i-1]; c != ' ' && c != ':' && c != '\t' && c != '|' && c != '>' || b[i] == ' ' {
			continue
		}
		if parts++; !startsLine(b[i:]) {
			continue
		}
		line := b[i:]
		if p.inside(func() { p.try(line, readJSON, readSyslog, readWindowsXML, readAuditd, readCEF, readHeadless) }) {
			p.Wrapped = true
			return
		}
	}
}

// startsLine reports whether b starts as a log's line does.
func startsLine(b []byte) bool {
	switch c := at(b, 0); {
	case c == '{':
		return at(b, 1) == '"'
	case c == '<':
		return opensEvent(b) || len(skipPriority(b)) < len(b)
	case hasPrefix(b, "sshd"), hasPrefix(b, "type="), hasPrefix(b, "CEF:"):
		return true
	case isDigit(c):
		if client, rest := word(b[:min(len(b), 64)]); hasPrefix(rest, "- ") && address(client).IsValid() {
			return true
		}
		s, _, ok := timestamp.Scan(b)
		return ok && s.HasClock
	}
	_, _, ok := timestamp.ScanClassic(b)
	return ok
}

// skipOwnPrefix passes over what a program puts before its message although syslog
// has a header for that: a time, and a level or process in brackets.
func skipOwnPrefix(b []byte) []byte {
	for range 4 {
		if at(b, 0) == '[' {
			if _, rest, ok := cut(b[:min(len(b), 48)], "] "); ok {
				b = b[min(len(b), 48)-len(rest):]
				continue
			}
		}
		if at(b, 3) != ' ' && !isDigit(at(b, 0)) {
			break
		}
		_, rest, ok := timestamp.ScanClassic(b)
		if !ok {
			if _, rest, ok = timestamp.Scan(b); !ok {
				break
			}
		}
		b = bytes.TrimLeft(rest, ": ")
	}
	return b
}

// findClock returns where the first time of day after a space or a date starts, if
// that is near the start of the line, and otherwise -1.
func findClock(b []byte) int {
	const reach = 128
	b = b[:min(len(b), reach)]
	for i := 1; ; {
		n := bytes.IndexByte(b[min(i+1, len(b)):], ':')
		if n < 0 {
			return -1
		}
		if i += 1 + n; isDigit(b[i-1]) && isDigit(at(b, i+1)) && isDigit(at(b, i+2)) && !isDigit(at(b, i+3)) {
			start := i - 1
			if isDigit(b[start-1]) {
				start--
			}
			if start > 0 && strings.IndexByte(" T_-:", b[start-1]) >= 0 {
				return start
			}
		}
	}
}

// readDateBefore reads the date of a clock that does not open its line, and sets
// BadTime if there seems to be one that cannot be read.
func (p *parser) readDateBefore(b []byte, clock int) {
	const longestDate = 32
	for i := max(0, clock-longestDate); i < clock; i++ {
		if i > 0 && (isLetter(b[i-1]) || isDigit(b[i-1]) || b[i-1] >= 0x80) {
			continue
		}
		s, _, ok := timestamp.Scan(b[i:])
		if !ok {
			s, _, ok = timestamp.ScanClassic(b[i:])
		}
		if ok && s.HasClock {
			p.setTime(p.resolve(s))
			return
		}
	}
	before := b[max(0, clock-len("30 September ")):clock]
	p.BadTime = b[clock-1] != ':' && bytes.ContainsAny(before, "0123456789") && bytes.Count(before, []byte(".")) < 3
}
