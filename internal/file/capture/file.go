package capture

import (
	"bufio"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"time"

	"github.com/gopacket/gopacket/layers"
	"github.com/gopacket/gopacket/pcapgo"
)

const (
	maxFrame      = 1 << 20
	maxInterfaces = 1024
)

// A frame is a packet as it was captured. Its data is good until the next.
type frame struct {
	link    layers.LinkType
	time    time.Time
	data    []byte
	clipped bool // by the snap length
}

// readFrames returns nil at a clean end.
func readFrames(r *bufio.Reader, each func(frame)) error {
	if head, _ := r.Peek(magicLength); sectionOrder(head) != nil {
		b := &blocks{source: r}
		err := readNextGeneration(b, each)
		if b.cut { // which the library tells in several ways
			return io.ErrUnexpectedEOF
		}
		return err
	}
	file, err := pcapgo.NewReader(r)
	if err != nil {
		return err
	}
	file.SetSnaplen(maxFrame)
	for {
		data, info, err := file.ZeroCopyReadPacketData()
		switch {
		case errors.Is(err, io.EOF) && info.CaptureLength > 0:
			return io.ErrUnexpectedEOF
		case errors.Is(err, io.EOF):
			return nil
		case err != nil:
			return err
		}
		each(frame{file.LinkType(), info.Timestamp, data, info.Length > len(data)})
	}
}

func readNextGeneration(r *blocks, each func(frame)) error {
	file, err := pcapgo.NewNgReader(r, pcapgo.NgReaderOptions{WantMixedLinkType: true})
	if err != nil {
		return err
	}
	for {
		data, info, err := file.ZeroCopyReadPacketData()
		if errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
		link, _ := info.AncillaryData[0].(layers.LinkType)
		each(frame{link, info.Timestamp, data, info.Length > len(data)})
	}
}

// sectionOrder returns the byte order that a pcapng section header declares,
// or nil if head is none.
func sectionOrder(head []byte) binary.ByteOrder {
	if len(head) < magicLength || string(head[:4]) != "\n\r\r\n" {
		return nil
	}
	switch string(head[8:12]) {
	case "\x4d\x3c\x2b\x1a":
		return binary.LittleEndian
	case "\x1a\x2b\x3c\x4d":
		return binary.BigEndian
	}
	return nil
}

// blocks passes on only the pcapng blocks that packets need, and none that is
// too long. The library would keep all the others in memory.
type blocks struct {
	source     *bufio.Reader
	order      binary.ByteOrder
	left       int // of the block being passed on
	interfaces int
	cut        bool
}

func (b *blocks) Read(p []byte) (int, error) {
	for b.left == 0 {
		if err := b.next(); err != nil {
			return 0, err
		}
	}
	n, err := b.source.Read(p[:min(len(p), b.left)])
	b.left -= n
	return n, b.midway(err)
}

func (b *blocks) next() error {
	const section, description, obsolete, simple, enhanced = 0x0a0d0d0a, 1, 2, 3, 6
	head, err := b.source.Peek(magicLength)
	if len(head) == 0 {
		return err
	} else if err != nil {
		return b.midway(err)
	}
	if order := sectionOrder(head); order != nil {
		b.order, b.interfaces = order, 0
	}
	kind, length := b.order.Uint32(head), int64(b.order.Uint32(head[4:]))
	needed := kind == section || kind == description || kind == obsolete || kind == simple || kind == enhanced
	if kind == description {
		b.interfaces++
	}
	switch {
	case length < magicLength || needed && length > maxFrame:
		return fmt.Errorf("a block claims %d bytes", length)
	case b.interfaces > maxInterfaces:
		return fmt.Errorf("it has more than %d interfaces", maxInterfaces)
	case needed:
		b.left = int(length)
		return nil
	}
	_, err = io.CopyN(io.Discard, b.source, length)
	return b.midway(err)
}

// midway takes note of an end that came inside a block.
func (b *blocks) midway(err error) error {
	b.cut = b.cut || errors.Is(err, io.EOF)
	return err
}
