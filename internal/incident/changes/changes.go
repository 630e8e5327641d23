// Package changes reads what was deployed or changed, and when, from JSON,
// YAML or CSV records and from a git repository's log.
//
// Changes come out oldest first. Every one has a time; any other field may be
// empty. Both the records and the repository are treated as untrusted.
package changes

import (
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/casebook/casebook/internal/base/text"
	"github.com/casebook/casebook/internal/read/document"
	"github.com/casebook/casebook/internal/read/table"
	"github.com/casebook/casebook/internal/read/timestamp"
)

// MaxChanges is the most changes that one file may hold.
const MaxChanges = 100_000

var errTooMany = errors.New("the file holds too many changes; export a shorter period")

// A Change is one deployment, commit or other change to one service.
type Change struct {
	Service     string
	Time        time.Time
	Kind        string // as written, such as "deploy" or "config"
	ID          string
	Version     string
	Previous    string // the version before
	Summary     string
	Author      string
	Status      string
	Environment string
	Paths       []string // the files touched
	// Diff quotes the first lines of a commit that change what runs. OnlyComments says that none does.
	Diff         string
	OnlyComments bool
	Line         int  // where the record begins; 0 for a commit
	Zoneless     bool // the time had no zone, and was taken as UTC
}

// Read reads a file of records, whose format it tells from the content. A
// record that names several services gives a Change for each.
func Read(r io.Reader, locale timestamp.Locale) ([]Change, error) {
	content, err := io.ReadAll(text.NewReader(r))
	if err != nil {
		return nil, fmt.Errorf("read the changes: %w", err)
	}
	records, err := parse(string(content))
	if err != nil {
		return nil, err
	}
	if len(records) > MaxChanges {
		return nil, errTooMany
	}
	times := make([]string, len(records))
	for i, rec := range records {
		times[i] = rec.when()
	}
	column := timestamp.NewColumn(times, locale)
	var all []Change
	for i, rec := range records {
		if times[i] == "" {
			return nil, fmt.Errorf("line %d: the record has no time; give it a deployed_at such as 2026-03-01T10:00:00Z", rec.line)
		}
		c := rec.change()
		if c.Time, err = column.Parse(times[i]); err != nil {
			return nil, fmt.Errorf("line %d: %w", rec.line, err)
		}
		c.Zoneless = locale.Zone == "" && !timestamp.HasZone(times[i])
		for _, c.Service = range rec.services() {
			all = append(all, c)
		}
		if len(all) > MaxChanges {
			return nil, errTooMany
		}
	}
	sortByTime(all)
	return all, nil
}

func sortByTime(all []Change) {
	slices.SortStableFunc(all, func(a, b Change) int { return a.Time.Compare(b.Time) })
}

func parse(content string) ([]record, error) {
	if strings.TrimSpace(content) == "" {
		return nil, errors.New("the file is empty, as a failed export leaves it; export it again, or write [] if nothing changed")
	}
	isJSON := document.IsJSON(document.Unwrap(content))
	if !isJSON {
		t, err := table.Read(strings.NewReader(content), isHeader)
		if err == nil {
			return tableRecords(t), t.CheckEnd()
		}
		if !errors.Is(err, table.ErrNoHeader) {
			return nil, err
		}
	}
	documents, err := document.Parse(content)
	switch {
	case err != nil && isJSON:
		return nil, err
	case err != nil:
		return nil, fmt.Errorf("neither a table with a time column nor well-formed %w", err)
	}
	return collect(documents)
}

func isHeader(cells []string) bool {
	if slices.ContainsFunc(cells, func(cell string) bool { return strings.Contains(cell, ": ") }) {
		return false // a line of YAML
	}
	keys := table.Keys(cells)
	return table.Find(keys, timeNames+" date") >= 0 && table.Find(keys, serviceNames+" "+versionNames+" "+summaryNames) >= 0
}

func tableRecords(t *table.Table) []record {
	keys := table.Keys(t.Header.Cells)
	records := make([]record, 0, len(t.Rows))
	for _, row := range t.Rows {
		rec := record{line: row.Line}
		for column, key := range keys {
			rec.add(key, row.Cell(column))
		}
		records = append(records, rec)
	}
	return records
}
