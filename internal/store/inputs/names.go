package inputs

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/casebook/casebook/internal/base/text"
	"github.com/casebook/casebook/internal/read/table"
)

// headings are what people write above a column of names, the plainest first.
const headings = "fqdn hostname hostnames subdomain subdomains host hosts domain domains domainname target targets url urls name names"

// maxNameList is the most bytes that a list of names may have.
const maxNameList = 16 << 20

// Names reads a list of at most limit host names or URLs: one a line, with comments
// after #, or a table's column with a heading such as "domain". Where a line could
// mean several names it refuses to choose.
func Names(r io.Reader, limit int) ([]string, error) {
	content, err := io.ReadAll(io.LimitReader(text.NewReader(r), maxNameList+1))
	switch {
	case err != nil:
		return nil, Cause(err)
	case len(content) > maxNameList:
		return nil, fmt.Errorf("it is over %d MiB; split it", maxNameList>>20)
	case bytes.IndexByte(content, 0) >= 0:
		return nil, errors.New("it is not text; save it as CSV or plain text, in UTF-8")
	}
	names, err := column(content)
	if errors.Is(err, table.ErrNoHeader) {
		names, err = oneToALine(content)
	}
	names = slices.DeleteFunc(names, func(name string) bool { return name == "" })
	switch {
	case err != nil:
		return nil, err
	case len(names) == 0:
		return nil, errors.New("it lists no name")
	case len(names) > limit:
		return nil, fmt.Errorf("it lists more than %d names; split it", limit)
	}
	return names, nil
}

func column(content []byte) (names []string, err error) {
	t, err := table.Read(bytes.NewReader(content), func(cells []string) bool {
		return table.Find(table.Keys(cells), headings) >= 0 && !slices.ContainsFunc(cells, dotted)
	})
	if err != nil {
		return nil, err
	}
	// Below other names, a lone "host" is one more, and no heading.
	above := lines(content)[:t.Header.Line-1]
	if len(t.Header.Cells) == 1 && slices.ContainsFunc(above, func(line string) bool { return line != "" && !strings.ContainsAny(line, ` ="`) }) {
		return nil, table.ErrNoHeader
	}
	at := table.Find(table.Keys(t.Header.Cells), headings)
	for _, row := range t.Rows {
		names = append(names, uncommented(row.Cell(at)))
	}
	return names, nil
}

func oneToALine(content []byte) (names []string, err error) {
	for i, line := range lines(content) {
		cells := strings.FieldsFunc(strings.ReplaceAll(line, `"`, ""), func(r rune) bool { return strings.ContainsRune(",;|\t", r) })
		whole := slices.DeleteFunc(strings.Fields(strings.Join(cells, " ")), func(word string) bool { return !dotted(word) })
		if len(whole) > 1 {
			return nil, fmt.Errorf(`line %d has both %.60q and %.60q; put one name on each line, or head their column with "domain"`, i+1, whole[0], whole[1])
		}
		if len(cells) > 0 {
			names = append(names, strings.TrimSpace(cells[max(0, slices.IndexFunc(cells, dotted))]))
		}
	}
	return names, nil
}

// lines returns each line without its comment.
func lines(content []byte) []string {
	all := strings.Split(strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(string(content)), "\n")
	for i, line := range all {
		all[i] = uncommented(line)
	}
	return all
}

func uncommented(s string) string {
	s, _, _ = strings.Cut(s, "#")
	return strings.TrimSpace(s)
}

func dotted(word string) bool { return strings.Contains(strings.Trim(word, ". "), ".") }
