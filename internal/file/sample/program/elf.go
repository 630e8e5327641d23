package program

import (
	"cmp"
	"debug/elf"
	"fmt"
	"io"
	"slices"
	"strings"
)

func readELF(r *io.SectionReader) (*image, error) {
	f, err := elf.NewFile(r)
	if err != nil {
		return nil, err
	}
	img := &image{entry: f.Entry, end: sectionTableEnd(f, r)}
	img.Format = "ELF"
	img.Machine = cmp.Or(map[elf.Machine]string{elf.EM_X86_64: "amd64", elf.EM_AARCH64: "arm64"}[f.Machine],
		strings.ToLower(strings.TrimPrefix(f.Machine.String(), "EM_")))
	interpreted := slices.ContainsFunc(f.Progs, func(p *elf.Prog) bool { return p.Type == elf.PT_INTERP })
	flags, _ := f.DynValue(elf.DT_FLAGS_1) // absent from most
	independent := len(flags) > 0 && flags[0]&uint64(elf.DF_1_PIE) != 0
	img.Library = f.Type == elf.ET_DYN && !interpreted && !independent

	// The loader goes by segments. Sections may be absent, or lie.
	for i, p := range f.Progs {
		if p.Type == elf.PT_LOAD {
			img.sections = append(img.sections, section{
				name: fmt.Sprintf("segment %d", i), offset: int64(p.Off), size: int64(p.Filesz),
				address: p.Vaddr, memory: p.Memsz,
				writable: p.Flags&elf.PF_W != 0, executable: p.Flags&elf.PF_X != 0,
			})
			img.end = max(img.end, int64(p.Off+p.Filesz))
		}
	}
	for _, s := range f.Sections {
		if s.Type != elf.SHT_NOBITS && s.Type != elf.SHT_NULL {
			img.end = max(img.end, int64(s.Offset+s.FileSize))
		}
	}
	img.overlay, img.Overlay = img.end, max(r.Size()-img.end, 0)

	symbols, _ := f.DynamicSymbols() // a static program has none
	for _, s := range symbols {
		if s.Section == elf.SHN_UNDEF && s.Name != "" {
			img.imports = append(img.imports, s.Name)
		}
	}
	return img, nil
}

// sectionTableEnd reads what debug/elf does not export.
func sectionTableEnd(f *elf.File, r io.ReaderAt) int64 {
	var header [64]byte
	_, _ = r.ReadAt(header[:], 0) // it has been parsed
	offset, entry := uint64(f.ByteOrder.Uint32(header[32:])), f.ByteOrder.Uint16(header[46:])
	if f.Class == elf.ELFCLASS64 {
		offset, entry = f.ByteOrder.Uint64(header[40:]), f.ByteOrder.Uint16(header[58:])
	}
	return int64(offset) + int64(entry)*int64(len(f.Sections))
}
