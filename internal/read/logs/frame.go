package logs

import "bytes"

// frame takes one thing from the window: a record, which it adds to c, or
// something that lies between records.
func (s *Splitter) frame(c *Chunk) {
	w := s.window.Bytes()
	w = w[:min(len(w), MaxRecord+2)]
	start := 0
	for start < len(w) && (w[start] == 0 || isSpace(w[start])) {
		start++
	}
	if start == len(w) {
		s.skip(start)
		return
	}
	// Indentation stays with its line: in a table it may be an empty cell.
	if start > 0 {
		if blank := len(bytes.TrimRight(w[:start], " \t")); blank > 0 {
			s.skip(blank)
			return
		}
	}
	if s.hasEventText && s.table == nil {
		if n, isRecord := eventTextExtent(w); n > 0 {
			if s.take(c, w, 0, n, isRecord); isRecord {
				c.last().kind = eventText
			}
			return
		}
	}
	switch first := w[start]; {
	case s.table != nil && s.table.format == CSV:
		s.frameRow(c, w)
		return
	case len(s.json.open) > 0:
		if s.frameInEnvelope(c, w, start) {
			return
		}
	case first == '{' || first == '[':
		if s.frameJSON(c, w, start) {
			return
		}
	case (first == '-' || first == '+') && at(w, start+1) == ' ' && opensEvent(w[start+2:]):
		s.skip(start + 2) // the mark of an element that folds, copied from Event Viewer
		return
	case first == '-' && string(bytes.TrimSpace(firstLine(w))) == "----", first == 't' && hasPrefix(w, "time->"):
		s.skip(len(firstLine(w))) // between the events of ausearch
		return
	case first == '<':
		if n, isEvent := xmlExtent(w[start:]); n > 0 {
			s.take(c, w, start, start+n, isEvent)
			return
		}
	case first == '#':
		if t, ok := s.table.directive(firstLine(w)); ok {
			s.table = t
			s.skip(len(firstLine(w)))
			return
		}
	}
	s.frameLine(c, w)
}

func firstLine(w []byte) []byte {
	if i := bytes.IndexByte(w, '\n'); i >= 0 {
		w = w[:i]
	}
	for len(w) > 0 && w[len(w)-1] == '\r' {
		w = w[:len(w)-1]
	}
	return w
}

// maxRepeated bounds the line that each repetition copies.
const maxRepeated = 2048

// frameLine takes one line, and passes over whatever it has beyond MaxRecord.
func (s *Splitter) frameLine(c *Chunk, w []byte) {
	line := firstLine(w)
	s.calendar.see(line)
	if !s.joinPartial(c, line) {
		if s.emit(c, line); len(s.previous) > 0 && len(s.previous) <= maxRepeated && repetitions(line) > 0 {
			c.last().kind, c.last().repeated = repetition, bytes.Clone(s.previous)
		} else {
			s.previous = c.data[len(c.data)-1-min(len(line), MaxRecord) : len(c.data)-1]
		}
		if s.hasAudit || hasPrefix(line, "type=") || hasPrefix(line, "node=") {
			c.last().audit = s.audit.join(line, w[len(line):])
		}
	}
	for {
		if at(w, len(line)) == '\n' {
			s.window.Next(len(line) + 1)
			s.line++
			return
		}
		if i := bytes.IndexByte(w, '\n'); i >= 0 {
			s.skip(i + 1)
			return
		}
		s.window.Next(len(w))
		if w, line = s.fill(), nil; len(w) == 0 {
			return
		}
	}
}

// take consumes w up to end, and keeps w[start:end] if it is a record.
func (s *Splitter) take(c *Chunk, w []byte, start, end int, isRecord bool) {
	if isRecord {
		s.emit(c, w[start:end])
	}
	s.skip(end)
}

func (s *Splitter) skip(n int) {
	s.line += int64(bytes.Count(s.window.Next(n), []byte("\n")))
}

func (s *Splitter) emit(c *Chunk, record []byte) { s.emitAt(c, record, s.line) }

func (s *Splitter) emitAt(c *Chunk, record []byte, line int64) {
	s.last = max(line, s.last+1)
	c.data = append(append(c.data, record[:min(len(record), MaxRecord)]...), '\n')
	c.spans = append(c.spans, span{end: len(c.data) - 1, line: s.last, table: s.table, year: int32(s.calendar.year), cut: len(record) > MaxRecord})
}

func (c *Chunk) last() *span { return &c.spans[len(c.spans)-1] }

// xmlExtent returns the length of the Event element, or of the wrapping around
// such elements, that b starts with, or 0.
func xmlExtent(b []byte) (n int, isEvent bool) {
	if hasPrefix(b, "<?xml") || hasPrefix(b, "<Events") || hasPrefix(b, "</Events>") {
		return bytes.IndexByte(b[:min(len(b), 256)], '>') + 1, false
	}
	if !opensEvent(b) {
		return 0, false
	}
	for i := len("<Event"); ; i++ {
		next := bytes.IndexByte(b[i:], '<')
		if next < 0 {
			return 0, false
		}
		if i += next; hasPrefix(b[i:], "</Event>") {
			return i + len("</Event>"), true
		} else if opensEvent(b[i:]) {
			return 0, false
		}
	}
}

func opensEvent(b []byte) bool {
	return hasPrefix(b, "<Event") && (isSpace(at(b, 6)) || at(b, 6) == '>')
}
