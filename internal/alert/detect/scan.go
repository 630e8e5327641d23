package detect

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/netip"
	"runtime"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/casebook/casebook/internal/alert/detect/digest"
	"github.com/casebook/casebook/internal/alert/detect/spill"
	"github.com/casebook/casebook/internal/base/text"
	"github.com/casebook/casebook/internal/read/logs"
	"github.com/casebook/casebook/internal/read/unpack"
)

const (
	maxWorkers = 8
	chunkBytes = 256 << 10
	sortMemory = 12 << 20  // for each kind of event, shared among the workers
	smallInput = 256 << 10 // up to here, every line is searched for indicators
)

// Options supply what a log leaves unsaid. The zero value is ready to use.
type Options struct {
	// These are as in [logs.Options].
	Path           string
	Location       *time.Location
	Year           int
	FirstMonth     time.Month
	DayFirst       bool
	TrustedProxies []netip.Prefix
	// Reference is the file's modification time, from which a missing year is
	// worked out. Zero means now. An archive's members have their own.
	Reference time.Time
	// Since and Until bound the period searched, both included. A record with no
	// time is always searched.
	Since, Until time.Time
	// Progress is told from time to time how many of the file's bytes have been
	// read. It is called on the caller's goroutine.
	Progress func(bytes int64)

	// These change how the work is done, and never its result.
	workers, chunkBytes, sortMemory int
	exhaustive, indexed             bool
}

func (o *Options) covers(t time.Time) bool {
	return t.IsZero() || !t.Before(o.Since) && (o.Until.IsZero() || !t.After(o.Until))
}

func (o *Options) trusts(addr netip.Addr) bool {
	return slices.ContainsFunc(o.TrustedProxies, func(proxies netip.Prefix) bool { return proxies.Contains(addr) })
}

func (o *Options) splitter(s unpack.Stream) *logs.Splitter {
	return logs.NewSplitter(s, s.Name, logs.Options{
		Location: o.Location, Year: o.Year, FirstMonth: o.FirstMonth, DayFirst: o.DayFirst, TrustedProxies: o.TrustedProxies,
		Path: o.Path, Reference: s.ModTime, ChunkSize: cmp.Or(o.chunkBytes, chunkBytes),
	})
}

// Scan searches one file, whose name is used in quotes. A file that is damaged or
// is no log is not an error: its stream in the digest says so. The errors are
// cancellation and a failure of the temporary folder.
func (d *Detector) Scan(ctx context.Context, r io.ReaderAt, size int64, name string, opt Options) (digest.Digest, error) {
	s := &scan{Detector: d, opt: opt, name: name}
	defer s.close()
	s.read(ctx, r, size)
	if failed := d.engine.Failed(); len(failed) > 0 {
		s.gaps = append(s.gaps, fmt.Sprintf("this version cannot run %s, such as %q; install them again with casebook rules update",
			text.Count(len(failed), "installed rule"), text.Clip(failed[0].Title, 80)))
	}
	result := s.digest(ctx)
	if err := s.err(ctx); err != nil {
		return digest.Digest{}, err
	}
	return result, nil
}

// A scan is one reading of one file.
type scan struct {
	*Detector
	opt     Options
	name    string
	streams []*stream
	bytes   int // of records, so far

	matches      spill.Sorter     // by rule and actor
	attempts     spill.Sorter     // by client
	observations spill.Sorter     // by time
	lines        spill.Sorter     // all those of a small input
	allowed      spill.Sorter     // values that an allowlist covers
	journals     []*spill.Journal // one for each worker

	omitting sync.Mutex                        // sign-ins and matches are folded at once
	omitted  map[digest.Omitted]digest.Omitted // by signal and level
	gaps     []string
	counted  bool // a correlation has had a record to count
}

func (s *scan) sorters() []*spill.Sorter {
	return []*spill.Sorter{&s.matches, &s.attempts, &s.observations, &s.lines, &s.allowed}
}

func (s *scan) close() {
	for _, sorter := range s.sorters() {
		sorter.Close()
	}
}

func (s *scan) err(ctx context.Context) error {
	err := ctx.Err()
	for _, sorter := range s.sorters() {
		err = cmp.Or(err, sorter.Err())
	}
	if err != nil {
		return fmt.Errorf("scan %s: %w", s.name, err)
	}
	return nil
}

// A job is a chunk on its way to a worker, and back for reuse.
type job struct {
	logs.Chunk
	stream *stream
	small  bool // the input may yet turn out to be small
}

// jobs keeps the chunks' memory from one file to the next.
var jobs = sync.Pool{New: func() any { return new(job) }}

func keepJobs(free chan *job) {
	for len(free) > 0 {
		jobs.Put(<-free)
	}
}

// read cuts the file into chunks, and has workers turn them into events.
func (s *scan) read(ctx context.Context, r io.ReaderAt, size int64) {
	s.readWith(ctx, r, size, func(memory int) func(*job) { return s.newWorker(memory).search })
}

// readWith is read with any kind of worker, each of which may hold that many bytes of events.
func (s *scan) readWith(ctx context.Context, r io.ReaderAt, size int64, newWorker func(memory int) func(*job)) {
	workers := cmp.Or(s.opt.workers, min(runtime.GOMAXPROCS(0), maxWorkers))
	todo, free := make(chan *job, 2*workers), make(chan *job, 2*workers)
	var running sync.WaitGroup
	for range workers {
		free <- jobs.Get().(*job)
		free <- jobs.Get().(*job)
		search := newWorker(cmp.Or(s.opt.sortMemory, sortMemory) / workers)
		running.Go(func() {
			for j := range todo {
				search(j)
				free <- j
			}
		})
	}
	defer func() {
		close(todo)
		running.Wait()
		keepJobs(free)
	}()

	file, office := &meter{ReaderAt: r}, ""
	for member, err := range unpack.Streams(file, size, s.name, s.opt.Reference) {
		if document := officeFile(member.Name); document != "" {
			if n := len(s.streams); n == 0 || s.streams[n-1].name != document {
				s.streams = append(s.streams, &stream{index: n, name: document, err: logs.ErrOffice})
			}
			office = document + "!"
		}
		if office != "" && strings.HasPrefix(member.Name, office) {
			continue
		}
		st := &stream{index: len(s.streams), name: member.Name}
		if s.streams = append(s.streams, st); err != nil {
			st.err = err
			continue
		}
		splitter := s.opt.splitter(member)
		for st.err == nil && s.err(ctx) == nil {
			j := <-free
			if st.err = splitter.Next(&j.Chunk); st.err != nil {
				free <- j
				break
			}
			s.bytes += len(j.Bytes())
			j.stream, j.small = st, s.bytes <= smallInput
			st.pending.Add(1)
			todo <- j
			if s.opt.Progress != nil {
				s.opt.Progress(min(file.read.Load(), size))
			}
		}
		st.pending.Wait()
		if st.assumptions = splitter.Assumptions(); errors.Is(st.err, io.EOF) {
			st.err = nil
		}
		if s.err(ctx) != nil {
			return
		}
	}
}

// officeFile returns the name of the workbook or document that an archive's member
// is a part of, or "".
func officeFile(member string) string {
	if i := strings.LastIndexByte(member, '!'); i >= 0 {
		switch part := member[i+1:]; {
		case part == "[Content_Types].xml", part == "_rels/.rels", part == "mimetype", strings.HasPrefix(part, "xl/"), strings.HasPrefix(part, "docProps/"):
			return member[:i]
		}
	}
	return ""
}

// A meter counts the bytes read from a file.
type meter struct {
	io.ReaderAt
	read atomic.Int64
}

func (m *meter) ReadAt(p []byte, offset int64) (int, error) {
	n, err := m.ReaderAt.ReadAt(p, offset)
	m.read.Add(int64(n))
	return n, err
}
