// Package metrics reads time series, from CSV (wide or long, as Grafana, InfluxDB,
// Datadog and their like export it) or from Prometheus's JSON, and measures how far
// each left its baseline around the start of an incident. A series is compared only
// with itself, by medians and quantiles, so that a spike or a gap changes little.
//
// Every series comes out in time order, in one unit, and with finite values
// only. A cell that is neither a number nor a known way to write a gap is an
// error that names its line.
package metrics

import (
	"errors"
	"fmt"
	"io"
	"slices"
	"time"

	"github.com/casebook/casebook/internal/base/text"
	"github.com/casebook/casebook/internal/read/table"
	"github.com/casebook/casebook/internal/read/timestamp"
)

// maxSeries is the most series that one file may hold.
const maxSeries = 100_000

// A File is the series of one export, by column and then by first appearance.
type File struct {
	Series   []Series
	Zoneless bool // some time had no zone, and was taken as UTC
}

// A Series is one measure over time. It has at least one point.
type Series struct {
	Name   string            // the header as written, or for the long form, Prometheus notation
	Metric string            // Name without its labels
	Labels map[string]string // by lower-case name
	Unit   string            // "s", "B", "B/s", "%" and so on; empty for bare numbers
	Column int               // counted from 1
	Points []Point
}

// A Point is one sample.
type Point struct {
	Time  time.Time
	Value float64
	Line  int
}

// ReadCSV reads a whole export, within the limits of package table.
func ReadCSV(r io.Reader, locale timestamp.Locale) (File, error) {
	content, err := io.ReadAll(text.NewReader(r))
	if err != nil {
		return File{}, fmt.Errorf("read the table: %w", err)
	}
	tables, err := splitFlux(content)
	if err != nil {
		return File{}, err
	}
	var file File
	header := 0
	for _, part := range tables {
		t, err := table.Read(part, isHeader)
		if errors.Is(err, table.ErrNoHeader) {
			return File{}, fmt.Errorf("%w: name the columns, one of them Time", err)
		}
		if err == nil {
			header, err = t.Header.Line, file.add(t, locale)
		}
		if err != nil {
			return File{}, err
		}
	}
	if len(file.Series) == 0 {
		return File{}, fmt.Errorf("no numbers follow the header on line %d; export a range that has data", header)
	}
	return file, nil
}

// add reads the series of one table.
func (file *File) add(t *table.Table, locale timestamp.Locale) error {
	l := newLayout(t)
	t.Rows = slices.DeleteFunc(t.Rows, l.isFooter)
	if err := t.CheckEnd(); err != nil {
		return err
	}
	times, zoneless, err := l.times(t.Rows, locale)
	if err != nil {
		return err
	}
	file.Zoneless = file.Zoneless || zoneless
	l.labelRepeats(t)
	groups := l.group(t.Rows)
	if len(file.Series)+len(groups)*len(l.values) > maxSeries {
		return fmt.Errorf("the file has more than %d series; export fewer at a time", maxSeries)
	}
	for _, column := range l.values {
		if !l.long && isText(t, column) {
			continue
		}
		for _, rows := range groups {
			if l.field >= 0 && !slices.ContainsFunc(rows, func(i int) bool { return isNumber(t, t.Rows[i], column) }) {
				continue // InfluxDB's fields may hold strings
			}
			s := l.identify(t.Rows[rows[0]], column)
			if err := s.fill(t, rows, times, l.unit); err != nil {
				return err
			}
			if len(s.Points) > 0 {
				file.Series = append(file.Series, s)
			}
		}
	}
	return nil
}

func (l layout) times(rows []table.Row, locale timestamp.Locale) (times []time.Time, zoneless bool, err error) {
	cells := make([]string, len(rows))
	for i, row := range rows {
		cells[i] = l.when(row)
	}
	column := timestamp.NewColumn(cells, locale)
	times = make([]time.Time, len(rows))
	for i, cell := range cells {
		if cell == "" {
			return nil, false, fmt.Errorf("line %d has no time; give it one, or remove it if it holds units or notes", rows[i].Line)
		}
		if times[i], err = column.Parse(cell); err != nil {
			return nil, false, fmt.Errorf("line %d: %w", rows[i].Line, err)
		}
		zoneless = zoneless || locale.Zone == "" && !timestamp.HasZone(cell)
	}
	return times, zoneless, nil
}

// fill reads the series' points from the given rows of its column.
func (s *Series) fill(t *table.Table, rows []int, times []time.Time, unitColumn int) error {
	s.Points = make([]Point, 0, len(rows))
	var units converter
	for _, i := range rows {
		row := t.Rows[i]
		if isGap(row.Cell(s.Column - 1)) {
			continue
		}
		value, suffix, err := t.Number(row, s.Column-1)
		if err != nil {
			return err
		}
		if suffix == "" {
			suffix = row.Cell(unitColumn)
		}
		if value, err = units.convert(value, suffix); err != nil {
			return fmt.Errorf("line %d: %q under %q %w", row.Line, text.Clip(row.Cell(s.Column-1), 40), text.Clip(s.Name, 60), err)
		}
		s.Points = append(s.Points, Point{Time: times[i], Value: value, Line: row.Line})
	}
	s.Unit = units.base
	return s.sort()
}

// sort orders the points and drops repeats. Two values for one time mean that
// the export lost its seconds or a label, and neither value can be preferred.
func (s *Series) sort() error {
	ordered := true
	for i := 1; i < len(s.Points) && ordered; i++ {
		ordered = s.Points[i].Time.After(s.Points[i-1].Time)
	}
	if ordered {
		return nil
	}
	slices.SortStableFunc(s.Points, func(a, b Point) int { return a.Time.Compare(b.Time) })
	for i := 1; i < len(s.Points); i++ {
		if a, b := s.Points[i-1], s.Points[i]; a.Time.Equal(b.Time) && a.Value != b.Value {
			return fmt.Errorf("lines %d and %d give %q two values at %s; export times with their seconds and zone, and a column for each series",
				a.Line, b.Line, text.Clip(s.Name, 60), a.Time.Format(time.RFC3339))
		}
	}
	s.Points = slices.CompactFunc(s.Points, func(a, b Point) bool { return a.Time.Equal(b.Time) })
	return nil
}
