// Package cursor reads little-endian structures that may be cut off anywhere.
package cursor

import (
	"bytes"
	"encoding/binary"
)

// A Cursor reads on past the end of its data, and remembers that it did.
type Cursor struct {
	// Data is what has not been read yet.
	Data  []byte
	Short bool
}

// At returns a cursor at an offset in data.
func At(data []byte, offset int) *Cursor {
	c := &Cursor{Data: data}
	c.Take(offset)
	return c
}

// Take returns the next n bytes, or as many as there are.
func (c *Cursor) Take(n int) []byte {
	if n < 0 || n > len(c.Data) {
		n, c.Short = len(c.Data), true
	}
	taken := c.Data[:n]
	c.Data = c.Data[n:]
	return taken
}

// Number reads an unsigned number of up to four bytes.
func (c *Cursor) Number(size int) int {
	var b [4]byte
	copy(b[:], c.Take(size))
	return int(binary.LittleEndian.Uint32(b[:]))
}

// Counted reads a length of that size, and then as many bytes.
func (c *Cursor) Counted(size int) []byte { return c.Take(c.Number(size)) }

// Terminated reads a string and the zero that ends it.
func (c *Cursor) Terminated() string {
	s, rest, _ := bytes.Cut(c.Data, []byte{0})
	c.Data = rest
	return string(s)
}
