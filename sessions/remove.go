package sessions

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/casebook/casebook/internal/store/disk"
)

// sessionFolders are where a file or folder is named after its session. The last
// is the copy that an import leaves if it is killed.
var sessionFolders = []string{"checkpoints", "handoffs", "inbox", "torn", "imported", "signatures", "locks", "import-*/transcripts"}

// Remove deletes the transcripts of those sessions, and every file that is named
// after one. When it returns, that is durable. It stops with ErrLocked at a
// session that is running, and may be repeated after any failure.
//
// It knows nothing of a session's children, inputs or rows in the index.
func (s *Store) Remove(ids ...string) error {
	removed := map[string]bool{}
	for _, id := range ids {
		if err := s.removeTranscript(id); err != nil {
			return err
		}
		removed[id] = true
	}
	if err := s.disk.SyncDir(filepath.Join(s.dir, "transcripts")); err != nil {
		return err
	}
	for _, pattern := range sessionFolders {
		folders, _ := fs.Glob(os.DirFS(s.dir), pattern) // the patterns are well formed
		for _, folder := range folders {
			if err := disk.RemoveFrom(s.disk, filepath.Join(s.dir, folder), func(name string) bool {
				id, _, _ := strings.Cut(name, ".")
				return removed[id] && !s.has(id) // a webhook may have opened it anew
			}); err != nil {
				return err
			}
		}
	}
	return nil
}

func (s *Store) removeTranscript(id string) error {
	lock, err := s.lock(id)
	if err != nil {
		return err
	}
	defer lock.Close()
	return s.disk.RemoveAll(filepath.Join(s.dir, "transcripts", id+".jsonl"))
}

func (s *Store) has(id string) bool {
	_, err := os.Lstat(filepath.Join(s.dir, "transcripts", id+".jsonl"))
	return !errors.Is(err, fs.ErrNotExist)
}
