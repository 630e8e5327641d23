package archive

import (
	"io"

	"github.com/casebook/casebook/internal/read/unpack"
)

const xzMagic = "\xfd7zXZ\x00"

// zipCodec returns nil for a compression method that is not supported.
func zipCodec(method uint16, size int64) unpack.Codec {
	return map[uint16]unpack.Codec{0: stored, 8: unpack.Deflate, 12: unpack.Bzip2, 14: zipLZMA(size), 93: unpack.Zstd, 95: unpack.XZ}[method]
}

// zipLZMA reads a stream that follows a version, a length and its five properties.
func zipLZMA(size int64) unpack.Codec {
	return func(packed io.Reader) (io.ReadCloser, error) {
		var header [9]byte
		if _, err := io.ReadFull(packed, header[:]); err != nil {
			return nil, err
		}
		r, err := unlzma(&coder{properties: header[4:], size: size}, packed)
		return io.NopCloser(r), err
	}
}

func stored(r io.Reader) (io.ReadCloser, error) { return io.NopCloser(r), nil }

// limited fails once too much has been read, and repeats its first error,
// which a look ahead would otherwise swallow.
type limited struct {
	r    io.Reader
	left int64
	err  error
}

func (l *limited) Read(p []byte) (n int, _ error) {
	if l.err == nil {
		n, l.err = l.r.Read(p)
		if l.left -= int64(n); l.left < 0 {
			l.err = errBomb
		}
	}
	return n, l.err
}
