package patterns

import (
	"cmp"
	"slices"
	"time"

	"github.com/casebook/casebook/internal/incident/anomaly"
)

const (
	// A timeline has a beat for each such period in which its service was silent,
	// so that a service which logs nothing but errors can still log more of them.
	beat = int64(15 * time.Second)
	// gap is the longest silence within one recording.
	gap = int64(10 * time.Minute)
)

// A corpus is a Miner's entries, arranged for comparison.
type corpus struct {
	templates []*template
	// timelines have the times of each service's entries and beats, in order.
	timelines map[string][]int64
	// requests have the entries that share an id, in order of time.
	requests []request
	// technology is what each service is, if it is well known.
	technology map[string]anomaly.Technology
}

// A request is what all the services logged under one id.
type request struct {
	at    int64
	steps []*template
}

// maxSteps is the most entries in a request. An id with more is that of a
// process or a connection.
const maxSteps = 2000

func (m *Miner) arrange() *corpus {
	all, ofShape := m.templates()
	c := &corpus{templates: all, timelines: map[string][]int64{}, technology: m.technologies()}
	// Entries with one time stay as logged within a service.
	slices.SortStableFunc(m.entries, func(a, b entry) int {
		if a.at != b.at {
			return cmp.Compare(a.at, b.at)
		}
		return cmp.Compare(m.shapes[a.shape].service, m.shapes[b.shape].service)
	})
	// In a log that has times, the few entries without one cannot be placed.
	timed := map[string]int{}
	for _, e := range m.entries {
		if e.at == untimed {
			timed[m.shapes[e.shape].service]--
		} else {
			timed[m.shapes[e.shape].service]++
		}
	}
	byID := map[uint64]int{}
	for _, e := range m.entries {
		t := ofShape[e.shape]
		if e.at == untimed && timed[t.service] > 0 && t.level != fatal {
			continue
		}
		line := c.timelines[t.service]
		if n := len(line); n > 0 && e.at-line[n-1] <= gap {
			for at := line[n-1] + beat; at < e.at; at += beat {
				line = append(line, at)
			}
		}
		t.hits = append(t.hits, len(line))
		c.timelines[t.service] = append(line, e.at)

		if e.request == 0 || e.at == untimed {
			continue
		}
		i, ok := byID[e.request]
		if !ok {
			i = len(c.requests)
			byID[e.request] = i
			c.requests = append(c.requests, request{at: e.at})
		}
		c.requests[i].steps = append(c.requests[i].steps, t)
	}
	c.templates = slices.DeleteFunc(c.templates, func(t *template) bool { return len(t.hits) == 0 })
	c.requests = slices.DeleteFunc(c.requests, func(r request) bool { return len(r.steps) > maxSteps })
	c.markRepeats()
	return c
}

// markRepeats makes a step of its own of a line that follows one like it. Two
// statements can write the same words, and only one of them go missing.
func (c *corpus) markRepeats() {
	twins := map[*template]*template{}
	for _, r := range c.requests {
		for i := len(r.steps) - 1; i > 0; i-- {
			t := r.steps[i]
			if t != r.steps[i-1] || t.weight() > 0 {
				continue
			}
			if twins[t] == nil {
				twin := *t
				twin.repeat, twins[t] = true, &twin
			}
			r.steps[i] = twins[t]
		}
	}
}

// recorded reports whether a service's log covers the moment at, and goes on
// for long enough to hold the rest of a request that began then.
func (c *corpus) recorded(service string, at int64) bool {
	line := c.timelines[service]
	i, _ := slices.BinarySearch(line, at)
	return i > 0 && i < len(line) && line[i]-line[i-1] <= gap && line[len(line)-1]-at > int64(time.Second)
}
