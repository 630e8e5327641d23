package spill

import (
	"bufio"
	"container/heap"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"sync"
)

// readMemory is shared out among the buffers of a Cursor.
const readMemory = 8 << 20

// A Cursor reads a Sorter's records in order.
type Cursor struct{ sources sources }

// A source is one sorted run, and the record that it has reached.
type source struct {
	record string
	next   func() (string, bool)
}

// Cursor starts a pass over the records. Nothing may be added from then on, and
// the Sorter and all its cursors are for one goroutine. Check [Sorter.Err] after
// the pass.
func (s *Sorter) Cursor() *Cursor {
	c := new(Cursor)
	add := func(next func() (string, bool)) {
		if record, ok := next(); ok {
			c.sources = append(c.sources, source{record, next})
		}
	}
	var sorting sync.WaitGroup
	onDisk := len(s.runs) > 0
	for _, w := range s.writers {
		sorting.Go(func() {
			if onDisk {
				w.spill()
				w.data, w.index = nil, nil
			}
			w.sort()
		})
	}
	sorting.Wait()
	for _, w := range s.writers {
		add(w.reader())
	}
	if s.Err() != nil { // the file may have holes
		return new(Cursor)
	}
	for _, run := range s.runs {
		buffer := min(64<<10, readMemory/len(s.runs))
		add(s.reader(bufio.NewReaderSize(io.NewSectionReader(run, 0, run.Size()), buffer)))
	}
	heap.Init(&c.sources)
	return c
}

func (w *Writer) reader() func() (string, bool) {
	rest := w.index
	return func() (string, bool) {
		if len(rest) == 0 {
			return "", false
		}
		e := rest[0]
		rest = rest[1:]
		return string(w.data[e.start:e.end]), true
	}
}

func (s *Sorter) reader(r io.Reader) func() (string, bool) {
	buf := make([]byte, 4)
	return func() (string, bool) {
		_, err := io.ReadFull(r, buf[:4])
		if errors.Is(err, io.EOF) {
			return "", false
		}
		if err == nil {
			buf = append(buf[:0], make([]byte, binary.BigEndian.Uint32(buf[:4]))...)
			_, err = io.ReadFull(r, buf)
		}
		if err != nil {
			s.fail(fmt.Errorf("read back a temporary file: %w", err))
		}
		return string(buf), err == nil
	}
}

// Peek returns the next record without passing it.
func (c *Cursor) Peek() (record string, ok bool) {
	if len(c.sources) == 0 {
		return "", false
	}
	return c.sources[0].record, true
}

// Next returns the next record, and passes it.
func (c *Cursor) Next() (record string, ok bool) {
	if record, ok = c.Peek(); !ok {
		return "", false
	}
	if following, more := c.sources[0].next(); more {
		c.sources[0].record = following
		heap.Fix(&c.sources, 0)
	} else {
		heap.Pop(&c.sources)
	}
	return record, true
}

type sources []source

func (s sources) Len() int           { return len(s) }
func (s sources) Less(i, j int) bool { return s[i].record < s[j].record }
func (s sources) Swap(i, j int)      { s[i], s[j] = s[j], s[i] }
func (s *sources) Push(x any)        { *s = append(*s, x.(source)) }

func (s *sources) Pop() any {
	last := (*s)[len(*s)-1]
	*s = (*s)[:len(*s)-1]
	return last
}
