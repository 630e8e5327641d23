package logs

import (
	"bytes"
	"strings"

	"github.com/casebook/casebook/internal/read/timestamp"
)

// An envelope is an object that an API or an export puts round records. One rule
// finds them all: it holds an array of dated things, and is not itself an event.

// maxEnvelopeDepth is how far down an envelope may hold its records.
const maxEnvelopeDepth = 10

// An outline is what an object's members show, leaving aside those in its arrays.
type outline struct {
	dated     bool // it has a time
	described bool // it says what happened
	acted     bool // it names who acted, or has a log level
	holds     bool // one of its arrays starts with a record
}

func (o *outline) isEvent() bool { return o.acted || o.dated && o.described }

func (j *jsonState) startsAsEvent(b []byte) bool {
	return j.eventStart != "" && hasPrefix(b, j.eventStart)
}

// isEnvelope judges the object that b starts with, of which b may hold only the start.
func (j *jsonState) isEnvelope(b []byte) bool {
	if j.startsAsEvent(b) {
		return false
	}
	var o outline
	if o.read(b, 0, 0); o.isEvent() {
		_, value := member(b, pastSpace(b, 1))
		j.eventStart = string(b[:value])
	}
	return o.holds && !o.isEvent()
}

// read outlines the object at b[i]. It returns where that ends, or -1 if it is
// broken, runs past b, or has shown itself to be an event.
func (o *outline) read(b []byte, i, depth int) int {
	top := i == 0
	for i = pastSpace(b, i+1); at(b, i) != '}'; i = pastSpace(b, i) {
		name, value := member(b, i)
		if value < 0 || depth > maxEnvelopeDepth || o.isEvent() {
			return -1
		}
		if at(b, value) == '{' {
			i = o.read(b, value, depth+1)
		} else {
			o.holds = o.holds || at(b, value) == '[' && startsWithDated(b[value:], depth+1)
			n := valueExtent(b[value:])
			if i = value + n; n == 0 {
				return -1
			}
			o.note(name, b[value:i], top)
		}
		if i < 0 {
			return -1
		}
		if i = pastSpace(b, i); at(b, i) == ',' {
			i++
		}
	}
	return i + 1
}

func (o *outline) note(name, value []byte, top bool) {
	if value[0] == '[' {
		return
	}
	value = bytes.Trim(value, `"`)
	role := roleOf("", view(name))
	switch role {
	case roleSrc, roleUser:
		o.described, o.acted = true, o.acted || top
	case roleEvent, roleAction, roleOutcome, roleMessage, roleMethod, roleURI:
		o.described = true
	}
	var buf [32]byte
	folded := fold(buf[:], view(name))
	switch {
	case top && (string(folded) == "level" || string(folded) == "severity"):
		o.acted = true
	case role == roleTime || containsAny(folded, "time", "date") || bytes.HasSuffix(name, []byte("At")) || bytes.HasSuffix(name, []byte("_at")):
		o.dated = o.dated || isTime(value)
	case isLine(value):
		o.dated, o.described = true, true
	}
}

func isTime(b []byte) bool {
	_, n := digits(b)
	_, _, ok := timestamp.Scan(b)
	return ok || n >= 10 || contains(b, "/Date(")
}

// isLine tells a log's line from a bare time.
func isLine(b []byte) bool { return len(b) > 2*shortestLine && startsLine(b) }

// startsWithDated reports whether the first element of an array is an event, an
// envelope, a log's line, or a row that starts with a time.
func startsWithDated(b []byte, depth int) bool {
	b = b[pastSpace(b, 1):]
	switch at(b, 0) {
	case '{':
		var o outline
		o.read(b, 0, depth)
		return o.dated || o.holds || o.acted
	case '[':
		return depth < maxEnvelopeDepth && (isTime(bytes.TrimLeft(b[1:min(len(b), 128)], "\" \t\r\n")) || startsWithDated(b, depth+1))
	case '"':
		return isLine(b[1:max(1, valueExtent(b))])
	}
	return false
}

// opensRecords reports an array of objects, rows or lines, or an empty one.
func opensRecords(b []byte) bool {
	if at(b, 0) != '[' {
		return false
	}
	switch first := pastSpace(b, 1); at(b, first) {
	case '{':
		return true
	case ']':
		return strings.IndexByte("}\r\n\x00", at(b, first+1)) >= 0
	}
	return startsWithDated(b, 0) || at(b, pastSpace(b, 1)) == '[' && at(b, pastSpace(b, pastSpace(b, 1)+1)) == '{'
}

// opensSentences reports an array of texts that are too long to be the names of columns.
func opensSentences(b []byte) bool {
	if at(b, 0) != '[' {
		return false
	}
	first := b[pastSpace(b, 1):]
	first = first[:valueExtent(first)]
	return at(first, 0) == '"' && len(first) > shortestLine && bytes.Count(first, []byte(" ")) > 2
}

// startsWithRecords reports an object that is no event and has such an array as its
// first member. That is an envelope even if the records have no times.
func startsWithRecords(b []byte) bool {
	_, value := member(b, pastSpace(b, 1))
	if value < 0 || !opensRecords(b[value:]) {
		return false
	}
	var o outline
	o.read(b, 0, 0)
	return !o.isEvent() && !o.dated
}
