package logs

import (
	"bytes"
	"slices"
	"strings"

	"github.com/casebook/casebook/internal/base/secrets"
)

// A table is the header of a CSV, W3C or Zeek log. Chunks share it, so a new
// header makes a new table.
type table struct {
	format    Format
	separator byte
	columns   []string
	roles     []role // of the columns of a W3C log
	path      []byte // the kind of a Zeek log
	lists     []bool // the columns of a Zeek log that hold several values
	header    string // the line that names the columns, of a CSV file or a W3C log
	titles    int64  // the lines above it
	// credentials are the columns that hold passwords, keys or cookies.
	credentials []string
}

// withCredentials notes which of the table's columns hold credentials.
func (t *table) withCredentials() *table {
	t.credentials = slices.DeleteFunc(slices.Clone(t.columns), func(name string) bool { return !secrets.IsColumn(name) })
	return t
}

// maskRow hides a row's credentials, since whoever quotes it no longer has the header.
func (p *parser) maskRow() {
	t := p.table
	if len(t.credentials) == 0 || !slices.ContainsFunc(t.credentials, func(name string) bool { return len(p.get(name)) > 0 }) {
		return
	}
	separator := t.separator
	if t.format != CSV && bytes.IndexByte(p.Raw, '\t') >= 0 {
		separator = '\t'
	}
	p.Unmasked, p.Raw = p.Raw, p.join(secrets.MaskRow(view(p.Raw), t.columns, separator))
	if bytes.Equal(p.Message, p.Unmasked) {
		p.Message = p.Raw
	}
}

// zone returns what follows a time from the table's date and time columns.
func (t *table) zone() string {
	if t != nil && t.format == W3C {
		return "Z" // the format prescribes UTC
	}
	return ""
}

// directive returns the table after a header line that starts with "#", and
// false if the line is not one.
func (t *table) directive(line []byte) (*table, bool) {
	if t != nil && t.header == string(line) { // a server writes it again at each start
		return t, true
	}
	words := strings.Fields(string(line))
	var next table
	if t != nil {
		next = *t
	}
	switch words[0] {
	case "#Fields:":
		next = table{format: W3C, separator: ' ', columns: words[1:], header: string(line)}
		for _, name := range next.columns {
			next.roles = append(next.roles, roleOf("", name))
		}
		next.withCredentials()
	case "#fields":
		return (&table{format: Zeek, separator: '\t', columns: words[1:], path: next.path}).withCredentials(), true
	case "#path":
		next.path = []byte(words[len(words)-1])
	case "#types":
		next.lists = nil
		for _, kind := range words[1:] {
			next.lists = append(next.lists, strings.Contains(kind, "["))
		}
	case "#Software:", "#Version:", "#Date:", "#Start-Date:", "#End-Date:", "#Remark:", "#Time",
		"#separator", "#set_separator", "#empty_field", "#unset_field", "#open", "#close":
		return t, true
	default:
		return t, false
	}
	return &next, true
}

// readRow reads a row of the current table.
func readRow(p *parser, b []byte) bool {
	t := p.table
	if t.format == CSV {
		return readCSV(p, b)
	}
	separator := t.separator
	if bytes.IndexByte(b, '\t') >= 0 {
		separator = '\t'
	}
	b = bytes.TrimRight(b, " ")
	if bytes.Count(b, []byte{separator})+1 != len(t.columns) || len(t.columns) > maxFields {
		return false
	}
	for i, name := range t.columns {
		cell := upTo(b, separator)
		switch b = b[min(len(cell)+1, len(b)):]; {
		case t.format == W3C:
			p.addW3C(name, t.roles[i], cell)
		case i < len(t.lists) && t.lists[i]:
			for len(cell) > 0 && len(p.fields) < maxFields {
				var item []byte
				item, cell, _ = cut(cell, ",")
				p.addZeek(name, item)
			}
		default:
			p.addZeek(name, cell)
		}
	}
	if p.Format = t.format; t.format == Zeek {
		readZeek(p, 0, t.path)
	} else {
		p.normalise(0)
	}
	return true
}

func (p *parser) addW3C(name string, r role, cell []byte) {
	if known(cell) == nil {
		return
	}
	switch name {
	case "cs(User-Agent)":
		cell = p.replace(cell, '+', ' ')
	case "cs(Cookie)":
		p.noteExtra(cell)
	}
	if p.fields = append(p.fields, field{name: name, value: cell, hasRole: true, role: r}); name == "s-port" {
		p.add("dst_port", cell)
	}
}

func (p *parser) addZeek(name string, cell []byte) {
	if contains(cell, `\x`) {
		cell = p.unescapeBytes(cell)
	}
	if string(cell) != "(empty)" {
		p.addKnown(name, cell)
	}
}
