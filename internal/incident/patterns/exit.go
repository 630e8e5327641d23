package patterns

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/casebook/casebook/internal/incident/anomaly"
	"github.com/casebook/casebook/internal/incident/anomaly/onset"
)

// shutdowns finds the logs that end by saying that their program stops or dies, while others go on.
func (c *corpus) shutdowns(w onset.Window) (found []anomaly.Anomaly) {
	const strength, lastWords = 7, 3
	end := c.end()
	for _, t := range c.templates {
		line, last := c.timelines[t.service], t.hits[len(t.hits)-1]
		if at := line[last]; len(line)-last <= lastWords && w.Holds(at) && end-line[len(line)-1] > 2*beat && at != untimed {
			s := t.sampleFrom(at)
			stops := stopping().MatchString(s.text) && !ofAPart().MatchString(s.text) && !c.outlives(t)
			if (stops || last == len(line)-1 && c.dies(t, s.text)) && !c.startsAfter(t.service, last) {
				a, words := cite(s, at)
				a.Service, a.Kind, a.Symptom, a.Strength = t.service, anomaly.NewPattern, anomaly.Down, strength
				a.What = fmt.Sprintf("it stopped, and its log ends with %s", words)
				found = append(found, a)
			}
		}
	}
	return found
}

// dies reports whether an entry is one that a program does not outlive, and is of its own
// trouble. One that it has written before did not end it then.
func (c *corpus) dies(t *template, entry string) bool {
	own := c.technology[t.service]
	symptom, outbound, _ := t.meaning(own, entry)
	return len(t.hits) == 1 && !outbound && (symptom == anomaly.Memory || t.level == fatal && own.Role != anomaly.Datastore)
}

// outlives reports whether a program has gone on as before after one of t's entries, without starting again.
func (c *corpus) outlives(t *template) bool {
	const lastWords = 20 // how many entries a program may write as it stops
	line, first, last := c.timelines[t.service], t.hits[0], t.hits[len(t.hits)-1]
	return (len(line)-first > lastWords || line[last]-line[first] > beat) && !c.startsAfter(t.service, first)
}

// startsAfter reports whether a log says, after its entry of that number, that its program starts.
func (c *corpus) startsAfter(log string, entry int) bool {
	return slices.ContainsFunc(c.templates, func(t *template) bool {
		last := t.hits[len(t.hits)-1]
		return t.service == log && last > entry && starting().MatchString(t.sampleFrom(c.timelines[log][last]).text)
	})
}

// crashLoops finds the logs in which a program dies of the same error again and again.
// One that dies so soon is never scraped, so that only its log shows it.
func (c *corpus) crashLoops(w onset.Window) (found []anomaly.Anomaly) {
	const strength = 7
	for _, t := range c.templates {
		line := c.timelines[t.service]
		last := line[t.hits[len(t.hits)-1]]
		if t.level < failure || len(t.hits) < recurring || last == untimed || !w.Holds(last) {
			continue
		}
		deaths := c.deaths(t)
		if len(deaths) < recurring {
			continue
		}
		began := line[deaths[0]]
		s := t.sampleFrom(began)
		if _, outbound, _ := t.meaning(c.technology[t.service], s.text); !outbound {
			a, words := cite(s, began)
			a.Service, a.Kind, a.Symptom, a.Strength = t.service, anomaly.NewPattern, anomaly.Restarts, strength
			a.What = fmt.Sprintf("it died %s of %s", howOften(len(deaths)), words)
			found = append(found, a)
		}
	}
	return found
}

// deaths returns the latest run of t's entries of which each ended its program. Either
// the program said that it started just before each, or it got no further than these
// entries, which have no time since its logger was not yet set up, while other logs go on.
func (c *corpus) deaths(t *template) []int {
	line := c.timelines[t.service]
	end := line[len(line)-1]
	if first := slices.IndexFunc(t.hits, func(hit int) bool { return line[hit] == end }); first >= 0 && len(t.hits)-first >= recurring && t.undated && c.end()-end > 2*beat {
		return t.hits[first:]
	}
	var starts []int
	for _, other := range c.templates {
		if other.service == t.service && other.weight() == 0 && len(other.hits) >= recurring && greets(other.samples[0].text, t.service) {
			starts = append(starts, other.hits...)
		}
	}
	slices.Sort(starts)
	first := len(t.hits) - 1
	for ; first > 0; first-- {
		next, _ := slices.BinarySearch(starts, t.hits[first-1])
		if next == len(starts) || starts[next] > t.hits[first] || line[t.hits[first]]-line[t.hits[first-1]] > int64(5*time.Minute) {
			break
		}
	}
	return t.hits[first:]
}

// greets reports whether a line is one with which a program comes up.
func greets(line, service string) bool {
	name := strings.Join(anomaly.Words(cmp.Or(anomaly.ReplicaStem(service), service)), " ")
	return starting().MatchString(line) && announces(line, service) || strings.Contains(strings.Join(anomaly.Words(line), " "), name+" ready")
}

// end is the time of the last entry in any log.
func (c *corpus) end() (end int64) {
	for _, line := range c.timelines {
		end = max(end, line[len(line)-1])
	}
	return end
}
