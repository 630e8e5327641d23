// Package table reads delimited text as people and spreadsheets save it.
//
// Cells may be separated by commas, semicolons, tabs or pipes, quoted, and
// padded. Whatever stands above the header is passed over, as are empty rows,
// comments that begin with #, ruled lines and repeats of the header. Rows keep
// the line on which they begin. The caller says what its header looks like and
// bounds the bytes; the limits here bound the rest.
//
// It does not use encoding/csv, which must know the separator and the header's place
// beforehand.
package table

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/casebook/casebook/internal/base/text"
)

// Limits on one table.
const (
	MaxRows    = 1_000_000
	MaxColumns = 20_000
	MaxCells   = 10_000_000
)

// ErrNoHeader reports that no line near the top is the header that was wanted.
var ErrNoHeader = errors.New("found no header")

// A Row is one record, with its cells trimmed and unquoted.
type Row struct {
	Line  int
	Cells []string
}

// Cell returns a column's text: none if the row stops short of it, or if the
// column is the -1 that [Find] gives for a missing one.
func (r Row) Cell(column int) string {
	if column < 0 || column >= len(r.Cells) {
		return ""
	}
	return r.Cells[column]
}

// A Table is a header and the rows below it. It is not safe for concurrent use.
type Table struct {
	Header Row
	Rows   []Row

	separator byte
	unended   int           // the line of a last row with no line break after it
	marks     map[int]marks // by column, filled as Number needs them
}

// Read reads the table whose header is the first line that isHeader accepts.
// If there is none the error is [ErrNoHeader].
func Read(r io.Reader, isHeader func(cells []string) bool) (*Table, error) {
	content, err := io.ReadAll(text.NewReader(r))
	if err != nil {
		return nil, fmt.Errorf("read the table: %w", err)
	}
	t, body, err := findHeader(string(content), isHeader)
	if err != nil {
		return nil, err
	}
	for cells := 0; body.rest != ""; {
		row, err := t.nextRow(&body)
		if err != nil {
			return nil, err
		}
		if row.Cells == nil {
			continue
		}
		if cells += cap(row.Cells); cells > MaxCells || len(t.Rows) == MaxRows {
			return nil, fmt.Errorf("line %d: the table has more than %d rows or %d cells; export less at a time", row.Line, MaxRows, MaxCells)
		}
		t.Rows = append(t.Rows, row)
		if last := content[len(content)-1]; body.rest == "" && last != '\n' && last != '\r' {
			t.unended = row.Line
		}
	}
	return t, nil
}

// CheckEnd reports a file that was cut off: its last row has no line break, and
// fewer cells than the header and every other row. Call it once any footer is out
// of Rows. A cut within the very last cell cannot be told from an ordinary export.
func (t *Table) CheckEnd() error {
	short := slices.IndexFunc(t.Rows, func(row Row) bool { return len(row.Cells) < len(t.Header.Cells) })
	if short < 0 || t.Rows[short].Line != t.unended {
		return nil
	}
	return fmt.Errorf("line %d stops after %d of its %d cells, so the file seems cut off; copy it again, or end the line with a line break if it is whole",
		t.unended, len(t.Rows[short].Cells), len(t.Header.Cells))
}

// Peek returns the header and first good rows of a file that begins with head,
// or nil if it has no such header. Head may end anywhere.
func Peek(head []byte, isHeader func(cells []string) bool) *Table {
	const sample = 20
	decoded, _ := io.ReadAll(text.NewReader(bytes.NewReader(head))) // memory cannot fail to be read
	t, body, err := findHeader(string(decoded), isHeader)
	if err != nil {
		return nil
	}
	for body.rest != "" && len(t.Rows) < sample {
		if row, err := t.nextRow(&body); err == nil && row.Cells != nil {
			t.Rows = append(t.Rows, row)
		}
	}
	return t
}

// nextRow consumes a line or more. The row has no cells if that held no data.
func (t *Table) nextRow(s *scanner) (Row, error) {
	if s.atComment() || s.atRule() {
		s.skipLine()
		return Row{}, nil
	}
	width := len(t.Header.Cells)
	row, err := s.row(width)
	filled := trimEmpty(row.Cells)
	switch {
	case err != nil:
		return Row{}, fmt.Errorf("line %d: %w", row.Line, err)
	case len(filled) == 0, slices.EqualFunc(filled, t.Header.Cells, strings.EqualFold):
		return Row{}, nil
	case len(filled) > width:
		return Row{}, fmt.Errorf("line %d has %d cells, but the header has %d; name every column, and put quotes round a cell that holds %q",
			row.Line, len(filled), width, t.separator)
	}
	return row, nil
}

func trimEmpty(cells []string) []string {
	for len(cells) > 0 && cells[len(cells)-1] == "" {
		cells = cells[:len(cells)-1]
	}
	return cells
}
