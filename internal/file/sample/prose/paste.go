package prose

import (
	"bytes"
	"strings"

	"github.com/casebook/casebook/internal/file/notebook"
	"github.com/casebook/casebook/internal/file/sample/match"
)

const (
	// margin is what a reply, a ticket or a chat puts before each line.
	margin = "> |\t"
	// MaxTitle is how many lines may stand above a message that is the whole file.
	MaxTitle = 4

	// shownFields are those that a mail program shows, and sourceFields those
	// that only a message's source has.
	shownFields  match.Words = " from to subject date reply-to cc "
	sourceFields match.Words = " received return-path delivered-to authentication-results mime-version message-id content-type "
)

// A paste is a message that was copied into other text.
type paste struct {
	// Its header lies from offset to end, below so many lines.
	offset, end, line int
	margin            string
	// spacing is how many blank lines were put after each line.
	spacing int
	// source is set if it has more than the fields that a mail program shows.
	source bool
}

// FieldName returns, in lower case, the name of the header field that starts a line.
func FieldName(line []byte) (name string, ok bool) {
	before, _, ok := bytes.Cut(line[:min(len(line), 100)], []byte(":"))
	before = bytes.TrimRight(before, " \t")
	if !ok || len(before) == 0 || bytes.ContainsFunc(before, func(r rune) bool { return r <= ' ' || r > '~' || r == '@' }) {
		return "", false
	}
	return strings.ToLower(string(before)), true
}

// findPaste finds the first header: fields that stand together, with one margin and
// evenly spaced, of which at least three are usual ones.
func findPaste(data []byte) (p paste, ok bool) {
	var offset, number, blanks, known, taken int
	for line := range bytes.Lines(data) {
		offset, number = offset+len(line), number+1
		content := bytes.TrimLeft(line, margin)
		if len(bytes.TrimSpace(content)) == 0 {
			blanks++
			continue
		}
		if taken == 1 {
			p.spacing = blanks
		}
		name, named := FieldName(content)
		before := line[:len(line)-len(content)]
		folded := len(before) > len(p.margin)
		switch {
		case known > 0 && blanks == p.spacing && (folded || named && string(before) == p.margin):
			taken++
		case known >= 3:
			return p, true
		case named:
			p, known, taken = paste{offset: offset - len(line), line: number - 1, margin: string(before)}, 0, 1
		default:
			known = 0
		}
		p.end = offset
		if blanks = 0; named && (shownFields + sourceFields).Has(name) {
			known, p.source = known+1, p.source || sourceFields.Has(name)
		}
	}
	return p, known >= 3
}

// restore returns the message as it was before it was pasted.
func (p paste) restore(data []byte) []byte {
	var message []byte
	skip := 0
	for line := range bytes.Lines(data[p.offset:]) {
		rest, ok := bytes.CutPrefix(line, []byte(p.margin))
		if !ok {
			rest = bytes.TrimLeft(line, margin)
		}
		if skip > 0 && len(bytes.TrimSpace(bytes.TrimLeft(rest, margin))) == 0 {
			skip--
			continue
		}
		message, skip = append(message, rest...), p.spacing
	}
	return message
}

// Unpaste undoes the quoting, indenting or double spacing of a whole message.
func Unpaste(data []byte) []byte {
	if p, ok := findPaste(data[:min(len(data), 64<<10)]); ok && p.line <= MaxTitle && (p.margin != "" || p.spacing > 0) {
		return p.restore(data)
	}
	return data
}

// handOnPaste hands on the source of a message that stands anywhere in some text,
// with all that follows it, and returns the text before it. The few fields that a
// reply quotes are no source.
func handOnPaste(book *notebook.Book, source string) string {
	for data := []byte(source); ; {
		p, ok := findPaste(data)
		if !ok {
			return source
		}
		if p.source {
			book.Nested("pasted.eml", bytes.NewReader(p.restore(data)))
			return source[:len(source)-len(data)+p.offset]
		}
		data = data[p.end:]
	}
}
