package archive

import (
	"bytes"
	"crypto/aes"
	"crypto/cipher"
	"crypto/sha256"
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"slices"

	"github.com/ulikunitz/xz/lzma"
	"golang.org/x/text/transform"

	"github.com/casebook/casebook/internal/file/sample/cursor"
	"github.com/casebook/casebook/internal/read/unpack"
)

const sevenAES = "\x06\xf1\x07\x01"

var errWindow = fmt.Errorf("a window of over %d MiB: %w", unpack.MaxWindow>>20, errors.ErrUnsupported)

// unlzma gives a bare stream the header of an .lzma file.
func unlzma(c *coder, packed io.Reader) (io.Reader, error) {
	if len(c.properties) != 5 {
		return nil, errIndex
	}
	window := min(int64(binary.LittleEndian.Uint32(c.properties[1:])), c.size)
	if window > unpack.MaxWindow {
		return nil, errWindow
	}
	header := binary.LittleEndian.AppendUint32([]byte{c.properties[0]}, uint32(window))
	header = binary.LittleEndian.AppendUint64(header, uint64(c.size))
	return lzma.NewReader(io.MultiReader(bytes.NewReader(header), packed))
}

// unlzma2 gives a bare stream the headers of an .xz file, whose reader also
// undoes the filter that 7-Zip puts on x86 code.
func unlzma2(c *coder, filtered bool, packed io.Reader) (io.Reader, error) {
	const x86Filter, lzma2Filter = 0x04, 0x21
	if len(c.properties) != 1 {
		return nil, errIndex
	}
	window := min(c.properties[0], lzma.EncodeDictCap(c.size))
	if window > lzma.EncodeDictCap(unpack.MaxWindow) {
		return nil, errWindow
	}
	block := []byte{2, 0, lzma2Filter, 1, window, 0, 0, 0}
	if filtered {
		block = []byte{2, 1, x86Filter, 0, lzma2Filter, 1, window, 0}
	}
	summed := func(b []byte) []byte { return binary.LittleEndian.AppendUint32(b, crc32.ChecksumIEEE(b)) }
	return unpack.XZ(io.MultiReader(bytes.NewReader(slices.Concat([]byte(xzMagic), summed([]byte{0, 0}), summed(block))), packed))
}

func (o *opener) decryptSeven(properties []byte, sealed io.Reader) (io.Reader, error) {
	const mostRounds = 22 // as a power of two; 7-Zip uses 19
	c := cursor.At(properties, 0)
	first, second := c.Number(1), c.Number(1)
	rounds, salt := first&0x3f, c.Take(first>>7+second>>4)
	vector := make([]byte, aes.BlockSize)
	copy(vector, c.Data)
	if rounds > mostRounds {
		return nil, errPassword
	}
	// Deriving a key is slow on purpose, and every folder has the same one.
	if recipe := fmt.Sprintf("%d %x", rounds, salt); recipe != o.keyRecipe {
		round := slices.Clone(salt)
		for _, b := range []byte(password) {
			round = append(round, b, 0)
		}
		counterAt, sum := len(round), sha256.New()
		for i := range uint64(1) << rounds {
			round = binary.LittleEndian.AppendUint64(round[:counterAt], i)
			sum.Write(round)
		}
		o.keyRecipe, o.key = recipe, sum.Sum(nil)
	}
	block, err := aes.NewCipher(o.key)
	if err != nil {
		return nil, err
	}
	return transform.NewReader(sealed, blocks{mode: cipher.NewCBCDecrypter(block, vector)}), nil
}

// blocks applies a block mode to a stream.
type blocks struct {
	transform.NopResetter
	mode cipher.BlockMode
}

func (b blocks) Transform(dst, src []byte, _ bool) (nDst, nSrc int, err error) {
	n := min(len(dst), len(src)) &^ (aes.BlockSize - 1)
	b.mode.CryptBlocks(dst[:n], src[:n])
	switch {
	case len(src)-n >= aes.BlockSize:
		err = transform.ErrShortDst
	case len(src) > n:
		err = transform.ErrShortSrc
	}
	return n, n, err
}
