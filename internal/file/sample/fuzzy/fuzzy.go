// Package fuzzy computes the similarity hash of ssdeep. Knowing the size
// beforehand, it follows four block sizes in one machine word, where a hash of
// a stream must follow each on its own and costs more than all other triage.
package fuzzy

import (
	"fmt"
	"io"
	"math/bits"
)

// MinSize is the most bytes that are too few to be worth comparing.
const MinSize = 4096

const (
	alphabet  = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/"
	longest   = 64
	leastSize = 3
	span      = 7 // bytes under the rolling hash

	// Only six bits of a piece's FNV hash are used, so each has a lane of 16.
	lanes       = 4
	everyLane   = 0x0001_0001_0001_0001
	prime, seed = 0x01000193 & 63, 0x28021967 & 63
)

// Hash returns "" for content of [MinSize] or less.
func Hash(content *io.SectionReader) (string, error) {
	if content.Size() <= MinSize {
		return "", nil
	}
	top := uint64(leastSize)
	for top*longest < uint64(content.Size()) {
		top *= 2
	}
	for {
		h := hasher{block: max(top>>(lanes-2), leastSize), full: digests{most: longest, sums: seed * everyLane}}
		h.half = digests{most: longest / 2, sums: seed * everyLane}
		if err := feed(&h, content); err != nil {
			return "", err
		}
		for lane := lanes - 2; lane >= 0; lane-- {
			if block := h.block << lane; block <= top && (len(h.full.pieces[lane]) >= longest/2 || block == leastSize) {
				open := h.rolling.sum() != 0
				return fmt.Sprintf("%d:%s:%s", block, h.full.text(lane, open), h.half.text(lane+1, open)), nil
			}
		}
		// Content that repeats itself has too few pieces, and is read again for smaller ones.
		var c counter
		if err := feed(&c, content); err != nil {
			return "", err
		}
		top = c.largest(h.block / 2)
	}
}

func feed(w io.Writer, content *io.SectionReader) error {
	_, err := io.CopyN(w, io.NewSectionReader(content, 0, content.Size()), content.Size())
	return err
}

// A counter counts the ends of pieces, by the largest block size that has them.
type counter struct {
	rolling rolling
	ends    [64]int64
}

func (c *counter) Write(p []byte) (int, error) {
	r := c.rolling
	for _, b := range p {
		if r = r.add(b); (uint64(r.sum())+1)%leastSize == 0 {
			c.ends[bits.TrailingZeros64(uint64(r.sum())+1)]++
		}
	}
	c.rolling = r
	return len(p), nil
}

// largest returns the largest block size, up to most, that gives enough pieces.
func (c *counter) largest(most uint64) uint64 {
	var pieces int64
	for shift := 32; shift > 0; shift-- {
		if pieces += c.ends[shift]; pieces >= longest/2 && leastSize<<shift <= most {
			return leastSize << shift
		}
	}
	return leastSize
}

type rolling struct {
	last                   uint64 // the latest bytes
	plain, weighted, mixed uint32
}

func (r rolling) add(b byte) rolling {
	in, out := uint32(b), uint32(byte(r.last>>(8*(span-1))))
	return rolling{r.last<<8 | uint64(b), r.plain + in - out, r.weighted + span*in - r.plain, r.mixed<<5 ^ in}
}

func (r rolling) sum() uint32 { return r.plain + r.weighted + r.mixed }

// digests are those of one length, for a block size and its doubles.
type digests struct {
	most   int
	sums   uint64
	pieces [lanes][]byte
}

type hasher struct {
	block      uint64 // the size in lane 0
	full, half digests
	rolling    rolling
}

func (h *hasher) Write(p []byte) (int, error) {
	r, full, half := h.rolling, h.full.sums, h.half.sums
	mask := h.block/leastSize - 1
	for _, b := range p {
		r = r.add(b)
		spread := uint64(b) * everyLane
		full, half = (full*prime^spread)&(63*everyLane), (half*prime^spread)&(63*everyLane)
		if n := uint64(r.sum()) + 1; n&mask == 0 && n%leastSize == 0 {
			h.full.sums, h.half.sums = full, half
			for lane := 0; lane < lanes && n%(h.block<<lane) == 0; lane++ {
				h.full.cut(lane)
				h.half.cut(lane)
			}
			full, half = h.full.sums, h.half.sums
		}
	}
	h.rolling, h.full.sums, h.half.sums = r, full, half
	return len(p), nil
}

// cut ends a piece. The last that there is room for runs on to the end.
func (d *digests) cut(lane int) {
	pieces := d.pieces[lane]
	d.pieces[lane] = append(pieces[:min(len(pieces), d.most-1)], d.letter(lane))
	if len(d.pieces[lane]) < d.most {
		d.sums = d.sums&^(63<<(16*lane)) | seed<<(16*lane)
	}
}

func (d *digests) letter(lane int) byte { return alphabet[d.sums>>(16*lane)&63] }

func (d *digests) text(lane int, open bool) []byte {
	if open {
		d.cut(lane)
	}
	return d.pieces[lane]
}
