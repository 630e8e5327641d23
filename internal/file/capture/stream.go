package capture

import (
	"bytes"
	"encoding/binary"
)

const (
	// maxMessage is how much of the start of a message is put together.
	maxMessage  = 16<<10 + recordHeader
	maxBuffered = 16 << 20
)

// A stream is one direction of a TCP connection. Only the starts of messages
// are put together. One whose segments arrive out of order is a gap.
type stream struct {
	started bool
	next    uint32 // the sequence number after the furthest byte seen
	// hole is the latest run of bytes that was passed over, from its first to the one after it.
	hole    [2]uint32
	message []byte
	// read reports whether message was enough.
	read func(*traffic, *flow, []byte) bool
}

func (t *traffic) readSegment(fl *flow, up bool, p packet) {
	s := &fl.down
	if up {
		s = &fl.up
	}
	ahead := int32(p.sequence - s.next)
	switch {
	case !s.started:
		s.hole = [2]uint32{p.sequence - maxMessage, p.sequence}
	case ahead < 0:
		if p.sequence-s.hole[0] < s.hole[1]-s.hole[0] { // it is late, and not sent again
			if read := readerFor(fl, up, p.payload); read != nil && !read(t, fl, p.payload) {
				t.noteDisorder()
			}
		}
		return
	case ahead > 0:
		if s.hole = [2]uint32{s.next, p.sequence}; s.read != nil {
			t.noteDisorder()
		}
		t.release(s)
	}
	s.started, s.next = true, p.sequence+uint32(len(p.payload))
	if s.read == nil {
		if s.read = readerFor(fl, up, p.payload); s.read == nil {
			return
		}
	}
	more := p.payload[:min(len(p.payload), maxMessage-len(s.message))]
	s.message, t.buffered = append(s.message, more...), t.buffered+len(more)
	switch {
	case s.read(t, fl, s.message), len(s.message) == maxMessage:
	case t.clipped:
		t.noteClipped()
	case t.buffered > maxBuffered:
		t.book.Gap("", "too many messages were unfinished at once, and some were not read")
	default:
		return
	}
	t.release(s)
}

func (t *traffic) release(s *stream) {
	t.buffered -= len(s.message)
	s.message, s.read = nil, nil
}

func (t *traffic) noteDisorder() {
	t.book.Gap("", "segments are missing or out of order, so some names and requests were not read")
}

func (t *traffic) noteClipped() {
	t.book.Gap("", "packets were captured only in part, so some names and requests were not read; capture with a snap length of 0")
}

// readerFor goes by content, since a sample chooses its own ports.
func readerFor(fl *flow, up bool, start []byte) func(*traffic, *flow, []byte) bool {
	switch {
	case up && startsHello(start):
		return (*traffic).readHello
	case up && startsRequest(start):
		return (*traffic).readRequest
	case !up && fl.awaited != nil && bytes.HasPrefix(start, []byte("HTTP/1.")):
		return (*traffic).readResponse
	case fl.server.Port() == dnsPort:
		return (*traffic).readFramedDNS
	}
	return nil
}

func (t *traffic) readFramedDNS(fl *flow, message []byte) bool {
	if len(message) < 2 || len(message)-2 < int(binary.BigEndian.Uint16(message)) {
		return false
	}
	if t.readDNS(message[2:]) {
		fl.peer.via = viaDNS
	}
	return true
}
