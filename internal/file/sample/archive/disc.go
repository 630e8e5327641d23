package archive

import (
	"context"
	"errors"
	"io"
	"path"
	"slices"
	"strings"

	"github.com/casebook/casebook/internal/file/notebook"
	"github.com/casebook/casebook/internal/file/sample/cursor"
)

// The layout is that of ECMA-119, with the Joliet extension for long names.
const (
	discSector      = 2048
	firstDescriptor = 16
	maxDescriptors  = 16
	maxDiscPath     = 4096
)

var errUDF = errors.New("the disc image has a UDF file system, which is not opened, and which Windows shows instead of any other")

// IsDisc reports whether content is an ISO 9660 image, whatever it starts with.
func IsDisc(content *io.SectionReader) bool {
	mark := make([]byte, 6)
	_, _ = content.ReadAt(mark, firstDescriptor*discSector+1) // a short file has none
	return string(mark) == "CD001\x01"
}

// A record is a file or a directory on a disc.
type record struct {
	name         string
	offset, size int64
	directory    bool
}

func parseRecord(data []byte, joliet bool) record {
	field := func(at int) int64 { return int64(cursor.At(data, at).Number(4)) }
	name := cursor.At(data, 32).Counted(1)
	r := record{name: string(name), offset: field(2) * discSector, size: field(10), directory: field(25)&2 != 0}
	if joliet && len(name) > 1 {
		name = slices.Clone(name)
		for pair := range slices.Chunk(name, 2) {
			slices.Reverse(pair) // it is big-endian
		}
		r.name = notebook.Wide(name)
	}
	r.name = strings.TrimSuffix(strings.TrimSuffix(r.name, ";1"), ".")
	return r
}

func (o *opener) undisc(ctx context.Context) error {
	const primary, supplementary, escapesAt, rootAt = 1, 2, 88, 156
	var root record
	joliet, d := false, make([]byte, discSector)
	for i := range int64(maxDescriptors) {
		if _, err := o.Content.ReadAt(d, (firstDescriptor+i)*discSector); err != nil {
			break
		}
		long := d[0] == supplementary && starts(d[escapesAt:], "%/")
		if starts(d[1:], "NSR0") {
			o.gap(errUDF)
		} else if starts(d[1:], "CD001") && (long || d[0] == primary && !joliet) {
			root, joliet = parseRecord(d[rootAt:], false), long
		}
	}
	if !root.directory {
		return errors.New("the disc image has no root directory")
	}
	root.name = ""
	return o.walkDisc(ctx, root, joliet)
}

// walkDisc ends even where directories hold each other, since each is paid for.
func (o *opener) walkDisc(ctx context.Context, root record, joliet bool) error {
	left := int64(maxDirectory)
	for queue := []record{root}; len(queue) > 0 && ctx.Err() == nil; queue = queue[1:] {
		r := queue[0]
		content := &exact{io.NewSectionReader(o.Content, r.offset, r.size), r.size}
		if !r.directory {
			o.Nested(r.name, content)
			continue
		}
		if left -= r.size; left < 0 || len(queue) > maxEntries || len(r.name) > maxDiscPath {
			return errDirectory
		}
		data, err := io.ReadAll(content)
		if err != nil {
			return err
		}
		for c := cursor.At(data, 0); len(c.Data) > 0; {
			// Zeros fill the end of a sector, and the first two names are "." and "..".
			if entry := parseRecord(c.Take(max(int(c.Data[0]), 1)), joliet); entry.name > "\x01" && entry.size > 0 {
				entry.name = path.Join(r.name, entry.name)
				queue = append(queue, entry)
			}
		}
	}
	return nil
}
