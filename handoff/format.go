package handoff

import (
	"bytes"
	"encoding/json"
	"fmt"
	"slices"

	"github.com/casebook/casebook/internal/base/text"
	"github.com/casebook/casebook/transcripts"
)

// Format is a way to write a handoff.
type Format string

// The formats.
const (
	JSON      Format = "json"
	Markdown  Format = "md"
	Text      Format = "txt"   // for a terminal, wrapped at 100 columns
	Brief     Format = "brief" // Text, of which a large case has only the first screen
	HTML      Format = "html"  // one page that loads nothing and runs nothing
	PDF       Format = "pdf"
	CSV       Format = "csv"       // one table, whose cells stay text in a spreadsheet
	STIX      Format = "stix"      // a STIX 2.1 bundle
	Navigator Format = "navigator" // a layer for the ATT&CK Navigator
)

// A writer is all that there is to know of a format.
type writer struct {
	format               Format
	extension, mediaType string
	render               func(Handoff) ([]byte, error)
}

// writers is the list of formats, which the command line and the server both offer.
var writers = []writer{
	{JSON, ".json", "application/json", func(h Handoff) ([]byte, error) { return indent(h) }},
	{Markdown, ".md", "text/markdown; charset=utf-8", func(h Handoff) ([]byte, error) { return h.outline().markdown(), nil }},
	{Text, ".txt", "text/plain; charset=utf-8", func(h Handoff) ([]byte, error) { return h.outline().plain(), nil }},
	{Brief, ".brief.txt", "text/plain; charset=utf-8", func(h Handoff) ([]byte, error) { return h.brief().plain(), nil }},
	{HTML, ".html", "text/html; charset=utf-8", func(h Handoff) ([]byte, error) { return h.typeset().HTML() }},
	{PDF, ".pdf", "application/pdf", func(h Handoff) ([]byte, error) { return h.typeset().PDF() }},
	{CSV, ".csv", "text/csv; charset=utf-8", func(h Handoff) ([]byte, error) { return h.csv(), nil }},
	{STIX, ".stix.json", "application/stix+json; version=2.1", func(h Handoff) ([]byte, error) { return indent(h.stix()) }},
	{Navigator, ".navigator.json", "application/json", func(h Handoff) ([]byte, error) { return indent(h.navigator()) }},
}

// Formats lists every format.
func Formats() (all []Format) {
	for _, w := range writers {
		all = append(all, w.format)
	}
	return all
}

func (f Format) writer() writer {
	if i := slices.Index(Formats(), f); i >= 0 {
		return writers[i]
	}
	return writer{extension: "." + string(f), render: func(Handoff) ([]byte, error) { return nil, fmt.Errorf("no handoff format is called %q", f) }}
}

// MediaType returns the value of a Content-Type header, or "" if f is no format.
func (f Format) MediaType() string { return f.writer().mediaType }

// Extension returns the end of a file's name, with its dot: ".md", ".stix.json".
func (f Format) Extension() string { return f.writer().extension }

// Render writes the handoff. Investigated text stays text in every format.
func (h Handoff) Render(format Format) ([]byte, error) { return format.writer().render(h) }

func indent(document any) ([]byte, error) {
	compact, err := transcripts.Marshal(document)
	if err != nil {
		return nil, err
	}
	var indented bytes.Buffer
	err = json.Indent(&indented, text.SafeJSON(compact), "", "  ")
	return append(indented.Bytes(), '\n'), err
}
