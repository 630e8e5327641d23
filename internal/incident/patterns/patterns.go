// Package patterns says what changed in what services log.
//
// A Miner reduces lines to templates, with their ids, numbers and other values
// taken out. Compare reports the templates of trouble that are new or surging
// and, where lines carry the id of their request, the usual lines that requests
// now go without. It blames nobody: a line about a failed call is reported as
// that, with whatever it says of the far end.
//
// Logs may come in any order, and a normal period need not be told apart from
// the incident. docs/traces-and-logs.md gives the method and the limits.
package patterns

import (
	"fmt"
	"slices"
	"time"

	"github.com/casebook/casebook/internal/incident/anomaly"
	"github.com/casebook/casebook/internal/incident/anomaly/onset"
	"github.com/casebook/casebook/internal/read/timestamp"
)

// MaxEntries is the most entries in a Miner. A stack trace is one entry.
const MaxEntries = 5_000_000

var errManyEntries = fmt.Errorf("there are more than %d log entries: give a shorter period", MaxEntries)

// A Miner holds what it needs of logs. The zero value is empty and ready for
// use by one goroutine.
type Miner struct {
	// Locale supplies what the times in files leave unsaid.
	Locale timestamp.Locale
	// Paged, if known, gives the year of times that have none.
	Paged time.Time

	entries []entry
	shapes  []*shape
	byKey   map[string]int32
	known   map[string]bool
	// logged has the services whose own lines were given.
	logged map[string]bool
	// batches hold each service's lines from Add until there are enough to parse.
	batches map[string]*batch
	// quoted counts the bytes in the shapes' samples.
	quoted  int
	scanner scanner
	key     []byte
}

// Know names the services of other evidence, so that they are recognised in a line
// about a failed call, and in the names of their replicas' logs.
func (m *Miner) Know(services ...string) {
	if m.known == nil {
		m.known = map[string]bool{}
	}
	for _, s := range services {
		m.known[s] = true
	}
}

// Len returns the number of entries.
func (m *Miner) Len() int {
	m.flush()
	return len(m.entries)
}

// Covers reports whether any entry is near enough to paged for Compare to judge
// it, or has no time. If none is, an empty result means "not checked".
func (m *Miner) Covers(paged time.Time) bool {
	m.flush()
	w := onset.Around(paged)
	return slices.ContainsFunc(m.entries, func(e entry) bool { return e.at == untimed || w.Holds(e.at) })
}

// Compare returns what changed around paged, strongest first, with at most one
// anomaly of each kind and symptom for a service or a call. paged may be zero, or late.
func (m *Miner) Compare(paged time.Time) []anomaly.Anomaly {
	m.flush()
	c, w := m.arrange(), onset.Around(paged)
	return anomaly.Strongest(m.byService(slices.Concat(c.surges(w), c.brokenFlows(w), c.shutdowns(w), c.crashLoops(w))))
}

// Forget drops the entries from one time up to another, and those without a time.
func (m *Miner) Forget(from, to time.Time) {
	m.flush()
	m.entries = slices.DeleteFunc(m.entries, func(e entry) bool {
		at := time.Unix(0, e.at)
		return e.at == untimed || !at.Before(from) && at.Before(to)
	})
}

// Extent returns the times of a service's first and last entries, or zero. For ""
// and for a service with no log, which only others speak of, all entries count.
func (m *Miner) Extent(service string) (first, last time.Time) {
	m.flush()
	logs := slices.ContainsFunc(m.shapes, func(s *shape) bool { return s.service == service })
	var extent onset.Extent
	for _, e := range m.entries {
		if e.at != untimed && (!logs || m.shapes[e.shape].service == service) {
			extent.Add(e.at)
		}
	}
	return extent.First, extent.Last
}
