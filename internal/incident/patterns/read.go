package patterns

import (
	"bytes"
	"cmp"
	"context"
	"io"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/casebook/casebook/internal/base/text"
	"github.com/casebook/casebook/internal/read/logs"
	"github.com/casebook/casebook/internal/read/timestamp"
)

// Read adds one log of a service, which citations will call name. Entries
// before an error are kept.
func (m *Miner) Read(ctx context.Context, name, service string, r io.Reader) error {
	m.logs(service)
	j := joiner{miner: m, service: service}
	defer j.finish()
	zone, err := m.Locale.Location()
	if err != nil {
		return err
	}
	options := logs.Options{ChunkSize: chunkSize, Location: zone, DayFirst: m.Locale.DayFirst, Reference: m.latest()}
	for record, err := range logs.Read(logs.NewSplitter(r, name, options)) {
		if err != nil {
			return err
		}
		if err := ctx.Err(); err != nil {
			return err
		}
		if len(m.entries) >= MaxEntries {
			return errManyEntries
		}
		at := record.Time
		if at.IsZero() && isStructured(record) {
			if stamp, _, ok := timestamp.Scan(exported(record, "@timestamp", "timestamp", "time", "@t")); ok {
				at = stamp.In(cmp.Or(zone, time.UTC))
			}
		} else if at.IsZero() {
			at = klogTime(record, zone, options.Reference)
		}
		j.add(record, at, place{name, int(record.Line)})
	}
	return nil
}

// latest is the time up to which a date with no year is placed: half a year after
// the page, so that it gets the nearest year, but not in the future.
func (m *Miner) latest() time.Time {
	now := time.Now()
	if after := m.Paged.AddDate(0, 6, 0); !m.Paged.IsZero() && after.Before(now) {
		return after
	}
	return now
}

// klogHeader matches how klog and glog start a line: "E0102 15:04:05.000000". Newer
// releases of glog put a year before the month.
var klogHeader = text.Pattern(`^\s*[IWEF](\d{4})?(\d{4} \d\d:\d\d:\d\d\.\d+) `)

// klogTime returns the time in such a header, or zero.
func klogTime(r *logs.Record, zone *time.Location, latest time.Time) time.Time {
	header := klogHeader().FindSubmatch(r.Raw)
	if header == nil { // it may follow a pod's name
		header = klogHeader().FindSubmatch(r.Message)
	}
	if header == nil {
		return time.Time{}
	}
	// The margin covers any difference of zone, and the years go back to a 29 February.
	latest = latest.Add(48 * time.Hour)
	for year := latest.Year(); year >= latest.Year()-4; year-- {
		at, err := time.ParseInLocation("20060102 15:04:05", cmp.Or(string(header[1]), strconv.Itoa(year))+string(header[2]), cmp.Or(zone, time.UTC))
		if err == nil && (header[1] != nil || at.Before(latest)) {
			return at
		}
	}
	return time.Time{}
}

// chunkSize is how many bytes of lines are parsed at a time.
const chunkSize = 128 << 10

// A batch is lines from Add, written out as a log.
type batch struct {
	joiner
	log   bytes.Buffer
	lines []addedLine
}

type addedLine struct {
	at     time.Time
	source string
}

// Add adds a line that a service wrote, or an entry of several lines. An
// anomaly that cites it has source as its File, and no Line. Give each stream's
// lines together and oldest first, so that stack traces hold together. Lines
// past MaxEntries are dropped.
func (m *Miner) Add(service string, at time.Time, line, source string) {
	b := m.batches[service]
	if b == nil {
		if m.batches == nil {
			m.batches = map[string]*batch{}
		}
		b = &batch{joiner: joiner{miner: m, service: service}}
		m.batches[service] = b
		m.logs(service)
	}
	for part := range strings.FieldsFuncSeq(line, func(r rune) bool { return r == '\n' || r == '\r' || r == 0 }) {
		// Under a runtime's prefix, each line is one record whatever it holds.
		b.log.WriteString("2000-01-01T00:00:00.000000000Z stdout F " + part + "\n")
		b.lines = append(b.lines, addedLine{at, source})
	}
	if b.log.Len() >= chunkSize {
		b.parse()
	}
}

func (b *batch) parse() {
	for record, err := range logs.Read(logs.NewSplitter(&b.log, "", logs.Options{ChunkSize: chunkSize})) {
		if err != nil || len(b.miner.entries) >= MaxEntries {
			break
		}
		line := b.lines[record.Line-1]
		b.add(record, line.at, place{file: line.source})
	}
	b.log.Reset()
	b.lines = b.lines[:0]
}

func (m *Miner) flush() {
	for _, service := range slices.Sorted(maps.Keys(m.batches)) {
		m.batches[service].parse()
		m.batches[service].finish()
	}
	clear(m.batches)
}
