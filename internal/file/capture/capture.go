// Package capture reads a pcap or pcapng file and says whom it shows a machine
// talking to: DNS, HTTP, the names in TLS, and connections that keep time.
//
// It reads one packet at a time, and memory is bounded. What a system does by
// itself (updates, the time, finding its neighbours) weighs nothing and yields
// no indicator. What is cut off, damaged or past a limit is a [trait.Gap], beside
// the notes on what came before it.
package capture

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/casebook/casebook/internal/file/notebook"
	"github.com/casebook/casebook/internal/file/sample/trait"
)

const magicLength = 12

// Recognise reports whether a file that begins with head is a capture.
func Recognise(head []byte) bool {
	if len(head) < magicLength {
		return false
	}
	classic := []string{"\xd4\xc3\xb2\xa1\x02\x00", "\x4d\x3c\xb2\xa1\x02\x00", "\xa1\xb2\xc3\xd4\x00\x02", "\xa1\xb2\x3c\x4d\x00\x02"}
	return slices.Contains(classic, string(head[:6])) || sectionOrder(head) != nil
}

// Analyse reads the capture that the notes call name. It fails only if r does,
// ctx ends, or r is no capture. A place such as "name#12" is a packet's number,
// as Wireshark counts them.
func Analyse(ctx context.Context, name string, r io.Reader) (trait.Notes, error) {
	source := &source{ctx: ctx, Reader: r}
	buffered := bufio.NewReaderSize(source, 64<<10)
	head, _ := buffered.Peek(magicLength) // source keeps the error
	t := newTraffic(name, notebook.For(name))
	if Recognise(head) {
		t.noteEnd(readFrames(buffered, t.add))
	} else if source.err == nil {
		return trait.Notes{}, fmt.Errorf("%s is not a pcap or pcapng file; if it is compressed, unpack it first", name)
	}
	if source.err != nil {
		return trait.Notes{}, fmt.Errorf("read %s: %w", name, source.err)
	}
	t.note()
	return t.book.Notes(), nil
}

func (t *traffic) noteEnd(err error) {
	switch {
	case errors.Is(err, io.ErrUnexpectedEOF):
		t.book.Gap("", "the capture is cut off after packet %d", t.packets)
	case err != nil:
		t.book.Gap("", "the capture is damaged after packet %d (%v)", t.packets, err)
	}
}

// A source keeps a failure to read apart from a fault in what was read.
type source struct {
	io.Reader
	ctx context.Context
	err error
}

func (s *source) Read(p []byte) (int, error) {
	if err := s.ctx.Err(); err != nil {
		s.err = err
		return 0, err
	}
	n, err := s.Reader.Read(p)
	if err != nil && !errors.Is(err, io.EOF) && !errors.Is(err, io.ErrUnexpectedEOF) {
		s.err = err
	}
	return n, err
}
