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

// failurePattern matches the lines that warn or tell of a failure, and is quoted for
// a query. A word may be part of a name such as ReadTimeout, unless it is very short.
func failurePattern() string {
	var words []string
	for word := range strings.FieldsSeq("warn " + anomaly.FailureWords) {
		if len(word) <= 3 {
			word = `\b` + word
		}
		if !slices.ContainsFunc(words, func(stem string) bool { return strings.HasPrefix(word, stem) }) {
			words = append(words, word)
		}
	}
	return strconv.Quote("(?i)" + strings.Join(words, "|"))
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
	// Text includes a severity or an exception that Loki keeps beside the line.
	Text string

	stream string
	// structured means that it came with OpenTelemetry's metadata.
	structured bool
}

// Selector returns a query for the streams that match m, with each label spelled as
// the server has it. If it has several spellings, there is a line for each. If m
// would match even a stream with no labels, a label that names a service is added.
func (l *Logs) Selector(ctx context.Context, m Matcher, from, to time.Time) (string, error) {
	var labels []string
	if !m.selects || m.hasOtherSpellings() {
		err := inParts(ctx, 1, func(ctx context.Context, _ int) error {
			_, err := l.ask(ctx, "loki/api/v1/labels", nanoseconds(from, to), &labels)
			return err
		}).err
		if err != nil && !m.selects { // else the matcher will do as it is
			return "", fmt.Errorf("list the labels: %w", err)
		}
	}
	if !m.selects {
		i := slices.IndexFunc(logOwners, func(label string) bool { return slices.Contains(labels, label) })
		if i < 0 {
			return "", fmt.Errorf("no stream in the range has a label that names a service (%s); check the time and the label matcher", strings.Join(logOwners, ", "))
		}
		m.terms = slices.Clone(m.terms)
		if err := m.add(logOwners[i], "=~", ".+"); err != nil {
			return "", err
		}
	}
	return "{" + strings.Join(m.respell(labels), "}\n{") + "}", nil
}

// Lines returns what a selector matches from one time up to another. Where that is
// too much, it keeps the first lines of each of many short periods and, of the
// rest, those that tell of trouble. So every part of the range is heard. Periods
// that cannot be read are a warning, unless none can.
func (l *Logs) Lines(ctx context.Context, selector string, from, to time.Time) (Log, error) {
	if to.Before(from) {
		return Log{}, errBackwards
	}
	spans := divide(from, to, periods)
	parts := make([]Log, len(spans))
	result := inParts(ctx, len(spans), func(ctx context.Context, i int) error {
		var part Log
		for one := range strings.SplitSeq(selector, "\n") {
			if err := part.read(ctx, l, one, spans[i]); err != nil {
				return err
			}
		}
		slices.SortStableFunc(part.Lines, func(a, b Line) int { return a.Time.Compare(b.Time) })
		parts[i] = part
		return nil
	})
	warnings, err := result.report(ctx)
	if err != nil {
		return Log{}, err
	}
	log := Log{Warnings: warnings}
	for _, part := range parts {
		log.Lines, log.Warnings = append(log.Lines, part.Lines...), append(log.Warnings, part.Warnings...)
		log.Sampled = log.Sampled || part.Sampled
	}
	slices.Sort(log.Warnings)
	log.Warnings = slices.Compact(log.Warnings)
	return log, nil
}

// read adds the first lines of a period and, if there are more, those of the rest
// that tell of trouble: in their words, or else in their metadata.
func (log *Log) read(ctx context.Context, l *Logs, selector string, p period) error {
	first := len(log.Lines)
	next, full, err := log.add(ctx, l, selector, p)
	if err != nil || !full || !next.Before(p.to) {
		return err
	}
	p.from = next
	structured := slices.ContainsFunc(log.Lines[first:], func(line Line) bool { return line.structured })
	if _, _, err = log.add(ctx, l, selector+" |~ "+failurePattern(), p); err == nil && structured {
		_, _, err = log.add(ctx, l, selector+" !~ "+failurePattern()+troubleInMetadata, p)
	}
	return err
}

// add keeps one page, and returns the time after its last line.
func (log *Log) add(ctx context.Context, l *Logs, query string, p period) (next time.Time, full bool, err error) {
	page, warnings, err := l.page(ctx, query, p.from, p.to)
	log.Warnings = append(log.Warnings, warnings...)
	size := 0
	for _, line := range page {
		if line.Text = text.Clip(line.Text, maxLine); size < pageBytes {
			log.Lines, size, next = append(log.Lines, line), size+len(line.Text), line.Time.Add(time.Nanosecond)
		}
	}
	full = len(page) >= pageLines || size >= pageBytes
	log.Sampled = log.Sampled || full
	return next, full, err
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
			Values [][3]json.RawMessage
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
			line.annotate(withMetadata(result.Stream, entry[2]))
			lines = append(lines, line)
		}
	}
	slices.SortStableFunc(lines, func(a, b Line) int { return cmp.Or(a.Time.Compare(b.Time), cmp.Compare(a.stream, b.stream)) })
	return lines, warnings, nil
}

func nanoseconds(from, to time.Time) url.Values {
	return url.Values{"start": {strconv.FormatInt(from.UnixNano(), 10)}, "end": {strconv.FormatInt(to.UnixNano(), 10)}}
}
