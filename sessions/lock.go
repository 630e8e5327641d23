package sessions

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/gofrs/flock"

	"github.com/casebook/casebook/internal/store/disk"
)

// ErrLocked says that another writer holds the session.
var ErrLocked = errors.New("another run holds the session")

// lockPatience outlasts the instant for which Running holds a lock.
const lockPatience = 50 * time.Millisecond

// lock takes the session's lock. The system drops it when the process ends,
// however it ends, so a lock is never stale and never broken.
func (s *Store) lock(id string) (*flock.Flock, error) {
	path, err := s.path("locks", id, ".lock")
	if err != nil {
		return nil, err
	}
	if err := disk.MkdirAll(s.disk, filepath.Dir(path)); err != nil {
		return nil, fmt.Errorf("make the store's folder: %w", err)
	}
	lock := flock.New(path, flock.SetPermissions(0o600))
	held, err := lock.TryLock()
	if err == nil && !held {
		ctx, cancel := context.WithTimeout(context.Background(), lockPatience)
		defer cancel()
		_, err = lock.TryLockContext(ctx, lockPatience/10)
	}
	if errors.Is(err, context.DeadlineExceeded) {
		err = ErrLocked
	}
	if err != nil {
		return nil, fmt.Errorf("session %s: %w", id, err)
	}
	return lock, nil
}

// Running reports whether a writer holds the session at this moment.
func (s *Store) Running(id string) bool {
	path, err := s.path("locks", id, ".lock")
	if err != nil {
		return false
	}
	probe := flock.New(path, flock.SetFlag(os.O_RDONLY))
	defer probe.Close()
	free, err := probe.TryRLock()
	return err == nil && !free
}
