// Package sampletest builds harmless look-alikes of malicious files for tests
// and demonstrations. None holds working code, and each is the same every time.
package sampletest

import (
	"archive/zip"
	"bytes"
	"hash/crc32"
	"io"
	"math/rand/v2"
	"slices"
)

// A File is a name and its content.
type File struct {
	Name string
	Data []byte
}

// Reader returns the content as package sample takes it.
func (f File) Reader() *io.SectionReader {
	return io.NewSectionReader(bytes.NewReader(f.Data), 0, int64(len(f.Data)))
}

// EICAR returns the standard anti-virus test file. It is kept backwards, so
// that scanners leave the source and the binary alone.
func EICAR() File {
	data := []byte(`*H+H$!ELIF-TSET-SURIVITNA-DRADNATS-RACIE$}7)CC7)^P(45XZP\4[PA@%P!O5X`)
	slices.Reverse(data)
	return File{"eicar.com", data}
}

// Noise returns n bytes that look encrypted.
func Noise(n int) []byte {
	data := make([]byte, n)
	_, _ = rand.NewChaCha8([32]byte{}).Read(data) // it never fails
	return data
}

// Zip returns a zip of the members.
func Zip(name string, members ...File) File {
	return zipped(name, members, func(z *zip.Writer, m File) {
		must(must(z.Create(m.Name)).Write(m.Data))
	})
}

// LockedZip returns a zip whose members are under the traditional cipher.
// Samples are customarily passed around with the password "infected".
func LockedZip(name, password string, members ...File) File {
	return zipped(name, members, func(z *zip.Writer, m File) {
		sum := crc32.ChecksumIEEE(m.Data)
		data := encrypt(password, slices.Concat(Noise(11), []byte{byte(sum >> 24)}, m.Data))
		must(must(z.CreateRaw(&zip.FileHeader{
			Name: m.Name, Flags: 1, CRC32: sum, ReaderVersion: 20,
			CompressedSize64: uint64(len(data)), UncompressedSize64: uint64(len(m.Data)),
		})).Write(data))
	})
}

func zipped(name string, members []File, add func(*zip.Writer, File)) File {
	var out bytes.Buffer
	z := zip.NewWriter(&out)
	for _, m := range members {
		add(z, m)
	}
	must(0, z.Close())
	return File{name, out.Bytes()}
}

func encrypt(password string, plain []byte) (sealed []byte) {
	crc := func(sum uint32, b byte) uint32 { return ^crc32.Update(^sum, crc32.IEEETable, []byte{b}) }
	x, y, z := uint32(0x12345678), uint32(0x23456789), uint32(0x34567890)
	for _, b := range append([]byte(password), plain...) {
		sealed = append(sealed, b^byte((z|2)*((z|2)^1)>>8))
		x = crc(x, b)
		y = (y+x&0xff)*134775813 + 1
		z = crc(z, byte(y>>24))
	}
	return sealed[len(password):]
}

// must is for writes to memory, which fail only if this package is wrong.
func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}
