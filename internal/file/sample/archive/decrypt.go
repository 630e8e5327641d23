package archive

import (
	"archive/zip"
	"bytes"
	"crypto/aes"
	"crypto/cipher"
	"crypto/hmac"
	"crypto/pbkdf2"
	"crypto/sha1"
	"encoding/binary"
	"errors"
	"hash"
	"hash/crc32"
	"io"
)

const (
	password  = "infected"
	methodAES = 99
)

var errPassword = errors.New(`it is encrypted, and not with the password "` + password + `"`)

// decryptZipCrypto undoes the traditional cipher of PKWARE's APPNOTE, 6.1.
func decryptZipCrypto(f *zip.File, raw io.Reader) (io.Reader, error) {
	keys := &zipCrypto{0x12345678, 0x23456789, 0x34567890}
	for _, b := range []byte(password) {
		keys.update(b)
	}
	plain := cipher.StreamReader{S: keys, R: raw}
	var header [12]byte
	if _, err := io.ReadFull(plain, header[:]); err != nil {
		return nil, err
	}
	check := byte(f.CRC32 >> 24)
	if f.Flags&8 != 0 { // streamed, so the CRC was not yet known
		check = byte(f.ModifiedTime >> 8) // the cipher uses the field as stored
	}
	if header[11] != check {
		return nil, errPassword
	}
	return plain, nil
}

type zipCrypto [3]uint32

func (k *zipCrypto) update(b byte) {
	k[0] = crc32.IEEETable[byte(k[0])^b] ^ k[0]>>8
	k[1] = (k[1]+k[0]&0xff)*134775813 + 1
	k[2] = crc32.IEEETable[byte(k[2])^byte(k[1]>>24)] ^ k[2]>>8
}

// XORKeyStream only decrypts, since the keys follow the plain text.
func (k *zipCrypto) XORKeyStream(dst, src []byte) {
	for i, b := range src {
		t := k[2] | 2
		dst[i] = b ^ byte(t*(t^1)>>8)
		k.update(dst[i])
	}
}

// decryptAES undoes WinZip's AE-1 and AE-2, and returns the real compression
// method. It authenticates the member before any of it is decrypted.
func decryptAES(f *zip.File, raw io.Reader) (plain io.Reader, method uint16, err error) {
	const verifierSize, codeSize = 2, 10
	field := extraField(f.Extra, 0x9901)
	member, seekable := raw.(*io.SectionReader)
	if !seekable || len(field) < 7 || field[4] < 1 || field[4] > 3 {
		return nil, 0, zip.ErrFormat
	}
	keySize := 8 + 8*int(field[4])
	header := make([]byte, keySize/2+verifierSize)
	if _, err := io.ReadFull(member, header); err != nil {
		return nil, 0, err
	}
	keys, err := pbkdf2.Key(sha1.New, password, header[:keySize/2], 1000, 2*keySize+verifierSize)
	if err != nil {
		return nil, 0, err
	}
	if !bytes.Equal(keys[2*keySize:], header[keySize/2:]) {
		return nil, 0, errPassword
	}
	start := int64(len(header))
	size := member.Size() - start - codeSize
	if err := authenticate(hmac.New(sha1.New, keys[keySize:2*keySize]), member, size, codeSize); err != nil {
		return nil, 0, err
	}
	block, err := aes.NewCipher(keys[:keySize])
	if err != nil {
		return nil, 0, err
	}
	plain = cipher.StreamReader{S: &counter{block: block}, R: io.NewSectionReader(member, start, size)}
	return plain, binary.LittleEndian.Uint16(field[5:]), nil
}

// authenticate reads size bytes and then their code.
func authenticate(mac hash.Hash, r io.Reader, size int64, codeSize int) error {
	if size < 0 || size > MaxUnpacked {
		return zip.ErrFormat
	}
	if _, err := io.CopyN(mac, r, size); err != nil {
		return err
	}
	code := make([]byte, codeSize)
	if _, err := io.ReadFull(r, code); err != nil {
		return err
	}
	if !hmac.Equal(code, mac.Sum(nil)[:codeSize]) {
		return zip.ErrChecksum
	}
	return nil
}

func extraField(extra []byte, id uint16) []byte {
	for len(extra) >= 4 {
		end := min(4+int(binary.LittleEndian.Uint16(extra[2:])), len(extra))
		if binary.LittleEndian.Uint16(extra) == id {
			return extra[4:end]
		}
		extra = extra[end:]
	}
	return nil
}

// counter is CTR mode counting in little-endian, which cipher.NewCTR does not.
type counter struct {
	block      cipher.Block
	position   uint64
	nonce, pad [aes.BlockSize]byte
}

func (c *counter) XORKeyStream(dst, src []byte) {
	for i, b := range src {
		if c.position%aes.BlockSize == 0 {
			binary.LittleEndian.PutUint64(c.nonce[:], c.position/aes.BlockSize+1)
			c.block.Encrypt(c.pad[:], c.nonce[:])
		}
		dst[i] = b ^ c.pad[c.position%aes.BlockSize]
		c.position++
	}
}
