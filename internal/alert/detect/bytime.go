package detect

import (
	"encoding/binary"
	"time"

	"github.com/casebook/casebook/internal/alert/detect/spill"
)

// A byTime puts rows in time order, in bounded memory. Those of one time stay in
// the order added. Its zero value is ready to use, and is for one goroutine.
type byTime struct {
	sorter spill.Sorter
	rows   *spill.Writer
	added  uint64
	row    []byte
}

// Close removes the temporary file.
func (t *byTime) Close() { t.sorter.Close() }

func (t *byTime) add(at time.Time, cells ...string) error {
	if t.rows == nil {
		t.rows = t.sorter.NewWriter(sortMemory)
	}
	t.added++
	t.row = binary.BigEndian.AppendUint64(appendTime(t.row[:0], at), t.added)
	for _, cell := range cells {
		t.row = appendText(t.row, cell)
	}
	t.rows.Add(t.row)
	return t.sorter.Err()
}

// each stops at the first error that yield returns.
func (t *byTime) each(yield func(at time.Time, cells []string) error) error {
	var cells []string
	rows := t.sorter.Cursor()
	for row, ok := rows.Next(); ok; row, ok = rows.Next() {
		d := decoder(row)
		at := d.time()
		d.uint64()
		for cells = cells[:0]; d != ""; {
			cells = append(cells, d.text())
		}
		if err := yield(at, cells); err != nil {
			return err
		}
	}
	return t.sorter.Err()
}
