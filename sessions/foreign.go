package sessions

import (
	"errors"
	"io/fs"
	"os"
	"strings"

	"github.com/casebook/casebook/internal/store/disk"
)

// ErrForeign refuses to run a session that came from another store.
var ErrForeign = errors.New("it was imported, and would run with its sender's paths and addresses, and your keys")

// SetForeign marks a session as another store's, or takes the mark away. Set it
// before the transcript is put in place. A marked session can be read, noted and
// decided on, but nothing is run or delivered for it.
func (s *Store) SetForeign(id string, foreign bool) error {
	path, err := s.path("imported", id, "")
	if err != nil {
		return err
	}
	if foreign {
		return disk.Keep(s.disk, path, strings.NewReader(""))
	}
	if err := os.Remove(path); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil
}

// Foreign reports whether a session has that mark. If in doubt, it has.
func (s *Store) Foreign(id string) bool {
	path, err := s.path("imported", id, "")
	if err == nil {
		_, err = os.Stat(path)
	}
	return !errors.Is(err, fs.ErrNotExist)
}
