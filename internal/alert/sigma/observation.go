package sigma

import (
	"cmp"
	"slices"
	"time"
)

// A Ref identifies an event to the caller. Events at the same instant are taken
// in the order of their Refs, and no two events may share one.
type Ref struct {
	Input int
	Line  int64
	Place int64 // where the caller keeps the event, which has no part in the order
}

// An Observation is one match of a detection rule that is Correlated.
type Observation struct {
	Time   time.Time
	Ref    Ref
	Rule   int      // the rule's Index
	Count  int      // how many events the record stands for; 0 means 1
	Values []string // from [Matcher.AppendValues]
	Label  uint8    // a kind of the caller's choosing, below [Labels], that hits tally
}

// Compare gives the order in which a [Correlator] takes observations.
func (o Observation) Compare(other Observation) int {
	if order := o.Time.Compare(other.Time); order != 0 {
		return order
	}
	return cmp.Or(
		cmp.Compare(o.Ref.Input, other.Ref.Input),
		cmp.Compare(o.Ref.Line, other.Ref.Line),
		cmp.Compare(o.Rule, other.Rule),
	)
}

// Labels is the number of kinds that an [Observation] may be of.
const Labels = 6

// MaxRefs is the most events that a [Hit] refers to.
const MaxRefs = 5

// A Hit is one burst of events that met a correlation's condition. It lasts for
// as long as the condition is met again within the timespan.
type Hit struct {
	Rule  *Rule
	Group []GroupValue // in the order of group-by
	// Count is the number of events in the burst. Each hit of a correlation
	// that the rule names counts as one.
	Count int
	// ByLabel divides Count by the events' labels. A hit's own label is 0.
	ByLabel [Labels]int
	// Value is what the condition tested: for a count or sum, the highest in any
	// window; for an average or percentile, that of the window that began the hit.
	Value       float64
	First, Last time.Time
	Refs        []Ref // the first events
	Trigger     Ref   // the event that first met the condition, such as the login that ends a sequence
	LastRef     Ref
}

// A GroupValue is a group-by field, or its alias, with its value.
type GroupValue struct{ Field, Value string }

func (h *Hit) include(s *sample) {
	if len(h.Refs) == 0 {
		h.First = s.time()
	}
	if len(h.Refs) < MaxRefs && !slices.Contains(h.Refs, s.ref) {
		h.Refs = append(h.Refs, s.ref)
	}
	h.ByLabel[s.label] += s.count
	h.Count, s.count = h.Count+s.count, 0
}

// A Gap says what a correlation could not take into account.
type Gap struct {
	Rule *Rule
	// Evicted is how many times a group was forgotten early, for lack of memory.
	// Hits may be missing or split.
	Evicted int
	// Untimed is the number of matches with no usable time.
	Untimed int
	// Incomplete is the number of matches that lacked a field that the rule
	// groups by or measures, or a number where it needs one.
	Incomplete int
}
