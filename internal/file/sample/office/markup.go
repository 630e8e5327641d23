package office

import (
	"bytes"
	"context"
	"encoding/base64"
	"encoding/xml"
	"errors"
	"io"
	"path"
	"slices"
	"strings"

	"github.com/casebook/casebook/internal/base/text"
	"github.com/casebook/casebook/internal/file/notebook"
	"github.com/casebook/casebook/internal/file/sample/match"
)

var activeRoot = match.Lazy(`^\s*(?:<\?[^>]*>\s*|<!(?s:--.*?--|DOCTYPE[^>]*)>\s*)*<(?:\w+:)?` +
	`(?:Relationships|document|wordDocument|hdr|ftr|footnotes|endnotes|comments|workbook|macrosheet|externalLink|package|module)\s`)

// isActiveXML reports whether head starts a part that can act. Sheets of cells,
// the bulk of a workbook, cannot.
func isActiveXML(name string, head []byte) bool {
	if strings.EqualFold(path.Ext(name), ".rels") {
		return true
	}
	if len(head) == 0 || !strings.Contains("<\xef\xff\xfe \r\n", string(head[:1])) {
		return false
	}
	source := notebook.Text(head)
	return activeRoot().MatchString(source) && slices.ContainsFunc(
		[]string{"schemas.openxmlformats.org", "purl.oclc.org/ooxml", "schemas.microsoft.com/office", "openoffice.org/2000/script"},
		func(namespace string) bool { return strings.Contains(source, namespace) })
}

// A markupReader follows an XML part. Elements are known by their local names.
type markupReader struct {
	document
	inMacroSheet bool
	// content is the text since an element last began.
	content []byte
	fields  fields
}

func (d document) markup(ctx context.Context, content *io.SectionReader) {
	decoder := xml.NewDecoder(text.NewReader(io.NewSectionReader(content, 0, maxSize)))
	decoder.Strict = false
	decoder.CharsetReader = func(_ string, r io.Reader) (io.Reader, error) { return r, nil } // it is decoded already
	if content.Size() > maxSize {
		d.Gap("", "only the first %d MiB were read", maxSize>>20)
	}
	r := markupReader{document: d, fields: fields{document: d}}
	for {
		token, err := decoder.RawToken()
		if err != nil {
			if !errors.Is(err, io.EOF) {
				d.Gap("", "its XML is cut off or damaged (%v)", err)
			}
			r.fields.endAll(ctx)
			return
		}
		switch t := token.(type) {
		case xml.StartElement:
			r.content = r.content[:0]
			r.open(ctx, t)
		case xml.CharData:
			r.content = append(r.content, t...)
		case xml.EndElement:
			r.close(ctx, t.Name.Local)
		}
	}
}

func (r *markupReader) open(ctx context.Context, e xml.StartElement) {
	attr := func(name string) string {
		if i := slices.IndexFunc(e.Attr, func(a xml.Attr) bool { return a.Name.Local == name }); i >= 0 {
			return e.Attr[i].Value
		}
		return ""
	}
	switch e.Name.Local {
	case "Relationship":
		r.relationship(path.Base(attr("Type")), attr("Target"))
	case "fldSimple":
		r.fields.begin()
		r.fields.text([]byte(attr("instr")))
		r.fields.separate()
	case "fldChar":
		switch attr("fldCharType") {
		case "begin":
			r.fields.begin()
		case "separate":
			r.fields.separate()
		default:
			r.fields.end(ctx)
		}
	case "ddeLink":
		r.exchange(ctx, "", attr("ddeService")+" "+attr("ddeTopic"))
	case "macrosheet":
		r.inMacroSheet = true
	case "definedName":
		if autoName().MatchString(attr("name")) {
			r.Trait(macroSheetOn, "", attr("name"))
		}
	}
}

func (r *markupReader) close(ctx context.Context, element string) {
	switch element {
	case "instrText":
		if len(r.fields.open) == 0 {
			r.fields.begin()
		}
		r.fields.text(r.content)
	case "t":
		r.fields.text(r.content)
	case "fldSimple":
		r.fields.end(ctx)
	case "f":
		if r.inMacroSheet {
			r.macroFormula(ctx, "", string(r.content))
		}
	case "binData", "binaryData": // of a document saved as a single XML file
		r.Nested(element, base64.NewDecoder(base64.StdEncoding, bytes.NewReader(bytes.Join(bytes.Fields(r.content), nil))))
	case "module": // of an OpenDocument file
		r.macros(ctx, []module{{"", string(r.content)}})
	}
	r.content = r.content[:0]
}

func (r *markupReader) relationship(kind, target string) {
	switch kind {
	case "attachedTemplate":
		r.external(remoteTemplate, "", target)
	case "oleObject", "frame", "subDocument", "aFChunk":
		r.external(remoteObject, "", target)
	case "xlMacrosheet", "xlIntlMacrosheet":
		r.Trait(macroSheet, "", target)
	case "hyperlink":
		r.hyperlink("", target)
	}
}
