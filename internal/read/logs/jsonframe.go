package logs

import (
	"bytes"
	"strings"
)

// jsonState is where the stream stands in a JSON document of many records.
type jsonState struct {
	open    []byte // the brackets of the envelopes and arrays that it is inside
	started bool   // a record has been seen
	packed  bool   // records share lines, so a line is not a record
	// eventStart is how the latest event began, up to its first value. Another object
	// that begins so is not examined for being an envelope.
	eventStart string
}

// frameJSON handles arrays, envelopes, and objects that are not one to a line. It
// returns false if the window does not start with such a thing.
func (s *Splitter) frameJSON(c *Chunk, w []byte, start int) bool {
	j, b := &s.json, w[start:]
	if b[0] == '[' {
		return opensRecords(b) && s.enter(w, start)
	}
	line := firstLine(b)
	isLine := j.started && !j.packed && bytes.HasSuffix(line, []byte("}"))
	if (!isLine || !j.startsAsEvent(b) && bytes.IndexByte(line, '[') >= 0) && (j.isEnvelope(b) || startsWithRecords(b)) {
		return s.enter(w, start)
	}
	if isLine || hasPrefix(b, `{"log":"`) && bytes.HasSuffix(line, []byte("}")) && objectExtent(b) == len(line) {
		return false
	}
	n := objectExtent(b)
	next := at(bytes.TrimLeft(b[n:], " \t"), 0)
	if n == 0 || strings.IndexByte("{,\r\n\x00", next) < 0 {
		return false
	}
	j.started, j.packed = true, j.packed || next == '{' || next == ','
	s.take(c, w, start, start+n, true)
	if at(b, n) == ',' {
		s.skip(1)
	}
	return true
}

// enter passes the bracket at w[i], to read what it holds.
func (s *Splitter) enter(w []byte, i int) bool {
	if len(s.json.open) == maxDepth {
		s.json.open = s.json.open[:0]
		return false
	}
	s.json.open = append(s.json.open, w[i])
	s.skip(i + 1)
	return true
}

// frameInEnvelope takes the next member of an envelope, or the next element of an
// array. If the JSON is broken there, it returns false and the rest is read as lines.
func (s *Splitter) frameInEnvelope(c *Chunk, w []byte, start int) (ok bool) {
	j := &s.json
	switch inside := j.open[len(j.open)-1]; {
	case w[start] == ',':
		s.skip(start + 1)
		return true
	case w[start] == inside+2: // in ASCII, the bracket that closes it
		j.open = j.open[:len(j.open)-1]
		s.skip(start + 1)
		return true
	case inside == '{':
		ok = s.frameMember(w, start)
	default:
		ok = s.frameElement(c, w, start)
	}
	if !ok {
		j.open = j.open[:0]
	}
	return ok
}

// frameMember enters a member that holds records, and passes over any other.
func (s *Splitter) frameMember(w []byte, start int) bool {
	_, i := member(w, start)
	if i < 0 {
		return false
	}
	if opensRecords(w[i:]) || opensSentences(w[i:]) || at(w, i) == '{' && s.json.isEnvelope(w[i:]) {
		return s.enter(w, i)
	}
	n := valueExtent(w[i:])
	if n > 0 {
		s.skip(i + n)
	}
	return n > 0
}

func (s *Splitter) frameElement(c *Chunk, w []byte, start int) bool {
	b := w[start:]
	if next := at(b, pastSpace(b, 1)); b[0] == '{' && s.json.isEnvelope(b) || b[0] == '[' && (next == '{' || next == '[') {
		return s.enter(w, start)
	}
	switch n := valueExtent(b); {
	case n == 0 && b[0] == '{' && len(b) > MaxRecord:
		s.emit(c, b)
		s.skipObject()
	case n == 0:
		return false
	default:
		if s.take(c, w, start, start+n, true); b[0] != '{' {
			c.last().kind = element
		}
		s.json.started = true
	}
	return true
}

// member reads the name at b[i], and finds its value. That is at -1 if there is none.
func member(b []byte, i int) (name []byte, value int) {
	if at(b, i) != '"' {
		return nil, -1
	}
	end, _ := stringEnd(b, i+1)
	colon := pastSpace(b, end+1)
	if end < 0 || at(b, colon) != ':' {
		return nil, -1
	}
	return b[i+1 : end], pastSpace(b, colon+1)
}

// valueExtent returns the length of the JSON value that b starts with, or 0.
func valueExtent(b []byte) int {
	switch c := at(b, 0); {
	case c == '{' || c == '[':
		return objectExtent(b)
	case c == '"':
		if end, _ := stringEnd(b, 1); end > 0 && bytes.IndexByte(b[:end], '\n') < 0 {
			return end + 1
		}
	case c == '-' || isDigit(c) || hasPrefix(b, "true") || hasPrefix(b, "false") || hasPrefix(b, "null"), hasPrefix(b, "NaN"), hasPrefix(b, "Infinity"):
		if n := bytes.IndexAny(b, ",]} \t\r\n"); n > 0 && strings.IndexByte(",]}", at(b, pastSpace(b, n))) >= 0 {
			return n
		}
	}
	return 0
}

// objectExtent returns the length of the object or array that b starts with, or 0. It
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
