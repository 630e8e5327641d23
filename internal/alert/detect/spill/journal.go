package spill

import (
	"cmp"
	"encoding/binary"
	"io"
	"slices"
)

// journalMemory is how much a Journal gathers before it writes.
const journalMemory = 1 << 20

// A Journal holds records of which few will be read again, so that a sort can carry
// their offsets in their place. It shares a Sorter's file, and is for one goroutine.
type Journal struct {
	sorter  *Sorter
	blocks  []block
	written int64
	pending []byte
}

// A block is a part of a Journal that is on disk.
type block struct {
	start int64 // in the journal
	place *io.SectionReader
}

// NewJournal returns an empty Journal, whose failures are reported by [Sorter.Err].
func (s *Sorter) NewJournal() *Journal { return &Journal{sorter: s} }

// Add copies a record, and returns its offset.
func (j *Journal) Add(record []byte) (offset int64) {
	if len(j.pending) >= journalMemory {
		place := j.sorter.store(int64(len(j.pending)), func(w io.Writer) error {
			_, err := w.Write(j.pending)
			return err
		})
		j.blocks = append(j.blocks, block{j.written, place})
		j.written, j.pending = j.written+int64(len(j.pending)), j.pending[:0]
	}
	offset = j.written + int64(len(j.pending))
	j.pending = append(binary.BigEndian.AppendUint32(j.pending, uint32(len(record))), record...)
	return offset
}

// At returns the record at an offset, or false if the Sorter has failed.
func (j *Journal) At(offset int64) (record string, ok bool) {
	if j.sorter.Err() != nil {
		return "", false
	}
	if offset >= j.written {
		rest := j.pending[offset-j.written:]
		return string(rest[4:][:binary.BigEndian.Uint32(rest)]), true
	}
	next, _ := slices.BinarySearchFunc(j.blocks, offset+1, func(b block, at int64) int { return cmp.Compare(b.start, at) })
	b := j.blocks[next-1]
	return j.sorter.reader(io.NewSectionReader(b.place, offset-b.start, b.place.Size()))()
}
