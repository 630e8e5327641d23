package fetch

import (
	"encoding/json"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"
)

const (
	memoryBudget = 16 << 20
	diskBudget   = 64 << 20
	overhead     = 4 << 10 // charged to every entry, so that their number is bounded too
	fileSuffix   = ".reply"
)

type entry struct {
	Reply   Reply     `json:"reply"`
	Expires time.Time `json:"expires"`
}

func (e entry) size() int64 { return int64(len(e.Reply.Body)) + overhead }

// A cache drops its oldest entries when it is full. It only saves time, so a
// file that cannot be read or written is a miss and no error.
type cache struct {
	dir string

	mu      sync.Mutex
	entries map[string]entry
	order   []string // keys, oldest first
	size    int64
	unswept int64 // bytes that may be written before the folder is measured again
}

func newCache(dir string) *cache { return &cache{dir: dir, entries: map[string]entry{}} }

func (c *cache) get(key string, now time.Time) (Reply, bool) {
	c.mu.Lock()
	e, ok := c.entries[key]
	c.mu.Unlock()
	if !ok && c.dir != "" {
		data, err := os.ReadFile(filepath.Join(c.dir, key+fileSuffix))
		ok = err == nil && json.Unmarshal(data, &e) == nil
	}
	return e.Reply, ok && now.Before(e.Expires)
}

func (c *cache) put(key string, e entry, persist bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if old, ok := c.entries[key]; ok {
		c.size -= old.size()
	} else {
		c.order = append(c.order, key)
	}
	c.entries[key] = e
	c.size += e.size()
	for c.size > memoryBudget {
		oldest := c.order[0]
		c.order = c.order[1:]
		c.size -= c.entries[oldest].size()
		delete(c.entries, oldest)
	}
	if !persist || c.dir == "" || c.write(key, e) != nil {
		return
	}
	if c.unswept -= e.size(); c.unswept < 0 {
		c.unswept = diskBudget / 8
		sweep(c.dir, time.Now(), diskBudget)
	}
}

// write needs no rename: a torn file is not JSON, and so is a miss. The file's
// time is set to its expiry, so that a sweep opens nothing.
func (c *cache) write(key string, e entry) error {
	data, err := json.Marshal(e)
	if err != nil {
		return err
	}
	if err := os.MkdirAll(c.dir, 0o700); err != nil {
		return err
	}
	path := filepath.Join(c.dir, key+fileSuffix)
	if err := os.WriteFile(path, data, 0o600); err != nil {
		return err
	}
	return os.Chtimes(path, e.Expires, e.Expires)
}

// sweep removes the replies that have expired, and then those that expire
// soonest until the rest fit the budget.
func sweep(dir string, now time.Time, budget int64) {
	entries, _ := os.ReadDir(dir)
	var files []fs.FileInfo
	for _, e := range entries {
		if info, err := e.Info(); err == nil && strings.HasSuffix(e.Name(), fileSuffix) {
			files = append(files, info)
		}
	}
	slices.SortFunc(files, func(a, b fs.FileInfo) int { return b.ModTime().Compare(a.ModTime()) })
	for _, file := range files {
		if budget -= file.Size() + overhead; budget < 0 || file.ModTime().Before(now) {
			_ = os.Remove(filepath.Join(dir, file.Name())) // the next sweep tries again
		}
	}
}

// IsCachedReply reports whether a file in [Options.CacheDir] holds a reply. Any of
// them may be deleted at any time.
func IsCachedReply(name string) bool { return strings.HasSuffix(name, fileSuffix) }
