package office

import (
	"context"
	"strconv"
	"strings"

	"github.com/casebook/casebook/internal/file/sample/match"
)

// maxNesting is how many fields within fields are followed. Word allows 20.
const maxNesting = 64

var fieldCode = match.Lazy(`(?is)^\s*(ddeauto|dde|hyperlink|includetext|quote|set|ref)\b\s*("?([^"]*).*)`)

// fields follows Word's fields, in any of its formats. Word puts the value of a
// field into the instruction of the one around it, and so does this.
type fields struct {
	document
	spot string
	open []field
	// variables are the bookmarks that SET has filled.
	variables map[string]string
}

type field struct {
	// result is the value that was saved with the document.
	instruction, result []byte
	// computed is set if part of the instruction comes from another field.
	inResult, computed bool
}

func (f *fields) begin() {
	if len(f.open) == maxNesting {
		f.Gap(f.spot, "its fields are nested more than %d deep", maxNesting)
		f.open = f.open[:0]
	}
	f.open = append(f.open, field{})
}

func (f *fields) text(s []byte) {
	if len(f.open) == 0 {
		return
	}
	if top := &f.open[len(f.open)-1]; top.inResult {
		top.result = append(top.result, s[:min(len(s), max(0, maxValue-len(top.result)))]...)
	} else {
		top.instruction = append(top.instruction, s...)
	}
}

// maxValue bounds what one field gives to another, since each can repeat the last.
const maxValue = 4 << 10

// separate ends the instruction. The saved result follows.
func (f *fields) separate() {
	if len(f.open) > 0 {
		f.open[len(f.open)-1].inResult = true
	}
}

func (f *fields) end(ctx context.Context) {
	if len(f.open) == 0 {
		return
	}
	last := len(f.open) - 1
	value := f.evaluate(ctx, f.open[last])
	if f.open = f.open[:last]; last > 0 {
		outer := &f.open[last-1]
		outer.computed = outer.computed || !outer.inResult
		f.text([]byte(value[:min(len(value), maxValue, max(0, maxSize-len(outer.instruction)))]))
	}
}

// endAll judges the fields that were never closed.
func (f *fields) endAll(ctx context.Context) {
	for len(f.open) > 0 {
		f.end(ctx)
	}
}

// evaluate judges a field, and returns its value as far as that can be known.
func (f *fields) evaluate(ctx context.Context, x field) string {
	found := fieldCode().FindStringSubmatch(string(x.instruction))
	if found == nil { // a bookmark's name alone is a REF
		found = []string{"", "ref", strings.TrimSpace(string(x.instruction)), ""}
	}
	name, rest, _ := strings.Cut(found[2], " ")
	switch target := strings.TrimSpace(found[3]); strings.ToLower(found[1]) {
	case "hyperlink":
		f.hyperlink(f.spot, target)
	case "includetext":
		f.external(remoteObject, f.spot, target)
	case "quote":
		return quoted(found[2])
	case "set":
		if f.variables == nil {
			f.variables = map[string]string{}
		}
		f.variables[strings.ToLower(name)] = strings.Trim(rest[:min(len(rest), maxValue)], `" `)
		return ""
	case "ref":
		if value, ok := f.variables[strings.ToLower(name)]; ok {
			return value
		}
	default:
		if x.computed { // no honest link hides which program it starts
			f.Trait(dde, f.spot, found[2])
		}
		f.exchange(ctx, f.spot, found[2])
	}
	return string(x.result)
}

// quoted gives the value of a QUOTE field, whose numbers are character codes.
func quoted(arguments string) string {
	var value strings.Builder
	for i, part := range strings.Split(arguments, `"`) {
		if i%2 == 1 {
			value.WriteString(part)
			continue
		}
		for word := range strings.FieldsSeq(part) {
			if code, err := strconv.ParseInt(word, 0, 32); err == nil {
				word = string(rune(code))
			}
			value.WriteString(word)
		}
	}
	return value.String()
}

// binary reads the fields in the text of a .doc, which three characters mark.
func (f *fields) binary(ctx context.Context, text string) {
	for range 3 * maxFields {
		at := strings.IndexAny(text, "\x13\x14\x15")
		if at < 0 {
			break
		}
		f.text([]byte(text[:at]))
		switch text[at] {
		case 0x13:
			if len(f.open) == maxNesting { // the stream holds more than text, and so stray marks
				f.endAll(ctx)
			}
			f.begin()
		case 0x14:
			f.separate()
		default:
			f.end(ctx)
		}
		text = text[at+1:]
	}
	f.text([]byte(text))
	f.endAll(ctx)
}
