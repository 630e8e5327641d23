package program

import (
	"bytes"
	"cmp"
	"crypto/md5"
	"debug/pe"
	_ "embed"
	"encoding/binary"
	"fmt"
	"io"
	"path"
	"strings"
)

// ordinals has a line of "library ordinal name" for each export that the
// import hash knows by name though it is imported by number.
//
//go:embed ordinals.txt
var ordinals string

func readPE(r *io.SectionReader) (*image, error) {
	f, err := pe.NewFile(r)
	if err != nil {
		return nil, err
	}
	img := &image{}
	file := peFile{r: r, thunk: 4}
	var directories [16]pe.DataDirectory
	switch h := f.OptionalHeader.(type) {
	case *pe.OptionalHeader32:
		directories, img.entry, img.end = h.DataDirectory, uint64(h.AddressOfEntryPoint), int64(h.SizeOfHeaders)
	case *pe.OptionalHeader64:
		directories, img.entry, img.end = h.DataDirectory, uint64(h.AddressOfEntryPoint), int64(h.SizeOfHeaders)
		file.thunk = 8
	}
	img.Format = "PE"
	img.Machine = cmp.Or(map[uint16]string{
		pe.IMAGE_FILE_MACHINE_I386: "386", pe.IMAGE_FILE_MACHINE_AMD64: "amd64",
		pe.IMAGE_FILE_MACHINE_ARMNT: "arm", pe.IMAGE_FILE_MACHINE_ARM64: "arm64",
	}[f.Machine], fmt.Sprintf("%#x", f.Machine))
	img.Library = f.Characteristics&pe.IMAGE_FILE_DLL != 0
	img.DotNet = directories[pe.IMAGE_DIRECTORY_ENTRY_COM_DESCRIPTOR].VirtualAddress != 0
	for _, s := range f.Sections {
		img.sections = append(img.sections, section{
			name: s.Name, offset: int64(s.Offset), size: int64(s.Size),
			address: uint64(s.VirtualAddress), memory: uint64(max(s.VirtualSize, s.Size)),
			writable:   s.Characteristics&pe.IMAGE_SCN_MEM_WRITE != 0,
			executable: s.Characteristics&pe.IMAGE_SCN_MEM_EXECUTE != 0,
		})
		img.end = max(img.end, int64(s.Offset)+int64(s.Size))
	}
	if f.PointerToSymbolTable != 0 {
		symbols := int64(f.NumberOfSymbols)*pe.COFFSymbolSize + 4 + int64(len(f.StringTable))
		img.end = max(img.end, int64(f.PointerToSymbolTable)+symbols)
	}
	file.sections = img.sections
	img.imports, img.ImportHash = file.imports(uint64(directories[pe.IMAGE_DIRECTORY_ENTRY_IMPORT].VirtualAddress))

	img.overlay, img.Overlay = img.end, max(r.Size()-img.end, 0)
	// This directory alone gives an offset in the file, and not an address.
	if d := directories[pe.IMAGE_DIRECTORY_ENTRY_SECURITY]; d.VirtualAddress != 0 && d.Size > 8 {
		start, end := int64(d.VirtualAddress), int64(d.VirtualAddress)+int64(d.Size)
		img.Signed, img.Signer = true, signer(io.NewSectionReader(r, start+8, end-start-8))
		if end >= r.Size() {
			img.Overlay = max(min(start, r.Size())-img.end, 0)
		}
		img.end = max(img.end, end)
	}
	return img, nil
}

// peFile walks the import table, as debug/pe does but for imports by ordinal.
type peFile struct {
	r        io.ReaderAt
	sections []section
	thunk    uint64 // bytes in an entry
}

// at returns n bytes from an address, with zeros for what the file lacks.
func (f peFile) at(address, n uint64) []byte {
	b := make([]byte, n)
	for _, s := range f.sections {
		if within := address - s.address; address >= s.address && within < uint64(s.size) {
			_, _ = f.r.ReadAt(b, s.offset+int64(within)) // zeros end every table
			break
		}
	}
	return b
}

func (f peFile) name(address uint64) string {
	name, _, _ := bytes.Cut(f.at(address, 512), []byte{0})
	return string(name)
}

// imports returns the imported functions and their imphash.
func (f peFile) imports(address uint64) (names []string, hash string) {
	const descriptorSize, maxLibraries = 20, 1024
	var qualified []string
	for i := uint64(0); address != 0 && i < maxLibraries; i++ {
		d := f.at(address+i*descriptorSize, descriptorSize)
		field := func(offset int) uint64 { return uint64(binary.LittleEndian.Uint32(d[offset:])) }
		if field(12) == 0 {
			break
		}
		library := strings.ToLower(f.name(field(12)))
		if ext := path.Ext(library); ext == ".dll" || ext == ".ocx" || ext == ".sys" {
			library = strings.TrimSuffix(library, ext)
		}
		for entry := cmp.Or(field(0), field(16)); len(names) < maxImports; entry += f.thunk {
			name := f.function(library, entry)
			if name == "" {
				break
			}
			names = append(names, name)
			qualified = append(qualified, library+"."+strings.ToLower(name))
		}
	}
	if len(names) == 0 {
		return nil, ""
	}
	return names, fmt.Sprintf("%x", md5.Sum([]byte(strings.Join(qualified, ","))))
}

// function returns "" for the entry that ends a library's list.
func (f peFile) function(library string, entry uint64) string {
	var wide [8]byte
	copy(wide[:], f.at(entry, f.thunk))
	value := binary.LittleEndian.Uint64(wide[:])
	if value == 0 {
		return ""
	}
	if value>>(8*f.thunk-1) == 0 {
		return f.name(value + 2) // past the hint
	}
	if library == "wsock32" {
		library = "ws2_32"
	}
	if _, rest, ok := strings.Cut(ordinals, fmt.Sprintf("\n%s %d ", library, uint16(value))); ok {
		return strings.TrimSpace(rest[:strings.IndexByte(rest, '\n')])
	}
	return fmt.Sprintf("ord%d", uint16(value))
}
