package tools

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"path"
	"slices"

	"github.com/casebook/casebook/internal/base/text"
	"github.com/casebook/casebook/internal/incident/anomaly"
	"github.com/casebook/casebook/internal/incident/metrics"
	"github.com/casebook/casebook/internal/read/timestamp"
	"github.com/casebook/casebook/runtime"
	"github.com/casebook/casebook/sessions/artifacts"
	"github.com/casebook/casebook/steps/incident/internal/calls"
)

const noStart = "The page gives no start, so the incident was taken to be going on where the metrics end."

func compareMetrics(ctx context.Context, call *runtime.Call, q calls.Query) (calls.Reading, error) {
	var found calls.Reading
	all, zoneless := loadSeries(ctx, call, q, &found)
	detect(call, q, all, nameAll(q.Files), &found)
	if convinced := slices.ContainsFunc(found.Signs, func(s anomaly.Sign) bool { return s.Strength >= anomaly.Convincing }); zoneless && !convinced && !q.Start.IsZero() {
		if moved := all.Displaced(q.Start); moved != "" {
			found.Examined, found.Healthy = nil, nil
			found.Gaps = append(found.Gaps, unread(call, "metrics", errors.New(
				"their times have no zone, and nothing moved at the page's time, but "+moved+"; that is probably their time zone, so give it with --tz")))
		}
	}
	return found, ctx.Err()
}

func inspectService(ctx context.Context, call *runtime.Call, q calls.ServiceQuery) (calls.ServiceSeries, error) {
	all, _ := loadSeries(ctx, call, q.Query, new(calls.Reading))
	return calls.ServiceSeries{Series: all.Inspect(q.Service, q.Start)}, ctx.Err()
}

func newSet(q calls.Query) *metrics.Set { return &metrics.Set{Known: q.Services, Paged: q.Paged} }

// loadSeries reads every file that it can, and notes the others in found. It reports
// whether some times were taken as UTC for want of a zone.
func loadSeries(ctx context.Context, call *runtime.Call, q calls.Query, found *calls.Reading) (*metrics.Set, bool) {
	all := newSet(q)
	var zoneless []string
	for _, file := range q.Files {
		read, from, err := load(ctx, call, file, func(r io.Reader) (metrics.File, error) { return readSeries(r, q.Locale) })
		if err != nil {
			found.Gaps = append(found.Gaps, unread(call, file.Name, err))
			continue
		}
		if read.Zoneless {
			zoneless = append(zoneless, file.Name)
		}
		all.Add(read.Series, from, path.Base(file.Name))
	}
	if len(zoneless) > 0 {
		found.Assumptions = append(found.Assumptions, fmt.Sprintf("Times in %s have no zone, and were read as UTC.", text.Some(zoneless, 2)))
	}
	return all, len(zoneless) > 0
}

func readSeries(r io.Reader, locale timestamp.Locale) (metrics.File, error) {
	buffered := bufio.NewReaderSize(r, headSize)
	if head, _ := buffered.Peek(headSize); metrics.RecogniseJSON(head) { // a short file is all there
		return metrics.ReadJSON(buffered)
	}
	return metrics.ReadCSV(buffered, locale)
}

// detect adds to found what the series show. source names them all.
func detect(call *runtime.Call, q calls.Query, all *metrics.Set, source string, found *calls.Reading) {
	shown, err := all.Detect(metrics.Question{Start: q.Start, Namespace: q.Namespace, Summary: placeNamed(call, source)})
	if err != nil {
		found.Gaps = append(found.Gaps, unread(call, "metrics", err))
	}
	if shown.Compared == 0 {
		return
	}
	found.Observed, found.Examined, found.Assumptions = shown.Observed, &shown.Examined, append(found.Assumptions, shown.Assumptions...)
	found.Records, found.Understood = shown.Compared+len(shown.Uncompared), shown.Compared
	if q.Start.IsZero() {
		found.Assumptions = append(found.Assumptions, noStart)
	}
	if n := len(shown.Uncompared); n > 0 {
		found.Gaps = append(found.Gaps, artifacts.Check{Name: "short series", State: artifacts.Skipped, Reason: fmt.Sprintf(
			"%d series have too few samples before the start, or none after it, such as %s", n, shown.Uncompared[0])})
	}
	if !shown.MeasuresRequests {
		found.Understood = 0
		found.Gaps = append(found.Gaps, artifacts.Check{Name: "errors and latency", State: artifacts.Skipped,
			Reason: "no series measures either; export some that do, or give --queries for your own metrics"})
	}
}

func nameAll(files []artifacts.File) string {
	var all []string
	for _, file := range files {
		all = append(all, file.Name)
	}
	return text.Some(all, 3)
}
