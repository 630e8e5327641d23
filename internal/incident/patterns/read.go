package patterns

import (
	"bytes"
	"context"
	"io"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/casebook/casebook/internal/read/logs"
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
	for record, err := range logs.Read(logs.NewSplitter(r, name, logs.Options{ChunkSize: chunkSize, Location: zone, DayFirst: m.Locale.DayFirst})) {
		if err != nil {
			return err
		}
		if err := ctx.Err(); err != nil {
			return err
		}
		if len(m.entries) >= MaxEntries {
			return errManyEntries
		}
		j.add(record, record.Time, place{name, int(record.Line)})
	}
	return nil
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
