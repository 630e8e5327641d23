package detect

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/netip"
	"slices"
	"strings"
	"time"

	"github.com/casebook/casebook/internal/alert/sigma/literal"
	"github.com/casebook/casebook/internal/read/logs"
	"github.com/casebook/casebook/internal/read/unpack"
	"github.com/casebook/casebook/internal/threat/indicator"
)

// A PivotEvent is a record that mentions a value.
type PivotEvent struct {
	Time   time.Time // zero if the record has none
	Source string
	Text   string // clipped round the value, with credentials masked
}

// A Pivot gathers the records of any number of files that have one value. Search
// each file, list what was found, and close it. It is for one goroutine.
type Pivot struct {
	byTime
	word   string // folded, and empty for a range
	addr   netip.Addr
	within netip.Prefix
	folded []byte
}

// NewPivot looks for value as a whole word, in any letter case. It may be defanged,
// an address may be in any spelling, and a CIDR range stands for its addresses.
func NewPivot(value string) (*Pivot, error) {
	if value = strings.TrimSpace(value); value == "" {
		return nil, errors.New("the value is empty; give an address, a range or a user name")
	}
	if within, err := netip.ParsePrefix(value); err == nil {
		return &Pivot{within: within}, nil
	}
	p := &Pivot{word: literal.Fold(value)}
	if subject, err := indicator.Parse(value); err == nil {
		if addr, ok := subject.Addr(); ok && subject.Type == indicator.IP {
			p.addr, p.word = addr, subject.Value
		} else if strings.Contains(value, "[") || indicator.Defang(subject.Value) == value {
			p.word = literal.Fold(subject.Value)
		}
	}
	return p, nil
}

// Search reads one file. A stream that cannot be read to its end does not stop it,
// and is among unread. The error is cancellation, or a failure of the temporary folder.
func (p *Pivot) Search(ctx context.Context, r io.ReaderAt, size int64, name string, opt Options) (unread []error, err error) {
	const textBytes = 4 * quoteBytes
	for member, err := range unpack.Streams(r, size, name, opt.Reference) {
		if err != nil {
			unread = append(unread, fmt.Errorf("%s: %w", member.Name, err))
			continue
		}
		for record, err := range logs.Read(opt.splitter(member)) {
			if err != nil {
				unread = append(unread, fmt.Errorf("%s: %w", member.Name, err))
			} else if err := ctx.Err(); err != nil {
				return nil, err
			} else if at, ok := p.find(record); ok && opt.covers(record.Time) {
				if err := p.add(record.Time, source(member.Name, record.Line), clip(borrow(record.Raw), at-textBytes/2, textBytes)); err != nil {
					return nil, err
				}
			}
		}
	}
	return unread, nil
}

// List passes yield the records found, in time order and with those that have no
// time first. It stops at the first error that yield returns.
func (p *Pivot) List(yield func(PivotEvent) error) error {
	return p.each(func(at time.Time, cells []string) error {
		return yield(PivotEvent{Time: at, Source: cells[0], Text: masked(cells[1])})
	})
}

// find reports whether the record has the value, and where if it is spelled alike.
func (p *Pivot) find(r *logs.Record) (at int, ok bool) {
	if p.within.IsValid() {
		return 0, p.within.Contains(r.SrcIP) || p.within.Contains(r.DstIP) || slices.ContainsFunc(indicator.Find(borrow(r.Raw)), func(i indicator.Indicator) bool {
			addr, _ := i.Addr()
			return p.within.Contains(addr)
		})
	}
	p.folded = literal.AppendFold(p.folded[:0], r.Raw)
	line := borrow(p.folded)
	for from := 0; ; from = at + 1 {
		i := strings.Index(line[from:], p.word)
		if i < 0 {
			break
		}
		if at = from + i; !p.joins(line, at-1, -1) && !p.joins(line, at+len(p.word), 1) {
			return at, true
		}
	}
	return 0, p.addr.IsValid() && (r.SrcIP == p.addr || r.DstIP == p.addr) || strings.EqualFold(borrow(r.User), p.word)
}

// joins reports whether the byte at i, read in the given direction, makes the
// value part of a longer name or address.
func (p *Pivot) joins(line string, i, direction int) bool {
	at := func(i int) byte {
		if i < 0 || i >= len(line) {
			return ' '
		}
		return line[i]
	}
	switch c, beyond := at(i), at(i+direction); {
	case isAlphanumeric(c):
		return true
	case p.addr.Is4():
		return c == '.' && isDigit(beyond)
	case p.addr.Is6():
		return c == ':' && (isAlphanumeric(beyond) || beyond == ':')
	default:
		return c == '_' || c >= 0x80 || (c == '.' || c == '-') && isAlphanumeric(beyond)
	}
}
