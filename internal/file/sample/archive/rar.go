package archive

import (
	"bufio"
	"context"
	"errors"
	"io"

	"github.com/nwaples/rardecode/v2"

	"github.com/casebook/casebook/internal/read/unpack"
)

const rarMagic = "Rar!\x1a\x07"

func (o *opener) unrar(ctx context.Context, packed io.Reader) error {
	members, err := rardecode.NewReader(packed, rardecode.Password(password), rardecode.MaxDictionarySize(unpack.MaxWindow))
	if err != nil {
		return rarError(err)
	}
	for left := int64(MaxUnpacked); ctx.Err() == nil; {
		h, err := members.Next()
		if errors.Is(err, io.EOF) {
			return nil
		}
		if err != nil {
			return rarError(err)
		}
		if o.checkPath(h.Name); h.IsDir {
			continue
		}
		if h.UnPackedSize > left {
			return errBomb
		}
		// A solid archive must be unpacked to be skipped, so all of it is counted.
		member := &limited{r: members, left: left}
		content := bufio.NewReader(member)
		if _, err := content.Peek(content.Size()); h.Encrypted && err != nil && !errors.Is(err, io.EOF) {
			o.refuse(h.Name, errPassword)
			continue
		}
		o.Nested(h.Name, content)
		if _, err := io.Copy(io.Discard, content); errors.Is(err, errBomb) {
			return err
		}
		left, o.unlocked = member.left, o.unlocked || h.Encrypted
	}
	return nil
}

func rarError(err error) error {
	if errors.Is(err, rardecode.ErrBadPassword) {
		return errPassword
	}
	return err
}
