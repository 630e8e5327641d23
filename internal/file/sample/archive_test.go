package sample_test

import (
	"bytes"
	"crypto/sha256"
	"fmt"
	"hash/crc32"
	"slices"
	"strings"
	"testing"

	. "github.com/casebook/casebook/internal/dev/sampletest" //nolint:revive // the builders read as prose
	"github.com/casebook/casebook/internal/dev/testenv"
	"github.com/casebook/casebook/internal/file/sample/trait"
)

// contents has a real program, so that 7-Zip filters it, and an empty file.
func contents(t *testing.T) []File {
	return []File{
		file("in/empty"), file("in/deep/Läuft sofort.exe", load(t, testenv.Installed(t, "python3-distlib", distlib+"/t32.exe")).Data),
		Text("in/notes.txt", "Nothing to see."), file("in/z.com", EICAR().Data),
	}
}

func TestArchivesFromRealPrograms(t *testing.T) {
	files := contents(t)
	for _, command := range []string{
		"zip -r -P infected out.zip", "7z a -pinfected -mem=AES256 out.zip", "7z a -pinfected -mem=AES128 out.zip",
		"7z a -pinfected -mm=BZip2 out.zip", "7z a -mm=LZMA out.zip", "tar -cjf out.tbz", "tar -cJf out.txz", "tar --format=v7 -cf out.tar",
		"7z a out.7z", "7z a -pinfected out.7z", "7z a -pinfected -mhe -ms=off out.7z", "7z a -mx=0 -mhc=off out.7z",
		"7z a -m0=LZMA -mf=off out.7z", "7z a -m0=Deflate -mf=off out.7z", "7z a -m0=BZip2 -mf=off out.7z",
		"genisoimage -input-charset utf-8 -J -o out.iso", "genisoimage -o out.iso",
	} {
		r := examine(t, made(t, command+" in", files...))
		if r.score != 1 || len(r.Gaps) > 0 {
			t.Errorf("%s: score %v, gaps %v", command, r.score, r.Gaps)
		}
		for _, f := range files[1:] {
			sum := fmt.Sprintf("%x", sha256.Sum256(f.Data))
			i := slices.IndexFunc(r.Members, func(m trait.Member) bool { return m.SHA256 == sum })
			named := i >= 0 && strings.HasSuffix(r.Members[i].Place, strings.TrimPrefix(f.Name, "in/"))
			if shortened := command == "genisoimage -o out.iso"; i < 0 || !named && !shortened {
				t.Errorf("%s: %s is not among %v", command, f.Name, r.Members)
			}
		}
	}
}

// rar returns a RAR 4 archive that stores one file.
func rar(f File) File {
	block := func(fields ...any) []byte {
		return packed(uint16(crc32.ChecksumIEEE(packed(fields...))), packed(fields...))
	}
	size := uint32(len(f.Data))
	return file("a.rar", []byte("Rar!\x1a\x07\x00"), block("s", uint16(0), uint16(13), [6]byte{}),
		block("t", uint16(0x8000), uint16(32+len(f.Name)), size, size, "\x02", crc32.ChecksumIEEE(f.Data), uint32(0x21<<16),
			"\x140", uint16(len(f.Name)), uint32(0x20), f.Name), f.Data, block("{", uint16(0x4000), uint16(7)))
}

func TestArchives(t *testing.T) {
	const locked = "not with the password"
	note, hidden := Text("note.txt", "Nothing to see."), DisguisedProgram()
	check(t, map[string]outcome{
		"ar":                      {made(t, "ar rc out.a eicar.com", EICAR()), "eicar_test_file", ""},
		"RAR":                     {rar(EICAR()), "eicar_test_file", ""},
		"RAR, damaged":            {file("a.rar", bytes.Replace(rar(note).Data, []byte("see"), []byte("say"), 1)), "", "checksum"},
		"joined zips":             {file("a.zip", Zip("", EICAR()).Data, Zip("", note).Data), "eicar_test_file", ""},
		"a locked zip's names":    {LockedZip("a.zip", "other", hidden), "double_extension", locked},
		"a locked 7z's names":     {made(t, "7z a -pother out.7z invoice.pdf.exe", hidden), "double_extension", locked},
		"7z with a locked index":  {made(t, "7z a -pother -mhe out.7z note.txt", note), "", locked},
		"7z, stored and locked":   {made(t, "7z a -pother -mx=0 out.7z note.txt", note), "", locked},
		"7z by an unknown method": {made(t, "7z a -m0=PPMd out.7z note.txt", note), "", "7z method 030401"},
		"7z, cut off":             {cut(made(t, "7z a out.7z note.txt", note)), "", "cut off"},
		"7z that claims 4G files": {
			file("a.7z", packed("7z\xbc\xaf\x27\x1c\x00\x04", uint32(0), uint64(0), uint64(9), uint32(0), "\x01\x05\xf0\xff\xff\xff\xff\x00\x00")),
			"", "index is damaged",
		},
		"disc with UDF": {made(t, "genisoimage -udf -o out.iso note.txt", note), "", "UDF"},
	})
}
