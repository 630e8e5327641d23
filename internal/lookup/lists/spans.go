package lists

import (
	"cmp"
	"slices"
)

// none is the index of nothing.
const none = -1

// A span is the keys from first to last.
type span[K cmp.Ordered] struct {
	first, last K
	entry       int32
	outer       int32 // the nearest earlier span that ends later
}

// spans may nest and overlap. They must be indexed before they are searched.
type spans[K cmp.Ordered] []span[K]

// indexed sorts s so that inner spans follow outer ones, keeps the earliest
// entry of equal spans, and links each span to the next to try.
func (s spans[K]) indexed() spans[K] {
	slices.SortFunc(s, func(a, b span[K]) int {
		if a.first != b.first {
			return cmp.Compare(a.first, b.first)
		}
		return cmp.Or(cmp.Compare(b.last, a.last), cmp.Compare(a.entry, b.entry))
	})
	s = slices.Clone(slices.CompactFunc(s, func(a, b span[K]) bool { return a.first == b.first && a.last == b.last }))
	for i := range s {
		outer := int32(i - 1)
		for outer != none && s[outer].last <= s[i].last {
			outer = s[outer].outer
		}
		s[i].outer = outer
	}
	return s
}

// find returns the entry of the last span that holds key, or none.
func (s spans[K]) find(key K) int32 {
	// slices.BinarySearchFunc would move a string key to the heap.
	low, high := 0, len(s)
	for low < high {
		if middle := (low + high) / 2; s[middle].first <= key {
			low = middle + 1
		} else {
			high = middle
		}
	}
	for i := int32(low - 1); i != none; i = s[i].outer {
		if key <= s[i].last {
			return s[i].entry
		}
	}
	return none
}
