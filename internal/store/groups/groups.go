// Package groups remembers which alerts belong to which case, for the server.
//
// A sender's group of alerts has one file, which is durable before the sender is
// answered. A case learns of those alerts between its runs, so the file is its inbox,
// and all that a restart needs to go on following it.
package groups

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"hash/crc32"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/gofrs/flock"

	"github.com/casebook/casebook/internal/store/disk"
)

// Memory is how long a group that has resolved is kept, to know a late repeat.
const Memory = 48 * time.Hour

// A Group has its episodes, oldest first.
type Group struct {
	Episodes []*Episode `json:"episodes"`
}

// An Episode is one time that a group fired, until it resolved.
type Episode struct {
	Session string `json:"session"`
	// Home is the group that opened the case. If that is another, Because says what links them.
	Home    string `json:"home"`
	Because string `json:"because,omitempty"`
	// Merged lists the other groups that have joined the case.
	Merged    []string `json:"merged,omitempty"`
	Namespace string   `json:"namespace,omitempty"`
	Alerts    []Alert  `json:"alerts"`
	// Heard is when an alert last joined or resolved.
	Heard time.Time `json:"heard"`
	// Resolved is when the last alert did, and Done says that the case needs no more following.
	Resolved time.Time `json:"resolved,omitzero"`
	Done     bool      `json:"done,omitempty"`
}

// An Alert is one firing.
type Alert struct {
	Key       string    `json:"key"`
	Resolved  bool      `json:"resolved,omitempty"`
	Name      string    `json:"name,omitempty"`
	Title     string    `json:"title"`
	Service   string    `json:"service,omitempty"`
	StartedAt time.Time `json:"started_at,omitzero"`
	Metrics   []string  `json:"metrics,omitempty"`
}

// Find returns the episode that has an alert, and its place there.
func (g Group) Find(key string) (*Episode, int) {
	for _, e := range g.Episodes {
		if i := slices.IndexFunc(e.Alerts, func(a Alert) bool { return a.Key == key }); i >= 0 {
			return e, i
		}
	}
	return nil, -1
}

// Of returns the group's latest episode in a case, or nil.
func (g Group) Of(session string) *Episode {
	for _, e := range slices.Backward(g.Episodes) {
		if e.Session == session {
			return e
		}
	}
	return nil
}

// Store is the groups of one session store. Any number of processes may share it.
type Store struct{ dir string }

// Open touches nothing.
func Open(store string) Store { return Store{filepath.Join(store, "groups")} }

// path takes a name that is fit for a file, as a notice's group is.
func (s Store) path(name string) string { return filepath.Join(s.dir, name+".json") }

// Read returns a group, which is empty if it is unknown.
func (s Store) Read(name string) (g Group, err error) {
	content, err := os.ReadFile(s.path(name))
	if err == nil {
		err = json.Unmarshal(content, &g)
	}
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return g, fmt.Errorf("read the alert group %s: %w", name, err)
	}
	return g, nil
}

// Update changes a group while nobody else can, and keeps the change unless that fails.
// change must not call Update.
func (s Store) Update(name string, change func(*Group) error) error {
	const stripes = 64
	fsys := disk.For(filepath.Dir(s.dir))
	if err := disk.MkdirAll(fsys, s.dir); err != nil {
		return err
	}
	lock := flock.New(filepath.Join(s.dir, fmt.Sprint(crc32.ChecksumIEEE([]byte(name))%stripes, ".lock")), flock.SetPermissions(0o600))
	if err := lock.Lock(); err != nil {
		return err
	}
	defer lock.Close()

	g, err := s.Read(name)
	if err != nil {
		return err
	}
	before, _ := json.Marshal(g) // strings and times always encode
	if err := change(&g); err != nil {
		return err
	}
	switch after, _ := json.Marshal(g); {
	case bytes.Equal(before, after):
		return nil
	case len(g.Episodes) == 0:
		return errors.Join(fsys.RemoveAll(s.path(name)), fsys.SyncDir(s.dir))
	default:
		return disk.Keep(fsys, s.path(name), bytes.NewReader(after))
	}
}

// Each calls f with every group that can be read, and returns what went wrong.
func (s Store) Each(f func(name string, g Group) error) error {
	entries, err := os.ReadDir(s.dir)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	for _, entry := range entries {
		if name, ok := strings.CutSuffix(entry.Name(), ".json"); ok {
			g, failed := s.Read(name)
			if failed == nil {
				failed = f(name, g)
			}
			err = errors.Join(err, failed)
		}
	}
	return err
}

// Forget removes the episodes that doomed picks.
func (s Store) Forget(doomed func(*Episode) bool) error {
	return s.Each(func(name string, g Group) error {
		if !slices.ContainsFunc(g.Episodes, doomed) {
			return nil
		}
		return s.Update(name, func(g *Group) error {
			g.Episodes = slices.DeleteFunc(g.Episodes, doomed)
			return nil
		})
	})
}
