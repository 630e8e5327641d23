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

	"github.com/gofrs/flock"

	"github.com/casebook/casebook/internal/store/disk"
)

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
	unlock, err := s.lock(name)
	if err != nil {
		return err
	}
	defer unlock()
	return s.update(name, change)
}

// Merge is Update for a group that is to join a case of another, its home. change is
// told whether it may, which is so while the home's episode fires. That episode cannot
// resolve until the group is written, so no case ends without an alert that has joined it.
func (s Store) Merge(name, home, session string, change func(g *Group, firing bool) error) error {
	unlock, err := s.lock(name, home)
	if err != nil {
		return err
	}
	defer unlock()
	var firing bool
	err = s.update(home, func(g *Group) error {
		e := g.Of(session)
		if firing = e != nil && e.Resolved.IsZero(); firing && !slices.Contains(e.Merged, name) {
			e.Merged = append(e.Merged, name)
		}
		return nil
	})
	if err != nil {
		return err
	}
	return s.update(name, func(g *Group) error { return change(g, firing) })
}

// lock takes the locks that some groups share with others, always in the same order.
func (s Store) lock(names ...string) (unlock func(), err error) {
	const stripes = 64
	var paths []string
	for _, name := range names {
		paths = append(paths, filepath.Join(s.dir, fmt.Sprint(crc32.ChecksumIEEE([]byte(name))%stripes, ".lock")))
	}
	slices.Sort(paths)
	var held []*flock.Flock
	unlock = func() {
		for _, lock := range held {
			_ = lock.Close() // the system drops it in any case
		}
	}
	if err := disk.MkdirAll(s.disk(), s.dir); err != nil {
		return nil, err
	}
	for _, path := range slices.Compact(paths) {
		lock := flock.New(path, flock.SetPermissions(0o600))
		if err := lock.Lock(); err != nil {
			unlock()
			return nil, err
		}
		held = append(held, lock)
	}
	return unlock, nil
}

func (s Store) disk() disk.FS { return disk.For(filepath.Dir(s.dir)) }

func (s Store) update(name string, change func(*Group) error) error {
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
	case len(g.Episodes)+len(g.Strays) == 0:
		return errors.Join(s.disk().RemoveAll(s.path(name)), s.disk().SyncDir(s.dir))
	default:
		return disk.Keep(s.disk(), s.path(name), bytes.NewReader(after))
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

// UpdateEach applies a change to every group in which it reports that it changes something.
func (s Store) UpdateEach(change func(*Group) bool) error {
	return s.Each(func(name string, g Group) error {
		if !change(&g) {
			return nil
		}
		return s.Update(name, func(g *Group) error {
			change(g)
			return nil
		})
	})
}
