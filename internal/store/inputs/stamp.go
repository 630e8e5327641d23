package inputs

import (
	"sync"
	"time"
)

// A stamp is what the file system says of one version of a file. Every write
// changes it, and unlike the time of modification a program cannot set it back.
// It is zero where the system keeps no such thing.
type stamp struct {
	device, inode uint64
	size, changed int64 // in bytes, and in nanoseconds since 1970
}

// settleTime is longer than a tick of any file system's clock. A file that changed
// more recently could change again and keep its stamp.
const settleTime = 3 * time.Second

// A hashMemory spares reading a file only to learn that it is still what this
// process found it to be.
type hashMemory struct {
	mu   sync.Mutex
	sums map[stamp]string
}

var hashed hashMemory

// add notes the hash of a whole file, whose stamp was taken after the given time and
// before it was read.
func (m *hashMemory) add(s stamp, taken time.Time, sum string) {
	if s == (stamp{}) || taken.Sub(time.Unix(0, s.changed)) < settleTime {
		return
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.sums == nil || len(m.sums) >= 2*MaxFiles {
		m.sums = map[stamp]string{}
	}
	m.sums[s] = sum
}

func (m *hashMemory) has(s stamp, sum string) bool {
	m.mu.Lock()
	defer m.mu.Unlock()
	return sum != "" && m.sums[s] == sum
}
