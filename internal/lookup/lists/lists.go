// Package lists reads the user's blocklists and allowlists, and says which line
// of which list covers an indicator.
//
// A list is plain text or a delimited table of addresses, ranges, domains,
// URLs, hashes and mail addresses; docs/lookups.md gives the forms. Whether it
// blocks or allows is the caller's business. Once read it never changes, and is
// safe for concurrent use.
package lists

import (
	"encoding/binary"
	"fmt"
	"net/netip"
	"os"
	"strings"

	"github.com/casebook/casebook/internal/base/text"
	"github.com/casebook/casebook/internal/threat/indicator"
)

// A Hit is the entry that covers an indicator.
type Hit struct {
	List    string `json:"list"`
	Line    int    `json:"line"`
	Entry   string `json:"entry"` // as it was written
	Comment string `json:"comment,omitempty"`
}

// A List is one file.
type List struct {
	Name    string
	Skipped int // how many lines hold no indicator, comments and headers aside

	firstSkipped Hit
	entries      []entry
	written      string // the text of all entries and comments, end to end
	v4           spans[uint32]
	v6           spans[string]    // of 16 bytes, which sort as the addresses do
	values       map[string]int32 // entries by canonical value, for all but addresses
}

// An entry is written[start:comment], with the comment written[comment:end].
// It has no pointers, so a million cost the garbage collector nothing.
type entry struct{ line, start, comment, end uint32 }

// Len returns the number of entries.
func (l *List) Len() int { return len(l.entries) }

// Warning says in one line what was skipped, or is "" if nothing was.
func (l *List) Warning() string {
	if l.Skipped == 0 {
		return ""
	}
	return fmt.Sprintf("%s: skipped %s with no indicator, first line %d: %q", l.Name, text.Count(l.Skipped, "line"), l.firstSkipped.Line, l.firstSkipped.Entry)
}

func (l *List) hit(index int32) Hit {
	e := l.entries[index]
	return Hit{l.Name, int(e.line), l.written[e.start:e.comment], l.written[e.comment:e.end]}
}

// MatchAddr finds the innermost entry that covers addr. It does not allocate.
func (l *List) MatchAddr(addr netip.Addr) (Hit, bool) {
	index := int32(none)
	if bytes := addr.As16(); addr.Unmap().Is4() {
		index = l.v4.find(binary.BigEndian.Uint32(bytes[12:]))
	} else if addr.IsValid() {
		index = l.v6.find(string(bytes[:]))
	}
	if index == none {
		return Hit{}, false
	}
	return l.hit(index), true
}

// Match finds the most specific entry that covers a canonical indicator. A
// domain covers the names below it, and a host covers its URLs and mail
// addresses. A URL covers only itself.
func (l *List) Match(subject indicator.Indicator) (Hit, bool) {
	if index, ok := l.values[subject.Value]; ok {
		return l.hit(index), true
	}
	if addr, ok := subject.Addr(); ok {
		return l.MatchAddr(addr)
	}
	for name := subject.Host(); name != ""; _, name, _ = strings.Cut(name, ".") {
		if index, ok := l.values[name]; ok {
			return l.hit(index), true
		}
	}
	return Hit{}, false
}

// A Set is several lists, of which the first to match answers. The nil Set
// matches nothing.
type Set []*List

// Load reads files, and names each list by its path.
func Load(paths ...string) (Set, error) {
	var set Set
	for _, path := range paths {
		if info, err := os.Stat(path); err == nil && info.Size() > MaxBytes {
			return nil, tooLarge(path)
		}
		file, err := os.Open(path)
		if err != nil {
			return nil, fmt.Errorf("read a list: %w", err)
		}
		list, err := Read(path, file)
		file.Close()
		if err != nil {
			return nil, err
		}
		set = append(set, list)
	}
	return set, nil
}

// Match is [List.Match] on each list in turn.
func (s Set) Match(subject indicator.Indicator) (Hit, bool) {
	for _, list := range s {
		if hit, ok := list.Match(subject); ok {
			return hit, true
		}
	}
	return Hit{}, false
}

// MatchAddr is [List.MatchAddr] on each list in turn.
func (s Set) MatchAddr(addr netip.Addr) (Hit, bool) {
	for _, list := range s {
		if hit, ok := list.MatchAddr(addr); ok {
			return hit, true
		}
	}
	return Hit{}, false
}
