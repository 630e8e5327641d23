package monitor

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/casebook/casebook/internal/incident/traces"
)

const (
	// A range is read in equal periods, since Jaeger gives only the newest traces
	// of each search. With many services there are fewer periods.
	mostTracePeriods   = 20
	fewestTracePeriods = 4
	mostSearches       = 200
	tracesPerSearch    = 50
	// mostTraceBytes is shared evenly between the searches.
	mostTraceBytes = 256 << 20
)

// Traces is a client of Jaeger's query service.
type Traces struct{ client }

// Jaeger takes its credentials from variables that start with JAEGER_.
func Jaeger(url string, getenv func(string) string) *Traces {
	url = strings.TrimSuffix(strings.TrimSuffix(strings.TrimRight(url, "/ "), "/search"), "/api")
	return &Traces{newClient("Jaeger", url, getenv)}
}

// A Sample says what was read of the traces.
type Sample struct {
	Traces int
	// Sampled says that there were too many to read them all.
	Sampled bool
	// Warnings say what is missing.
	Warnings []string
}

// Read adds to set the traces that pass through a service from one time up to
// another, or those of every service if Jaeger does not know that one. A span's
// file is the URL of its trace's page.
func (j *Traces) Read(ctx context.Context, set *traces.Set, service string, from, to time.Time) (Sample, error) {
	if to.Before(from) {
		return Sample{}, errBackwards
	}
	services, warnings, err := j.services(ctx, service)
	if err != nil || len(services) == 0 {
		return Sample{}, err
	}
	spans := divide(from, to, min(mostSearches/len(services), mostTracePeriods))
	found := make([]search, len(spans)*len(services))
	missing, err := inParts(ctx, len(found), func(ctx context.Context, i int) (err error) {
		found[i], err = j.search(ctx, services[i%len(services)], spans[i/len(services)], mostTraceBytes/len(found))
		return err
	}).report(ctx)
	if err != nil {
		return Sample{}, err
	}
	sample, seen := Sample{Warnings: append(warnings, missing...)}, map[string]bool{}
	for _, s := range found {
		sample.Sampled, sample.Warnings = sample.Sampled || s.cut, append(sample.Warnings, s.warnings...)
		for _, t := range s.traces {
			if seen[t.id] {
				continue
			}
			seen[t.id] = true
			if err := set.Read(ctx, j.Endpoint()+"/trace/"+url.PathEscape(t.id), bytes.NewReader(t.json)); err != nil {
				sample.Warnings = append(sample.Warnings, "a trace could not be read ("+j.server.Quote(err.Error())+")")
			} else {
				sample.Traces++
			}
		}
	}
	slices.Sort(sample.Warnings)
	sample.Warnings = slices.Compact(sample.Warnings)
	sample.Warnings = sample.Warnings[:min(len(sample.Warnings), mostWarnings)]
	return sample, ctx.Err()
}

// services returns the wanted one if Jaeger knows it, or else all but Jaeger's own.
func (j *Traces) services(ctx context.Context, wanted string) (services, warnings []string, err error) {
	err = inParts(ctx, 1, func(ctx context.Context, _ int) (err error) {
		warnings, err = j.query(ctx, "api/services", nil, &services)
		return err
	}).err
	if err != nil {
		return nil, nil, fmt.Errorf("list the services: %w", err)
	}
	// Istio calls a service name.namespace.
	if own := slices.DeleteFunc(slices.Clone(services), func(s string) bool { return s != wanted && !strings.HasPrefix(s, wanted+".") }); len(own) > 0 {
		services = own
	}
	services = slices.DeleteFunc(services, func(s string) bool { return s != wanted && (s == "jaeger" || strings.HasPrefix(s, "jaeger-")) })
	slices.Sort(services)
	if most := mostSearches / fewestTracePeriods; len(services) > most {
		warnings = append(warnings, fmt.Sprintf("only %d of Jaeger's %d services were searched, since none has the page's name", most, len(services)))
		services = services[:most]
	}
	return services, warnings, nil
}

// A search is the traces of one service in one period.
type search struct {
	traces   []trace
	cut      bool
	warnings []string
}

type trace struct {
	id   string
	json json.RawMessage
}

func (j *Traces) search(ctx context.Context, service string, p period, budget int) (s search, err error) {
	var found []json.RawMessage
	s.warnings, err = j.query(ctx, "api/traces", url.Values{
		"service": {service}, "limit": {strconv.Itoa(tracesPerSearch)},
		"start": {strconv.FormatInt(p.from.UnixMicro(), 10)}, "end": {strconv.FormatInt(p.to.UnixMicro(), 10)},
	}, &found)
	if err != nil {
		return search{}, err
	}
	for _, raw := range found {
		var head struct{ TraceID string }
		if json.Unmarshal(raw, &head) != nil || head.TraceID == "" {
			return search{}, j.unreadable()
		}
		if budget > 0 {
			s.traces, budget = append(s.traces, trace{head.TraceID, raw}), budget-len(raw)
		}
	}
	slices.SortFunc(s.traces, func(a, b trace) int { return strings.Compare(a.id, b.id) })
	s.cut = len(found) >= tracesPerSearch || len(s.traces) < len(found)
	return s, nil
}

// query decodes the data of a reply. Errors beside the data are warnings.
func (j *Traces) query(ctx context.Context, path string, ask url.Values, data any) (warnings []string, err error) {
	body, err := j.get(ctx, path, ask)
	if err != nil {
		return nil, err
	}
	var reply struct {
		Data   json.RawMessage
		Errors []struct{ Msg string }
	}
	if json.Unmarshal(body, &reply) != nil || json.Unmarshal(reply.Data, data) != nil {
		return nil, j.unreadable()
	}
	for _, e := range reply.Errors {
		warnings = append(warnings, e.Msg)
	}
	return j.quote(warnings), nil
}
