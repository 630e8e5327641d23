package logs

import (
	"iter"
	"net/netip"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/casebook/casebook/internal/base/text"
)

// A Record is one event. The Record and every byte slice and field name that
// it hands out are reused for the next one: copy what you keep, and change
// nothing. The bytes are as logged, so they need not be valid UTF-8.
type Record struct {
	// Raw is the record as written, without its line ending. It spans lines in
	// indented JSON, XML and quoted CSV, and is a text rendering of a binary
	// format. Field values are decoded, so Raw need not contain them.
	Raw []byte
	// Unmasked is set for a table's row that has a column of credentials. Raw then has
	// those masked. This is the row as written, to search and never to quote.
	Unmasked []byte
	// Line is the line on which the record starts, from 1. Where records have
	// no lines (EVTX, wtmp, a JSON array on one line) it is the record's number.
	Line int64
	// Time is in UTC, and zero if the record has none.
	Time time.Time
	// BadTime is true if the record has a date, but not one that can be read.
	BadTime bool
	// Format is the innermost format recognised.
	Format Format
	// Understood is true if we know what the record says: which source wrote it,
	// or what kind of event it is. To parse as JSON or CSV is not enough.
	Understood bool
	// Unclear is true if the record seems to be a sign-in, but does not say how it
	// went in words that we know. OutcomeWord is what it says, if it has a field for that.
	Unclear     bool
	OutcomeWord []byte
	// Cut is true if Raw holds only part of the record: the first MaxRecord bytes,
	// or one piece of a line that could not be joined.
	Cut bool
	// Wrapped is true if the line was found after an unknown prefix, or in or beside
	// a field of unknown meaning. Raw then has more to search than Message.
	Wrapped bool
	// Extra is what else a client sent with a request, if it could hold an attack: the
	// fields after an access log's usual ones, a user's name, or a cookie.
	Extra []byte
	// Restated is true if another record of the same event has this one's command in
	// full, as auditd's EXECVE line has that of its PROCTITLE line.
	Restated bool
	// Repeat is how many events the record stands for: N for "message repeated
	// N times", and otherwise 1.
	Repeat int
	// Source is the Sigma log source that the record belongs to.
	Source Source
	// Message is the text without its envelope, or Raw if there is no such part.
	Message []byte
	// Plain is the line without its colour codes and no-break spaces, or nil if
	// it has none.
	Plain []byte

	// The rest is the same for every format, and zero where it is not logged.

	SrcIP, DstIP netip.Addr // never IPv4-mapped, and without a zone
	// Forwarded is the client that SrcIP says it acts for, where no proxies are trusted.
	Forwarded netip.Addr
	DstPort   uint16
	User      []byte
	Host      []byte // the machine that wrote the record
	Program   []byte
	PID       int
	Auth      Auth
	// Result is how a call went. Only the audit log of a cloud or identity service has one.
	Result Outcome

	fields  []field
	nulls   []field // the names that JSON gives no value
	scratch []byte  // holds decoded values and joined names
}

// A field's name is path + name, kept apart so that no nested name is built.
type field struct {
	path, name string
	value      []byte
	escaped    bool // value is still a JSON string's body
	hasRole    bool // a table's header has settled its role
	role       role
}

func (f *field) is(name string) bool {
	return len(f.path)+len(f.name) == len(name) && f.spells(name) // the first test is inlined, and settles most
}

func (f *field) spells(name string) bool {
	n := len(f.path)
	if last := len(f.name) - 1; last >= 0 && (f.name[last]^name[n+last])&^0x20 != 0 && name[n+last] < utf8.RuneSelf {
		return false
	}
	return f.name == name || strings.EqualFold(f.name, name[n:]) && strings.EqualFold(f.path, name[:n])
}

// Field returns the first value of a field. Names are those that Sigma rules
// use for the record's source, in any letter case. Nested JSON has dotted
// names, and a JSON null is no field.
func (r *Record) Field(name string) (value []byte, ok bool) {
	for i := range r.fields {
		if f := &r.fields[i]; f.is(name) {
			return r.value(f), true
		}
	}
	return nil, false
}

// HasFields reports whether the record has any field.
func (r *Record) HasFields() bool { return len(r.fields) > 0 }

// IsNull reports whether a field is a JSON null.
func (r *Record) IsNull(name string) bool {
	return slices.ContainsFunc(r.nulls, func(f field) bool { return f.is(name) })
}

// AppendValues appends every value of a field to dst. An array gives several.
func (r *Record) AppendValues(dst [][]byte, name string) [][]byte {
	for i := range r.fields {
		if f := &r.fields[i]; f.is(name) {
			dst = append(dst, r.value(f))
		}
	}
	return dst
}

// Fields yields every name and value in the order logged. A name comes once
// for each of its values.
func (r *Record) Fields() iter.Seq2[string, []byte] {
	return func(yield func(string, []byte) bool) {
		for i := range r.fields {
			f := &r.fields[i]
			if f.path != "" {
				f.path, f.name = "", view(r.join(f.path, f.name))
			}
			if !yield(f.name, r.value(f)) {
				return
			}
		}
	}
}

func (r *Record) value(f *field) []byte {
	if f.escaped {
		start := len(r.scratch)
		r.scratch = text.AppendUnescaped(r.scratch, f.value)
		f.value, f.escaped = r.since(start), false
	}
	return f.value
}

// get is Field for callers to whom an absent field is an empty one.
func (r *Record) get(name string) []byte {
	value, _ := r.Field(name)
	return value
}

func (r *Record) add(name string, value []byte) {
	r.fields = append(r.fields, field{name: name, value: value})
}

// addKnown adds a field unless its value is a placeholder.
func (r *Record) addKnown(name string, value []byte) {
	if known(value) != nil {
		r.add(name, value)
	}
}

// addUnspaced repeats each field from first on whose name has spaces under the name
// that Sigma rules use: "Threat Name" is ThreatName.
func (r *Record) addUnspaced(first int) {
	for _, f := range r.fields[first:] {
		if strings.IndexByte(f.name, ' ') >= 0 {
			start := len(r.scratch)
			for part := range strings.SplitSeq(f.name, " ") {
				r.scratch = append(r.scratch, part...)
			}
			f.name = view(r.since(start))
			r.fields = append(r.fields, f)
		}
	}
}

// join returns the concatenation of parts, valid until the next record.
func (r *Record) join(parts ...string) []byte {
	start := len(r.scratch)
	for _, part := range parts {
		r.scratch = append(r.scratch, part...)
	}
	return r.since(start)
}

// since returns what has been appended to the scratch space from start on.
func (r *Record) since(start int) []byte {
	return r.scratch[start:len(r.scratch):len(r.scratch)]
}
