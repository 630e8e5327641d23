// Package evtx converts a binary Windows event log to the XML that Windows
// itself exports, one event a line. It reads the file once, in order, and
// trusts no size, count or offset in it. The libraries for EVTX need to seek,
// which a compressed file or a pipe cannot.
package evtx

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
)

// Magic starts every EVTX file.
const Magic = "ElfFile\x00"

const (
	fileHeaderSize   = 4096
	chunkSize        = 64 << 10
	chunkHeaderSize  = 512
	recordHeaderSize = 24
	chunkMagic       = "ElfChnk\x00"
	recordMagic      = "**\x00\x00"

	// chunkBudget bounds the tokens and bytes rendered from one chunk, since
	// templates that nest can expand without end.
	chunkBudget = 8 << 20
)

// NewReader returns the events of the EVTX file r in stored order. It goes by
// the chunks and not by the file's header, which is out of date in a log that
// was copied while open. Damaged parts are passed over, and reported by an
// error in place of io.EOF.
func NewReader(r io.Reader) *Reader {
	return &Reader{file: r, buf: make([]byte, chunkSize)}
}

// A DamageError ends the events of a file of which some places could not be read.
type DamageError struct {
	first  int64
	places int
	// Slight is true if the file was read to its end, and nearly all its chunks are
	// whole. That is usual in a log that was copied while open.
	Slight bool
}

func (e *DamageError) Error() string {
	return fmt.Sprintf("EVTX file is cut short or damaged at byte %d (places passed over: %d); export it again with wevtutil epl", e.first, e.places)
}

// A Reader gives the events of one file.
type Reader struct {
	file    io.Reader
	buf     []byte
	offset  int64 // of the next chunk
	pending []byte
	xml     renderer
	faults  int
	short   bool  // it ends inside a chunk
	first   int64 // the offset of the first fault
	err     error
}

// Next returns the lines of one or more events, which last until the next call.
func (r *Reader) Next() ([]byte, error) {
	for len(r.pending) == 0 {
		if errors.Is(r.err, io.EOF) && r.faults > 0 {
			const fewTorn = 4 // whole chunks for each torn one
			return nil, &DamageError{r.first, r.faults, !r.short && int64(r.faults)*fewTorn <= r.offset/chunkSize}
		}
		if r.err != nil {
			return nil, r.err
		}
		r.advance()
	}
	lines := r.pending
	r.pending = nil
	return lines, nil
}

func (r *Reader) advance() {
	block := r.buf
	if r.offset == 0 {
		block = block[:fileHeaderSize]
	}
	n, err := io.ReadFull(r.file, block)
	if r.err = err; err == io.ErrUnexpectedEOF {
		r.err, r.short = io.EOF, true
		r.fault(n)
	}
	switch block = block[:n]; {
	case r.offset == 0:
		if !bytes.HasPrefix(block, []byte(Magic)) {
			r.fault(0)
		}
	case n >= chunkHeaderSize && bytes.HasPrefix(block, []byte(chunkMagic)):
		r.render(block)
	case bytes.Contains(block, []byte(recordMagic)):
		r.fault(0) // records under a broken header; an unused chunk has none
	}
	r.offset += int64(n)
}

func (r *Reader) render(chunk []byte) {
	r.xml = renderer{chunk: chunk, out: r.xml.out[:0], values: r.xml.values[:0], draft: r.xml.draft, templates: make(map[int]*template), budget: chunkBudget}
	end := int(min(binary.LittleEndian.Uint32(chunk[48:]), uint32(len(chunk))))
	for pos := chunkHeaderSize; pos+recordHeaderSize < end; {
		size := int(binary.LittleEndian.Uint32(chunk[pos+4:]))
		// A record ends with its size again. Past a torn one the chunk holds
		// other records' leftovers, whose templates are no longer there.
		if string(chunk[pos:pos+4]) != recordMagic || size <= recordHeaderSize || size > len(chunk)-pos ||
			!bytes.Equal(chunk[pos+4:pos+8], chunk[pos+size-4:pos+size]) {
			r.fault(pos)
			break
		}
		if !r.xml.record(pos+recordHeaderSize, pos+size) {
			r.fault(pos)
		}
		pos += size
	}
	r.pending = r.xml.out
}

func (r *Reader) fault(pos int) {
	if r.faults++; r.faults == 1 {
		r.first = r.offset + int64(pos)
	}
}
