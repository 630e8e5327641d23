package detect

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"io"
	"net/netip"
	"slices"
	"strconv"
	"strings"

	"github.com/casebook/casebook/internal/alert/detect/spill"
	"github.com/casebook/casebook/internal/alert/follow"
	"github.com/casebook/casebook/internal/read/logs"
)

// A Follower gathers from any number of files the events by which package follow
// traces an actor. Read each file, ask for the result, and close it. It is for one goroutine.
type Follower struct {
	leads     []follow.Lead
	lines     map[string]map[int64]bool // of the leads, by stream
	addresses map[netip.Addr]bool       // whose requests are wanted
	spellings [][]byte                  // of those addresses
	events    spill.Sorter
	writers   []*spill.Writer // one for each worker, whatever the number of files
}

// NewFollower returns a Follower that starts from the given findings.
func NewFollower(leads []follow.Lead) *Follower {
	f := &Follower{leads: leads, lines: map[string]map[int64]bool{}, addresses: map[netip.Addr]bool{}}
	for _, lead := range leads {
		if addr, err := netip.ParseAddr(lead.Address); err == nil && lead.Accuses() && !f.addresses[addr] {
			f.addresses[addr], f.spellings = true, append(f.spellings, addr.AppendTo(nil))
		}
		for _, source := range lead.Lines {
			colon := max(strings.LastIndexByte(source, ':'), 0)
			stream := source[:colon]
			if f.lines[stream] == nil {
				f.lines[stream] = map[int64]bool{}
			}
			line, _ := strconv.ParseInt(strings.TrimPrefix(source[colon:], ":"), 10, 64) // 0 is no line
			f.lines[stream][line] = true
		}
	}
	return f
}

// Read gathers the events of one file, as far as it can be read, and returns the names
// of its streams. If the file is known to hold only web requests, the lines that name no
// accused address are passed over. The errors are those of [Detector.Scan].
func (f *Follower) Read(ctx context.Context, r io.ReaderAt, size int64, name string, opt Options, onlyRequests bool) (streams []string, err error) {
	s, workers := &scan{opt: opt, name: name}, 0
	s.readWith(ctx, r, size, func(memory int) func(*job) {
		if workers == len(f.writers) {
			f.writers = append(f.writers, f.events.NewWriter(memory))
		}
		g := &gatherer{Follower: f, opt: &opt, out: f.writers[workers], onlyRequests: onlyRequests}
		workers++
		return g.gather
	})
	if err := cmp.Or(ctx.Err(), f.events.Err()); err != nil {
		return nil, fmt.Errorf("read %s: %w", name, err)
	}
	for _, stream := range s.streams {
		streams = append(streams, stream.name)
	}
	return streams, nil
}

// Result follows the leads through all that was read.
func (f *Follower) Result(ctx context.Context) (follow.Result, error) {
	result := follow.Run(func(yield func(*follow.Event) bool) {
		events := f.events.Cursor()
		for record, ok := events.Next(); ok && ctx.Err() == nil && yield(follow.Decode(record)); {
			record, ok = events.Next()
		}
	}, f.leads)
	for quote := range result.Quotes() {
		quote.Text = trim(quote.Text, quoteBytes)
	}
	return result, cmp.Or(ctx.Err(), f.events.Err())
}

// Close removes what was kept on disk.
func (f *Follower) Close() { f.events.Close() }

// A gatherer turns records into events. It is for one goroutine.
type gatherer struct {
	*Follower
	opt          *Options
	out          *spill.Writer
	onlyRequests bool
	view         view
	event        follow.Event
	record       []byte
}

func (g *gatherer) gather(j *job) {
	defer j.stream.pending.Done()
	matched := g.lines[j.stream.name]
	skip := func(raw []byte, line int64) bool {
		return (g.onlyRequests && !g.mayNameAccused(raw) || !g.opt.exhaustive && (isRoutineSyslog(borrow(raw)) || g.isRoutineSecurityEvent(borrow(raw)))) && !matched[line]
	}
	for r := range j.RecordsExcept(skip) {
		isLead := matched[r.Line]
		if r.Time.IsZero() || !g.opt.covers(r.Time) || !isLead && !g.mayMatter(r) {
			continue
		}
		g.view.reset(r)
		if r.Source.Product == "linux" && g.view.identity(&g.event) {
			g.emit()
		}
		if g.view.describe(&g.event, isLead) {
			g.event.Source = source(j.stream.name, r.Line)
			g.emit()
		}
	}
}

func (g *gatherer) emit() {
	g.record = g.event.Append(g.record[:0])
	g.out.Add(g.record)
}

// mayNameAccused gives up where searching would cost more than parsing, and on IPv6
// addresses, which have many spellings.
func (f *Follower) mayNameAccused(text []byte) bool {
	const most = 16
	return len(f.spellings) > most || slices.ContainsFunc(f.spellings, func(address []byte) bool {
		return bytes.IndexByte(address, ':') >= 0 || bytes.Contains(text, address)
	})
}

// mayMatter rules out the bulk of most logs: others' requests, and wrong passwords.
func (g *gatherer) mayMatter(r *logs.Record) bool {
	if r.Source.Category == "webserver" {
		return g.addresses[r.SrcIP]
	}
	return r.Understood && r.Auth.Outcome != logs.Failure
}
