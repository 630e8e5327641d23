package detect

import (
	"encoding/binary"
	"time"

	"github.com/casebook/casebook/internal/alert/sigma"
)

// An observation is a match that a correlation reads. A log may have one on every line,
// and all are sorted by time, so they hold only what is counted. The event itself goes
// to the worker's journal, in case a burst comes to cite it.

// untimed stands in for the time of pasted lines that have none, so that the
// built-in correlations can count them.
const untimed = 0 // seconds after 1970 began

// A Ref's Place has the number of a journal above these bits, and an offset in them.
const offsetBits = 48

// observe passes on those of the current record's matches that correlations read.
func (w *worker) observe(matched []*sigma.Rule) {
	var e event
	for _, r := range matched {
		if !r.Correlated {
			continue
		}
		if e.count == 0 {
			e = w.newEvent(w.rules[r.Index].literals)
			w.record = e.appendTo(w.record[:0])
			e.ref.Place = int64(w.number)<<offsetBits | w.journal.Add(w.record)
		}
		at := e.time
		if at.IsZero() && !w.view.BadTime && w.rules[r.Index].BuiltIn {
			at = time.Unix(untimed, 0)
		}
		w.values = w.matcher.AppendValues(w.values[:0], r)
		w.record = appendObservation(w.record[:0], &sigma.Observation{Time: at, Ref: e.ref, Rule: r.Index, Count: e.count, Values: w.values, Label: uint8(e.outcome)})
		w.observations.Add(w.record)
	}
}

// cited returns the event that an observation's Ref stands for.
func (s *scan) cited(ref sigma.Ref) event {
	record, ok := s.journals[ref.Place>>offsetBits].At(ref.Place & (1<<offsetBits - 1))
	if !ok {
		return event{} // the scan fails with the sorter's error
	}
	return decodeEvent(record)
}

// appendObservation encodes o so that observations sort as a correlator takes them.
func appendObservation(b []byte, o *sigma.Observation) []byte {
	b = appendRef(appendTime(b, o.Time), o.Ref)
	b = binary.BigEndian.AppendUint32(b, uint32(o.Rule))
	b = binary.BigEndian.AppendUint32(b, uint32(min(o.Count, 1<<31-1)))
	b = append(binary.BigEndian.AppendUint64(b, uint64(o.Ref.Place)), o.Label)
	for _, v := range o.Values {
		b = appendText(b, shorten(v))
	}
	return b
}

// decodeObservation reuses the memory of o's values.
func decodeObservation(record string, o *sigma.Observation) {
	d := decoder(record)
	o.Time, o.Ref = d.time(), d.ref()
	o.Rule, o.Count, o.Ref.Place, o.Label = int(d.uint32()), int(d.uint32()), int64(d.uint64()), d.byte()
	for o.Values = o.Values[:0]; d != ""; {
		o.Values = append(o.Values, d.text())
	}
}
