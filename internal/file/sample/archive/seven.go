package archive

import (
	"bufio"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"slices"

	"github.com/casebook/casebook/internal/file/sample/cursor"
	"github.com/casebook/casebook/internal/read/unpack"
)

const (
	sevenMagic    = "7z\xbc\xaf\x27\x1c"
	sevenHeadSize = 32
)

var errChecksum = errors.New("checksum error")

func (o *opener) unseven(ctx context.Context, head []byte) error {
	index, err := o.sevenIndex(head)
	if err != nil || len(index.Data) == 0 {
		return err
	}
	var folders []folder
	var names []string
	if index.expect(plainIndex); index.accept(streamsMark) {
		folders = index.streams()
	}
	if index.accept(filesMark) {
		names = index.names()
	}
	if index.expect(endMark); index.Short {
		return errIndex
	}
	left := int64(MaxUnpacked)
	for _, f := range folders {
		if left -= f.unpacked(); left < 0 {
			return errBomb
		}
		if err := ctx.Err(); err != nil {
			return err
		}
		names = append(names, make([]string, max(len(f.members)-len(names), 0))...)
		o.sevenMembers(ctx, f, names)
		names = names[len(f.members):]
	}
	return nil
}

// sevenIndex reads the index at the end of the archive, which may be packed too.
func (o *opener) sevenIndex(head []byte) (index indexReader, err error) {
	const whereAt = 12
	if len(head) < sevenHeadSize {
		return index, io.ErrUnexpectedEOF
	}
	offset, size := binary.LittleEndian.Uint64(head[whereAt:]), binary.LittleEndian.Uint64(head[whereAt+8:])
	if offset > uint64(o.Content.Size()) {
		return index, io.ErrUnexpectedEOF
	}
	read := func(r io.Reader, size uint64) error {
		if size > maxDirectory {
			return errDirectory
		}
		data, err := io.ReadAll(&exact{r, int64(size)})
		index = indexReader{cursor.At(data, 0)}
		return err
	}
	if err := read(io.NewSectionReader(o.Content, sevenHeadSize+int64(offset), maxDirectory), size); err != nil || !index.accept(packedIndex) {
		return index, err
	}
	folders := index.streams()
	if index.Short || len(folders) != 1 || len(folders[0].members) != 1 {
		return index, errIndex
	}
	f := folders[0]
	content, err := o.unfold(f)
	if err == nil {
		err = read(content, uint64(f.unpacked()))
	}
	if whole := f.members[0]; err == nil && whole.summed && crc32.ChecksumIEEE(index.Data) != whole.sum {
		err = errChecksum
	}
	return index, f.blame(err)
}

func (o *opener) sevenMembers(ctx context.Context, f folder, names []string) {
	content, err := o.unfold(f)
	for i, m := range f.members {
		if o.checkPath(names[i]); ctx.Err() != nil {
			return
		}
		if err != nil {
			o.refuse(names[i], f.blame(err))
			continue
		}
		member := &checked{r: &exact{content, m.size}, want: m.sum}
		if m.summed {
			member.mismatch = f.blame(errChecksum)
		}
		o.Nested(names[i], member)
		_, err = io.Copy(io.Discard, member.r) // what was too big to be read
	}
	o.unlocked = o.unlocked || err == nil && f.locked()
}

// unfold returns a folder's content, once the start of it is known to unpack.
func (o *opener) unfold(f folder) (content io.Reader, err error) {
	content = io.NewSectionReader(o.Content, f.offset, f.size)
	for coders := f.coders; len(coders) > 0; {
		c, used := coders[0], 1
		switch content = bufio.NewReader(content); c.method {
		case "\x00":
		case sevenAES:
			content, err = o.decryptSeven(c.properties, content)
		case "\x03\x01\x01":
			content, err = unlzma(c, content)
		case "\x21":
			filtered := len(coders) > 1 && coders[1].method == "\x03\x03\x01\x03"
			if content, err = unlzma2(c, filtered, content); filtered {
				used++
			}
		case "\x04\x01\x08":
			content, err = unpack.Deflate(content)
		case "\x04\x02\x02":
			content, err = unpack.Bzip2(content)
		default:
			err = fmt.Errorf("7z method %x: %w", c.method, errors.ErrUnsupported)
		}
		if err != nil {
			return nil, err
		}
		content, coders = &exact{content, c.size}, coders[used:]
	}
	ahead := bufio.NewReader(content)
	_, err = ahead.Peek(int(min(f.unpacked(), int64(ahead.Size()))))
	return ahead, err
}

func (f folder) unpacked() int64 { return f.coders[len(f.coders)-1].size }

func (f folder) locked() bool {
	return slices.ContainsFunc(f.coders, func(c *coder) bool { return c.method == sevenAES })
}

// blame puts a fault down to the password, which the format has no way to check.
func (f folder) blame(err error) error {
	if err != nil && f.locked() && !errors.Is(err, errors.ErrUnsupported) && !errors.Is(err, errDirectory) {
		return errPassword
	}
	return err
}

// exact reads so many bytes. It minds an end before them, and no fault after.
type exact struct {
	r    io.Reader
	left int64
}

func (e *exact) Read(p []byte) (int, error) {
	if e.left == 0 {
		return 0, io.EOF
	}
	n, err := e.r.Read(p[:min(int64(len(p)), e.left)])
	if e.left -= int64(n); e.left == 0 {
		return n, nil
	}
	if errors.Is(err, io.EOF) {
		err = io.ErrUnexpectedEOF
	}
	return n, err
}
