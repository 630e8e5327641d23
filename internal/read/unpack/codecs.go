package unpack

import (
	"bytes"
	"compress/bzip2"
	"io"
	"path"
	"slices"
	"strings"

	"github.com/klauspost/compress/flate"
	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"
	"github.com/mikelolasagasti/xz"
)

// A Codec decompresses a stream. It bounds its memory, but not its output.
type Codec func(io.Reader) (io.ReadCloser, error)

// Detect returns the name and codec of the compression that head starts with,
// or a nil codec if there is none.
func Detect(head []byte) (string, Codec) {
	starts := func(magic string) bool { return bytes.HasPrefix(head, []byte(magic)) }
	switch {
	case starts("\x1f\x8b"):
		return "gzip", Gzip
	case starts("BZh") && len(head) >= 10 && (string(head[4:10]) == "1AY&SY" || string(head[4:10]) == "\x17rE8P\x90"):
		return "bzip2", Bzip2
	case starts("\xfd7zXZ\x00"):
		return "xz", XZ
	case starts("\x28\xb5\x2f\xfd"), starts("\x50\x2a\x4d\x18"):
		return "zstd", Zstd
	}
	return "", nil
}

// Gzip is the [Codec] of RFC 1952.
func Gzip(r io.Reader) (io.ReadCloser, error) { return gzip.NewReader(r) }

// Deflate is the [Codec] of RFC 1951, which has no header to detect.
func Deflate(r io.Reader) (io.ReadCloser, error) { return flate.NewReader(r), nil }

// Bzip2 is the [Codec] of .bz2 files.
func Bzip2(r io.Reader) (io.ReadCloser, error) { return io.NopCloser(bzip2.NewReader(r)), nil }

// XZ is the [Codec] of .xz files.
func XZ(r io.Reader) (io.ReadCloser, error) {
	z, err := xz.NewReader(r, MaxWindow)
	return io.NopCloser(z), err
}

// Zstd is the [Codec] of RFC 8878.
func Zstd(r io.Reader) (io.ReadCloser, error) {
	z, err := zstd.NewReader(r, zstd.WithDecoderConcurrency(1), zstd.WithDecoderMaxWindow(MaxWindow))
	if err != nil {
		return nil, err
	}
	return z.IOReadCloser(), nil
}

// PlainName returns a file's name without the ending that compression gave it.
func PlainName(name string) string {
	if ending := path.Ext(name); slices.Contains([]string{".gz", ".bz2", ".xz", ".zst"}, strings.ToLower(ending)) {
		return strings.TrimSuffix(name, ending)
	}
	return name
}
