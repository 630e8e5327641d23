package unpack

import (
	"bytes"
	"errors"
	"fmt"
	"io"

	"github.com/klauspost/compress/zstd"
	"github.com/mikelolasagasti/xz"
)

// The limits on one file.
const (
	MaxDepth    = 6         // layers of compression and archiving
	MaxMembers  = 100_000   // in all its archives together
	MaxRatio    = 500       // bytes unpacked for each byte read, past FreeBytes
	FreeBytes   = 128 << 20 // bytes that may be unpacked at any ratio
	MaxInnerZip = 32 << 20  // bytes in a zip that is inside another layer
	MaxWindow   = 64 << 20  // bytes of history that xz or zstd may ask for
)

// minLine is the least that lines count for on average, since a search takes its
// time by the line: FreeBytes of one-letter lines would take minutes.
const minLine = 32

// ErrLimit is wrapped by the error for a file that passes a limit.
var ErrLimit = errors.New("over a limit")

// A meter compares what has been unpacked with what has been read so far, so
// that a bomb is stopped early however big its file is.
type meter struct {
	file                 io.ReaderAt
	size, read, unpacked int64
	tripped              *fault
}

func (m *meter) ReadAt(p []byte, offset int64) (int, error) {
	n, err := m.file.ReadAt(p, offset)
	m.read = min(m.read+int64(n), m.size) // members of a zip can overlap
	return n, err
}

func (m *meter) add(unpacked []byte) *fault {
	m.unpacked += int64(max(len(unpacked), minLine*bytes.Count(unpacked, []byte("\n")), minLine*bytes.Count(unpacked, []byte("\r"))))
	if m.tripped == nil && m.unpacked > FreeBytes+MaxRatio*m.read {
		m.tripped = &fault{error: fmt.Errorf("%w: expands to more than %d MiB and %d times its size, as a decompression bomb does; if you trust it, unpack it first",
			ErrLimit, FreeBytes>>20, MaxRatio)}
	}
	return m.tripped
}

// A fault is named by the layer that it arose in. It then passes through the
// layers inside that one, and is reported to the caller once.
type fault struct {
	error
	reported bool
}

func (f *fault) Unwrap() error { return f.error }

func damaged(kind string, err error) *fault {
	if f, ok := errors.AsType[*fault](err); ok {
		return f
	}
	if errors.Is(err, xz.ErrMemlimit) || errors.Is(err, zstd.ErrWindowSizeExceeded) {
		return &fault{error: fmt.Errorf("%w: the %s window is over %d MiB; unpack it first", ErrLimit, kind, MaxWindow>>20)}
	}
	return &fault{error: fmt.Errorf("%s data is cut short or damaged (%w); copy the file again", kind, err)}
}

// A layer is the output of one decompressor or archive member.
type layer struct {
	io.Reader
	kind  string
	meter *meter // nil if the layer cannot expand
	fault *fault
}

func (l *layer) Read(p []byte) (int, error) {
	n, err := l.Reader.Read(p)
	if err != nil && err != io.EOF {
		l.fault = damaged(l.kind, err)
	} else if l.meter != nil {
		l.fault = l.meter.add(p[:n])
	}
	if l.fault != nil {
		return n, l.fault
	}
	return n, err
}

// sticky repeats a reader's first error, which bufio.Reader.Peek would swallow.
type sticky struct {
	io.Reader
	err error
}

func (s *sticky) Read(p []byte) (n int, _ error) {
	if s.err == nil {
		n, s.err = s.Reader.Read(p)
	}
	return n, s.err
}

// A faultReporter notes each fault that reaches the caller.
type faultReporter struct{ io.Reader }

func (t faultReporter) Read(p []byte) (int, error) {
	n, err := t.Reader.Read(p)
	if f, ok := errors.AsType[*fault](err); ok {
		f.reported = true
	}
	return n, err
}
