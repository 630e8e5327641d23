// Package mark lets a session's writer tell the index which transcript to read
// again. A mark is an empty file. It is never synced, and never fails a run.
package mark

import (
	"crypto/rand"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
)

// State is the folder that a mark is in.
type State string

// The states.
const (
	Held   State = "held"   // its writer is at work, or was killed
	Closed State = "closed" // its writer has written all that it will
)

// Mark stands for one writer's turn at a session. Each has a name of its own, so
// removing one never hides a later writer's work. The zero Mark is none.
type Mark struct {
	State       State
	store, name string
}

// Leave marks a session in a store's folder. Call it before the first write, while
// holding the session's lock. Where it can be, the mark is one more name for the
// lock's file, since making and removing files is what a busy store is slowest at.
func Leave(store, session, lock string) Mark {
	m := Mark{State: Held, store: store, name: session + "." + rand.Text()[:8]}
	if os.Link(lock, m.path()) != nil {
		m.create()
	}
	return m
}

// Close says that the writer is done, even if the index was deleted meanwhile.
func (m Mark) Close() {
	closed := Mark{State: Closed, store: m.store, name: m.name}
	if m.name != "" && os.Rename(m.path(), closed.path()) != nil && closed.create() {
		m.Remove()
	}
}

// Session returns the id of the marked session.
func (m Mark) Session() string {
	id, _, _ := strings.Cut(m.name, ".")
	return id
}

// Remove says that the index has taken in the writer's work.
func (m Mark) Remove() { _ = os.Remove(m.path()) } // one that stays costs a second reading

// List returns up to limit marks in no order, or all if limit is 0.
func List(store string, state State, limit int) ([]Mark, error) {
	dir, err := os.Open(folder(store, state))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	defer dir.Close()
	names, err := dir.Readdirnames(limit)
	if limit > 0 && len(names) == 0 {
		return nil, nil
	}
	marks := make([]Mark, len(names))
	for i, name := range names {
		marks[i] = Mark{State: state, store: store, name: name}
	}
	return marks, err
}

// Shrink removes the folder of closed marks if it is empty. On some file systems
// a folder that once held many names stays slow to list.
func Shrink(store string) { _ = os.Remove(folder(store, Closed)) }

func (m Mark) create() bool {
	err := os.WriteFile(m.path(), nil, 0o600)
	if errors.Is(err, fs.ErrNotExist) && os.MkdirAll(folder(m.store, m.State), 0o700) == nil {
		err = os.WriteFile(m.path(), nil, 0o600)
	}
	return err == nil
}

func (m Mark) path() string { return filepath.Join(folder(m.store, m.State), m.name) }

func folder(store string, state State) string { return filepath.Join(store, "index", string(state)) }
