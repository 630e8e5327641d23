package shortcut

import (
	"cmp"
	"strings"

	"github.com/casebook/casebook/internal/file/notebook"
	"github.com/casebook/casebook/internal/file/sample/cursor"
)

// The layout is that of [MS-SHLLINK].
const (
	linkMagic  = "L\x00\x00\x00\x01\x14\x02\x00\x00\x00\x00\x00\xc0\x00\x00\x00\x00\x00\x00\x46"
	headerSize = 76

	hasIDList   = 1 << 0
	hasLinkInfo = 1 << 1
	hasName     = 1 << 2 // and the four strings after it, a bit each
	isUnicode   = 1 << 7

	environmentBlock = 0xa0000001
	iconBlock        = 0xa0000007
)

type link struct {
	target, arguments, icon string
	rest                    []byte // what follows the last block
}

// parseLink returns as much as it can read, and whether nothing was missing.
func parseLink(data []byte) (l link, whole bool) {
	c := cursor.At(data, len(linkMagic))
	flags := c.Number(4)
	c.Take(headerSize - len(linkMagic) - 4)
	var listed, located, expanded string
	if flags&hasIDList != 0 {
		listed = listedPath(c.Counted(2))
	}
	if flags&hasLinkInfo != 0 {
		located = locatedPath(c.Take(c.Number(4) - 4))
	}
	var texts [5]string // name, relative path, folder, arguments, icon
	for i := range texts {
		switch {
		case flags&(hasName<<i) == 0:
		case flags&isUnicode != 0:
			texts[i] = notebook.Wide(c.Take(2 * c.Number(2)))
		default:
			texts[i] = string(c.Counted(2))
		}
	}
	l.arguments, l.icon = texts[3], texts[4]
	for len(c.Data) >= 4 {
		size := c.Number(4)
		if size < 8 {
			break
		}
		switch kind, block := uint32(c.Number(4)), c.Take(size-8); kind {
		case environmentBlock:
			expanded = terminated(block, 0)
		case iconBlock:
			l.icon = cmp.Or(l.icon, terminated(block, 0))
		}
	}
	l.target, l.rest = cmp.Or(expanded, located, listed, texts[1]), c.Data
	return l, !c.Short
}

// listedPath joins the names of the file system items in an ID list.
func listedPath(list []byte) string {
	var names []string
	for c := cursor.At(list, 0); len(c.Data) > 2; {
		item := c.Take(c.Number(2) - 2)
		if len(item) <= 12 || item[0]&0x70 != 0x30 {
			continue
		}
		name := terminated(item, 12)
		if item[0]&0x04 != 0 {
			name, _, _ = strings.Cut(notebook.Wide(item[12:]), "\x00")
		}
		names = append(names, name)
	}
	return strings.Join(names, `\`)
}

// locatedPath reads a LinkInfo, whose offsets count the size that precedes info.
func locatedPath(info []byte) string {
	field := func(at int) int { return cursor.At(info, at-4).Number(4) }
	suffix := terminated(info, field(24)-4)
	if share := field(20); field(16) == 0 && share != 0 {
		return terminated(info, share+field(share+8)-4) + `\` + suffix
	}
	return terminated(info, field(16)-4) + suffix
}

func terminated(data []byte, at int) string { return cursor.At(data, at).Terminated() }
