// Package program reads PE, ELF and Mach-O files, without running them, for
// signs of packing and for imports that are telling together. The three formats
// are reduced to one shape and judged by the same rules.
package program

import (
	"bytes"
	"context"
	"encoding/binary"
	"fmt"
	"io"

	"github.com/casebook/casebook/internal/base/text"
	"github.com/casebook/casebook/internal/file/sample/entropy"
	"github.com/casebook/casebook/internal/file/sample/ration"
	"github.com/casebook/casebook/internal/file/sample/trait"
)

const (
	maxSections = 96       // that are measured; Windows long loaded no more
	maxMeasured = 4 << 20  // bytes of each section
	maxTables   = 64 << 20 // bytes of headers and symbols
	maxImports  = 1 << 16
)

// An image is a program in any of the formats.
type image struct {
	trait.Program
	sections []section
	imports  []string
	// entry is the address at which it starts, or 0.
	entry uint64
	// end is the offset at which the headers say that the file ends.
	end int64
	// overlay is where Program.Overlay starts.
	overlay int64
	// others are the further programs of a universal binary.
	others []section
}

type section struct {
	name                 string
	offset, size         int64
	address, memory      uint64
	writable, executable bool
	entropy              float64
}

// Recognise reports whether head starts a program or a library.
func Recognise(_ string, head []byte) bool { return readerOf(head) != nil }

type reader func(*io.SectionReader) (*image, error)

func readerOf(head []byte) reader {
	if len(head) < 8 {
		return nil
	}
	switch magic := string(head[:4]); {
	case magic[:2] == "MZ" && bytes.IndexByte(head, 0) >= 0:
		return readPE
	case magic == "\x7fELF":
		return readELF
	case magic == "\xcf\xfa\xed\xfe", magic == "\xce\xfa\xed\xfe", magic == "\xfe\xed\xfa\xcf", magic == "\xfe\xed\xfa\xce":
		return readMachO
	// A Java class has the same magic, and then a version of 45 or more.
	case magic == "\xca\xfe\xba\xbe" && binary.BigEndian.Uint32(head[4:]) < 45:
		return readUniversal
	}
	return nil
}

// Analyse judges a program, and describes it unless its headers are unreadable.
// Its overlay, and the further programs of a universal binary, go to p.Nested.
func Analyse(ctx context.Context, p trait.Part) (trait.Notes, *trait.Program) {
	head := make([]byte, 1024)
	n, _ := p.Content.ReadAt(head, 0) // a short head is not recognised
	read := readerOf(head[:n])
	if read == nil {
		return gap(p, "it is not a PE, ELF or Mach-O file"), nil
	}
	size := p.Content.Size()
	img, err := read(io.NewSectionReader(&ration.Reader{From: p.Content, Left: maxTables}, 0, size))
	if err != nil {
		return gap(p, fmt.Sprintf("the program's headers are cut off, damaged or of an unknown kind (%v)", err)), nil
	}
	img.Imports = len(img.imports)
	notes := img.measure(ctx, p)
	notes.Traits = append(img.packing(p.Place, head[:n]), img.abilities(p.Place)...)
	if img.end > size {
		notes.Add(gap(p, fmt.Sprintf("the program is cut off: its headers describe %d bytes and it has %d", img.end, size)))
	}
	if img.Overlay > 0 {
		p.Nested(Overlay, io.NewSectionReader(p.Content, img.overlay, img.Overlay))
	}
	for _, other := range img.others {
		p.Nested(other.name, io.NewSectionReader(p.Content, other.offset, other.size))
	}
	return notes, &img.Program
}

// Overlay is the name under which a program's overlay is nested.
const Overlay = "overlay"

func (img *image) measure(ctx context.Context, p trait.Part) (notes trait.Notes) {
	for i := range img.sections {
		s := &img.sections[i]
		if s.size > 0 {
			img.end = max(img.end, s.offset+s.size)
		}
		if i >= maxSections || ctx.Err() != nil {
			notes = gap(p, fmt.Sprintf("only the first %d of its %d sections were measured", min(i, maxSections), len(img.sections)))
			continue
		}
		var meter entropy.Meter
		_, _ = io.Copy(&meter, io.NewSectionReader(p.Content, s.offset, min(s.size, maxMeasured))) // what is missing shows in end
		s.entropy = meter.Bits()
		s.name = text.Clip(text.Line(s.name), 32)
		img.Sections = append(img.Sections, trait.Section{Name: s.name, Size: s.size, Entropy: s.entropy, Access: s.access()})
	}
	return notes
}

func (s section) access() string {
	access := []byte("r--")
	if s.writable {
		access[1] = 'w'
	}
	if s.executable {
		access[2] = 'x'
	}
	return string(access)
}

func gap(p trait.Part, reason string) trait.Notes {
	return trait.Notes{Gaps: []trait.Gap{{Place: p.Place, Reason: reason}}}
}
