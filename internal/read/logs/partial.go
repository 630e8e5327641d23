package logs

import "bytes"

// partialLines holds the pieces of the lines that a container runtime has split, until
// their ends come. The pieces of stdout and stderr may alternate.
type partialLines struct {
	pending [2]struct {
		text []byte // the first piece with its prefix, and the others without
		line int64
	}
	// endsLines says that this Docker log ends each whole line with \n, as Docker does.
	endsLines bool
}

// A piece is one line of a runtime's log. Its text is line[start:end].
type piece struct {
	start, end int
	stream     int // 0 for stdout, and 1 for stderr
	final      bool
}

// cutPiece recognises "TIME stdout P text" of CRI, and {"log":"text","stream":"stdout"...} of Docker.
func (l *partialLines) cutPiece(line []byte) (p piece, ok bool) {
	const dockerStart, dockerStream, dockerBuffer = `{"log":"`, `","stream":"std`, 16 << 10
	var stream []byte
	switch {
	case at(line, 10) == 'T' && isDigit(line[0]):
		space := bytes.IndexByte(line[:min(len(line), 40)], ' ')
		rest, ok := cutPrefix(line[space+1:], "std")
		if flag := at(rest, len("out ")); !ok || flag != 'P' && flag != 'F' {
			return p, false
		}
		stream, p = rest, piece{start: min(space+len(" stdout P "), len(line)), end: len(line), final: rest[len("out ")] == 'F'}
	case hasPrefix(line, dockerStart):
		var text []byte
		if text, stream, ok = cutLast(line[len(dockerStart):], dockerStream); !ok {
			return p, false
		}
		p = piece{start: len(dockerStart), end: len(dockerStart) + len(text)}
		p.final = bytes.HasSuffix(text, []byte(`\n`)) || !l.endsLines && len(text) < dockerBuffer
	default:
		return p, false
	}
	if hasPrefix(stream, "err") {
		p.stream = 1
	}
	return p, true
}

// joinPartial takes a line if it is a piece of a longer one, and emits the whole
// with the last piece.
func (s *Splitter) joinPartial(c *Chunk, line []byte) bool {
	p, ok := s.partial.cutPiece(line)
	whole := &s.partial.pending[p.stream]
	switch {
	case !ok, p.final && len(whole.text) == 0:
		return false
	case len(whole.text) == 0:
		whole.text, whole.line = append(whole.text, line[:p.end]...), s.line
	case len(whole.text) <= MaxRecord:
		whole.text = append(whole.text, line[p.start:p.end]...)
	}
	if p.final {
		s.emitAt(c, append(whole.text, line[p.end:]...), whole.line)
		whole.text = whole.text[:0]
	}
	return true
}

// flushPartial emits the lines whose ends never came.
func (s *Splitter) flushPartial(c *Chunk) {
	for i := range s.partial.pending {
		if whole := &s.partial.pending[i]; len(whole.text) > 0 {
			if whole.text[0] == '{' {
				whole.text = append(whole.text, `","stream":""}`...)
			}
			s.emitAt(c, whole.text, whole.line)
			c.last().cut, whole.text = true, nil
		}
	}
}
