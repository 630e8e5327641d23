// Package spill sorts more byte strings than fit in memory.
//
// Each goroutine adds records through its own [Writer]. What outgrows a Writer's
// buffer goes to one temporary file, for the owner's eyes only, which is gone
// once the [Sorter] is closed. A small sort never touches the disk. It is our
// own so that many goroutines can add records without a channel or an allocation.
package spill

import (
	"bufio"
	"bytes"
	"cmp"
	"encoding/binary"
	"fmt"
	"io"
	"os"
	"slices"
	"sync"
)

// A Sorter orders records as [bytes.Compare] does. Its zero value is ready to use.
type Sorter struct {
	mu      sync.Mutex
	writers []*Writer
	file    *os.File
	size    int64
	runs    []*io.SectionReader
	err     error
}

// A Writer adds records to a Sorter. It is for one goroutine.
type Writer struct {
	sorter *Sorter
	limit  int
	data   []byte
	index  []entry
}

// An entry holds the start of its record, which settles most comparisons without
// a visit to memory that has left the cache.
type entry struct {
	head       [3]uint64
	start, end uint32
}

const entryBytes = 32

// NewWriter returns a Writer that holds about limit bytes in memory.
func (s *Sorter) NewWriter(limit int) *Writer {
	s.mu.Lock()
	defer s.mu.Unlock()
	w := &Writer{sorter: s, limit: limit}
	s.writers = append(s.writers, w)
	return w
}

// Add copies a record. A failure to store it is reported by [Sorter.Err].
func (w *Writer) Add(record []byte) {
	if len(w.data)+len(record)+entryBytes*len(w.index) > w.limit {
		w.spill()
	}
	if len(w.data)+len(record) > cap(w.data) && len(w.data) > w.limit/16 {
		w.data = append(make([]byte, 0, max(w.limit, len(w.data))), w.data...) // at once, to leave no garbage
	}
	var head [24]byte
	copy(head[:], record)
	e := entry{start: uint32(len(w.data)), end: uint32(len(w.data) + len(record))}
	for i := range e.head {
		e.head[i] = binary.BigEndian.Uint64(head[8*i:])
	}
	w.data, w.index = append(w.data, record...), append(w.index, e)
}

func (w *Writer) sort() {
	slices.SortFunc(w.index, func(a, b entry) int {
		for i := range a.head {
			if a.head[i] != b.head[i] {
				return cmp.Compare(a.head[i], b.head[i])
			}
		}
		return bytes.Compare(w.data[a.start:a.end], w.data[b.start:b.end])
	})
}

func (w *Writer) spill() {
	if len(w.index) == 0 {
		return
	}
	w.sort()
	if err := w.writeRun(); err != nil {
		w.sorter.fail(fmt.Errorf("sort in a temporary file: %w; free some space, or name another temporary folder", err))
	}
	w.data, w.index = w.data[:0], w.index[:0]
}

// writeRun writes each record after its length.
func (w *Writer) writeRun() error {
	place, err := w.sorter.reserve(int64(len(w.data) + 4*len(w.index)))
	if err != nil {
		return err
	}
	out := bufio.NewWriterSize(place, 64<<10)
	for _, e := range w.index {
		// A bufio.Writer keeps its first error for Flush.
		_, _ = out.Write(binary.BigEndian.AppendUint32(out.AvailableBuffer(), e.end-e.start))
		_, _ = out.Write(w.data[e.start:e.end])
	}
	return out.Flush()
}

// reserve sets aside a part of the file, so that writers need not wait for each other.
func (s *Sorter) reserve(size int64) (place io.Writer, err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.file == nil {
		if s.file, err = os.CreateTemp("", "casebook-sort-*"); err != nil {
			return nil, err
		}
		// Where an open file can be unlinked, not even a crash leaves it behind.
		_ = os.Remove(s.file.Name())
	}
	start := s.size
	s.runs, s.size = append(s.runs, io.NewSectionReader(s.file, start, size)), start+size
	return io.NewOffsetWriter(s.file, start), nil
}

func (s *Sorter) fail(err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.err = cmp.Or(s.err, err)
}

// Err returns the first failure to store or read records.
func (s *Sorter) Err() error {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.err
}

// Close removes the temporary file.
func (s *Sorter) Close() {
	if s.file != nil {
		_ = s.file.Close() // nothing in it is wanted any more
		_ = os.Remove(s.file.Name())
	}
	s.writers, s.runs, s.file = nil, nil, nil
}
