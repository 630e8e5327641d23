package office

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"path"
	"strings"

	"github.com/casebook/casebook/internal/base/text"
	"github.com/casebook/casebook/internal/file/sample/match"
)

// isTable reports whether a name has Excel open plain text: cells or a web query.
func isTable(name string) bool {
	return match.Words(" .csv .tsv .slk .iqy ").Has(strings.ToLower(path.Ext(name)))
}

// ddeCell is a formula such as =program|'arguments'!A0, at the start of a cell.
var ddeCell = match.Lazy(`(?:^|[,;\t])(?:"?[=+@-]|E)(?:[\w(+-]*[(+-])?([\w.\\:]+)\|'([^']*)'!`)

// table reads any length of text, a line at a time.
func (d document) table(ctx context.Context, name string, content io.Reader) {
	lines, query := bufio.NewReaderSize(text.NewReader(content), 64<<10), strings.EqualFold(path.Ext(name), ".iqy")
	for n := 1; ; {
		line, err := lines.ReadSlice('\n')
		if query {
			d.external(webQuery, fmt.Sprintf(":%d", n), string(bytes.TrimSpace(line)))
		} else if bytes.Contains(line, []byte("|'")) {
			if groups := ddeCell().FindSubmatch(line); groups != nil {
				d.exchange(ctx, fmt.Sprintf(":%d", n), string(groups[1])+" "+string(groups[2]))
			}
		}
		if err == nil {
			n++
		} else if !errors.Is(err, bufio.ErrBufferFull) {
			return // the pass over its strings reports a failed read
		}
	}
}
