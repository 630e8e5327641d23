package tools

import (
	"bufio"
	"cmp"
	"context"
	"fmt"
	"io"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/casebook/casebook/internal/base/text"
	"github.com/casebook/casebook/internal/incident/metrics"
	"github.com/casebook/casebook/runtime"
	"github.com/casebook/casebook/steps/incident/internal/calls"
)

// track is one series, joined from the files that hold different periods of it.
type track struct {
	metrics.Series
	service string
	kind    metrics.Kind
	counter bool
	// parts says which file holds the samples from each time on.
	parts []part
}

type part struct {
	place
	since time.Time
}

// loadTracks reads every file that it can, and notes the others in found.
func loadTracks(ctx context.Context, call *runtime.Call, q calls.Query, found *calls.Reading) *tracker {
	all := new(tracker)
	var zoneless []string
	for _, file := range q.Files {
		read, from, err := load(ctx, call, file, readSeries)
		if err != nil {
			found.Gaps = append(found.Gaps, unread(call, file.Name, err))
			continue
		}
		if read.Zoneless {
			zoneless = append(zoneless, file.Name)
		}
		all.add(read.Series, from, path.Base(file.Name), q)
	}
	if len(zoneless) > 0 {
		found.Assumptions = append(found.Assumptions, fmt.Sprintf("Times in %s have no zone, and were read as UTC.", text.Some(zoneless, 2)))
	}
	return all
}

func readSeries(r io.Reader) (metrics.File, error) {
	buffered := bufio.NewReaderSize(r, headSize)
	if head, _ := buffered.Peek(headSize); metrics.RecogniseJSON(head) { // a short file is all there
		return metrics.ReadJSON(buffered)
	}
	return metrics.ReadCSV(buffered)
}

// tracker joins the series of several sources.
type tracker struct {
	tracks []*track
	byName map[string][]*track
}

// add takes in the series of one source, whose title may say what they measure.
func (all *tracker) add(read []metrics.Series, from place, title string, q calls.Query) {
	if all.byName == nil {
		all.byName = map[string][]*track{}
	}
	known := slices.Concat(q.Services, q.Focus)
	for _, s := range read {
		t := &track{Series: s, service: metrics.ServiceOf(s, known), parts: []part{{from, s.Points[0].Time}}}
		t.kind = metrics.KindOf(s, t.service, title)
		if len(s.Labels) == 0 && strings.EqualFold(s.Name, t.service) { // each panel has this same legend
			t.Name = strings.TrimSpace(t.service + " " + metrics.Subject(t.kind, title))
			t.Metric = t.Name
		}
		if name := string(t.kind) + " " + strings.ToLower(t.Name); !slices.ContainsFunc(all.byName[name], t.joins) {
			all.byName[name], all.tracks = append(all.byName[name], t), append(all.tracks, t)
		}
	}
}

func (all *tracker) finish(q calls.Query) []*track {
	for _, t := range all.tracks {
		if t.counter = metrics.IsCounter(t.Series); t.counter {
			t.Points = metrics.Rate(t.Points)
		}
		t.service = cmp.Or(t.service, q.Paged, unnamed)
	}
	return slices.DeleteFunc(all.tracks, func(t *track) bool { return len(t.Points) == 0 })
}

// joins adds t's samples to another period of the same series, unless they overlap.
func (t *track) joins(other *track) bool {
	at, _ := slices.BinarySearchFunc(other.Points, t.Points[0].Time, func(p metrics.Point, when time.Time) int { return p.Time.Compare(when) })
	if at < len(other.Points) && !other.Points[at].Time.After(t.last()) {
		return false
	}
	other.Points = slices.Insert(other.Points, at, t.Points...)
	other.parts = append(other.parts, t.parts...)
	slices.SortFunc(other.parts, func(a, b part) int { return a.since.Compare(b.since) })
	return true
}

func (t *track) last() time.Time { return t.Points[len(t.Points)-1].Time }

// placeOf returns the file that holds a sample.
func (t *track) placeOf(sample metrics.Point) place {
	from := t.parts[0]
	for _, p := range t.parts {
		if !p.since.After(sample.Time) {
			from = p
		}
	}
	return from.place
}

func (t *track) compare(start time.Time) (metrics.Shift, bool) {
	var full float64
	switch _, named := cutUnit(strings.TrimSuffix(t.Metric, "_total")); {
	case cmp.Or(t.Unit, named) == "%":
		full = 100
	case strings.Contains(t.Metric, "throttled") && (cmp.Or(t.Unit, named) == "s" || strings.HasSuffix(t.Metric, "_ratio")):
		full = 1 // second in each second
	}
	return metrics.Compare(t.Points, t.kind, full, start)
}
