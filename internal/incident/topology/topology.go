// Package topology reads which service calls which, from a table with a
// caller and a callee column, or from the addresses in configuration files. Names are kept as they are written.
package topology

import (
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/casebook/casebook/internal/read/table"
)

// A Call says that one service depends on another.
type Call struct {
	Caller, Callee string
	Line           int
}

// ReadCSV returns each call once, in the order of the file. A cell may list
// several callees; a row with none names a service that calls nothing.
func ReadCSV(r io.Reader) ([]Call, error) {
	t, err := table.Read(r, isHeader)
	if errors.Is(err, table.ErrNoHeader) {
		return nil, fmt.Errorf("%w: begin the file with the line caller,callee", err)
	}
	if err == nil {
		err = t.CheckEnd()
	}
	if err != nil {
		return nil, err
	}
	from, to := columns(t.Header.Cells)
	var calls []Call
	seen := map[[2]string]bool{}
	for _, row := range t.Rows {
		caller := row.Cell(from)
		for callee := range strings.FieldsFuncSeq(row.Cell(to), isListSeparator) {
			callee = strings.TrimSpace(callee)
			switch pair := [2]string{caller, callee}; {
			case caller == "":
				return nil, fmt.Errorf("line %d has a callee but no caller; name the caller on every row", row.Line)
			case len(calls) == table.MaxRows:
				return nil, fmt.Errorf("line %d: more than %d calls; export fewer services", row.Line, table.MaxRows)
			case callee != "" && !seen[pair]:
				seen[pair] = true
				calls = append(calls, Call{Caller: caller, Callee: callee, Line: row.Line})
			}
		}
	}
	return calls, nil
}

// Recognise reports whether a file that begins with head is a topology.
func Recognise(head []byte) bool {
	t := table.Peek(head, isHeader)
	// Beside these, a source and a target belong to a log, a metric or a change.
	return t != nil && table.Find(table.Keys(t.Header.Cells), "time timestamp ts date datetime when createdat deployedat version author") < 0
}

func isListSeparator(r rune) bool { return r == ',' || r == ';' || r == '\n' }

func isHeader(cells []string) bool {
	caller, _ := columns(cells)
	return caller >= 0
}

// columns finds the caller and the callee, or gives -1 for both. Upstream and
// downstream are left out, because teams use them in opposite senses.
func columns(header []string) (caller, callee int) {
	keys := table.Keys(header)
	for i, key := range keys {
		if strings.Contains(header[i], `"`) { // a line of JSON
			return -1, -1
		}
		if side := strings.TrimSuffix(strings.TrimSuffix(key, "name"), "service"); side != "" {
			keys[i] = side
		}
	}
	for _, pair := range [][2]string{
		{"caller", "callee called"},
		{"client", "server"},
		{"parent", "child"},
		{"consumer", "provider"},
		{"source src", "target destination dest dst"},
		{"from", "to"},
		{"service servicename", "dependson dependency dependencies calls"},
	} {
		if caller, callee = table.Find(keys, pair[0]), table.Find(keys, pair[1]); caller >= 0 && callee >= 0 {
			return caller, callee
		}
	}
	return -1, -1
}
