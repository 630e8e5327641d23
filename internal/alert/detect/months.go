package detect

import (
	"io"
	"time"

	"github.com/casebook/casebook/internal/read/logs"
	"github.com/casebook/casebook/internal/read/unpack"
)

// Months holds those in which some logs with no year begin. The zero value is empty.
type Months [12]bool

// Add notes each such log in a file. What cannot be read is left for a scan to report.
func (m *Months) Add(r io.ReaderAt, size int64, name string) {
	for member, err := range unpack.Streams(r, size, name, time.Time{}) {
		if err != nil {
			continue
		}
		splitter := logs.NewSplitter(member, member.Name, logs.Options{ChunkSize: 4 << 10})
		if splitter.Next(new(logs.Chunk)) == nil && splitter.FirstMonth() != 0 {
			m[splitter.FirstMonth()-1] = true
		}
	}
}

// First returns the month in which the logs begin if they run over New Year, and
// otherwise 0. They do if they leave half a year empty in between.
func (m *Months) First() time.Month {
	previous := -1
	for i, begins := range m {
		if begins && previous >= 0 && i-previous > 6 {
			return time.Month(i + 1)
		} else if begins {
			previous = i
		}
	}
	return 0
}
