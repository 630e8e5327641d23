package metrics

import (
	"errors"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/casebook/casebook/internal/read/table"
	"github.com/casebook/casebook/internal/read/timestamp"
)

// Column names, as table.Find takes them.
const (
	timeNames    = "time timestamp datetime ts timeutc timestamputc datetimeutc timems timestampms epoch unixtime"
	metricNames  = "metric metricname measurement series name"
	labelNames   = "service servicename app application component job instance pod container namespace node host cluster region env environment"
	counterNames = "id row unnamed0"
	remarkNames  = "index note notes comment comments remark remarks description"
	// recordNames mark a table of log lines or changes rather than of samples.
	recordNames = "message msg line level severity user event eventid action url path method ip srcip sourceip clientip " +
		"title summary description author kind type change changeid deployid deploymentid deployedat " +
		"version newversion previousversion release revision image imagetag sha gitsha commit commitsha"
)

// A layout says what each column holds. A missing column is -1.
type layout struct {
	header, keys                   []string
	date, time, zone, metric, unit int
	labels, values                 []int
	long                           bool // one value a row, which the other columns name
}

func isHeader(cells []string) bool {
	named := 0
	for _, cell := range cells {
		if cell != "" {
			named++
		}
	}
	if named < 2 || table.Find(table.Keys(cells), timeNames+" date") < 0 {
		return false
	}
	// A title such as "Date,2026-03-01" holds a time, which no header does.
	return named > 2 || !slices.ContainsFunc(cells, func(cell string) bool {
		_, err := timestamp.Parse(cell)
		return err == nil
	})
}

func newLayout(t *table.Table) layout {
	header := t.Header.Cells
	keys := table.Keys(header)
	l := layout{
		header: header,
		keys:   keys,
		date:   table.Find(keys, "date"),
		time:   table.Find(keys, timeNames),
		zone:   table.Find(keys, "timezone tz"),
		metric: -1,
		unit:   table.Find(keys, "unit units"),
	}
	value := table.Find(keys, "value")
	if l.long = value >= 0 && table.Find(keys, metricNames+" "+labelNames) >= 0; l.long {
		l.metric = table.Find(keys, metricNames)
	}
	for i, key := range keys {
		switch {
		case key == "", i == l.date, i == l.time, i == l.zone, i == l.metric, i == l.unit, isOneOf(key, counterNames):
		case l.long && isOneOf(key, remarkNames):
		case l.long && i != value, isOneOf(key, labelNames) && isText(t, i):
			l.labels = append(l.labels, i)
		default:
			l.values = append(l.values, i)
		}
	}
	return l
}

func isOneOf(key, names string) bool { return table.Find([]string{key}, names) == 0 }

func (l layout) when(row table.Row) string {
	return timestamp.Join(row.Cell(l.date), row.Cell(l.time), row.Cell(l.zone))
}

// isFooter reports whether a row is a spreadsheet's totals, or a note: text
// with no value beside it.
func (l layout) isFooter(row table.Row) bool {
	when := l.when(row)
	if when != "" && when[0] >= '0' && when[0] <= '9' {
		return false
	}
	return isOneOf(table.Key(when), "total totals grandtotal sum average mean min max") ||
		!slices.ContainsFunc(l.values, func(column int) bool { return row.Cell(column) != "" })
}

// group lists the rows that share a metric and labels, by first appearance.
func (l layout) group(rows []table.Row) [][]int {
	var groups [][]int
	places := map[string]int{}
	var key []byte
	for i, row := range rows {
		key = append(key[:0], row.Cell(l.metric)...)
		for _, column := range l.labels {
			key = append(append(key, 0), row.Cell(column)...)
		}
		place, known := places[string(key)]
		if !known {
			place, places[string(key)] = len(groups), len(groups)
			groups = append(groups, nil)
		}
		groups[place] = append(groups[place], i)
	}
	return groups
}

// identify names the series to which a cell belongs.
func (l layout) identify(row table.Row, column int) Series {
	s := Series{Name: l.header[column], Column: column + 1}
	if name := row.Cell(l.metric); name != "" {
		s.Name = name
	}
	s.Metric, s.Labels = parseName(s.Name)
	if len(l.labels) == 0 {
		return s
	}
	for _, label := range l.labels {
		if value := row.Cell(label); value != "" {
			s.Labels[strings.ToLower(strings.Join(strings.Fields(l.header[label]), "_"))] = value
		}
	}
	var pairs []string
	for _, name := range slices.Sorted(maps.Keys(s.Labels)) {
		pairs = append(pairs, name+"="+strconv.Quote(s.Labels[name]))
	}
	s.Name = s.Metric + "{" + strings.Join(pairs, ",") + "}"
	return s
}

// isText reports whether a column holds words, and not one number.
func isText(t *table.Table, column int) bool {
	words := false
	for _, row := range t.Rows {
		if isGap(row.Cell(column)) {
			continue
		}
		if _, suffix, err := t.Number(row, column); !errors.Is(err, table.ErrNotNumber) && isUnit(suffix) {
			return false
		}
		words = true
	}
	return words
}

// Recognise reports whether a file that begins with head is a metrics export:
// a table of times and, for the most part, numbers.
func Recognise(head []byte) bool {
	t := table.Peek(head, isHeader)
	if t == nil {
		return false
	}
	l := newLayout(t)
	if l.metric >= 0 && l.keys[l.metric] != "name" {
		return true
	}
	numeric := 0
	for _, column := range l.values {
		if _, labels := parseName(l.header[column]); len(labels) > 0 {
			return true
		}
		if !isText(t, column) {
			numeric++
		}
	}
	return len(t.Rows) > 0 && numeric > 0 && 2*numeric >= len(l.values) && table.Find(l.keys, recordNames) < 0
}
