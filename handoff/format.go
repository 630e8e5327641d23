package handoff

import (
	"bytes"
	"encoding/json"
	"fmt"

	"github.com/casebook/casebook/internal/base/text"
	"github.com/casebook/casebook/transcripts"
)

// Format is a way to write a handoff.
type Format string

// The formats.
const (
	JSON      Format = "json"
	Markdown  Format = "md"
	Text      Format = "txt"  // for a terminal, wrapped at 100 columns
	HTML      Format = "html" // one page that loads nothing and runs nothing
	PDF       Format = "pdf"
	CSV       Format = "csv"       // one table, whose cells stay text in a spreadsheet
	STIX      Format = "stix"      // a STIX 2.1 bundle
	Navigator Format = "navigator" // a layer for the ATT&CK Navigator
)

// Formats lists every format.
func Formats() []Format { return []Format{JSON, Markdown, Text, HTML, PDF, CSV, STIX, Navigator} }

// MediaType returns the value of a Content-Type header, or "" if f is no format.
func (f Format) MediaType() string {
	switch f {
	case JSON, Navigator:
		return "application/json"
	case Markdown:
		return "text/markdown; charset=utf-8"
	case Text:
		return "text/plain; charset=utf-8"
	case HTML:
		return "text/html; charset=utf-8"
	case PDF:
		return "application/pdf"
	case CSV:
		return "text/csv; charset=utf-8"
	case STIX:
		return "application/stix+json; version=2.1"
	}
	return ""
}

// Extension returns the end of a file's name, with its dot: ".md", ".stix.json".
func (f Format) Extension() string {
	if f == STIX || f == Navigator {
		return "." + string(f) + ".json"
	}
	return "." + string(f)
}

// Render writes the handoff. Investigated text stays text in every format.
func (h Handoff) Render(format Format) ([]byte, error) {
	switch format {
	case JSON:
		return indent(h)
	case Markdown:
		return h.outline().markdown(), nil
	case Text:
		return h.outline().plain(), nil
	case HTML:
		return h.typeset().HTML()
	case PDF:
		return h.typeset().PDF()
	case CSV:
		return h.csv(), nil
	case STIX:
		return indent(h.stix())
	case Navigator:
		return indent(h.navigator())
	}
	return nil, fmt.Errorf("no handoff format is called %q", format)
}

func indent(document any) ([]byte, error) {
	compact, err := transcripts.Marshal(document)
	if err != nil {
		return nil, err
	}
	var indented bytes.Buffer
	err = json.Indent(&indented, text.SafeJSON(compact), "", "  ")
	return append(indented.Bytes(), '\n'), err
}
