package metrics

import (
	"cmp"
	"errors"
	"maps"
	"slices"
	"strings"

	"github.com/casebook/casebook/internal/read/table"
	"github.com/casebook/casebook/internal/read/timestamp"
)

// Column names, as table.Find takes them.
const (
	timeNames = "time timestamp datetime ts timeutc timestamputc datetimeutc timems timestampms epoch unixtime " +
		"timegenerated timegeneratedutc timebucket begintimeseconds begintime"
	metricNames = "metric metricname measurement series name"
	labelNames  = "service servicename app appname application entityname facet component job instance pod container namespace node host " +
		"cluster region env environment"
	// tagNames hold several labels in one cell: Datadog's service:cart, InfluxDB's service=cart.
	tagNames = "tags group dimensions labels"
	// windowNames say which period a row or a query covers, and measure nothing.
	windowNames  = "endtimeseconds endtime inspectedcount"
	statNames    = "average avg mean median maximum max minimum min sum last samplecount p50 p75 p90 p95 p99 p999"
	counterNames = "id row unnamed0"
	remarkNames  = "index note notes comment comments remark remarks description"
	// recordNames mark a table of log lines or changes rather than of samples.
	recordNames = "message msg line level severity user event eventid action url path method ip srcip sourceip clientip " +
		"title summary description author kind type change changeid deployid deploymentid deployedat " +
		"version newversion previousversion release revision image imagetag sha gitsha commit commitsha"
)

// A layout says what each column holds. A missing column is -1.
type layout struct {
	header, keys           []string
	date, time, zone, unit int
	// metric names what a row measures, and field, in InfluxDB, a part of that.
	metric, field  int
	tags           int
	labels, values []int
	long           bool // one value a row, which the other columns name
}

// timeColumn returns the column of times, or -1. Kibana adds the interval to its
// name, and CloudWatch gives it none but that of the row of labels.
func timeColumn(keys []string) int {
	if i := table.Find(keys, timeNames); i >= 0 {
		return i
	}
	if len(keys) > 0 && keys[0] == cloudWatchHeader {
		return 0
	}
	return slices.IndexFunc(keys, func(key string) bool { return strings.HasPrefix(key, "timestampper") })
}

func isHeader(cells []string) bool {
	named := 0
	for _, cell := range cells {
		if cell != "" {
			named++
		}
	}
	if keys := table.Keys(cells); named < 2 || timeColumn(keys) < 0 && !slices.Contains(keys, "date") {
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
	// textColumn finds a column that names things. One of numbers is a series, whatever its name.
	textColumn := func(names string) int {
		if i := table.Find(keys, names); i >= 0 && isText(t, i) {
			return i
		}
		return -1
	}
	l := layout{
		header: header,
		keys:   keys,
		date:   table.Find(keys, "date"),
		time:   timeColumn(keys),
		zone:   table.Find(keys, "timezone tz"),
		unit:   table.Find(keys, "unit units"),
		metric: textColumn("metric metricname measurement"),
		field:  textColumn("field"),
		tags:   textColumn(tagNames),
	}
	if query := textColumn("query"); l.metric < 0 && query >= 0 && strings.Contains(t.Rows[0].Cell(query), "{") {
		l.metric = query
	}
	value := table.Find(keys, "value")
	l.long = value >= 0 && (table.Find(keys, metricNames+" "+labelNames) >= 0 || max(l.metric, l.field, l.tags) >= 0)
	if l.metric < 0 && (l.long || slices.Contains(keys, "tags")) {
		l.metric = table.Find(keys, metricNames)
	}
	flux := isFlux(keys)
	for i, key := range keys {
		switch {
		case key == "", slices.Contains([]int{l.date, l.time, l.zone, l.metric, l.field, l.tags, l.unit}, i):
		case isOneOf(key, counterNames+" "+windowNames), isBookkeeping(header[i], flux), l.long && isOneOf(key, remarkNames):
		case l.long && i != value, (flux || isOneOf(key, labelNames)) && isText(t, i):
			l.labels = append(l.labels, i)
		default:
			l.values = append(l.values, i)
		}
	}
	return l
}

// labelRepeats takes the columns of words for labels where, without them, a series
// would have several rows for one time.
func (l *layout) labelRepeats(t *table.Table) {
	words := slices.DeleteFunc(slices.Clone(l.values), func(column int) bool { return l.long || !isText(t, column) || isOneOf(l.keys[column], remarkNames) })
	if len(words) == 0 {
		return
	}
	for _, rows := range l.group(t.Rows) {
		first := map[string]table.Row{}
		for _, i := range rows {
			row := t.Rows[i]
			before, repeated := first[l.when(row)]
			if repeated && slices.ContainsFunc(words, func(column int) bool { return before.Cell(column) != row.Cell(column) }) {
				l.labels = append(l.labels, words...)
				return
			}
			first[l.when(row)] = row
		}
	}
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
	return isOneOf(table.Key(cmp.Or(when, row.Cell(0))), "total totals grandtotal sum average mean min max") || l.isCloudWatchLabels(row) ||
		!slices.ContainsFunc(l.values, func(column int) bool { return row.Cell(column) != "" })
}

// group lists the rows that share a metric and labels, by first appearance.
func (l layout) group(rows []table.Row) [][]int {
	var groups [][]int
	places := map[string]int{}
	var key []byte
	naming := append([]int{l.field, l.tags}, l.labels...)
	for i, row := range rows {
		key = append(key[:0], strings.ReplaceAll(row.Cell(l.metric), "\u00a0", " ")...)
		for _, column := range naming {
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
	metric, field := row.Cell(l.metric), row.Cell(l.field)
	if !l.long && metric != "" {
		field = s.Name
	}
	s.Name = cmp.Or(metric, field, s.Name)
	if l.keys[0] == cloudWatchHeader {
		s.Metric, s.Labels = parseCloudWatch(s.Name)
	} else {
		s.Metric, s.Labels = parseName(s.Name)
	}
	switch {
	case metric == "" || field == "" || table.Key(field) == "value":
	case isOneOf(table.Key(field), statNames):
		s.Labels["stat"] = strings.ToLower(field)
	default:
		s.Metric += "_" + field
	}
	maps.Copy(s.Labels, parseTags(row.Cell(l.tags)))
	if tags := row.Cell(l.tags); tags != "" && tags != "*" && !strings.ContainsAny(tags, ":=") {
		s.Labels[l.keys[l.tags]] = tags
	}
	for _, label := range l.labels {
		if value := row.Cell(label); value != "" {
			s.Labels[strings.ToLower(strings.Join(strings.Fields(l.header[label]), "_"))] = value
		}
	}
	useCommonNames(&s)
	if len(l.labels) > 0 || l.tags >= 0 || metric != "" && field != "" {
		s.Rename(s.Metric)
	}
	return s
}

// isText reports whether a column holds words, and not one number.
func isText(t *table.Table, column int) bool {
	words := false
	for _, row := range t.Rows {
		if isGap(row.Cell(column)) {
			continue
		}
		if isNumber(t, row, column) {
			return false
		}
		words = true
	}
	return words
}

func isNumber(t *table.Table, row table.Row, column int) bool {
	_, suffix, err := t.Number(row, column)
	return !errors.Is(err, table.ErrNotNumber) && isUnit(suffix)
}

// Recognise reports whether a file that begins with head is a metrics export:
// a table of times and, for the most part, numbers.
func Recognise(head []byte) bool {
	t := table.Peek(head, isHeader)
	if t == nil {
		return false
	}
	l := newLayout(t)
	t.Rows = slices.DeleteFunc(t.Rows, l.isCloudWatchLabels)
	if l.long && (l.field >= 0 || l.metric >= 0 && l.keys[l.metric] != "name") {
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
