package archive

import (
	"compress/bzip2"
	"io"

	"github.com/klauspost/compress/flate"
	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"
	"github.com/mikelolasagasti/xz"
)

const xzMagic = "\xfd7zXZ\x00"

// maxWindow is the most history that a stream may ask for.
const maxWindow = 64 << 20

type codec func(io.Reader) (io.ReadCloser, error)

// codecOf returns nil if head does not start a compressed stream.
func codecOf(head []byte) codec {
	switch {
	case starts(head, "\x1f\x8b\x08"):
		return gunzip
	case starts(head, "BZh") && len(head) > 4 && starts(head[4:], "1AY&SY"):
		return bunzip
	case starts(head, xzMagic):
		return unxz
	case starts(head, "\x28\xb5\x2f\xfd"):
		return unzstd
	}
	return nil
}

// zipCodec returns nil for a compression method that is not supported.
func zipCodec(method uint16, size int64) codec {
	return map[uint16]codec{0: stored, 8: inflate, 12: bunzip, 14: zipLZMA(size), 93: unzstd, 95: unxz}[method]
}

// zipLZMA reads a stream that follows a version, a length and its five properties.
func zipLZMA(size int64) codec {
	return func(packed io.Reader) (io.ReadCloser, error) {
		var header [9]byte
		if _, err := io.ReadFull(packed, header[:]); err != nil {
			return nil, err
		}
		r, err := unlzma(&coder{properties: header[4:], size: size}, packed)
		return io.NopCloser(r), err
	}
}

func stored(r io.Reader) (io.ReadCloser, error)  { return io.NopCloser(r), nil }
func inflate(r io.Reader) (io.ReadCloser, error) { return flate.NewReader(r), nil }
func gunzip(r io.Reader) (io.ReadCloser, error)  { return gzip.NewReader(r) }
func bunzip(r io.Reader) (io.ReadCloser, error)  { return stored(bzip2.NewReader(r)) }

func unxz(r io.Reader) (io.ReadCloser, error) {
	z, err := xz.NewReader(r, maxWindow)
	return io.NopCloser(z), err
}

func unzstd(r io.Reader) (io.ReadCloser, error) {
	z, err := zstd.NewReader(r, zstd.WithDecoderConcurrency(1), zstd.WithDecoderMaxWindow(maxWindow))
	if err != nil {
		return nil, err
	}
	return z.IOReadCloser(), nil
}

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
