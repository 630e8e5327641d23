package detect

import (
	"cmp"
	"crypto/sha256"
	"encoding/binary"
	"encoding/hex"
	"unsafe"

	"github.com/casebook/casebook/internal/alert/detect/digest"
	"github.com/casebook/casebook/internal/alert/detect/spill"
	"github.com/casebook/casebook/internal/alert/sigma"
)

// A worker turns records into events. It is for one goroutine.
type worker struct {
	*Detector
	opt      *Options
	matcher  *sigma.Matcher
	view     view
	stream   int
	learned  learned   // of the current record
	ruleSets []ruleSet // of the current chunk

	matches, attempts, observations, lines, allowed *spill.Writer

	journal *spill.Journal // of the events behind its observations
	number  int            // of that journal

	noted               map[string]bool // allowlisted values already passed on
	key, record, folded []byte
	detail              [1]string
	values              []string
}

func (s *scan) newWorker(memory int) *worker {
	w := &worker{
		Detector: s.Detector, opt: &s.opt, matcher: s.engine.NewMatcher(), noted: make(map[string]bool),
		matches: s.matches.NewWriter(memory), attempts: s.attempts.NewWriter(memory), observations: s.observations.NewWriter(memory),
		lines: s.lines.NewWriter(memory), allowed: s.allowed.NewWriter(memory),
		journal: s.observations.NewJournal(), number: len(s.journals),
	}
	s.journals = append(s.journals, w.journal)
	if s.opt.exhaustive || s.opt.indexed {
		w.matcher.UsePrefilter(s.opt.indexed)
	}
	return w
}

func (w *worker) search(j *job) {
	defer j.stream.pending.Done()
	w.stream = j.stream.index
	var c recordCounts
	for r := range j.Records() {
		if c.count(r); !w.opt.covers(r.Time) {
			if c.lines.Outside++; r.Understood {
				c.lines.Understood++
			}
			continue
		}
		w.view.reset(r)
		w.learned = learned{}
		w.matchRules()
		w.noteAttempt()
		w.checkLists()
		w.countMeaning(&c)
		if j.small {
			w.emit(w.lines, &event{ref: sigma.Ref{Input: w.stream, Line: r.Line}, time: r.Time, text: borrow(r.Raw)})
		}
	}
	w.countRules(&c)
	j.stream.mu.Lock()
	defer j.stream.mu.Unlock()
	j.stream.add(&c)
}

func (w *worker) matchRules() {
	matched := w.matcher.Match(w.view.event())
	for _, r := range matched {
		if r.Alerts {
			w.noteMatch(r.Index)
		}
	}
	if len(matched) > 0 {
		w.observe(matched)
	}
}

func (w *worker) noteMatch(index int) {
	r, a := &w.rules[index], &w.view.activity
	e := w.newEvent(r.literals)
	e.activity = digest.Activity{Kind: string(a.Kind), Actor: clip(borrow(a.Actor), 0, maxName), Target: clip(borrow(a.Target), 0, maxName)}
	e.rule, w.learned.matched = index, true
	w.key = appendActor(w.ruleKey(index), &e)
	subject, inHeader := w.subject(r.literals)
	if inHeader && e.outcome == succeeded && r.Signal != "scanner" { // whose header is a name, and no payload
		e.outcome = unrelated
	}
	w.detail[0] = clip(borrow(subject), 0, quoteBytes)
	if e.key, e.values = borrow(w.key), w.detail[:]; e.outcome == succeeded && fetchesFile(r.Signal) {
		e.values = []string{w.detail[0], w.view.name("sc-bytes")}
	}
	w.emit(w.matches, &e)
}

// shorten bounds a value, and keeps different values different.
func shorten(value string) string {
	if len(value) <= quoteBytes {
		return value
	}
	sum := sha256.Sum256([]byte(value))
	return clip(value, 0, quoteBytes/2) + hex.EncodeToString(sum[:8])
}

// newEvent describes the current record, whose bytes it borrows. A long line is
// clipped round one of the literals, which may be nil.
func (w *worker) newEvent(literals func() []string) event {
	r := w.view.Record
	src, dst := w.view.addresses()
	return event{
		time: r.Time, ref: sigma.Ref{Input: w.stream, Line: r.Line}, count: r.Repeat, outcome: w.view.outcome(),
		src: src, dst: dst, forwarded: r.Forwarded, user: clip(borrow(r.User), 0, maxName), host: clip(borrow(r.Host), 0, maxName), text: w.excerpt(literals),
	}
}

func (w *worker) emit(to *spill.Writer, e *event) {
	w.record = e.appendTo(w.record[:0])
	to.Add(w.record)
}

const ruleKeyBytes = 4

func (w *worker) ruleKey(rule int) []byte {
	return binary.BigEndian.AppendUint32(w.key[:0], uint32(rule))
}

// appendActor names who is behind an event: its address, else its user and host.
func appendActor(b []byte, e *event) []byte {
	switch {
	case e.src.IsValid():
		return e.src.AppendTo(b)
	case e.user != "" && e.host != "":
		return append(append(append(b, e.user...), " on "...), e.host...)
	}
	return append(b, cmp.Or(e.user, e.host)...)
}

// borrow returns b as a string without copying it. The string must not outlive
// the record.
func borrow(b []byte) string { return unsafe.String(unsafe.SliceData(b), len(b)) }
