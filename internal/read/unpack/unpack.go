// Package unpack finds the streams in a file: the file itself, or whatever it
// holds under gzip, bzip2, xz, zstd, tar and zip, in any nesting. It goes by
// content and never by name, writes nothing to disk, and needs bounded memory.
package unpack

import (
	"archive/tar"
	"archive/zip"
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"iter"
	"path"
	"strings"
	"time"

	"github.com/klauspost/compress/gzip"
)

// A Stream is the plain content of a file or of one member.
type Stream struct {
	// Name is the file's name, then "!" and the member's for each archive:
	// "logs.tar.gz!var/log/auth.log".
	Name string
	// ModTime is the innermost modification time recorded, in UTC.
	ModTime time.Time
	// Reader is valid until the next stream. If the file is damaged, it gives
	// what precedes the damage and then an error.
	io.Reader
}

// Streams yields the streams of a file in stored order. With an error comes a
// Stream that has only the name of what could not be opened. The walk goes on
// to the next member where it can, and ends at a limit on the whole file.
func Streams(file io.ReaderAt, size int64, name string, modTime time.Time) iter.Seq2[Stream, error] {
	return func(yield func(Stream, error) bool) {
		w := walker{yield: yield, meter: meter{file: file, size: size}}
		w.walk(Stream{name, modTime.UTC(), io.NewSectionReader(&w.meter, 0, size)}, 0)
	}
}

type walker struct {
	yield   func(Stream, error) bool
	meter   meter
	members int
	stopped bool
}

func (w *walker) emit(s Stream, err error) {
	w.stopped = w.stopped || !w.yield(s, err)
}

// fail reports err, unless the caller has already met it in a stream.
func (w *walker) fail(name string, err error) {
	if f, ok := errors.AsType[*fault](err); !ok || !f.reported {
		w.emit(Stream{Name: name}, err)
	}
	w.stopped = w.stopped || w.meter.tripped != nil
}

func (w *walker) walk(s Stream, depth int) {
	whole, _ := s.Reader.(*io.SectionReader)
	content := bufio.NewReader(&sticky{Reader: s.Reader})
	s.Reader = content
	head, _ := content.Peek(512) // a failed read fails again for whoever reads on
	kind, codec := Detect(head)
	isZip := bytes.HasPrefix(head, []byte("PK\x03\x04")) || bytes.HasPrefix(head, []byte("PK\x05\x06"))
	isTar := len(head) == 512 && string(head[257:262]) == "ustar" && bytes.IndexByte(head, 0) >= 0

	var err error
	switch {
	case codec == nil && !isZip && !isTar:
		s.Reader = faultReporter{content}
		w.emit(s, nil)
	case depth == MaxDepth:
		err = fmt.Errorf("%w: packed more than %d layers deep; unpack it first", ErrLimit, MaxDepth)
	case isTar:
		err = w.untar(s, depth+1)
	case isZip:
		err = w.unzip(s, whole, depth+1)
	default:
		err = w.decompress(s, kind, codec, depth+1)
	}
	if err != nil {
		w.fail(s.Name, err)
	}
}

func (w *walker) decompress(s Stream, kind string, open Codec, depth int) error {
	r, err := open(s.Reader)
	if err != nil {
		return damaged(kind, err)
	}
	defer r.Close()
	if z, ok := r.(*gzip.Reader); ok && z.ModTime.Unix() > 0 {
		s.ModTime = z.ModTime.UTC()
	}
	s.Reader = &layer{Reader: r, kind: kind, meter: &w.meter}
	w.walk(s, depth)
	return nil
}

func (w *walker) untar(s Stream, depth int) error {
	archive := tar.NewReader(s)
	for !w.stopped {
		h, err := archive.Next()
		if errors.Is(err, io.EOF) {
			_, err = io.Copy(io.Discard, s) // a compressor checks its sum at the very end
			return err
		}
		if err != nil && !errors.Is(err, tar.ErrInsecurePath) {
			return damaged("tar", err)
		}
		if !w.admit(s.Name, h.Name) || h.Typeflag != tar.TypeReg && h.Typeflag != tar.TypeGNUSparse {
			continue
		}
		member := &layer{Reader: archive, kind: "tar"}
		if h.Typeflag == tar.TypeGNUSparse || h.PAXRecords["GNU.sparse.major"]+h.PAXRecords["GNU.sparse.size"] != "" {
			member.meter = &w.meter // holes expand as compression does
		}
		w.walk(s.member(h.Name, h.ModTime, member), depth)
		if member.fault != nil {
			return member.fault
		}
	}
	return nil
}

// unzip needs random access, so it holds a zip in memory unless it is the whole file.
func (w *walker) unzip(s Stream, whole *io.SectionReader, depth int) error {
	if whole == nil {
		data, err := io.ReadAll(io.LimitReader(s, MaxInnerZip+1))
		if err != nil {
			return err
		}
		if len(data) > MaxInnerZip {
			return fmt.Errorf("%w: a zip inside another layer is over %d MiB; unpack it first", ErrLimit, MaxInnerZip>>20)
		}
		whole = io.NewSectionReader(bytes.NewReader(data), 0, int64(len(data)))
	}
	archive, err := zip.NewReader(whole, whole.Size())
	if err != nil && !errors.Is(err, zip.ErrInsecurePath) {
		return damaged("zip", err)
	}
	for _, f := range archive.File {
		if w.admit(s.Name, f.Name) && f.Mode().IsRegular() {
			w.zipMember(s, f, depth)
		}
	}
	return nil
}

func (w *walker) zipMember(archive Stream, f *zip.File, depth int) {
	s := archive.member(f.Name, f.Modified, nil)
	if f.Flags&1 != 0 {
		w.fail(s.Name, errors.New("encrypted zip member; unpack it with its password first"))
		return
	}
	r, err := f.Open()
	if err != nil {
		w.fail(s.Name, fmt.Errorf("%w; unpack it first", err))
		return
	}
	defer r.Close()
	s.Reader = &layer{Reader: r, kind: "zip", meter: &w.meter}
	w.walk(s, depth)
}

// admit counts a member, and says whether to read it. The "._" files that macOS
// adds to an archive hold attributes and no content.
func (w *walker) admit(archive, name string) bool {
	if w.members++; w.members > MaxMembers {
		w.fail(archive, fmt.Errorf("%w: more than %d members; unpack it and name the ones that matter", ErrLimit, MaxMembers))
		w.stopped = true
	}
	w.stopped = w.stopped || w.meter.tripped != nil && w.meter.tripped.reported
	return !w.stopped && !strings.HasPrefix(path.Base(name), "._")
}

func (s Stream) member(name string, modTime time.Time, r io.Reader) Stream {
	// Archivers write their epoch, 1970 or 1980, for a time that they lack.
	if modTime.Year() > 1980 {
		s.ModTime = modTime.UTC()
	}
	return Stream{s.Name + "!" + strings.TrimPrefix(name, "./"), s.ModTime, r}
}
