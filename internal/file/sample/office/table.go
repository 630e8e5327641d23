package office

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"html"
	"io"
	"path"
	"strings"

	"github.com/casebook/casebook/internal/base/text"
	"github.com/casebook/casebook/internal/file/notebook"
	"github.com/casebook/casebook/internal/file/sample/match"
	"github.com/casebook/casebook/internal/file/sample/script"
)

// Excel goes by how text starts, whatever its name.
var (
	sylkStart  = match.Lazy(`^\s*ID;P`)
	queryStart = match.Lazy(`(?i)^\s*WEB\s+1\s`)
	cellsStart = match.Lazy(`^TABLE\r?\n0,1|urn:schemas-microsoft-com:office:(?:spreadsheet|excel)`)
)

// IsTable reports whether Excel would open some plain text as cells or a web query.
func IsTable(name string, head []byte) bool {
	source, ext := notebook.Text(head), strings.ToLower(path.Ext(name))
	return match.Words(" .csv .tsv .slk .iqy .dif .prn ").Has(ext) ||
		!strings.Contains(source, "\x00") && (match.Words(" .xls .xlt .xla .xlm .xlw ").Has(ext) ||
			sylkStart().MatchString(source) || queryStart().MatchString(source) || cellsStart().MatchString(source))
}

var (
	// ddeCell is a formula such as =program|'arguments'!A0, at the start of a cell.
	ddeCell = match.Lazy(`(?:(?:^|[,;\t>"])\s*[=+@-]|;E)[^|]{0,200}?([\w.\\:]+)\s*\|\s*'([^']*)'\s*!`)
	// In SYLK, an O record with an E field makes a macro sheet, NN defines a name,
	// and a cell's E field is its formula.
	sylkMacros  = match.Lazy(`(?i)^O(?:;[^;]*)*;E`)
	sylkName    = match.Lazy(`(?i)^NN(?:;[^;]*)*?;N([^;]*)`)
	sylkFormula = match.Lazy(`(?i)^C(?:;[^;]*)*?;E(.*)`)
)

// table reads any length of text, a line at a time.
func (d document) table(ctx context.Context, name string, head []byte, content io.Reader) {
	start, ext := notebook.Text(head), strings.ToLower(path.Ext(name))
	query, sylk := ext == ".iqy" || queryStart().MatchString(start), ext == ".slk" || sylkStart().MatchString(start)
	lines := bufio.NewReaderSize(text.NewReader(content), 64<<10)
	for n := 1; ; {
		line, err := lines.ReadSlice('\n')
		if query || sylk || bytes.IndexByte(line, '|') >= 0 {
			for record := range strings.SplitSeq(strings.TrimSpace(string(line)), "\r") {
				spot := fmt.Sprintf(":%d", n)
				if query {
					d.external(webQuery, spot, record)
				} else if sylk {
					d.sylk(ctx, spot, record)
				}
				d.cells(ctx, spot, record)
			}
		}
		if err == nil {
			n++
		} else if !errors.Is(err, bufio.ErrBufferFull) {
			return // the pass over its strings reports a failed read
		}
	}
}

func (d document) cells(ctx context.Context, spot, record string) {
	if !strings.Contains(record, "!") {
		return
	}
	for _, groups := range ddeCell().FindAllStringSubmatch(html.UnescapeString(strings.ReplaceAll(record, "\x00", "")), maxFields) {
		d.exchange(ctx, spot, groups[1]+" "+groups[2])
	}
}

func (d document) sylk(ctx context.Context, spot, record string) {
	if name := sylkName().FindStringSubmatch(record); name != nil && autoName().MatchString(name[1]) {
		d.Trait(macroSheetOn, spot, record)
	} else if formula := sylkFormula().FindStringSubmatch(record); formula != nil {
		d.macroFormula(ctx, spot, formula[1])
	} else if sylkMacros().MatchString(record) {
		d.Trait(macroSheet, spot, record)
	}
}

var sheetCall = match.Lazy(`(?i)\b(?:exec|call|register|fwrite(?:ln)?)\s*\(`)

// macroFormula judges a formula of an Excel 4 macro.
func (d document) macroFormula(ctx context.Context, spot, formula string) {
	if sheetCall().MatchString(formula) {
		d.Trait(macroSheetOn, spot, formula)
		d.Indicators(spot, formula, true)
		script.Inspect(ctx, d.Book, spot+"!command", formula)
	}
}

// Conceals reports whether text that Excel would not open as it stands holds a
// macro sheet or a DDE command, as one that was pasted into a note does.
func Conceals(source string) bool {
	if strings.Contains(source, "ID;P") && sheetCall().MatchString(strings.ReplaceAll(source, ";E", ";")) {
		return true
	}
	for line := range strings.Lines(source) {
		if strings.Contains(line, "'!") && interpreter().MatchString(ddeCell().FindString(line)) {
			return true
		}
	}
	return false
}
