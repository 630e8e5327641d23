package archive

import (
	"archive/zip"
	"context"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"math"

	"github.com/casebook/casebook/internal/file/sample/cursor"
	"github.com/casebook/casebook/internal/file/sample/ration"
)

const localHeader = "PK\x03\x04"

// maxDirectory bounds the list of members, which is held in memory.
const maxDirectory = 8 << 20

var errDirectory = fmt.Errorf("its list of members is over %d MiB, as that of an archive bomb is", maxDirectory>>20)

// IsZip reports whether head starts a zip.
func IsZip(head []byte) bool {
	return starts(head, localHeader) || starts(head, "PK\x05\x06") || starts(head, "PK\x07\x08")
}

// EndsInZip reports whether content is a zip with members, whatever precedes
// it, as a self-extracting program is.
func EndsInZip(content *io.SectionReader) bool {
	members, err := list(content)
	if err != nil || len(members) == 0 {
		return errors.Is(err, errDirectory)
	}
	_, err = members[0].DataOffset()
	return err == nil
}

func list(content *io.SectionReader) ([]*zip.File, error) {
	source := &ration.Reader{From: content, Left: maxDirectory}
	z, err := zip.NewReader(source, content.Size())
	if errors.Is(err, ration.ErrSpent) {
		return nil, errDirectory
	}
	if err != nil && !errors.Is(err, zip.ErrInsecurePath) {
		return nil, err
	}
	source.Left = math.MaxInt64
	return z.File, nil
}

func (o *opener) unzip(ctx context.Context, head []byte) error {
	members, err := list(o.Content)
	if err != nil {
		return err
	}
	if starts(head, localHeader) {
		o.unlisted(head, members)
	}
	for _, f := range members {
		if err := ctx.Err(); err != nil {
			return err
		}
		o.checkPath(f.Name)
		if f.CompressedSize64 == 0 && f.UncompressedSize64 == 0 {
			continue
		}
		if err := o.zipMember(f); err != nil {
			o.refuse(f.Name, err)
		} else if encrypted(f) {
			o.unlocked = true
		}
	}
	return nil
}

// unlisted hands on what precedes the first listed member. Where two zips are
// joined, some programs show the first and others the last.
func (o *opener) unlisted(head []byte, members []*zip.File) {
	const lengthsAt, fixedSize = 26, 30
	lengths := cursor.At(head, lengthsAt)
	first, listed := int64(fixedSize+lengths.Number(2)+lengths.Number(2)), o.Content.Size()-1
	for _, f := range members {
		if offset, err := f.DataOffset(); err == nil {
			listed = min(listed, offset)
		}
		if listed <= first {
			return
		}
	}
	o.Nested("unlisted.zip", io.NewSectionReader(o.Content, 0, listed))
}

func (o *opener) zipMember(f *zip.File) error {
	if f.UncompressedSize64 > MaxUnpacked {
		return errBomb
	}
	raw, err := f.OpenRaw()
	if err != nil {
		return err
	}
	method, content := f.Method, &checked{want: f.CRC32, mismatch: zip.ErrChecksum}
	switch {
	case method == methodAES:
		if raw, method, err = decryptAES(f, raw); err != nil {
			return err
		}
		content.mismatch = nil // it has an authentication code instead
	case encrypted(f):
		if raw, err = decryptZipCrypto(f, raw); err != nil {
			return err
		}
	}
	open := zipCodec(method, int64(f.UncompressedSize64))
	if open == nil {
		return fmt.Errorf("zip method %d", method)
	}
	r, err := open(raw)
	if err != nil {
		return err
	}
	defer r.Close()
	content.r = r
	o.Nested(f.Name, content)
	return nil
}

func encrypted(f *zip.File) bool { return f.Flags&1 != 0 }

// checked ends in mismatch, if there is one, unless what was read has the
// wanted CRC.
type checked struct {
	r         io.Reader
	sum, want uint32
	mismatch  error
}

func (c *checked) Read(p []byte) (int, error) {
	n, err := c.r.Read(p)
	c.sum = crc32.Update(c.sum, crc32.IEEETable, p[:n])
	if err == io.EOF && c.sum != c.want && c.mismatch != nil {
		err = c.mismatch
	}
	return n, err
}
