package archive

import (
	"errors"
	"math/bits"
	"slices"
	"strings"

	"github.com/casebook/casebook/internal/file/notebook"
	"github.com/casebook/casebook/internal/file/sample/cursor"
)

// The marks in the index of a 7z archive, as 7zFormat.txt gives them.
const (
	endMark        = 0x00
	plainIndex     = 0x01
	streamsMark    = 0x04
	filesMark      = 0x05
	packedMark     = 0x06
	foldersMark    = 0x07
	substreamsMark = 0x08
	sizesMark      = 0x09
	sumsMark       = 0x0a
	folderMark     = 0x0b
	unpackedMark   = 0x0c
	countsMark     = 0x0d
	emptyMark      = 0x0e
	namesMark      = 0x11
	packedIndex    = 0x17

	maxEntries = 1 << 16
	maxCoders  = 4
)

var errIndex = errors.New("7z: the index is damaged, or names a filter with several inputs")

// A folder is one packed stream, which unpacks to its members end to end.
type folder struct {
	offset, size int64
	// coders are in the order in which they are undone.
	coders  []*coder
	members []extent
}

type coder struct {
	method     string
	properties []byte
	size       int64 // of its output
}

type extent struct {
	size   int64
	sum    uint32
	summed bool
}

// An indexReader believes no count that the index is too short to hold, which
// is why no library is used: they allocate whatever a header claims. Any fault
// sets Short.
type indexReader struct{ *cursor.Cursor }

func (r indexReader) number() int64 {
	first := byte(r.Number(1))
	more := bits.LeadingZeros8(^first)
	n := uint64(first & (0x7f >> more))
	for i, low := more-1, r.Take(more); i >= 0 && !r.Short; i-- {
		n = n<<8 | uint64(low[i])
	}
	return int64(min(n, 1<<40))
}

func (r indexReader) count(most int) int {
	n := r.number()
	if r.Short = r.Short || n > int64(most); r.Short {
		return 0
	}
	return int(n)
}

func (r indexReader) accept(mark byte) bool {
	ok := len(r.Data) > 0 && r.Data[0] == mark
	if ok {
		r.Take(1)
	}
	return ok
}

func (r indexReader) expect(mark byte) { r.Short = !r.accept(mark) || r.Short }

func bitAt(vector []byte, i int) bool { return i/8 < len(vector) && vector[i/8]&(0x80>>(i%8)) != 0 }

// sums reads the checksums of extents, if they come next.
func (r indexReader) sums(extents []*extent) {
	if !r.accept(sumsMark) {
		return
	}
	var present []byte
	all := r.Number(1) != 0
	if !all {
		present = r.Take((len(extents) + 7) / 8)
	}
	for i, e := range extents {
		if e.summed = all || bitAt(present, i); e.summed {
			e.sum = uint32(r.Number(4))
		}
	}
}

func (r indexReader) streams() []folder {
	r.expect(packedMark)
	offset := sevenHeadSize + r.number()
	folders := make([]folder, r.count(maxEntries))
	r.expect(sizesMark)
	wholes, listed := make([]*extent, len(folders)), make([][]*coder, len(folders))
	for i := range folders {
		folders[i] = folder{offset: offset, size: r.number(), members: make([]extent, 1)}
		offset, wholes[i] = offset+folders[i].size, &folders[i].members[0]
	}
	r.sums(wholes) // of the packed streams, which are not checked
	r.expect(endMark)

	r.expect(foldersMark)
	r.expect(folderMark)
	r.Short = r.number() != int64(len(folders)) || r.Number(1) != 0 || r.Short
	for i := range folders {
		listed[i], folders[i].coders = r.coders()
	}
	if r.expect(unpackedMark); r.Short {
		return nil
	}
	for i, f := range folders {
		for _, c := range listed[i] {
			c.size = r.number()
		}
		*wholes[i] = extent{size: f.coders[len(f.coders)-1].size}
	}
	r.sums(wholes)
	r.expect(endMark)
	if r.accept(substreamsMark) {
		r.substreams(folders)
	}
	r.expect(endMark)
	return folders
}

// coders returns a folder's coders as they are listed, and as they are chained.
func (r indexReader) coders() (listed, chain []*coder) {
	const severalInputs, hasProperties = 0x10, 0x20
	for range r.count(maxCoders) {
		flags := r.Number(1)
		c := &coder{method: string(r.Take(flags & 0x0f))}
		if r.Short = r.Short || flags&severalInputs != 0; flags&hasProperties != 0 {
			c.properties = r.Take(r.count(len(r.Data)))
		}
		listed = append(listed, c)
	}
	feeds, fed := map[int]*coder{}, map[int]bool{}
	for range len(listed) - 1 {
		to, from := r.count(len(listed)-1), r.count(len(listed)-1)
		feeds[from], fed[to] = listed[to], true
	}
	for i, c := range listed {
		for ; !fed[i] && c != nil && len(chain) <= len(listed); c = feeds[slices.Index(listed, c)] {
			chain = append(chain, c)
		}
	}
	r.Short = r.Short || len(chain) == 0 || len(chain) != len(listed)
	return listed, chain
}

// substreams divides each folder among its members.
func (r indexReader) substreams(folders []folder) {
	counts, left := slices.Repeat([]int{1}, len(folders)), maxEntries
	if r.accept(countsMark) {
		for i := range counts {
			counts[i] = r.count(left)
			left -= counts[i]
		}
	}
	r.accept(sizesMark)
	var unsummed []*extent
	for i := range folders {
		f := &folders[i]
		if counts[i] == 1 && f.members[0].summed {
			continue
		}
		rest := f.members[0].size
		f.members = make([]extent, counts[i])
		for j := range f.members {
			size := rest
			if j < counts[i]-1 {
				size = min(r.number(), rest)
			}
			f.members[j].size, rest, unsummed = size, rest-size, append(unsummed, &f.members[j])
		}
	}
	r.sums(unsummed)
	r.expect(endMark)
}

// names returns those of the files that have content, in order.
func (r indexReader) names() (names []string) {
	var all string
	var empty []byte
	files := r.count(maxEntries)
	for !r.Short && !r.accept(endMark) {
		switch mark, data := r.Number(1), r.Take(r.count(len(r.Data))); {
		case mark == emptyMark:
			empty = data
		case mark == namesMark && len(data) > 0:
			all = notebook.Wide(data[1:])
		}
	}
	for i, name := range strings.SplitN(all, "\x00", files) {
		if !bitAt(empty, i) {
			names = append(names, name)
		}
	}
	return names
}
