package index

import (
	"bytes"
	"encoding/binary"
	"encoding/hex"
	"hash/crc32"
	"iter"
	"strconv"
	"time"

	"github.com/oklog/ulid/v2"
)

// A row is one line of the rows file, with its newline:
//
//	checksum id size mtime started TAB kind TAB status TAB label TAB outcome
//	TAB approval TAB triggers TAB text TAB details
//
// What precedes the first tab has a fixed width. The text has a column for each of
// [places], and the details are JSON. A session's last row is the one that counts.
// One with no status says that there is no such session.
type row []byte

const (
	idAt      = 2 * crc32.Size
	numbersAt = idAt + ulid.EncodedSize
	fieldsAt  = numbersAt + 2*3*8 + 1
)

// id is a session's id in a form that needs no allocation.
type id [ulid.EncodedSize]byte

func (i id) String() string { return string(i[:]) }

func parseID(name string) (id, bool) {
	parsed, err := ulid.ParseStrict(name)
	if err != nil || parsed.String() != name {
		return id{}, false
	}
	return id([]byte(name)), true
}

// stamp tells one state of a transcript from another. It is zero for no file.
type stamp struct{ size, mtime int64 }

// unsure is the stamp of a row that must be read again whenever it is met.
var unsure = stamp{size: -1}

// newRow joins fields that hold no tab and no newline.
func newRow(session id, at stamp, started int64, fields ...string) row {
	var numbers []byte
	for _, n := range []int64{at.size, at.mtime, started} {
		numbers = binary.BigEndian.AppendUint64(numbers, uint64(n))
	}
	r := hex.AppendEncode(append(make([]byte, idAt), session[:]...), numbers)
	for _, field := range fields {
		r = append(append(r, '\t'), field...)
	}
	r = append(r, '\n')
	sum := row(r).checksum()
	copy(r, sum[:])
	return r
}

func (r row) checksum() (digits [idAt]byte) {
	var sum [crc32.Size]byte
	binary.BigEndian.PutUint32(sum[:], crc32.ChecksumIEEE(r[idAt:]))
	hex.Encode(digits[:], sum[:])
	return digits
}

// sound reports whether the row is as it was written. Nothing else may be asked of
// one that is not.
func (r row) sound() bool { return len(r) > fieldsAt && r.checksum() == [idAt]byte(r) }

func (r row) id() id { return id(r[idAt:]) }

func (r row) number(i int) int64 {
	var n [8]byte
	_, _ = hex.Decode(n[:], r[numbersAt+16*i:][:16]) // the checksum vouches for it
	return int64(binary.BigEndian.Uint64(n[:]))
}

func (r row) stamp() stamp   { return stamp{r.number(0), r.number(1)} }
func (r row) started() int64 { return r.number(2) }

// head is the fields that a query filters by, and what follows them.
type head struct {
	kind, status, label, outcome []byte
	// approval is Approved, Denied, or the Unix time in microseconds at which a proposal expires.
	approval []byte
	// triggers are the keys by which a later case finds a closed one.
	triggers []byte
	text     []byte
}

func (r row) head() (h head) {
	h.kind, h.text = cutField(r[fieldsAt : len(r)-1])
	h.status, h.text = cutField(h.text)
	h.label, h.text = cutField(h.text)
	h.outcome, h.text = cutField(h.text)
	h.approval, h.text = cutField(h.text)
	h.triggers, h.text = cutField(h.text)
	return h
}

// approvalAt says how a row's approval stands at a time.
func approvalAt(field []byte, now time.Time) string {
	if len(field) == 0 || field[0] > '9' {
		return string(field)
	}
	if expires, _ := strconv.ParseInt(string(field), 10, 64); now.UnixMicro() < expires {
		return Pending
	}
	return Expired
}

func (r row) details() []byte { return r[bytes.LastIndexByte(r, '\t')+1:] }

// keys yields the triggers, and the indicators and services, which are the first
// column of the text.
func (r row) keys() iter.Seq[[]byte] {
	return func(yield func([]byte) bool) {
		h := r.head()
		named, _ := cutField(h.text)
		for _, column := range [...][]byte{h.triggers, named} {
			for len(column) > 0 {
				var key []byte
				if key, column, _ = bytes.Cut(column, []byte(" ")); !yield(key) {
					return
				}
			}
		}
	}
}

func (r row) hasKey(key string) bool {
	for own := range r.keys() {
		if string(own) == key {
			return true
		}
	}
	return false
}

func cutField(b []byte) (field, rest []byte) {
	field, rest, _ = bytes.Cut(b, []byte{'\t'})
	return field, rest
}
