// Package sample triages a file by looking at it. It never runs a sample, and
// touches neither the disk nor the network.
//
// [Identify] says which file it is and whether its name misleads. [Inspect]
// looks into it and into whatever it holds. [trait.Score] weighs the traits of
// both. A sample with a gap was not wholly seen, and must not be called benign.
//
// The same name and content give the same result, unless a parser runs out of
// time. Memory does not grow with the size of the file.
package sample

import (
	"cmp"
	"context"
	"crypto/md5"
	"crypto/sha1"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"io"
	"sync"

	"github.com/casebook/casebook/internal/file/sample/fuzzy"
	"github.com/casebook/casebook/internal/file/sample/trait"
)

// Identify hashes a sample and finds its real type. It fails only if the
// content cannot be read or ctx ends.
func Identify(ctx context.Context, name string, content *io.SectionReader) (trait.Identity, error) {
	id := trait.Identity{Name: name, Size: content.Size()}
	var wg sync.WaitGroup
	var fuzzyErr error
	wg.Go(func() { id.SSDeep, fuzzyErr = fuzzy.Hash(within(ctx, content)) })
	sum256, sum1, sum5 := sha256.New(), sha1.New(), md5.New()
	_, err := io.CopyN(io.MultiWriter(sum256, sum1, sum5), within(ctx, content), id.Size)
	wg.Wait()
	if err = cmp.Or(err, fuzzyErr); err != nil {
		return trait.Identity{}, fmt.Errorf("read %q: %w", name, err)
	}
	id.SHA256 = hex.EncodeToString(sum256.Sum(nil))
	id.SHA1 = hex.EncodeToString(sum1.Sum(nil))
	id.MD5 = hex.EncodeToString(sum5.Sum(nil))
	k := kindOf(content)
	id.MIME, id.Description = k.mime, k.description
	id.Traits = nameTraits(name, label(name), k)
	return id, nil
}

// within returns a reader of its own over content, which fails once ctx ends.
func within(ctx context.Context, content *io.SectionReader) *io.SectionReader {
	return io.NewSectionReader(readerAtFunc(func(p []byte, offset int64) (int, error) {
		if err := ctx.Err(); err != nil {
			return 0, err
		}
		return content.ReadAt(p, offset)
	}), 0, content.Size())
}

type readerAtFunc func([]byte, int64) (int, error)

func (f readerAtFunc) ReadAt(p []byte, offset int64) (int, error) { return f(p, offset) }
