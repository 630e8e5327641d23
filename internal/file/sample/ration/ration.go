// Package ration stops a parser from reading, and so holding, most of a huge file.
package ration

import (
	"bytes"
	"errors"
	"io"
)

// ErrSpent is what a [Reader] fails with.
var ErrSpent = errors.New("its tables are too big to hold in memory")

// ReadAll returns up to limit bytes. Where r knows its size they are held once,
// and not twice over as a buffer grows.
func ReadAll(r io.Reader, limit int64) ([]byte, error) {
	sized, ok := r.(interface{ Size() int64 })
	if !ok {
		return io.ReadAll(io.LimitReader(r, limit))
	}
	data := bytes.NewBuffer(make([]byte, 0, min(max(sized.Size(), 0), limit)+bytes.MinRead))
	_, err := data.ReadFrom(io.LimitReader(r, limit))
	return data.Bytes(), err
}

// A Reader serves Left bytes in all, from anywhere in From.
type Reader struct {
	From io.ReaderAt
	Left int64
}

// ReadAt is not safe for concurrent use.
func (r *Reader) ReadAt(p []byte, offset int64) (int, error) {
	if r.Left -= int64(len(p)); r.Left < 0 {
		return 0, ErrSpent
	}
	return r.From.ReadAt(p, offset)
}
