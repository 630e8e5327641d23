package patterns

import (
	"fmt"
	"slices"
	"time"

	"github.com/casebook/casebook/internal/incident/anomaly"
	"github.com/casebook/casebook/internal/incident/anomaly/onset"
)

const (
	// lead is the most strength of trouble that may be nothing new, or that
	// is another's without saying whose.
	lead = 2.5
	// recurring is how often an entry must come to be a lead with nothing to
	// compare it to. Most programs complain once as they start.
	recurring = 3
	// lastWords is the least confidence in a fatal entry that is new. A process
	// can die only so often.
	lastWords = 0.4
)

// surges finds the templates of trouble that are new or more common.
func (c *corpus) surges(w onset.Window) []anomaly.Anomaly {
	families := map[string][]*template{}
	for _, t := range c.templates {
		if t.weight() > 0 {
			gist := t.gist()
			families[gist] = append(families[gist], t)
		}
	}
	found := map[*template]anomaly.Anomaly{}
	for _, family := range families {
		for _, t := range family {
			a := c.surge(w, t, family)
			if b := c.standing(w, t, family); b.Strength > a.Strength {
				a = b
			}
			if a.Strength > 0 {
				found[t] = a
			}
		}
	}
	return c.attribute(found)
}

// surge judges t against the time before. family are the templates that say the
// same, in any service.
func (c *corpus) surge(w onset.Window, t *template, family []*template) anomaly.Anomaly {
	times := c.timelines[t.service]
	change, ok := w.Find(times, t.hits)
	if !ok || times[change.Start] == untimed {
		return anomaly.Anomaly{}
	}
	began := times[change.Start]
	confidence := change.Confidence()
	deadly := t.level == fatal && !c.outlives(t) // Rails and Postgres call a failed request fatal
	if deadly && change.Earlier == 0 {
		confidence = max(confidence, lastWords)
	}
	usual := max(change.Before(), c.habit(family, began-gap))
	latest := w.LatestBout(times, change.Hits)
	a, words := cite(t.sampleFrom(latest), latest)
	a.Strength = t.weight() * confidence * max(0, 1-usual/change.After())
	a.Count, a.Last = len(change.Hits), time.Unix(0, times[t.hits[len(t.hits)-1]]).UTC()
	if !deadly {
		a.Strength *= c.persistence(w, t)
	}
	count := howOften(len(change.Hits))
	if change.Earlier == 0 {
		a.Kind, a.What = anomaly.NewPattern, fmt.Sprintf("logged %s %s, and nowhere earlier in its log", words, count)
	} else {
		a.Kind = anomaly.SurgingPattern
		a.What = fmt.Sprintf("logged %s %s, %.0f times its earlier share of the log", words, count, change.After()/change.Before())
	}
	return a
}

// persistence is low for trouble that was over well before the page, in a log that went on.
func (c *corpus) persistence(w onset.Window, t *template) float64 {
	const over = 0.4
	line := c.timelines[t.service]
	if last := line[t.hits[len(t.hits)-1]]; w.Precedes(last) && !w.Precedes(line[len(line)-1]) {
		return over
	}
	return 1
}

// maxFamily is the most templates that are searched for a habit.
const maxFamily = 200

// habit returns the greatest share that any of the templates had of its
// service's log before a moment. What one service says on a healthy day is no
// news from another.
func (c *corpus) habit(family []*template, before int64) (share float64) {
	for _, t := range family[:min(len(family), maxFamily)] {
		entries, _ := slices.BinarySearch(c.timelines[t.service], before)
		if hits, _ := slices.BinarySearch(t.hits, entries); hits > 0 {
			share = max(share, float64(hits)/float64(entries))
		}
	}
	return share
}

// standing judges t where its service's log does not reach back before the
// incident, or t has no time: the tail of a log may hold nothing but the fault.
func (c *corpus) standing(w onset.Window, t *template, family []*template) anomaly.Anomaly {
	times := c.timelines[t.service]
	first := times[t.hits[0]]
	if first != untimed && (!w.Holds(times[0]) || !w.Holds(first) || times[len(times)-1]-times[0] > gap || c.habit(family, first-gap) > 0) {
		return anomaly.Anomaly{}
	}
	if len(t.hits) < recurring && t.level != fatal {
		return anomaly.Anomaly{}
	}
	n := float64(len(t.hits))
	a, words := cite(t.samples[0], untimed)
	a.Kind, a.Strength = anomaly.NewPattern, lead*min(1, t.weight()/tone{level: failure}.weight())*n/(n+2)
	named, _ := faultIn(t.samples[0].text)
	switch {
	case t.slow && anomaly.ClientOf(t.samples[0].text) != "",
		c.technology[t.service].Role == anomaly.Datastore && (named == anomaly.Locks || named == anomaly.Connections) && n >= recurring:
		// A query that takes seconds needs no baseline, nor does a datastore that turns its clients away. It logs little else.
		a.Strength = min(t.weight(), tone{level: failure}.weight()) * n / (n + 2)
	case first != untimed && w.Precedes(first+int64(2*time.Minute)):
		return anomaly.Anomaly{} // it was there well before, so a rise would have shown
	case t.level == fatal:
		a.Strength = lead
	}
	a.What = fmt.Sprintf("logged %s %s, with too little from before to compare", words, howOften(len(t.hits)))
	return a
}
