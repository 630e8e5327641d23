// Package office says what an Office document would do besides show itself: run
// VBA or Excel 4 macros, start a program by DDE, fetch a template, or offer an
// embedded file.
//
// It reads compound files (.doc, .xls, .ppt and macro projects), Rich Text, text
// that Excel opens, and the XML parts of newer documents, which come to it one at
// a time from the zip around them. Macros are read as source, and not as compiled
// code. Up to 32 MiB of one stream are read. An encrypted document is a gap.
package office

import (
	"bytes"
	"compress/zlib"
	"context"
	"io"
	"path"
	"strings"

	"github.com/casebook/casebook/internal/file/notebook"
	"github.com/casebook/casebook/internal/file/sample/compound"
	"github.com/casebook/casebook/internal/file/sample/cursor"
	"github.com/casebook/casebook/internal/file/sample/rtf"
	"github.com/casebook/casebook/internal/file/sample/trait"
)

const (
	maxSize = 32 << 20

	// activeMIME wraps the macro project of a document saved as XML or a web page.
	activeMIME = "ActiveMime\x00"
)

// Recognise reports whether a file that starts with head is a document, or a
// part of one that can act.
func Recognise(name string, head []byte) bool {
	return compound.Recognise(head) || rtf.Recognise(head) || bytes.HasPrefix(head, []byte(activeMIME)) ||
		isProject(name) || IsTable(name, head) || isActiveXML(name, head)
}

func isProject(name string) bool { return strings.EqualFold(path.Base(name), "vbaProject.bin") }

// Analyse says what the document in p would do, and hands on what it embeds.
func Analyse(ctx context.Context, p trait.Part) trait.Notes {
	d := document{notebook.New(p)}
	head, _ := io.ReadAll(io.NewSectionReader(p.Content, 0, 8<<10)) // a failed read fails again below
	switch {
	case compound.Recognise(head), isProject(p.Name):
		if root, err := compound.Open(p.Content); err != nil {
			d.Gap("", "the compound file is cut off or damaged (%v)", err)
			d.salvage(ctx, d.Content(maxSize))
		} else {
			d.storage(ctx, "", root)
		}
	case rtf.Recognise(head):
		d.richText(ctx, d.Content(maxSize))
	case bytes.HasPrefix(head, []byte(activeMIME)):
		const dataAt = 0x32
		d.inflate("project", cursor.At(d.Content(maxSize), dataAt).Data)
	case isActiveXML(p.Name, head):
		d.markup(ctx, p.Content)
	default:
		d.table(ctx, p.Name, head, p.Content)
	}
	return d.Notes()
}

// A document is one that is being judged.
type document struct{ *notebook.Book }

func (d document) inflate(name string, packed []byte) {
	if z, err := zlib.NewReader(bytes.NewReader(packed)); err != nil {
		d.Gap("!"+name, "it is damaged (%v)", err)
	} else {
		d.Nested(name, unfinished{z})
	}
}
