package sampletest

import (
	"bytes"
	"debug/pe"
	"encoding/binary"
)

// The kinds of section.
const (
	Code         = pe.IMAGE_SCN_MEM_READ | pe.IMAGE_SCN_MEM_EXECUTE
	Data         = pe.IMAGE_SCN_MEM_READ | pe.IMAGE_SCN_MEM_WRITE
	WritableCode = Code | Data
)

// A Section is a part of a [Program].
type Section struct {
	Name  string
	Flags uint32
	Data  []byte
}

// PlainProgram returns a Windows program with nothing odd about it.
func PlainProgram() File {
	return Program("tool.exe", []string{"ExitProcess"}, Section{".text", Code, bytes.Repeat([]byte{0xc3}, 512)})
}

// DisguisedProgram returns [PlainProgram] under the name invoice.pdf.exe.
func DisguisedProgram() File { return File{"invoice.pdf.exe", PlainProgram().Data} }

// PackedProgram returns a Windows program laid out as a packer's output is,
// with noise for a payload.
func PackedProgram() File {
	return Program("packed.exe", []string{"LoadLibraryA", "GetProcAddress", "VirtualProtect"},
		Section{"UPX0", WritableCode, nil}, Section{"UPX1", WritableCode, Noise(16 << 10)})
}

// Program returns a 64-bit PE file that imports functions from kernel32.dll.
// It has no entry point and is not marked as executable, so nothing loads it.
func Program(name string, imports []string, sections ...Section) File {
	const headers, page, block, signatureAt = 0x400, 0x1000, 0x200, 0x40
	var table []pe.SectionHeader32
	var body []byte
	address := uint32(page)
	add := func(s Section) {
		size := uint32(len(s.Data)+block-1) &^ (block - 1)
		h := pe.SectionHeader32{
			VirtualAddress: address, VirtualSize: size&^(page-1) + page,
			PointerToRawData: uint32(headers + len(body)), SizeOfRawData: size, Characteristics: s.Flags,
		}
		copy(h.Name[:], s.Name)
		table = append(table, h)
		body = append(append(body, s.Data...), make([]byte, int(size)-len(s.Data))...)
		address += h.VirtualSize
	}
	for _, s := range sections {
		add(s)
	}
	optional := pe.OptionalHeader64{
		Magic: 0x20b, SectionAlignment: page, FileAlignment: block, SizeOfHeaders: headers, NumberOfRvaAndSizes: 16,
	}
	optional.DataDirectory[pe.IMAGE_DIRECTORY_ENTRY_IMPORT] = pe.DataDirectory{VirtualAddress: address, Size: 40}
	add(Section{".idata", Data, importTable(address, imports)})
	optional.SizeOfImage = address

	out := make([]byte, signatureAt, headers)
	copy(out, "MZ")
	out[0x3c] = signatureAt
	out = pack(out, []byte("PE\x00\x00"), pe.FileHeader{
		Machine: pe.IMAGE_FILE_MACHINE_AMD64, NumberOfSections: uint16(len(table)), SizeOfOptionalHeader: uint16(binary.Size(optional)),
	}, optional, table)
	return File{name, append(out[:headers], body...)}
}

// importTable lays out two descriptors, the entries and then the names.
func importTable(address uint32, imports []string) []byte {
	entriesAt := address + 40
	namesAt := entriesAt + 8*uint32(len(imports)+1)
	names := []byte("kernel32.dll\x00")
	entries := make([]uint64, len(imports)+1)
	for i, name := range imports {
		entries[i] = uint64(namesAt) + uint64(len(names))
		names = append(names, "\x00\x00"+name+"\x00"...)
	}
	return pack(nil, [10]uint32{0: entriesAt, 3: namesAt, 4: entriesAt}, entries, names)
}

func pack(out []byte, values ...any) []byte {
	for _, v := range values {
		out = must(binary.Append(out, binary.LittleEndian, v))
	}
	return out
}
