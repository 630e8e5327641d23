// Package prose searches text that is in no format of its own: a note, a ticket, an
// export, the body of a mail. Being plain text does not make it harmless, since it
// may carry a mail, a file or a command, quoted, escaped or encoded.
package prose

import (
	"context"
	"html"
	"strconv"
	"strings"

	"github.com/casebook/casebook/internal/file/notebook"
	"github.com/casebook/casebook/internal/file/sample/match"
	"github.com/casebook/casebook/internal/file/sample/office"
	"github.com/casebook/casebook/internal/file/sample/script"
)

// maxEscapes is how many layers of escaping are undone.
const maxEscapes = 4

var loosePart = match.Lazy(`(?i)^content-transfer-encoding: *(?:base64|quoted-printable)\s*$`)

// Search hands on the messages and files that source carries, and notes as a doubt
// whatever else in it would be harmful in its proper form.
func Search(ctx context.Context, book *notebook.Book, spot, source string) {
	for range maxEscapes {
		plain := unescape(source)
		if plain == source {
			break
		}
		source = plain
	}
	source = handOnPaste(book, source)
	var lines strings.Builder
	lines.Grow(len(source))
	for line := range strings.Lines(source) {
		if line = strings.TrimLeft(line, margin); strings.TrimSpace(line) == "" {
			continue
		}
		if lines.WriteString(line); line[0]|0x20 == 'c' && loosePart().MatchString(line) {
			book.Doubt(spot, "it holds parts of a mail whose header is missing or broken up; save the original as .eml and triage that")
		}
	}
	script.Search(ctx, book, spot, lines.String())
	if office.Conceals(lines.String()) {
		book.Doubt(spot, "it holds an Excel macro or a DDE command, in a form that Excel would not open; triage the original sheet")
	}
}

// unescape undoes what JSON and XML do to the text that they carry, and puts each
// JSON string that has several lines on lines of its own.
func unescape(source string) string {
	if strings.Contains(source, "&") {
		source = html.UnescapeString(source)
	}
	if !strings.Contains(source, `\`) {
		return source
	}
	var plain strings.Builder
	for {
		before, after, found := strings.Cut(source, `"`)
		if plain.WriteString(before); !found {
			return plain.String()
		}
		end := 0
		for end < len(after) && after[end] != '"' && after[end] != '\n' {
			if end++; after[end-1] == '\\' {
				end++
			}
		}
		end = min(end+1, len(after))
		literal := source[len(before) : len(before)+1+end]
		if value, err := strconv.Unquote(strings.ReplaceAll(literal, `\/`, "/")); err == nil && strings.Contains(literal, `\`) {
			literal = "\n" + value + "\n"
		}
		plain.WriteString(literal)
		source = after[end:]
	}
}
