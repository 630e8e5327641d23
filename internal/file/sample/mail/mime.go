package mail

import (
	"bytes"
	"cmp"
	"context"
	"encoding/base64"
	"encoding/hex"
	"fmt"
	"strings"

	"github.com/casebook/casebook/internal/file/notebook"
	"github.com/casebook/casebook/internal/file/sample/prose"
)

// entity reads one part of a MIME message, and the parts inside it.
func (m *message) entity(ctx context.Context, h header, body []byte, depth int) {
	if m.parts++; m.parts > maxParts || depth > maxNesting {
		m.book.Gap("", "it has more than %d parts, or nests them more than %d deep", maxParts, maxNesting)
		return
	}
	kind, parameters := mediaType(cmp.Or(h.get("content-type").value, "text/plain"))
	if strings.HasPrefix(kind, "multipart/") && m.multipart(ctx, kind, parameters["boundary"], body, depth) {
		return
	}
	disposition, about := mediaType(h.get("content-disposition").value)
	name := decodeWords(cmp.Or(about["filename"], parameters["name"]))
	spot := fmt.Sprintf("part-%d", m.parts)
	data := m.decode("!"+cmp.Or(name, spot), h.get("content-transfer-encoding").value, body)
	inline := name == "" && disposition != "attachment"
	switch {
	case len(data) == 0:
	case strings.HasSuffix(kind, "pkcs7-signature") && data[0] == 0x30: // noise, to anything but a verifier
	case strings.HasSuffix(kind, "pkcs7-mime"), kind == "application/pgp-encrypted":
		m.book.Gap("!"+spot, "the message is encrypted or sealed (%s)", kind)
	case kind == "message/rfc822", kind == "message/global":
		m.book.Nested(cmp.Or(name, spot+".eml"), bytes.NewReader(data))
	case inline && kind == "text/html":
		m.html(ctx, "!"+spot, m.text("!"+spot, parameters["charset"], data))
	case inline && (kind == "text/plain" || kind == "text/calendar" || strings.HasPrefix(kind, "multipart/")):
		m.plain(ctx, "!"+spot, m.text("!"+spot, parameters["charset"], data))
	case kind == "text/html":
		m.book.Nested(cmp.Or(name, spot+".html"), bytes.NewReader(data))
	default:
		m.book.Nested(cmp.Or(name, spot), bytes.NewReader(data))
	}
}

// multipart reads each part, and reports whether there was any.
func (m *message) multipart(ctx context.Context, kind, boundary string, body []byte, depth int) bool {
	read := func(part []byte) {
		h, content := splitHeader(bytes.TrimSuffix(bytes.TrimSuffix(part, []byte("\n")), []byte("\r")), 0)
		if kind == "multipart/digest" {
			h = append(h, field{name: "content-type", value: "message/rfc822"}) // the default there
		}
		m.entity(ctx, h, content, depth+1)
	}
	mark, start, offset := []byte("--"+boundary), -1, 0
	for line := range bytes.Lines(body) {
		rest, marked := bytes.CutPrefix(line, mark)
		if rest = bytes.TrimSpace(rest); marked && (len(rest) == 0 || string(rest) == "--") {
			if start >= 0 {
				read(body[start:offset])
			}
			if after := body[offset+len(line):]; len(rest) > 0 && len(bytes.TrimSpace(after)) > 0 {
				prose.Search(ctx, m.book, "", notebook.Text(after)) // no reader shows it, but a second message may have been saved there
			}
			if len(rest) > 0 || m.parts > maxParts || m.book.Stopped(ctx) {
				return start >= 0
			}
			start = offset + len(line)
		}
		offset += len(line)
	}
	m.book.Gap("", "the message is cut off: its last part does not end")
	if start >= 0 {
		read(body[start:])
	}
	return start >= 0
}

func (m *message) decode(spot, encoding string, body []byte) []byte {
	switch encoding = strings.ToLower(encoding); encoding {
	case "base64":
		return fromBase64(body)
	case "quoted-printable":
		return fromQuotedPrintable(body)
	case "", "7bit", "8bit", "binary":
	default:
		m.book.Gap(spot, "the transfer encoding %q is not decoded", encoding)
	}
	return body
}

// fromBase64 skips what is not in the alphabet and goes on after padding, as
// mail programs do.
func fromBase64(body []byte) []byte {
	data, clean := make([]byte, 0, base64.RawStdEncoding.DecodedLen(len(body))), make([]byte, 0, 1024)
	for i, b := range body {
		if b|0x20-'a' < 26 || b-'0' <= 9 || b == '+' || b == '/' {
			clean = append(clean, b)
		}
		if b == '=' || len(clean) == cap(clean) || i == len(body)-1 {
			data, _ = base64.RawStdEncoding.AppendDecode(data, clean) // a lone last character holds no byte
			clean = clean[:0]
		}
	}
	return data
}

// fromQuotedPrintable keeps what is not a valid escape, where package
// quotedprintable would stop and leave the rest unread.
func fromQuotedPrintable(body []byte) []byte {
	data := make([]byte, 0, len(body))
	for {
		before, after, found := bytes.Cut(body, []byte("="))
		if data = append(data, before...); !found {
			return data
		}
		var char [1]byte
		if rest, soft := bytes.CutPrefix(bytes.TrimLeft(after, " \t\r"), []byte("\n")); soft {
			body = rest
		} else if n, _ := hex.Decode(char[:], after[:min(len(after), 2)]); n == 1 {
			data, body = append(data, char[0]), after[2:]
		} else {
			data, body = append(data, '='), after
		}
	}
}

func (m *message) text(spot, charset string, data []byte) string {
	data = m.book.Read(spot, bytes.NewReader(data), maxBody)
	if strings.EqualFold(charset, "utf-16le") {
		return notebook.Wide(data)
	}
	return notebook.Text(data)
}
