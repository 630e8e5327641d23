package office

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"io"
	"path"
	"slices"
	"strings"

	"github.com/casebook/casebook/internal/file/notebook"
	"github.com/casebook/casebook/internal/file/sample/compound"
	"github.com/casebook/casebook/internal/file/sample/cursor"
	"github.com/casebook/casebook/internal/file/sample/match"
)

const encrypted = "the document is encrypted, so what it holds could not be read"

// storage judges the streams of a document, and of each that is embedded in it.
func (d document) storage(ctx context.Context, spot string, s *compound.Entry) {
	if s.Child("dir").IsStream() && (strings.EqualFold(s.Name, "VBA") || s.Child("_VBA_PROJECT") != nil) {
		d.project(ctx, spot, s)
		return
	}
	for _, e := range s.Children {
		switch {
		case d.Stopped(ctx):
			return
		case e.IsStream():
			d.stream(ctx, spot+"!"+e.Name, s, e)
		default:
			d.storage(ctx, spot+"!"+e.Name, e)
		}
	}
}

func (d document) stream(ctx context.Context, spot string, parent, e *compound.Entry) {
	// An installer's tables have names that start so.
	if strings.HasPrefix(e.Name, "\u4840") {
		d.Gap("", "it is a Windows Installer package, whose actions are not read")
		return
	}
	data := d.Read(spot, e.Content(), maxSize)
	switch strings.ToLower(e.Name) {
	case "encryptedpackage", "encryptedsummary":
		d.Gap("", encrypted)
	case "worddocument":
		d.word(ctx, spot, parent, data)
	case "workbook", "book":
		d.workbook(ctx, spot, data)
	case "powerpoint document":
		d.slides(spot, data)
	case "ole10native":
		d.packaged(spot, cursor.At(data, 4).Data)
	case "equation native":
		d.Trait(equation, spot, e.Name)
	case "ole":
		if target := moniker().FindString(narrowed(data)); target != "" {
			d.external(remoteObject, spot, target)
		}
	default:
		if isFile(data) {
			d.Trait(embeddedFile, spot, e.Name)
			d.Nested(spot[1:], bytes.NewReader(data))
		}
	}
}

var moniker = match.Lazy(`(?i)(?:mhtml:|script:)?https?://[!-~]+`)

// narrowed makes ASCII text searchable, whether it is stored in one byte or two.
func narrowed(data []byte) string { return string(bytes.ReplaceAll(data, []byte{0}, nil)) }

func isFile(data []byte) bool {
	return compound.Recognise(data) || slices.ContainsFunc([]string{"MZ", "PK\x03\x04", "%PDF-", "MSCF", `{\rt`},
		func(magic string) bool { return bytes.HasPrefix(data, []byte(magic)) })
}

// packaged reads a file that the Object Packager has wrapped.
func (d document) packaged(spot string, data []byte) {
	const runnable = " .exe .scr .com .pif .dll .cpl .msi .bat .cmd .ps1 .vbs .vbe .js .jse .wsf .hta .sct .lnk .jar "
	c := cursor.At(data, 0)
	kind, label, source := c.Number(2), c.Terminated(), c.Terminated()
	c.Take(4)
	saved := strings.TrimRight(string(c.Counted(4)), "\x00")
	content := c.Counted(4)
	if kind != 2 || c.Short { // the native data of some other program, such as a bitmap
		d.Nested(spot[1:], bytes.NewReader(data))
		return
	}
	// The label is only what is shown under the icon.
	name := path.Base(strings.ReplaceAll(cmp.Or(saved, source, label), `\`, "/"))
	if strings.Contains(runnable, " "+strings.ToLower(path.Ext(name))+" ") {
		d.Trait(embeddedProgram, spot, name)
	} else {
		d.Trait(embeddedFile, spot, name)
	}
	d.Nested(name, bytes.NewReader(content))
}

// word reads a document by [MS-DOC].
func (d document) word(ctx context.Context, spot string, parent *compound.Entry, data []byte) {
	const flagsAt, isEncrypted, secondTable, associatedAt = 0x0a, 0x100, 0x200, 0x19a
	flags := cursor.At(data, flagsAt).Number(2)
	if flags&isEncrypted != 0 {
		d.Gap("", encrypted)
		return
	}
	(&fields{document: d, spot: spot}).binary(ctx, narrowed(data))
	name := "0Table"
	if flags&secondTable != 0 {
		name = "1Table"
	}
	where := cursor.At(data, associatedAt)
	table := cursor.At(d.Read(spot, parent.Child(name).Content(), maxSize), where.Number(4))
	// The second of the associated strings is the template.
	associated := cursor.At(table.Take(where.Number(4)), 6)
	associated.Take(2 * associated.Number(2))
	d.external(remoteTemplate, spot, notebook.Wide(associated.Take(2*associated.Number(2))))
}

// workbook reads the records of [MS-XLS].
func (d document) workbook(ctx context.Context, spot string, data []byte) {
	const (
		definedName, filePass, boundSheet, supBook = 0x18, 0x2f, 0x85, 0x1ae
		macroSheetType, builtIn, autoOpen          = 1, 0x20, 1
	)
	var sheet string
	opens := false
	for c := cursor.At(data, 0); len(c.Data) >= 4; {
		switch id, record := c.Number(2), c.Counted(2); {
		case id == filePass:
			d.Gap("", encrypted)
			return
		case id == boundSheet && len(record) > 8 && record[5] == macroSheetType:
			sheet = narrowed(record[8:])
			d.Trait(macroSheet, spot, sheet)
		case id == definedName && len(record) > 15:
			opens = opens || record[0]&builtIn != 0 && record[15] == autoOpen || autoName().MatchString(narrowed(record[15:]))
		case id == supBook && len(record) > 5 && record[0]|record[1] == 0:
			if program, topic, ok := strings.Cut(narrowed(record[5:]), "\x03"); ok && !strings.HasPrefix(program, "\x01") {
				d.exchange(ctx, spot, program+" "+topic)
			}
		}
	}
	if sheet != "" && opens {
		d.Trait(macroSheetOn, spot, "Auto_Open, and the macro sheet "+sheet)
	}
}

// slides hands on the objects and the macro project of [MS-PPT].
func (d document) slides(spot string, data []byte) {
	const storedObject, cryptSession, isCompressed = 0x1011, 0x2f14, 0x10
	for c := cursor.At(data, 0); len(c.Data) >= 8; {
		switch flags, id, record := c.Number(2), c.Number(2), c.Counted(4); {
		case id == cryptSession, c.Short:
			d.Gap(spot, "the presentation is encrypted or damaged")
		case id == storedObject && flags&isCompressed != 0:
			d.inflate("object", cursor.At(record, 4).Data)
		case id == storedObject:
			d.Nested("object", bytes.NewReader(record))
		}
	}
}

// unfinished forgives a compressed stream for lacking its end, as those that
// Office writes do. What is really missing shows when the content is read.
type unfinished struct{ io.Reader }

func (u unfinished) Read(p []byte) (int, error) {
	n, err := u.Reader.Read(p)
	if errors.Is(err, io.ErrUnexpectedEOF) {
		err = io.EOF
	}
	return n, err
}
