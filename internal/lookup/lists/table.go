package lists

import (
	"slices"
	"strings"

	"github.com/casebook/casebook/internal/read/table"
)

// The names of columns, as table keys.
const (
	anyColumn    = "indicator indicatorvalue ioc iocvalue observable entry value"
	typedColumns = "ip ips ipaddress ipaddr ipv4 ipv6 address dstip srcip sourceip destinationip cidr network subnet prefix range iprange" +
		" domain domains domainname host hostname fqdn url urls hash filehash md5 sha1 sha256 md5hash sha1hash sha256hash email sender"
	firstColumn    = "startip ipstart firstip ipfrom rangestart start first from"
	lastColumn     = "endip ipend lastip ipto rangeend end last to"
	commentColumns = "comment comments description reason note notes threat threattype malware malwareprintable signature category label tags"
)

// columns says where a table keeps what.
type columns struct {
	entries, comments []int
	first, last       int // of a range
}

func findColumns(header []string) columns {
	keys := table.Keys(header)
	all := func(names string) (found []int) {
		for i := range keys {
			if table.Find(keys[i:i+1], names) == 0 {
				found = append(found, i)
			}
		}
		return found
	}
	c := columns{all(typedColumns), all(commentColumns), table.Find(keys, firstColumn), table.Find(keys, lastColumn)}
	// Beside a column of indicators the others describe them. But "value" may
	// as well be a score.
	if i := table.Find(keys, anyColumn); i >= 0 && (keys[i] != "value" || c.entries == nil) {
		c.entries = []int{i}
	}
	return c
}

// namesColumns recognises the headers that headerLine passes over: that of a
// single column, and one with no rows below it.
func namesColumns(line string) bool {
	return findColumns([]string{line}).entries != nil || table.Peek([]byte(line), isHeader) != nil
}

func isHeader(cells []string) bool {
	c := findColumns(cells)
	return len(cells) > 1 && (c.entries != nil || c.first >= 0 && c.last >= 0) &&
		!slices.ContainsFunc(cells, func(cell string) bool { found, _ := splitLine(cell); return found != nil })
}

// headerLine returns the line of a table's header, or 0 for a plain list.
func headerLine(content string) int {
	t := table.Peek([]byte(content[:min(len(content), 64<<10)]), isHeader)
	// A plain list may have a comment such as "# domain, IP or URL".
	if t == nil || !slices.ContainsFunc(t.Rows, func(r table.Row) bool { return len(r.Cells) > 1 }) {
		return 0
	}
	return t.Header.Line
}

func (b *builder) readTable(content string) error {
	t, err := table.Read(strings.NewReader(content), isHeader)
	if err == nil {
		err = t.CheckEnd() // half an address may be another address
	}
	if err != nil {
		return err
	}
	c := findColumns(t.Header.Cells)
	for _, row := range t.Rows {
		comment := strings.Join(filled(row, c.comments), ", ")
		if found, ok := parseRange(row.Cell(c.first) + " - " + row.Cell(c.last)); ok {
			b.add(row.Line, found, comment)
			continue
		}
		understood := false
		for _, cell := range filled(row, c.entries) {
			understood = b.readLine(row.Line, cell, comment) || understood
		}
		if !understood {
			b.skip(row.Line, strings.Join(row.Cells, ","))
		}
	}
	return nil
}

func filled(row table.Row, columns []int) (cells []string) {
	for _, column := range columns {
		if cell := row.Cell(column); cell != "" {
			cells = append(cells, cell)
		}
	}
	return cells
}
