package logs

import (
	"bytes"
	"strings"
)

// jsonState is where the stream stands in a JSON document of many records.
type jsonState struct {
	inArray bool
	wrapped bool // the array is the first member of an object
	started bool // a record has been seen
	packed  bool // records share lines, so a line is not a record
}

// frameJSON handles arrays and objects that are not one to a line. It returns
// false if the window does not start with such a thing.
func (s *Splitter) frameJSON(c *Chunk, w []byte, start int) bool {
	j, b := &s.json, w[start:]
	if j.inArray && b[0] != '{' {
		n := 1
		if j.inArray = b[0] == ','; b[0] != ',' && b[0] != ']' {
			return false
		}
		if end := pastSpace(b, 1); b[0] == ']' && j.wrapped && at(b, end) == '}' {
			n = end + 1
		}
		s.skip(start + n)
		return true
	}
	if n := arrayStart(b); n > 0 && !j.inArray {
		j.inArray, j.wrapped = true, b[0] == '{'
		s.skip(start + n)
		return true
	}
	if b[0] != '{' || j.started && !j.inArray && !j.packed && bytes.HasSuffix(firstLine(b), []byte("}")) {
		return false
	}
	n := objectExtent(b)
	if n == 0 && len(b) > MaxRecord && j.inArray {
		s.emit(c, b)
		s.skipObject()
		return true
	}
	next := at(bytes.TrimLeft(b[n:], " \t"), 0)
	if n == 0 || !j.inArray && strings.IndexByte("{,\r\n\x00", next) < 0 {
		return false
	}
	j.started, j.packed = true, j.packed || next == '{' || next == ',' && !j.inArray
	s.take(c, w, start, start+n, true)
	if at(b, n) == ',' {
		s.skip(1)
	}
	return true
}

// arrayStart returns the length of what opens an array of records, or 0.
func arrayStart(b []byte) int {
	i := 0
	if b[0] == '{' {
		i = pastSpace(b, 1)
		key, _, _ := cut(b[min(i+1, len(b)):min(i+10, len(b))], `"`)
		switch string(key) {
		case "Records", "records", "Events", "events", "Findings", "findings", "alerts", "results", "value":
		default:
			return 0
		}
		if i = pastSpace(b, i+len(key)+2); at(b, i) != ':' {
			return 0
		}
		i = pastSpace(b, i+1)
	}
	if at(b, i) != '[' {
		return 0
	}
	first := pastSpace(b, i+1)
	if at(b, first) == '{' || at(b, first) == ']' && strings.IndexByte("}\r\n\x00", at(b, first+1)) >= 0 {
		return i + 1
	}
	return 0
}

// objectExtent returns the length of the object that b starts with, or 0. It
// gives up at the first sign that the object was cut short, so that a broken
// record does not swallow the next.
func objectExtent(b []byte) int {
	depth, previous := 0, byte(':')
	for i := 0; i < len(b); i++ {
		c := b[i]
		switch {
		case c <= ' ':
			continue
		case c == '"':
			end, _ := stringEnd(b, i+1)
			if end < 0 || bytes.IndexByte(b[i:end], '\n') >= 0 {
				return 0
			}
			i = end
		case c == '{' || c == '[':
			if depth++; depth > maxDepth || previous != ':' && previous != ',' && previous != '[' {
				return 0
			}
		case c == '}' || c == ']':
			if depth--; depth == 0 {
				return i + 1
			}
		}
		previous = c
	}
	return 0
}

// skipObject passes over an object of any size, or up to a line break in one of
// its strings.
func (s *Splitter) skipObject() {
	depth, inString, escaped := 0, false, false
	for w := s.fill(); len(w) > 0; w = s.fill() {
		for i, c := range w {
			switch {
			case escaped:
				escaped = false
			case inString:
				escaped, inString = c == '\\', c != '"'
			case c == '"':
				inString = true
			case c == '{':
				depth++
			case c == '}':
				depth--
			}
			if c == '}' && depth == 0 || c == '\n' && inString {
				s.skip(i + 1)
				return
			}
		}
		s.skip(len(w))
	}
}
