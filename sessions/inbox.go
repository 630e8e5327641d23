package sessions

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/oklog/ulid/v2"

	"github.com/casebook/casebook/internal/base/secrets"
	"github.com/casebook/casebook/internal/store/disk"
	"github.com/casebook/casebook/transcripts"
)

// maxNote keeps out of the inbox a note that no transcript could take, which
// would stop its session for good.
const maxNote = 64 << 10

// PostNote hands a note to a session, whether or not it is running. When it
// returns the note is durable: in the transcript, or else in an inbox that the
// session's writer empties before its next step and when it lets go.
// Credentials in it are masked before it is written, as are the known keys.
func (s *Store) PostNote(id, by, text string, known ...string) error {
	return s.post(id, ulid.Make().String(), by, text, known)
}

// PostKeyedNote is PostNote for a sender that may repeat itself: a session takes
// one note for each key.
func (s *Store) PostKeyedNote(id, key, by, text string, known ...string) error {
	return s.post(id, KeyedID(key, time.Time{}), by, text, known)
}

// KeyedNote returns the note that was posted under a key, if one was.
func (c *SessionArtifactContext) KeyedNote(key string) (Note, bool) {
	if i := slices.IndexFunc(c.Notes, func(n Note) bool { return n.ID == KeyedID(key, time.Time{}) }); i >= 0 {
		return c.Notes[i], true
	}
	return Note{}, false
}

func (s *Store) post(id, noteID, by, text string, known []string) error {
	if len(by)+len(text) > maxNote {
		return errors.New("the note is larger than the limit of 64 KiB")
	}
	f, err := s.Transcript(id)
	if err != nil {
		return err
	}
	_ = f.Close()
	note := transcripts.NoteAdded{ID: noteID, By: secrets.MaskKnown(by, known...), Text: secrets.MaskKnown(text, known...)}
	content, err := transcripts.Marshal(note)
	if err == nil {
		err = disk.Keep(s.disk, filepath.Join(s.dir, "inbox", id, note.ID+".json"), bytes.NewReader(content))
	}
	if err != nil {
		return fmt.Errorf("post the note: %w", err)
	}
	return s.deliver(id, Hooks{})
}

// deliver empties the inbox, unless the session has a writer who will.
func (s *Store) deliver(id string, hooks Hooks) error {
	if waiting, err := s.inbox(id); len(waiting) == 0 {
		return err
	}
	session, err := s.Open(id, hooks)
	if errors.Is(err, ErrLocked) {
		return nil
	}
	if err != nil {
		return err
	}
	if lost := session.Lost(); lost > 0 {
		err = LostError(session.State, lost)
	} else {
		err = session.TakeNotes()
	}
	if err != nil {
		session.release()
		return err
	}
	return session.Close()
}

// inbox lists the files of the notes that wait for a session, oldest first.
func (s *Store) inbox(id string) ([]string, error) {
	folder := filepath.Join(s.dir, "inbox", id)
	entries, err := os.ReadDir(folder)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	var paths []string
	for _, entry := range entries {
		if filepath.Ext(entry.Name()) == ".json" {
			paths = append(paths, filepath.Join(folder, entry.Name()))
		}
	}
	return paths, err
}

// TakeNotes appends the notes that wait in the inbox. Call it between steps.
func (s *Session) TakeNotes() error {
	waiting, err := s.store.inbox(s.id)
	for _, path := range waiting {
		err = cmp.Or(err, s.takeNote(path))
	}
	if err != nil {
		return fmt.Errorf("take a note from the inbox: %w", err)
	}
	return nil
}

func (s *Session) takeNote(path string) error {
	content, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	var note transcripts.NoteAdded
	if err := json.Unmarshal(content, &note); err != nil {
		return fmt.Errorf("%s: %w", path, err)
	}
	if !s.State.hasNote(note.ID) {
		if err := s.Append("", note); err != nil {
			return err
		}
	}
	if err := s.Sync(); err != nil {
		return err
	}
	return os.Remove(path)
}
