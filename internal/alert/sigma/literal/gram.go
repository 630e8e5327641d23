package literal

import (
	"encoding/binary"
	"math/bits"
	"strings"
)

const (
	multiplier = 0x9e3779b1 // 2³²/φ, which spreads near keys far apart
	filterBits = 15
)

// A gramTable finds literals by one run of two or four bytes from each.
type gramTable struct {
	literals []Literal
	mask     uint32 // keeps the bytes of a gram
	// filter is non-zero at the hash of each gram. A byte for each costs fewer
	// instructions than a bit, and a fixed size needs no bounds check.
	filter  [1 << filterBits]byte
	shift   int // turns a hash into a bucket
	buckets [][]gramEntry
}

type gramEntry struct {
	gram       uint32
	id, offset int32
}

func newGramTable(literals []Literal, ids []int32, width int) *gramTable {
	order := bits.Len(uint(len(ids)))
	t := &gramTable{
		literals: literals,
		mask:     ^uint32(0) >> (32 - 8*width),
		shift:    32 - order,
		buckets:  make([][]gramEntry, 1<<order),
	}
	// What many literals share, such as ".exe", is common in the text too.
	shared := make(map[uint32]int)
	for _, id := range ids {
		for i, s := 0, literals[id].Text; i+width <= len(s); i++ {
			shared[gramOf(s[i:i+width])]++
		}
	}
	for _, id := range ids {
		best, least := gramEntry{id: id}, 0
		for i, s := 0, literals[id].Text; i+width <= len(s); i++ {
			gram := gramOf(s[i : i+width])
			if score := shared[gram]*8 + commonness(s[i:i+width]); i == 0 || score < least {
				best.gram, best.offset, least = gram, int32(i), score
			}
		}
		hash := best.gram * multiplier
		t.filter[hash>>(32-filterBits)] = 1
		t.buckets[hash>>t.shift] = append(t.buckets[hash>>t.shift], best)
	}
	return t
}

func gramOf(s string) uint32 {
	var b [4]byte
	copy(b[:], s)
	return binary.LittleEndian.Uint32(b[:])
}

// commonness guesses how often the bytes of s turn up in logs.
func commonness(s string) int {
	score := 0
	for i := range len(s) {
		switch {
		case strings.IndexByte(" eostr0.", s[i]) >= 0:
			score += 3
		case strings.IndexByte(`ainlcdm12/\:`, s[i]) >= 0:
			score += 2
		case strings.IndexByte(`puhfgw3456789-"`, s[i]) >= 0:
			score++
		}
	}
	return score
}

// passes is non-zero if a literal may have the gram in the low bytes of w.
func (t *gramTable) passes(w uint64, mask uint32) byte {
	return t.filter[(uint32(w)&mask)*multiplier>>(32-filterBits)]
}

func (t *gramTable) scan(text []byte, f *Found) {
	i := 0
	for {
		if i = t.skip(text, i); i+8 > len(text) {
			break
		}
		t.probe(text, binary.LittleEndian.Uint64(text[i:]), i, i+4, f)
		i += 4
	}
	var tail [8]byte
	copy(tail[:], text[i:])
	t.probe(text, binary.LittleEndian.Uint64(tail[:]), i, len(text), f)
}

// skip moves on from i, four positions at a time, to the first four of which
// one passes the filter, or to the last seven bytes. It is the hot loop, and is
// apart from scan so that its variables stay in registers.
func (t *gramTable) skip(text []byte, i int) int {
	for mask := t.mask; i+8 <= len(text); i += 4 {
		w := binary.LittleEndian.Uint64(text[i : i+8])
		if t.passes(w, mask)|t.passes(w>>8, mask)|t.passes(w>>16, mask)|t.passes(w>>24, mask) != 0 {
			break
		}
	}
	return i
}

// probe tries the positions from i to end. The bytes of text from i on are in w.
func (t *gramTable) probe(text []byte, w uint64, i, end int, f *Found) {
	for ; i < end; i, w = i+1, w>>8 {
		if t.passes(w, t.mask) == 0 {
			continue
		}
		gram := uint32(w) & t.mask
		for _, e := range t.buckets[gram*multiplier>>t.shift] {
			if e.gram == gram && !f.seen[e.id] && t.literals[e.id].at(text, i-int(e.offset)) {
				f.add(e.id)
			}
		}
	}
}
