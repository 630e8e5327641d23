package sampletest

import (
	"cmp"
	"slices"
	"strings"
	"unicode/utf16"
)

// The layout is that of [MS-CFB], version 3.
const (
	sectorSize, miniSize, miniCutoff = 512, 64, 4096

	fatSector  uint32 = 0xfffffffd
	endOfChain uint32 = 0xfffffffe
	none       uint32 = 0xffffffff

	storageEntry, streamEntry, rootEntry = 1, 2, 5
)

type directoryEntry struct {
	Name               [32]uint16
	NameSize           uint16
	Kind, Colour       byte
	Left, Right, Child uint32
	_                  [36]byte
	Start              uint32
	Size               uint64
}

// sectors are content, and the table that chains it.
type sectors struct {
	size  int
	data  []byte
	table []uint32
}

// add returns the sector at which data starts.
func (s *sectors) add(data []byte) uint32 {
	if len(data) == 0 {
		return endOfChain
	}
	start := uint32(len(s.table))
	for chunk := range slices.Chunk(data, s.size) {
		s.data = append(append(s.data, chunk...), make([]byte, s.size-len(chunk))...)
		s.table = append(s.table, uint32(len(s.table)+1))
	}
	s.table[len(s.table)-1] = endOfChain
	return start
}

type compoundWriter struct {
	big, mini sectors
	entries   []directoryEntry
}

// Compound returns an OLE compound file of up to 6 MiB. A slash in the name of
// a stream puts it in a storage.
func Compound(name string, streams ...File) File {
	w := compoundWriter{big: sectors{size: sectorSize}, mini: sectors{size: miniSize}}
	w.entry("Root Entry", rootEntry)
	w.storage(0, streams)
	w.entries[0].Start, w.entries[0].Size = w.big.add(w.mini.data), uint64(len(w.mini.data))
	miniTable := pack(nil, padded(w.mini.table))
	miniAt, directoryAt := w.big.add(miniTable), w.big.add(pack(nil, w.entries))

	tables := slices.Repeat([]uint32{none}, 109)
	count := len(w.big.table)/(sectorSize/4-1) + 1
	for i := range count {
		tables[i] = uint32(len(w.big.table))
		w.big.table = append(w.big.table, fatSector)
	}
	return File{name, pack([]byte("\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1"), [16]byte{}, []uint16{0x3e, 3, 0xfffe, 9, 6}, [10]byte{},
		[]uint32{uint32(count), directoryAt, 0, miniCutoff, miniAt, uint32(len(miniTable) / sectorSize), endOfChain, 0},
		tables, w.big.data, padded(w.big.table))}
}

func padded(table []uint32) []uint32 {
	return append(table, slices.Repeat([]uint32{none}, -len(table)&(sectorSize/4-1))...)
}

func (w *compoundWriter) entry(name string, kind byte) int {
	e := directoryEntry{Kind: kind, Colour: 1, Left: none, Right: none, Child: none}
	e.NameSize = uint16(2*copy(e.Name[:], utf16.Encode([]rune(name))) + 2)
	w.entries = append(w.entries, e)
	return len(w.entries) - 1
}

// storage writes the children of an entry as a tree that only leans right.
func (w *compoundWriter) storage(parent int, streams []File) {
	var names []string
	inside := map[string][]File{}
	for _, s := range streams {
		first, rest, _ := strings.Cut(s.Name, "/")
		names, inside[first] = append(names, first), append(inside[first], File{rest, s.Data})
	}
	slices.SortFunc(names, func(a, b string) int {
		return cmp.Or(len(b)-len(a), strings.Compare(strings.ToUpper(b), strings.ToUpper(a)))
	})
	for _, name := range slices.Compact(names) {
		i, first := w.entry(name, storageEntry), inside[name][0]
		e := &w.entries[i]
		e.Right, w.entries[parent].Child = w.entries[parent].Child, uint32(i)
		if first.Name != "" {
			w.storage(i, inside[name])
			continue
		}
		home := &w.big
		if len(first.Data) < miniCutoff {
			home = &w.mini
		}
		e.Kind, e.Start, e.Size = streamEntry, home.add(first.Data), uint64(len(first.Data))
	}
}
