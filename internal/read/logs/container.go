package logs

import (
	"bytes"
	"slices"

	"github.com/casebook/casebook/internal/read/timestamp"
)

// readDocker reads the fields of a line from Docker's json-file driver.
func readDocker(p *parser) {
	line := p.get("log")
	p.timeValue(p.get("time"))
	p.fields = slices.DeleteFunc(p.fields, func(f field) bool { return f.is("log") || f.is("time") })
	p.unwrap(line)
}

// readStamped reads a line that starts with a time: from a CRI runtime, from
// kubectl logs --timestamps, or from a program's own log. The last keeps its
// time even if the rest fits no format.
func readStamped(p *parser, b []byte) bool {
	body, bracketed := cutPrefix(b, "[")
	s, rest, ok := timestamp.Scan(body)
	if !ok || !s.HasClock {
		return false
	}
	p.setTime(p.resolve(s))
	if bracketed {
		rest, _ = cutPrefix(rest, "]")
	}
	rest, _ = cutPrefix(rest, ":")
	rest, _ = cutPrefix(rest, " ")
	switch {
	case (hasPrefix(rest, "stdout ") || hasPrefix(rest, "stderr ")) && (at(rest, 7) == 'F' || at(rest, 7) == 'P'):
		p.unwrap(rest[min(9, len(rest)):])
	case fromRuntime(s):
		p.unwrap(rest)
	default:
		p.try(skipSpace(rest), readJSON, readOpenVPN, readCEF, readLEEF, readAccess, readNetfilter, readASA, readKeyValue, readHeadless,
			readFastAlert, readLogged)
	}
	return true
}

// readPrefixed reads a line under the name that kubectl logs --prefix or docker
// compose logs puts before it.
func readPrefixed(p *parser, b []byte) bool {
	name, rest := word(b)
	if hasPrefix(name, "[pod/") {
		p.Host = bytes.Trim(name, "[]")
		p.unwrap(rest)
		return true
	}
	rest, ok := cutPrefix(rest, "| ")
	if !ok || !isLetter(at(name, 0)) || !isDigit(name[len(name)-1]) {
		return false
	}
	p.Host = name
	p.unwrap(rest)
	return true
}
