// Package sessions keeps investigations on disk and rebuilds their state.
//
// A [Store] is a folder of transcripts. [Store.Read] folds one into a
// [SessionArtifactContext], and never waits or changes anything. [Store.Create]
// and [Store.Open] give the one [Session] that may append to it. All else in
// the folder, but for inputs under blobs, notes waiting in inbox, the marks under
// imported, signatures and their key, can be deleted while no session runs.
package sessions

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"github.com/casebook/casebook/internal/store/disk"
	"github.com/casebook/casebook/transcripts"
)

// Store is a folder of sessions, for its owner's eyes only. It is safe for
// concurrent use, also by several processes.
type Store struct {
	dir  string
	disk disk.FS
}

// NewStore returns the store in dir, which is made when first written to.
func NewStore(dir string) *Store { return &Store{dir: dir, disk: disk.For(dir)} }

// Dir returns the store's folder.
func (s *Store) Dir() string { return s.dir }

// path is the only way from an id to a file, so that nothing else becomes one.
func (s *Store) path(folder, id, extension string) (string, error) {
	if !validID(id) {
		return "", &NotFoundError{ID: id}
	}
	return filepath.Join(s.dir, folder, id+extension), nil
}

// Transcript opens a session's transcript for reading.
func (s *Store) Transcript(id string) (*os.File, error) {
	path, err := s.path("transcripts", id, ".jsonl")
	if err != nil {
		return nil, err
	}
	f, err := os.Open(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, &NotFoundError{ID: id}
	}
	return f, err
}

// Confirm returns nil only if a session has begun and its beginning is durable,
// whatever became of the process that made it. It waits for no lock.
func (s *Store) Confirm(id string) error {
	path, err := s.path("transcripts", id, ".jsonl")
	if err != nil || !s.begun(id) {
		return &NotFoundError{ID: id}
	}
	f, err := s.disk.Open(path)
	if err != nil {
		return err
	}
	return errors.Join(f.Sync(), f.Close(), s.disk.SyncDir(filepath.Dir(path)))
}

// Read rebuilds a session's state from its transcript alone.
func (s *Store) Read(id string) (*SessionArtifactContext, error) {
	return s.Scan(id, nil)
}

// A Visitor sees each event of a transcript, with the state just before it.
type Visitor func(before *SessionArtifactContext, event transcripts.Event, data transcripts.Data) error

// Scan is Read with a visitor, whose first error ends it.
func (s *Store) Scan(id string, visit Visitor) (*SessionArtifactContext, error) {
	state, _, err := s.scan(id, visit)
	if errors.Is(err, errNeverBegan) {
		if s.Running(id) { // its first event is being written
			return nil, &NotFoundError{ID: id}
		}
		state, _, err = s.scan(id, visit) // or was, until a moment ago
	}
	return state, err
}

func (s *Store) scan(id string, visit Visitor) (*SessionArtifactContext, *transcripts.Reader, error) {
	f, err := s.Transcript(id)
	if err != nil {
		return nil, nil, err
	}
	defer f.Close()
	reader := transcripts.NewReader(f)
	state, err := Fold(reader, visit)
	if err == nil && state.ID != id {
		err = &transcripts.DamageError{Line: 1, Reason: "it is the transcript of session " + state.ID}
	}
	if err != nil {
		return nil, nil, fmt.Errorf("session %s: %w", id, err)
	}
	return state, reader, nil
}

// errNeverBegan is the damage of a transcript with no whole event.
var errNeverBegan = &transcripts.DamageError{Line: 1, Reason: "its first event is missing or was never finished, so the input is unknown"}

// Fold rebuilds a session's state in one pass over a transcript from anywhere.
// visit may be nil.
func Fold(reader *transcripts.Reader, visit Visitor) (*SessionArtifactContext, error) {
	state := new(SessionArtifactContext)
	for {
		event, err := reader.Next()
		switch {
		case errors.Is(err, io.EOF) && state.Seq == 0:
			return nil, errNeverBegan
		case errors.Is(err, io.EOF):
			return state, nil
		case err != nil:
			return nil, err
		}
		data, err := event.Decode()
		if err == nil && visit != nil {
			err = visit(state, event, data)
		}
		if err == nil {
			err = state.apply(event, data)
		}
		if err != nil {
			return nil, err
		}
	}
}

// SaveHandoff replaces handoffs/<id>.json.
func (s *Store) SaveHandoff(id string, content []byte) error {
	path, err := s.path("handoffs", id, ".json")
	if err == nil {
		err = disk.Cache(s.disk, path, bytes.NewReader(content))
	}
	if err != nil {
		return fmt.Errorf("save the handoff: %w", err)
	}
	return nil
}

// SavedHandoff returns the content of handoffs/<id>.json, which may lag behind
// the transcript or be gone.
func (s *Store) SavedHandoff(id string) ([]byte, error) {
	path, err := s.path("handoffs", id, ".json")
	if err != nil {
		return nil, err
	}
	return os.ReadFile(path)
}

// KeepBlob stores an input that has no file of its own, such as a long standard
// input, and returns its absolute path. When it returns, the blob is durable.
func (s *Store) KeepBlob(content io.Reader) (string, error) {
	path, err := filepath.Abs(filepath.Join(s.dir, "blobs", NewID(time.Now())))
	if err == nil {
		err = disk.Keep(s.disk, path, content)
	}
	if err != nil {
		return "", fmt.Errorf("keep the input: %w", err)
	}
	return path, nil
}

// Passing reports whether an error from reading a session may be gone at the next
// try, as an I/O error may and damage will not.
func Passing(err error) bool {
	_, damaged := errors.AsType[*transcripts.DamageError](err)
	_, absent := errors.AsType[*NotFoundError](err)
	return err != nil && !damaged && !absent && !errors.Is(err, transcripts.ErrNewer)
}
