package monitor

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/casebook/casebook/internal/base/text"
	"github.com/casebook/casebook/internal/incident/anomaly"
)

const (
	// periods is how many equal parts of a range are asked for, each by itself.
	periods = 40
	// The most lines, and bytes, that are kept of one reply.
	pageLines = 1000
	pageBytes = 1 << 20
	maxLine   = 8 << 10
)

// failureFilter goes after a selector, and keeps the lines that warn or tell of a
// failure. A word may be part of a name such as ReadTimeout, unless it is very short.
func failureFilter() string {
	var words []string
	for word := range strings.FieldsSeq("warn " + anomaly.FailureWords) {
		if len(word) <= 3 {
			word = `\b` + word
		}
		if !slices.ContainsFunc(words, func(stem string) bool { return strings.HasPrefix(word, stem) }) {
			words = append(words, word)
		}
	}
	return " |~ " + strconv.Quote("(?i)"+strings.Join(words, "|"))
}

// logOwners are the labels that may name a stream's service, best first.
var logOwners = []string{"service_name", "service", "app", "app_kubernetes_io_name", "container", "job"}

// Logs is a client of Loki.
type Logs struct{ client }

// Loki takes its credentials from variables that start with LOKI_.
func Loki(url string, getenv func(string) string) *Logs {
	return &Logs{newClient("Loki", strings.TrimSuffix(strings.TrimRight(url, "/ "), "/loki/api/v1"), getenv)}
}

// A Log is the lines that a query matched, oldest first.
type Log struct {
	Lines []Line
	// Sampled says that there were too many to read them all.
	Sampled bool
	// Warnings are the server's, and say that its answer may be partial.
	Warnings []string
}

// A Line is one entry, whose text is untrusted and at most 8,192 characters.
type Line struct {
	Service string // "" if no label names one
	Time    time.Time
	Text    string

	stream string
}

// Selector returns a query for the streams that match m. If m would match even a
// stream with no labels, it asks the server which label names a service.
func (l *Logs) Selector(ctx context.Context, m Matcher, from, to time.Time) (string, error) {
	if m.selects {
		return "{" + m.String() + "}", nil
	}
	var labels []string
	if _, err := l.ask(ctx, "loki/api/v1/labels", nanoseconds(from, to), &labels); err != nil {
		return "", fmt.Errorf("list the labels: %w", err)
	}
	i := slices.IndexFunc(logOwners, func(label string) bool { return slices.Contains(labels, label) })
	if i < 0 {
		return "", fmt.Errorf("no stream in the range has a label that names a service (%s); check the time and the label matcher", strings.Join(logOwners, ", "))
	}
	m.terms = slices.Clone(m.terms)
	if err := m.add(logOwners[i], "=~", ".+"); err != nil {
		return "", err
	}
	return "{" + m.String() + "}", nil
}

// Lines returns what a selector matches from one time up to another. Where that is
// too much, it keeps the first lines of each of many short periods and, of the
// rest, those that tell of trouble. So every part of the range is heard.
func (l *Logs) Lines(ctx context.Context, selector string, from, to time.Time) (Log, error) {
	if to.Before(from) {
		return Log{}, errBackwards
	}
	parts, length := make([]Log, periods), to.Sub(from)/periods+1
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(AtOnce)
	for i := range parts {
		start := from.Add(time.Duration(i) * length)
		if start.Before(to) {
			group.Go(func() error { return parts[i].read(ctx, l, selector, start, start.Add(min(length, to.Sub(start)))) })
		}
	}
	if err := group.Wait(); err != nil {
		return Log{}, err
	}
	var log Log
	for _, part := range parts {
		log.Lines, log.Warnings = append(log.Lines, part.Lines...), append(log.Warnings, part.Warnings...)
		log.Sampled = log.Sampled || part.Sampled
	}
	slices.Sort(log.Warnings)
	log.Warnings = slices.Compact(log.Warnings)
	return log, nil
}

func (log *Log) read(ctx context.Context, l *Logs, selector string, from, to time.Time) error {
	for _, query := range []string{selector, selector + failureFilter()} {
		page, warnings, err := l.page(ctx, query, from, to)
		if err != nil {
			return err
		}
		log.Warnings = append(log.Warnings, warnings...)
		size := 0
		for _, line := range page {
			if line.Text = text.Clip(line.Text, maxLine); size < pageBytes {
				log.Lines, size, from = append(log.Lines, line), size+len(line.Text), line.Time.Add(time.Nanosecond)
			}
		}
		full := len(page) >= pageLines || size >= pageBytes
		if log.Sampled = log.Sampled || full; !full || !from.Before(to) {
			break
		}
	}
	return nil
}

// page merges the streams of one reply, which Loki sorts only within each.
func (l *Logs) page(ctx context.Context, query string, from, to time.Time) (lines []Line, warnings []string, err error) {
	ask := nanoseconds(from, to)
	ask.Set("query", query)
	ask.Set("direction", "forward")
	ask.Set("limit", strconv.Itoa(pageLines))
	var data struct {
		ResultType string
		Result     []struct {
			Stream map[string]string
			Values [][2]json.RawMessage
		}
	}
	if warnings, err = l.ask(ctx, "loki/api/v1/query_range", ask, &data); err != nil {
		return nil, nil, err
	}
	if data.ResultType != "streams" {
		return nil, nil, errors.New("the query gives numbers and not lines; use a selector with filters")
	}
	for _, result := range data.Result {
		line := Line{Service: serviceOf(result.Stream, logOwners), stream: fmt.Sprintf("%q", result.Stream)}
		for _, entry := range result.Values {
			stamp, err := strconv.ParseInt(strings.Trim(string(entry[0]), `"`), 10, 64)
			if line.Time = time.Unix(0, stamp).UTC(); err != nil || json.Unmarshal(entry[1], &line.Text) != nil || line.Time.Before(from) {
				return nil, nil, l.unreadable()
			}
			lines = append(lines, line)
		}
	}
	slices.SortStableFunc(lines, func(a, b Line) int { return cmp.Or(a.Time.Compare(b.Time), cmp.Compare(a.stream, b.stream)) })
	return lines, warnings, nil
}

func nanoseconds(from, to time.Time) url.Values {
	return url.Values{"start": {strconv.FormatInt(from.UnixNano(), 10)}, "end": {strconv.FormatInt(to.UnixNano(), 10)}}
}
