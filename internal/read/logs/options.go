package logs

import (
	"net/netip"
	"time"
)

// MaxRecord is the most bytes of one record that are kept. The rest is skipped,
// and the record is marked Cut.
const MaxRecord = 1 << 20

// Options supply what a log leaves unsaid. The zero value is ready to use.
type Options struct {
	// Location is the zone of times that name none. Nil means UTC.
	Location *time.Location
	// Year is the year of a stream's first classic syslog line. If it is zero,
	// the year is the latest that puts the log before Reference.
	Year int
	// FirstMonth is the month of Year in which a set of logs begins, so that a
	// stream that starts in an earlier month is in the next year.
	FirstMonth time.Month
	// Reference is a time by which the log had been written, such as its
	// file's modification time. Zero means now.
	Reference time.Time
	// DayFirst reads 01/02/2024 as 1 February, where the stream does not show
	// which order it uses.
	DayFirst bool
	// TrustedProxies are the user's own proxies. For a request that comes from
	// one, SrcIP is the right-most untrusted hop of the forwarding header.
	TrustedProxies []netip.Prefix
	// Path is where the file is, for the command that converts a binary journal.
	Path string
	// ChunkSize is the bytes in a chunk, roughly. Zero means 1 MiB.
	ChunkSize int
}
