package text

import (
	"bytes"
	"encoding/csv"
	"regexp"
	"sync"
)

// formulaStart also finds one after a semicolon, where a spreadsheet in much of
// the world begins a new cell.
var formulaStart = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(^|;)([ "]*[-=+@－＝＋＠])`) })

// CSV writes rows whose cells stay text in a spreadsheet: one that would begin a
// formula gets an apostrophe before it, and none holds a control character.
func CSV(rows [][]string) []byte {
	var b bytes.Buffer
	w := csv.NewWriter(&b)
	for _, row := range rows {
		cells := make([]string, len(row))
		for i, cell := range row {
			cells[i] = formulaStart().ReplaceAllString(Line(cell), "$1'$2")
		}
		_ = w.Write(cells) // a buffer cannot fail
	}
	w.Flush()
	return b.Bytes()
}
