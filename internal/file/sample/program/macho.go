package program

import (
	"debug/macho"
	"io"
	"strings"
)

func readMachO(r *io.SectionReader) (*image, error) {
	f, err := macho.NewFile(r)
	if err != nil {
		return nil, err
	}
	return machOImage(f, 0), nil
}

// readUniversal describes the first program, and lists the others.
func readUniversal(r *io.SectionReader) (*image, error) {
	f, err := macho.NewFatFile(r)
	if err != nil {
		return nil, err
	}
	img := machOImage(f.Arches[0].File, int64(f.Arches[0].Offset))
	for _, a := range f.Arches[1:] {
		img.others = append(img.others, section{name: machOMachine(a.Cpu), offset: int64(a.Offset), size: int64(a.Size)})
	}
	return img, nil
}

func machOImage(f *macho.File, base int64) *image {
	const codeSignature, write, execute = 0x1d, 2, 4
	img := &image{}
	img.Format, img.Machine = "Mach-O", machOMachine(f.Cpu)
	img.Library = f.Type == macho.TypeDylib || f.Type == macho.TypeBundle
	for _, load := range f.Loads {
		// The one segment of an object file has every permission, and is never loaded.
		if s, ok := load.(*macho.Segment); ok && s.Prot != 0 && f.Type != macho.TypeObj {
			img.sections = append(img.sections, section{
				name: s.Name, offset: base + int64(s.Offset), size: int64(s.Filesz),
				address: s.Addr, memory: s.Memsz,
				writable: s.Prot&write != 0, executable: s.Prot&execute != 0,
			})
		}
		img.Signed = img.Signed || f.ByteOrder.Uint32(load.Raw()) == codeSignature
	}
	if f.Symtab != nil {
		const kind, undefinedExternal = 0xef, 0x01
		for _, s := range f.Symtab.Syms {
			if s.Type&kind == undefinedExternal {
				img.imports = append(img.imports, strings.TrimPrefix(s.Name, "_"))
			}
		}
	}
	return img
}

func machOMachine(cpu macho.Cpu) string {
	return strings.ToLower(strings.TrimPrefix(cpu.String(), "Cpu"))
}
