package detect

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/casebook/casebook/internal/alert/detect/digest"
	"github.com/casebook/casebook/internal/base/text"
	"github.com/casebook/casebook/internal/read/logs"
	"github.com/casebook/casebook/internal/read/logs/evtx"
)

// A stream is a plain file or an archive's member, as it is being read.
type stream struct {
	index       int
	name        string
	err         error
	assumptions []string
	pending     sync.WaitGroup // its chunks that workers have

	mu sync.Mutex
	recordCounts
}

// A recordCounts counts records. The order in which they come makes no difference.
type recordCounts struct {
	lines       digest.Lines
	formats     []formatCount
	first, last time.Time
	applied     map[int]bool // the rules that apply, by index
	words       []string     // the first few unknown outcomes, in alphabetical order
}

type formatCount struct {
	format logs.Format
	count  int
}

func (c *recordCounts) count(r *logs.Record) {
	if c.lines.Read++; r.Cut {
		c.lines.Cut++
	}
	c.addFormat(r.Format, 1)
	c.addTime(r.Time)
}

func (c *recordCounts) addFormat(format logs.Format, n int) {
	for i := range c.formats {
		if c.formats[i].format == format {
			c.formats[i].count += n
			return
		}
	}
	c.formats = append(c.formats, formatCount{format, n})
}

func (c *recordCounts) addTime(t time.Time) {
	if !t.IsZero() && (c.first.IsZero() || t.Before(c.first)) {
		c.first = t
	}
	if t.After(c.last) {
		c.last = t
	}
}

func (c *recordCounts) add(other *recordCounts) {
	c.lines.Add(other.lines)
	for _, f := range other.formats {
		c.addFormat(f.format, f.count)
	}
	c.addTime(other.first)
	c.addTime(other.last)
	for rule := range other.applied {
		c.addRule(rule)
	}
	for _, word := range other.words {
		c.addWord(word)
	}
}

func (c *recordCounts) addRule(index int) {
	if c.applied == nil {
		c.applied = make(map[int]bool)
	}
	c.applied[index] = true
}

func (c *recordCounts) addWord(word string) {
	const most = 4
	if i, found := slices.BinarySearch(c.words, word); !found && i < most {
		c.words = slices.Insert(c.words, i, strings.Clone(word))
		c.words = c.words[:min(len(c.words), most)]
	}
}

func (s *stream) describe() digest.Stream {
	d := digest.Stream{Name: s.name, Lines: s.lines, First: s.first, Last: s.last, Assumptions: s.assumptions, Rules: len(s.applied)}
	for _, word := range s.words {
		d.OutcomeWords = append(d.OutcomeWords, masked(word))
	}
	slices.SortFunc(s.formats, func(a, b formatCount) int {
		return cmp.Or(cmp.Compare(b.count, a.count), cmp.Compare(a.format, b.format))
	})
	for _, f := range s.formats {
		d.Formats = append(d.Formats, string(f.format))
	}
	if damage, ok := errors.AsType[*evtx.DamageError](s.err); ok {
		d.NearlyWhole = damage.Slight
	}
	if s.err != nil {
		d.Error = text.Clip(s.err.Error(), 1000)
	}
	return d
}

// maxStreams is how many of an archive's members a digest lists one by one.
const maxStreams = 200

// describeStreams sums up the members that there is no room for as one.
func (s *scan) describeStreams() []digest.Stream {
	var all []digest.Stream
	for _, st := range s.streams[:min(len(s.streams), maxStreams)] {
		all = append(all, st.describe())
	}
	others := s.streams[len(all):]
	if len(others) == 0 {
		return all
	}
	rest := stream{name: fmt.Sprintf("%s!(%s)", s.name, text.Count(len(others), "more member"))}
	failed := 0
	for _, st := range others {
		if rest.add(&st.recordCounts); st.err != nil {
			failed++
			rest.err = fmt.Errorf("%d not read to the end, among them %s: %v", failed, st.name, st.err.Error())
		}
	}
	s.gap("every member was searched, but only the first %d are listed one by one", maxStreams)
	return append(all, rest.describe())
}
