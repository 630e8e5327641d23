package mail

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"strings"

	"github.com/casebook/casebook/internal/file/notebook"
	"github.com/casebook/casebook/internal/file/sample/compound"
	"github.com/casebook/casebook/internal/file/sample/cursor"
	"github.com/casebook/casebook/internal/file/sample/rtf"
)

// The layout is that of [MS-OXMSG]: a stream is named for a property and its type.
const (
	propertyPrefix = "__substg1.0_"

	wideType   = "001F"
	narrowType = "001E"
	binaryType = "0102"
	objectType = "000D"

	subject          = "0037"
	transportHeaders = "007D"
	senderName       = "0C1A"
	senderAddress    = "0C1F"
	senderSMTP       = "5D01"
	plainBody        = "1000"
	richBody         = "1009"
	htmlBody         = "1013"
	attachedData     = "3701"
	shortName        = "3704"
	longName         = "3707"
)

// readOutlook judges a message, and each original that is attached to it, and returns its header.
func readOutlook(ctx context.Context, book *notebook.Book, spot string, root *compound.Entry) header {
	property := func(e *compound.Entry, id string) string {
		read := func(kind string) []byte { return book.Read(spot, e.Child(propertyPrefix+id+kind).Content(), maxBody) }
		return cmp.Or(notebook.Wide(read(wideType)), notebook.Text(read(narrowType)), notebook.Text(read(binaryType)))
	}
	h, _ := splitHeader(skipPreamble([]byte(property(root, transportHeaders))))
	from := fmt.Sprintf("%q <%s>", property(root, senderName), cmp.Or(property(root, senderSMTP), property(root, senderAddress)))
	m := newMessage(book, spot, append(h, field{name: "from", value: from}, field{name: "subject", value: property(root, subject)}))

	page := property(root, htmlBody)
	if packed := book.Read(spot, root.Child(propertyPrefix+richBody+binaryType).Content(), maxBody); page == "" && len(packed) > 0 {
		rich, whole := decompressRTF(packed)
		if !whole {
			book.Gap(spot+"!body", "the body is damaged, or over %d MiB", maxBody>>20)
		}
		page = encapsulated(rich)
	}
	m.html(ctx, spot+"!body", page)
	m.plain(ctx, spot+"!body", property(root, plainBody))
	m.conclude()

	for i, e := range root.Children {
		if !strings.HasPrefix(e.Name, "__attach") || book.Stopped(ctx) {
			continue
		}
		name := cmp.Or(property(e, longName), property(e, shortName), fmt.Sprintf("attachment-%d", i))
		data, object := e.Child(propertyPrefix+attachedData+binaryType), e.Child(propertyPrefix+attachedData+objectType)
		switch {
		case data != nil:
			book.Nested(strings.TrimPrefix(spot+"!"+name, "!"), data.Content())
		case object == nil: // a link to a file, and not the file
		case object.Child("__properties_version1.0") == nil:
			book.Gap(spot+"!"+name, "an OLE object that is pasted into a message is not opened")
		case strings.Count(spot, "!") >= maxNesting:
			book.Gap(spot, "messages are nested more than %d deep", maxNesting)
		default:
			readOutlook(ctx, book, spot+"!"+name, object)
		}
	}
	return m.header
}

// rtfDictionary is what the compression of [MS-OXRTFCP] starts out knowing.
const rtfDictionary = `{\rtf1\ansi\mac\deff0\deftab720{\fonttbl;}{\f0\fnil \froman \fswiss \fmodern \fscript \fdecor ` +
	`MS Sans SerifSymbolArialTimes New RomanCourier{\colortbl\red0\green0\blue0` + "\r\n" + `\par \pard\plain\f0\fs20\b\i\u\tab\tx`

func decompressRTF(packed []byte) (rich []byte, whole bool) {
	const window = 4096
	c := cursor.At(packed, 8)
	method := string(c.Take(4))
	c.Take(4) // a checksum
	if method != "LZFu" {
		return c.Data, method == "MELA"
	}
	out := []byte(rtfDictionary)
	for !c.Short && len(out) < maxBody {
		for flags, bit := c.Number(1), 0; bit < 8; bit++ {
			if flags>>bit&1 == 0 {
				out = append(out, c.Take(1)...)
				continue
			}
			reference := c.Number(1)<<8 | c.Number(1)
			back := (len(out) - reference>>4) & (window - 1)
			if back == 0 || back > len(out) {
				return out[len(rtfDictionary):], back == 0 && !c.Short
			}
			for range reference&15 + 2 {
				out = append(out, out[len(out)-back])
			}
		}
	}
	return out[len(rtfDictionary):], false
}

// encapsulated returns the HTML that Outlook keeps inside Rich Text, by
// [MS-OXRTFEX], or else the text and fields of a body that never was HTML.
func encapsulated(rich []byte) string {
	var page bytes.Buffer
	hiddenAt := 0 // the depth of the group in which \htmlrtf began
	for t := range rtf.Tokens(rich) {
		switch {
		case t.Kind == rtf.Word && string(t.Data) == "htmlrtf":
			hiddenAt = t.Depth * min(t.Number, 1)
		case t.Kind == rtf.Close && t.Depth == hiddenAt:
			hiddenAt = 0
		case hiddenAt > 0:
		case t.Kind == rtf.Text:
			page.Write(t.Data)
		case t.Kind == rtf.Word && string(t.Data) == "par":
			page.WriteByte('\n')
		}
	}
	return notebook.Text(page.Bytes())
}
