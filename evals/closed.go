package evals

import (
	"cmp"
	"math"
	"slices"

	"github.com/casebook/casebook/internal/store/index"
	"github.com/casebook/casebook/sessions"
	"github.com/casebook/casebook/transcripts"
)

// TrackRecord says how often the verdicts in a store were right, as judged by the
// people who closed its cases.
type TrackRecord struct {
	All          Tally   `json:"all"`
	ByKind       []Tally `json:"by_kind"`
	ByConfidence []Tally `json:"by_confidence"`
	// Open counts the finished cases that nobody has closed, which are not scored.
	Open int `json:"open"`
}

// Tally counts the outcomes of a group of closed cases.
type Tally struct {
	Group string `json:"group"`
	// Right are the confirmed ones, among all but the undetermined.
	Right    Share                       `json:"right"`
	Outcomes map[transcripts.Outcome]int `json:"outcomes"`
}

// bands groups verdicts by their stated confidence, the surest first.
var bands = []string{"0.9 or more", "0.8 to 0.9", "0.6 to 0.8", "under 0.6", "abstained"}

func bandOf(c *sessions.Closure) string {
	if c.Abstained {
		return bands[len(bands)-1]
	}
	return bands[slices.IndexFunc([]float64{0.9, 0.8, 0.6, math.Inf(-1)}, func(least float64) bool { return c.Confidence >= least })]
}

// Closed scores each closed case by the verdict that it had when it was closed.
// Imported cases are another team's, and are left out.
func Closed(store *sessions.Store) (TrackRecord, error) {
	record := TrackRecord{All: newTally("all"), ByKind: []Tally{}, ByConfidence: []Tally{}}
	entries, err := index.Open(store).Find(index.Query{})
	if err != nil {
		return record, err
	}
	for _, e := range entries {
		if store.Foreign(e.Session) {
			continue
		}
		if e.Outcome == "" {
			if e.Parent == "" && e.Status == string(sessions.Complete) {
				record.Open++
			}
			continue
		}
		state, err := store.Read(e.Session)
		if err != nil {
			return record, err
		}
		if c := state.Closure; c != nil {
			record.All.add(c.Outcome)
			groupOf(&record.ByKind, e.Kind).add(c.Outcome)
			groupOf(&record.ByConfidence, bandOf(c)).add(c.Outcome)
		}
	}
	slices.SortFunc(record.ByKind, func(a, b Tally) int { return cmp.Compare(a.Group, b.Group) })
	slices.SortFunc(record.ByConfidence, func(a, b Tally) int { return slices.Index(bands, a.Group) - slices.Index(bands, b.Group) })
	return record, nil
}

func newTally(group string) Tally {
	return Tally{Group: group, Outcomes: map[transcripts.Outcome]int{}}
}

func groupOf(tallies *[]Tally, group string) *Tally {
	i := slices.IndexFunc(*tallies, func(t Tally) bool { return t.Group == group })
	if i < 0 {
		i, *tallies = len(*tallies), append(*tallies, newTally(group))
	}
	return &(*tallies)[i]
}

func (t *Tally) add(outcome transcripts.Outcome) {
	if t.Outcomes[outcome]++; outcome != transcripts.Undetermined {
		t.Right.add(outcome == transcripts.Confirmed)
	}
}
