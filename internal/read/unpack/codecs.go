package unpack

import (
	"bytes"
	"compress/bzip2"
	"io"
	"time"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"
	"github.com/mikelolasagasti/xz"
)

type codec struct {
	name string
	open func(io.Reader) (r io.ReadCloser, modTime time.Time, err error)
}

// codecOf returns nil if head does not start a compressed stream.
func codecOf(head []byte) *codec {
	starts := func(magic string) bool { return bytes.HasPrefix(head, []byte(magic)) }
	switch {
	case starts("\x1f\x8b"):
		return &codec{"gzip", openGzip}
	case starts("BZh") && len(head) >= 10 && (string(head[4:10]) == "1AY&SY" || string(head[4:10]) == "\x17rE8P\x90"):
		return &codec{"bzip2", openBzip2}
	case starts("\xfd7zXZ\x00"):
		return &codec{"xz", openXZ}
	case starts("\x28\xb5\x2f\xfd"), starts("\x50\x2a\x4d\x18"):
		return &codec{"zstd", openZstd}
	}
	return nil
}

func openGzip(r io.Reader) (io.ReadCloser, time.Time, error) {
	z, err := gzip.NewReader(r)
	if err != nil || z.ModTime.Unix() <= 0 {
		return z, time.Time{}, err
	}
	return z, z.ModTime, nil
}

func openBzip2(r io.Reader) (io.ReadCloser, time.Time, error) {
	return io.NopCloser(bzip2.NewReader(r)), time.Time{}, nil
}

func openXZ(r io.Reader) (io.ReadCloser, time.Time, error) {
	z, err := xz.NewReader(r, MaxWindow)
	return io.NopCloser(z), time.Time{}, err
}

func openZstd(r io.Reader) (io.ReadCloser, time.Time, error) {
	z, err := zstd.NewReader(r, zstd.WithDecoderConcurrency(1), zstd.WithDecoderMaxWindow(MaxWindow))
	if err != nil {
		return nil, time.Time{}, err
	}
	return z.IOReadCloser(), time.Time{}, nil
}
