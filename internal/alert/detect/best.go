package detect

import (
	"encoding/json"
	"slices"
)

// A best keeps the foremost of any number of items, in bounded memory.
type best[T any] struct {
	limit   int
	compare func(a, b *T) int // a total order, foremost first
	drop    func(*T)          // is told of each item that is not kept
	items   []*T
	bar     *T // once known, an item must beat this to be kept
}

func (b *best[T]) add(item *T) {
	if b.bar != nil && b.compare(item, b.bar) > 0 {
		b.drop(item)
	} else if b.items = append(b.items, item); len(b.items) == 2*b.limit {
		b.cut(b.limit)
		b.bar = b.items[b.limit-1]
	}
}

func (b *best[T]) cut(n int) {
	slices.SortFunc(b.items, b.compare)
	for _, item := range b.items[min(n, len(b.items)):] {
		b.drop(item)
	}
	b.items = b.items[:min(n, len(b.items))]
}

// all returns the items kept, in order.
func (b *best[T]) all() []*T {
	b.cut(b.limit)
	return b.items
}

// within returns as many of them as fit in so many bytes of JSON.
func (b *best[T]) within(bytes int) []*T {
	b.cut(fitting(b.all(), bytes))
	return b.items
}

// fitting returns how many of the first items fit in so many bytes of JSON.
func fitting[T any](items []T, bytes int) int {
	for i, item := range items {
		encoded, _ := json.Marshal(item) // digests hold nothing that can fail
		if bytes -= len(encoded); bytes < 0 {
			return i
		}
	}
	return len(items)
}
