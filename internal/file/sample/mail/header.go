package mail

import (
	"bytes"
	"fmt"
	"io"
	"mime"
	"strings"
	"unicode/utf8"

	"github.com/casebook/casebook/internal/base/text"
	"github.com/casebook/casebook/internal/file/notebook"
	"github.com/casebook/casebook/internal/file/sample/match"
	"github.com/casebook/casebook/internal/file/sample/prose"
	"github.com/casebook/casebook/internal/threat/indicator"
)

const (
	maxFields = 2000
	maxField  = 16 << 10
)

// A field is one header, unfolded. Its name is in lower case.
type field struct {
	name, value string
	line        int // or 0 if it is not from text
}

// A header keeps its fields in order, since the topmost were added last. Unlike
// net/mail, and like a mail program, it refuses nothing.
type header []field

func (h header) get(name string) field {
	for _, f := range h {
		if f.name == name {
			return f
		}
	}
	return field{}
}

func (f field) spot() string {
	if f.line == 0 {
		return ""
	}
	return fmt.Sprintf(":%d", f.line)
}

// skipPreamble passes a mailbox's postmark, or a title or prompt above a pasted
// message. It returns the number of lines passed.
func skipPreamble(data []byte) (rest []byte, skipped int) {
	rest = data
	for line := range bytes.Lines(data) {
		if _, ok := prose.FieldName(line); ok {
			return rest, skipped
		}
		if skipped++; skipped > prose.MaxTitle {
			break
		}
		rest = rest[len(line):]
	}
	return data, 0
}

// splitHeader reads the fields that start data, which follows so many lines.
func splitHeader(data []byte, lines int) (h header, body []byte) {
	body = data
	for line := range bytes.Lines(data) {
		lines++
		content := bytes.TrimRight(line, "\r\n")
		name, named := prose.FieldName(content)
		switch {
		case len(content) == 0, len(bytes.TrimSpace(content)) == 0 && !continues(body[len(line):]): // a paste may pad the blank line
			return h, body[len(line):]
		case named && len(h) < maxFields:
			_, value, _ := bytes.Cut(content, []byte(":"))
			h = append(h, field{name, string(bytes.TrimSpace(value[:min(len(value), maxField)])), lines})
		case len(h) > 0 && (content[0] == ' ' || content[0] == '\t'):
			if last := &h[len(h)-1]; len(last.value) < maxField {
				last.value = strings.TrimSpace(last.value + " " + string(bytes.TrimSpace(content)))
			}
		case len(h) == 0 || !fieldFollows(body[len(line):]):
			return h, body
		}
		body = body[len(line):]
	}
	return h, body
}

// continues reports whether rest starts with a field or with the fold of one.
func continues(rest []byte) bool {
	return fieldFollows(rest) || len(rest) > 1 && (rest[0] == ' ' || rest[0] == '\t') && rest[1] != '\r' && rest[1] != '\n'
}

// fieldFollows tells a stray line inside a header from the start of the body.
func fieldFollows(rest []byte) bool {
	_, ok := prose.FieldName(rest)
	return ok
}

// decodeWords undoes RFC 2047. Of an unknown character set the ASCII survives.
func decodeWords(s string) string {
	decoder := mime.WordDecoder{CharsetReader: func(_ string, r io.Reader) (io.Reader, error) { return text.NewReader(r), nil }}
	if decoded, err := decoder.DecodeHeader(s); err == nil {
		return decoded
	}
	return s
}

var (
	looseParameter   = match.Lazy(`;\s*([\w*-]+)\s*=\s*(?:"([^"]*)"?|([^;]*))`)
	parameterCharset = match.Lazy(`(;\s*[\w-]+\*(?:0\*)?\s*=\s*"?)[\w.:-]*'`)
)

// mediaType reads a Content-Type or Content-Disposition, valid or not.
func mediaType(value string) (kind string, parameters map[string]string) {
	// Package mime drops an RFC 2231 value in any other charset.
	kind, parameters, err := mime.ParseMediaType(parameterCharset().ReplaceAllString(value, "${1}utf-8'"))
	for key, decoded := range parameters {
		if !utf8.ValidString(decoded) {
			parameters[key] = notebook.Text([]byte(decoded))
		}
	}
	if err != nil {
		kind, _, _ = strings.Cut(value, ";")
		kind, parameters = strings.ToLower(strings.TrimSpace(kind)), map[string]string{}
	}
	for _, groups := range looseParameter().FindAllStringSubmatch(value, 16) {
		if key := strings.TrimSuffix(strings.ToLower(groups[1]), "*"); parameters[key] == "" {
			parameters[key] = strings.TrimSpace(groups[2] + groups[3])
		}
	}
	return kind, parameters
}

// An address is a mailbox, its canonical host, and the name shown for it.
type address struct{ name, mailbox, host string }

var (
	bracketed = match.Lazy(`[<\[](?:mailto:)?\s*([^<>\[\]\s]+@[^<>\[\]\s]+)\s*[>\]]`)
	bare      = match.Lazy(`[^\s<>"'(),;:\[\]]+@[^\s<>"'(),;:\[\]]+`)
	quoted    = match.Lazy(`"(?:[^"\\]|\\.)*"`)
)

// parseAddress returns the first address, and never one from within quotes.
func parseAddress(value string) (a address) {
	masked := quoted().ReplaceAllStringFunc(value, func(s string) string { return strings.Repeat(" ", len(s)) })
	if at := bracketed().FindStringSubmatchIndex(masked); at != nil {
		a.name, a.mailbox = decodeWords(strings.Trim(value[:at[0]], "\" \t")), masked[at[2]:at[3]]
	} else {
		a.mailbox = bare().FindString(masked)
	}
	if found, err := indicator.Parse(a.mailbox[strings.LastIndexByte(a.mailbox, '@')+1:]); err == nil {
		a.host = found.Host()
	}
	return a
}

func (a address) owner() string { return indicator.Registrable(a.host) }
