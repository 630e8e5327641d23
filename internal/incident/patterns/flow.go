package patterns

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"github.com/casebook/casebook/internal/incident/anomaly"
	"github.com/casebook/casebook/internal/incident/anomaly/onset"
)

const (
	// skipped is the strength of a line that every request had, and that all now
	// go without. detour is that of one which gave way to another routine line,
	// as it does whenever the data differ.
	skipped = 6.0
	detour  = 1.5
	// maxSuccessors is how many of the lines that follow a template are watched.
	maxSuccessors = 4
	// maxSkipped is how many lines in a row a request can skip, and still be on
	// its usual way.
	maxSkipped = 4
)

// A passage is one request's way through a template.
type passage struct {
	*request
	// first is where the template first stands among the request's steps.
	first int
}

// next returns the template that follows position i, or nil at the end.
func (r *request) next(i int) *template {
	if i+1 < len(r.steps) {
		return r.steps[i+1]
	}
	return nil
}

// brokenFlows finds the lines that used to follow another in a request, and are
// now missing from it. Since the line before is still there, fewer requests or
// another mix of them do not explain that.
func (c *corpus) brokenFlows(w onset.Window) []anomaly.Anomaly {
	passages := map[*template][]passage{}
	for i := range c.requests {
		r := &c.requests[i]
		for at, t := range r.steps {
			if list := passages[t]; len(list) == 0 || list[len(list)-1].request != r {
				passages[t] = append(list, passage{r, at})
			}
		}
	}
	var found []anomaly.Anomaly
	for before, through := range passages {
		counts := map[*template]int{}
		for _, p := range through {
			if next := p.next(p.first); next != nil && next != before && next.level < failure && !next.relayed {
				counts[next]++
			}
		}
		usual := commonest(counts)
		for _, missing := range usual[:min(len(usual), maxSuccessors)] {
			if a, ok := c.breach(w, before, missing, through); ok {
				found = append(found, a)
			}
		}
	}
	return found
}

// commonest sorts templates by their counts. nil comes last among equals.
func commonest(counts map[*template]int) []*template {
	return slices.SortedFunc(maps.Keys(counts), func(a, b *template) int {
		switch c := cmp.Compare(counts[b], counts[a]); {
		case c != 0 || a == b:
			return c
		case a == nil:
			return 1
		case b == nil:
			return -1
		}
		return a.compare(b)
	})
}

// breach judges whether the requests that pass through before have stopped
// having missing.
func (c *corpus) breach(w onset.Window, before, missing *template, through []passage) (anomaly.Anomaly, bool) {
	var (
		judged []passage
		times  []int64
		hits   []int
	)
	for _, p := range through {
		if !slices.Contains(p.steps, missing) {
			if c.excused(p, missing) {
				continue
			}
			hits = append(hits, len(times))
		}
		judged, times = append(judged, p), append(times, p.at)
	}
	change, ok := w.Find(times, hits)
	if !ok || change.Confidence() == 0 {
		return anomaly.Anomaly{}, false
	}

	counts := map[*template]int{}
	for _, i := range change.Hits {
		counts[judged[i].next(judged[i].first)]++
	}
	instead := commonest(counts)[0]
	resumes := usedToFollow(judged[:change.Start], missing, instead)

	began := times[change.Start]
	a, words := cite(missing.sampleBefore(began), began)
	a.Service, a.Kind = missing.service, anomaly.BrokenFlow
	severity := skipped
	figures := fmt.Sprintf("%d of %d requests, against %d of %d before", len(change.Hits), change.Events(), change.Earlier, change.Start)
	switch {
	case resumes && missing.repeat:
		a.What = fmt.Sprintf("it left out the second of its usual lines like %s in %s", words, figures)
	case resumes:
		a.What = fmt.Sprintf("it left out its usual line %s in %s", words, figures)
	case instead == nil:
		a.Service = before.service
		a.What = fmt.Sprintf("the log ends with it, short of the usual %s, in %s", words, figures)
	default:
		b, other := cite(instead.sampleFrom(began), began)
		a.File, a.Line, a.Quote = b.File, b.Line, b.Quote
		a.Service, severity = instead.service, detour
		if c.timelines[instead.service][instead.hits[0]] > began-gap {
			severity = max(detour, instead.weight())
		}
		a.What = fmt.Sprintf("it logged %s in place of %s in %s", other, words, figures)
	}
	a.Strength = severity * change.Loss() * change.Confidence()
	return a, true
}

// usedToFollow reports whether next came soon after missing in any request. A
// nil next is the request's end, and must have come at once.
func usedToFollow(normal []passage, missing, next *template) bool {
	return slices.ContainsFunc(normal, func(p passage) bool {
		at := slices.Index(p.steps, missing)
		if at < 0 || next == nil {
			return p.steps[len(p.steps)-1] == missing
		}
		return slices.Contains(p.steps[at+1:min(at+1+maxSkipped, len(p.steps))], next)
	})
}

// excused reports whether a request has a reason to lack a line: one of its
// calls failed, or the log that would hold the line does not cover it.
func (c *corpus) excused(p passage, missing *template) bool {
	if slices.ContainsFunc(p.steps, func(t *template) bool { return t.relayed }) {
		return true
	}
	heard := slices.ContainsFunc(p.steps[p.first+1:], func(t *template) bool { return t.service == missing.service })
	return !heard && !c.recorded(missing.service, p.at)
}
