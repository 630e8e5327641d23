package lists

import (
	"encoding/binary"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/casebook/casebook/internal/base/text"
)

// MaxBytes is the size of the largest list.
const MaxBytes = 128 << 20

// Read reads a list. Lines that hold no indicator are counted in
// [List.Skipped], and are an error only if there is nothing else.
func Read(name string, r io.Reader) (*List, error) {
	var content strings.Builder
	n, err := io.Copy(&content, io.LimitReader(text.NewReader(r), MaxBytes+1))
	if err != nil {
		return nil, fmt.Errorf("read the list %s: %w", name, err)
	}
	if n > MaxBytes {
		return nil, tooLarge(name)
	}
	b := builder{List: &List{Name: name, values: map[string]int32{}}}
	if err := b.read(content.String()); err != nil {
		return nil, fmt.Errorf("read the list %s: %w", name, err)
	}
	if b.Len() == 0 && b.Skipped > 0 {
		return nil, fmt.Errorf("the list %s has no indicator: line %d is %q; give it as text with one entry a line, or as CSV", name, b.firstSkipped.Line, b.firstSkipped.Entry)
	}
	b.written, b.entries = strings.Clone(b.text.String()), slices.Clone(b.entries)
	b.v4, b.v6 = b.v4.indexed(), b.v6.indexed()
	return b.List, nil
}

func tooLarge(name string) error {
	return fmt.Errorf("the list %s is over %d MiB; split it into several", name, MaxBytes>>20)
}

type builder struct {
	*List
	text strings.Builder
}

func (b *builder) read(content string) error {
	content = strings.ReplaceAll(strings.ReplaceAll(content, "\r\n", "\n"), "\r", "\n")
	header := headerLine(content)
	number := 0
	for line := range strings.Lines(content) {
		if number++; number == header {
			return b.readTable(content)
		}
		// What stands above a header and is no entry is a title.
		if !b.readLine(number, line, "") && header == 0 && (b.Len() > 0 || b.Skipped > 0 || !namesColumns(line)) {
			b.skip(number, line)
		}
	}
	return nil
}

func (b *builder) skip(number int, line string) {
	if b.Skipped++; b.Skipped == 1 {
		b.firstSkipped = Hit{Line: number, Entry: strings.Clone(text.Clip(strings.TrimSpace(line), 60))}
	}
}

// add keeps the first of equal entries.
func (b *builder) add(number int, found item, comment string) {
	index := int32(len(b.entries))
	switch first, last := found.first.As16(), found.last.As16(); {
	case found.first.Is4():
		b.v4 = append(b.v4, span[uint32]{first: binary.BigEndian.Uint32(first[12:]), last: binary.BigEndian.Uint32(last[12:]), entry: index})
	case found.first.Is6():
		b.v6 = append(b.v6, span[string]{first: string(first[:]), last: string(last[:]), entry: index})
	default:
		if _, ok := b.values[found.value]; ok {
			return
		}
		b.values[strings.Clone(found.value)] = index
	}
	e := entry{line: uint32(number), start: uint32(b.text.Len())}
	b.text.WriteString(found.written)
	e.comment = uint32(b.text.Len())
	if comment != "" {
		b.text.WriteString(text.Clip(text.Line(comment), 120))
	}
	e.end = uint32(b.text.Len())
	b.entries = append(b.entries, e)
}
