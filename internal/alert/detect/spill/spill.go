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
	head0, head1, head2 uint64 // no array, which would not be passed in registers
	start, end          uint32
}

const entryBytes = 32

// idle keeps the Writers of small sorts, since a case may have thousands of files.
var idle = sync.Pool{New: func() any { return new(Writer) }}

const smallSort = 1 << 20

// NewWriter returns a Writer that holds about limit bytes in memory.
func (s *Sorter) NewWriter(limit int) *Writer {
	s.mu.Lock()
	defer s.mu.Unlock()
	w := idle.Get().(*Writer)
	w.sorter, w.limit, w.data, w.index = s, limit, w.data[:0], w.index[:0]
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
	order := binary.BigEndian
	e := entry{order.Uint64(head[:]), order.Uint64(head[8:]), order.Uint64(head[16:]), uint32(len(w.data)), uint32(len(w.data) + len(record))}
	w.data, w.index = append(w.data, record...), append(w.index, e)
}

func (w *Writer) sort() {
	slices.SortFunc(w.index, func(a, b entry) int {
		switch {
		case a.head0 != b.head0:
			return cmp.Compare(a.head0, b.head0)
		case a.head1 != b.head1:
			return cmp.Compare(a.head1, b.head1)
		case a.head2 != b.head2:
			return cmp.Compare(a.head2, b.head2)
		}
		return bytes.Compare(w.data[a.start:a.end], w.data[b.start:b.end])
	})
}

func (w *Writer) spill() {
	if len(w.index) == 0 {
		return
	}
	w.sort()
	s := w.sorter
	run := s.store(int64(len(w.data)+4*len(w.index)), w.writeRun)
	s.mu.Lock()
	defer s.mu.Unlock()
	s.runs = append(s.runs, run)
	w.data, w.index = w.data[:0], w.index[:0]
}

// writeRun writes each record after its length.
func (w *Writer) writeRun(place io.Writer) error {
	out := bufio.NewWriterSize(place, 64<<10)
	for _, e := range w.index {
		// A bufio.Writer keeps its first error for Flush.
		_, _ = out.Write(binary.BigEndian.AppendUint32(out.AvailableBuffer(), e.end-e.start))
		_, _ = out.Write(w.data[e.start:e.end])
	}
	return out.Flush()
}

// store has write fill a new part of the file, and returns that part. After a failure,
// which it notes, the part must not be read.
func (s *Sorter) store(size int64, write func(io.Writer) error) *io.SectionReader {
	file, start, err := s.reserve(size)
	if err == nil {
		err = write(io.NewOffsetWriter(file, start))
	}
	if err != nil {
		s.fail(fmt.Errorf("sort in a temporary file: %w; free some space, or name another temporary folder", err))
	}
	return io.NewSectionReader(file, start, size)
}

// reserve sets aside a part of the file, so that writers need not wait for each other.
func (s *Sorter) reserve(size int64) (file *os.File, start int64, err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.file == nil {
		if s.file, err = os.CreateTemp("", "casebook-sort-*"); err != nil {
			return nil, 0, err
		}
		// Where an open file can be unlinked, not even a crash leaves it behind.
		_ = os.Remove(s.file.Name())
	}
	s.size += size
	return s.file, s.size - size, nil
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

// Close removes the temporary file. The Writers and cursors must not be used again.
func (s *Sorter) Close() {
	if s.file != nil {
		_ = s.file.Close() // nothing in it is wanted any more
		_ = os.Remove(s.file.Name())
	}
	for _, w := range s.writers {
		if w.sorter = nil; cap(w.data) <= smallSort {
			idle.Put(w)
		}
	}
	s.writers, s.runs, s.file = nil, nil, nil
}
