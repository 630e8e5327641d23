package logs

import (
	"bufio"
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"iter"
	"sync/atomic"
	"time"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/casebook/casebook/internal/read/logs/evtx"
)

// ErrBinary is wrapped by the error for a file that is neither text nor a
// binary log that can be read.
var ErrBinary = errors.New("binary file")

// ErrOffice says what to do with a spreadsheet or a document.
var ErrOffice = errors.New("an Office file is not read as a log; save the sheet as CSV, or triage it with casebook file")

// maxSpans bounds the bookkeeping of a chunk of very short records.
const maxSpans = 1 << 14

// smallStream is how much is read before the window takes its full size.
const smallStream = 64 << 10

// A Splitter cuts one stream into chunks. It is for one goroutine.
type Splitter struct {
	name   string
	input  io.Reader
	stream *stream
	opened bool
	events *evtx.Reader // for an EVTX file, which needs no window

	window  bytes.Buffer // unread text: more than MaxRecord bytes, or all that is left
	backing []byte       // the window's memory, from its start
	err     error        // what ended the input
	line    int64        // the line at the start of the window
	last    int64        // the Line of the latest record

	calendar calendar
	table    *table
	json     jsonState
	partial  partialLines
	audit    auditLines
	// previous is the latest line, for a repetition. Between chunks it is a copy, in kept.
	previous, kept []byte
	hasEventText   bool
	hasAudit       bool // some lines are auditd's, perhaps behind a syslog header
}

// A stream is what the chunks of one Splitter share. Only assumed changes once
// the first chunk is out.
type stream struct {
	Options
	utmp       bool
	orderKnown bool // the stream itself showed whether the day comes first
	anyYear    bool // its start has no line from which to follow the year
	pagerWidth int  // of the lines that a pager has cut, or 0
	assumed    atomic.Uint32
}

// A Chunk is a run of whole records, with all that is needed to parse them. The
// zero value is ready to fill, and filling it again reuses its memory.
type Chunk struct {
	data   []byte
	spans  []span
	parser parser
}

// A span is one record of a chunk, and the state of the stream at that record.
type span struct {
	end   int
	line  int64
	table *table
	year  int32
	cut   bool
	kind  spanKind
	// repeated is the line that a repetition stands for.
	repeated []byte
	audit    *auditEvent
}

// A spanKind is what the Splitter knows of a record from what surrounds it.
type spanKind uint8

const (
	ordinary   spanKind = iota
	element             // a string or an array, in an array of records
	eventText           // a Windows event in words, over many lines
	repetition          // "last message repeated 3 times"
)

// NewSplitter returns a Splitter for the plain content of one file. The name
// appears in advice, and tells btmp from wtmp.
func NewSplitter(r io.Reader, name string, opts Options) *Splitter {
	opts.Location = cmp.Or(opts.Location, time.UTC)
	if opts.ChunkSize <= 0 {
		opts.ChunkSize = 1 << 20
	}
	if opts.Reference.IsZero() {
		opts.Reference = time.Now()
	}
	return &Splitter{name: name, input: r, stream: &stream{Options: opts}, line: 1}
}

// Next fills c with at least one record, or returns an error: io.EOF after the
// last record. If the stream fails, all that came before is delivered first.
// Blank lines and headers are not records.
func (s *Splitter) Next(c *Chunk) error {
	if !s.opened {
		s.open()
	}
	c.data, c.spans, c.parser.stream = c.data[:0], c.spans[:0], s.stream
	if s.events != nil {
		s.takeEvents(c)
	}
	for len(c.data) < s.stream.ChunkSize && len(c.spans) < maxSpans && len(s.fill()) > 0 {
		s.frame(c)
	}
	if len(s.fill()) == 0 {
		s.flushPartial(c)
	}
	s.kept = append(s.kept[:0], s.previous...)
	s.previous = s.kept
	switch {
	case len(c.spans) > 0:
		return nil
	case errors.Is(s.err, io.EOF) || s.last == 0:
		return s.err
	}
	return fmt.Errorf("after line %d: %w", s.last, s.err)
}

// open looks at the start of the stream, at the same bytes for any chunk size.
func (s *Splitter) open() {
	s.opened = true
	raw := bufio.NewReaderSize(s.input, 64<<10)
	head, err := raw.Peek(4096)
	if s.input = raw; err != nil {
		s.input = io.MultiReader(bytes.NewReader(head), failing{err})
	}
	switch size := utmpSize(head); {
	case hasPrefix(head, "LPKSHHRH"):
		s.err = fmt.Errorf("%w: a systemd journal; convert it with: %s", ErrBinary, journalCommand(s.name, s.stream.Path))
		return
	case hasPrefix(head, "\xd0\xcf\x11\xe0"):
		s.err = fmt.Errorf("%w: %w", ErrBinary, ErrOffice)
		return
	case hasPrefix(head, evtx.Magic):
		s.events = evtx.NewReader(s.input)
		return
	case size > 0:
		s.input, s.stream.utmp = newUtmpReader(s.input, size, s.name), true
	default:
		// Checking that the rest is UTF-8 would cost as much as splitting it.
		s.input = transform.NewReader(s.input, unicode.BOMOverride(transform.Nop))
	}
	head = s.fill()
	head = head[:min(len(head), MaxRecord)]
	if isBinary(head) {
		s.window.Reset()
		s.err = fmt.Errorf("%w: not UTF-8, UTF-16 with a byte order mark, EVTX or wtmp; export the log as text", ErrBinary)
		return
	}
	if bytes.Count(head, []byte("\r")) > 1 && !contains(bytes.TrimSpace(head), "\n") {
		s.input = returnsAsNewlines{s.input}
		swap(s.window.Bytes(), '\r', '\n')
	}
	s.calendar.start(head, s.stream.Options)
	s.stream.anyYear = s.calendar.firstMonth == 0 && s.stream.Year == 0
	start := head[:min(len(head), 64<<10)]
	s.stream.pagerWidth = pagerWidth(start)
	s.hasAudit = contains(head, " msg=audit(")
	s.partial.endsLines = contains(start, `\n","stream":"`)
	if s.hasEventText = contains(start, "Log Name:") || contains(start, "\nLogName="); !s.hasEventText || at(skipSpace(head), 0) == '"' || contains(firstLine(head), ",") {
		s.table = findCSV(head)
	}
	if dayFirst, ok := dateOrder(head); ok {
		s.stream.DayFirst, s.stream.orderKnown = dayFirst, true
	}
}

// takeEvents renders no more than a chunk needs, so that one can be searched while
// the next is rendered.
func (s *Splitter) takeEvents(c *Chunk) {
	for s.err == nil && len(c.data) < s.stream.ChunkSize && len(c.spans) < maxSpans {
		var lines []byte
		lines, s.err = s.events.Next()
		for line := range bytes.Lines(lines) {
			s.emit(c, line[:len(line)-1])
			s.line++
		}
	}
}

// returnsAsNewlines reads a file whose lines end in a carriage return alone.
type returnsAsNewlines struct{ io.Reader }

func (r returnsAsNewlines) Read(p []byte) (int, error) {
	n, err := r.Reader.Read(p)
	swap(p[:n], '\r', '\n')
	return n, err
}

type failing struct{ err error }

func (f failing) Read([]byte) (int, error) { return 0, f.err }

// isBinary judges by the share of control characters. A run of NULs counts
// once, since a crash or a rotation leaves one in a text log.
func isBinary(head []byte) bool {
	body := bytes.TrimLeft(head, "\x00")
	if len(body) == 0 {
		return len(head) > 0 && len(head) < MaxRecord
	}
	seen, controls := 0, 0
	for i := 0; i < len(body) && seen < 2048; i++ {
		c := body[i]
		if c == 0 && body[i-1] == 0 {
			continue
		}
		if seen++; c < ' ' && !isSpace(c) && c != '\x1b' {
			controls++
		}
	}
	return controls > 1 && controls*32 > seen
}

// fill returns the window, which it tops up so that it holds any whole record.
func (s *Splitter) fill() []byte {
	if s.err == nil && s.events == nil && s.window.Len() <= MaxRecord+1 {
		// A Buffer left to itself grows to twice the size before it reuses what has been read.
		s.window = *bytes.NewBuffer(append(s.backing[:0], s.window.Bytes()...))
		if _, s.err = io.CopyN(&s.window, s.input, smallStream); s.err == nil {
			s.window.Grow(2*MaxRecord + bytes.MinRead)
			_, s.err = io.CopyN(&s.window, s.input, 2*MaxRecord-smallStream)
		}
		s.backing = s.window.Bytes()
	}
	return s.window.Bytes()
}

// Bytes returns the Raw bytes of all the chunk's records, each followed by a
// newline, for a search of the whole chunk at once.
func (c *Chunk) Bytes() []byte { return c.data }

// Len returns the number of records.
func (c *Chunk) Len() int { return len(c.spans) }

// Records parses the chunk. Different chunks may be parsed at the same time, and
// while the Splitter fills others.
func (c *Chunk) Records() iter.Seq[*Record] { return c.RecordsExcept(nil) }

// RecordsExcept is Records, but does not parse those that skip rules out by their Raw and Line.
func (c *Chunk) RecordsExcept(skip func(raw []byte, line int64) bool) iter.Seq[*Record] {
	return func(yield func(*Record) bool) {
		start := 0
		for _, s := range c.spans {
			raw := c.data[start:s.end:s.end]
			if start = s.end + 1; skip != nil && skip(raw, s.line) {
				continue
			}
			if c.parser.parse(raw, s); !yield(&c.parser.Record) {
				return
			}
		}
	}
}

// Read yields the records of a stream on the calling goroutine. An error other
// than the stream's end comes last, with a nil Record.
func Read(s *Splitter) iter.Seq2[*Record, error] {
	return func(yield func(*Record, error) bool) {
		var c Chunk
		for {
			if err := s.Next(&c); err != nil {
				if !errors.Is(err, io.EOF) {
					yield(nil, err)
				}
				return
			}
			for r := range c.Records() {
				if !yield(r, nil) {
					return
				}
			}
		}
	}
}
