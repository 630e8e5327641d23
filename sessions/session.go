package sessions

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"sync"
	"time"

	"github.com/gofrs/flock"

	"github.com/casebook/casebook/internal/store/disk"
	"github.com/casebook/casebook/internal/store/index/mark"
	"github.com/casebook/casebook/transcripts"
)

// ErrExists says that a session with that id has already begun.
var ErrExists = errors.New("the session already exists")

// checkpointLag is how far the checkpoint file may fall behind a running session.
const checkpointLag = time.Second

// Hooks let the owner of a Session set its clock and watch its events.
type Hooks struct {
	// Now is time.Now if nil.
	Now func() time.Time
	// Observe, unless nil, is given each new event in order. It must not use the Session.
	Observe func(transcripts.Event, transcripts.Data)
}

// Session is the one writer of a transcript, until Close. It is safe for
// concurrent use.
type Session struct {
	// State has every event folded in as it is appended.
	State *SessionArtifactContext

	store *Store
	id    string
	hooks Hooks
	lock  *flock.Flock
	found Inspection // what Open found at the end of the transcript

	mu       sync.Mutex
	file     disk.File
	mark     mark.Mark           // left at the first Append; the index finds a new transcript itself
	writer   *transcripts.Writer // nil until the first append
	cached   int                 // the seq in the checkpoint file
	cachedAt time.Time
}

// Create begins a session. When it returns, the first event is durable. If the
// id is taken it returns ErrExists, or ErrLocked while that session runs.
func (s *Store) Create(id string, start transcripts.SessionStarted, hooks Hooks) (*Session, error) {
	session, err := s.hold(id, hooks)
	if err != nil {
		return nil, err
	}
	if err := session.begin(start); err != nil {
		session.release()
		return nil, fmt.Errorf("session %s: %w", id, err)
	}
	return session, nil
}

// Open takes up a session in order to append to it, or returns ErrLocked. It
// changes nothing until the first append.
func (s *Store) Open(id string, hooks Hooks) (*Session, error) {
	f, err := s.Transcript(id) // so that a mistyped id leaves no lock file
	if err != nil {
		return nil, err
	}
	_ = f.Close()
	session, err := s.hold(id, hooks)
	if err != nil {
		return nil, err
	}
	if session.found, err = s.Inspect(id, nil); err != nil {
		session.release()
		return nil, err
	}
	session.State = session.found.State
	return session, nil
}

func (s *Store) hold(id string, hooks Hooks) (*Session, error) {
	lock, err := s.lock(id)
	if err != nil {
		return nil, err
	}
	if hooks.Now == nil {
		hooks.Now = time.Now
	}
	return &Session{store: s, id: id, hooks: hooks, lock: lock, cachedAt: hooks.Now()}, nil
}

func (s *Session) begin(start transcripts.SessionStarted) error {
	if err := s.vacant(); err != nil {
		return err
	}
	folder := filepath.Dir(s.path())
	if err := disk.MkdirAll(s.store.disk, folder); err != nil {
		return err
	}
	s.State = new(SessionArtifactContext)
	if err := s.openAt(transcripts.Position{Session: s.id}); err != nil {
		return err
	}
	event, err := s.writer.Append(s.hooks.Now(), "", start)
	if err == nil {
		err = s.State.Apply(event)
	}
	if err == nil {
		err = s.writer.Sync()
	}
	if err == nil {
		err = s.store.disk.SyncDir(folder)
	}
	if err != nil {
		// Nobody has been told the id, so leave nothing that looks like a session.
		_ = s.file.Close()
		_ = os.Remove(s.path())
		return err
	}
	if s.hooks.Observe != nil {
		s.hooks.Observe(event, start)
	}
	return nil
}

// vacant makes sure that the id is free. A transcript with no whole event was
// never acknowledged and can be replaced, unless a checkpoint file has seen more.
func (s *Session) vacant() error {
	_, _, err := s.store.scan(s.id, nil)
	if _, absent := errors.AsType[*NotFoundError](err); absent {
		return s.store.removeCheckpoint(s.id) // a deleted session's would contradict the new one
	}
	if witness, _ := s.store.readCheckpoint(s.id); errors.Is(err, errNeverBegan) && witness.Seq == 0 {
		return nil
	}
	return cmp.Or(err, ErrExists)
}

func (s *Session) openAt(at transcripts.Position) error {
	file, err := s.store.disk.Open(s.path())
	if err != nil {
		return err
	}
	s.file = file
	if err := s.cutTo(at); err != nil {
		return errors.Join(err, file.Close())
	}
	return nil
}

// cutTo drops all that follows a position, and writes on from there.
func (s *Session) cutTo(at transcripts.Position) error {
	if err := s.file.Truncate(at.Offset); err != nil {
		return err
	}
	if _, err := s.file.Seek(at.Offset, io.SeekStart); err != nil {
		return err
	}
	s.writer = transcripts.NewWriter(s.file, at)
	return nil
}

// Lost returns how many events the transcript lacks that its checkpoint file
// had seen. Appending accepts the loss, and notes it.
func (s *Session) Lost() int { return s.found.Lost }

// Append writes an event and folds it into State. It is durable after Sync.
// An event that cannot stand there is refused, and leaves no trace.
func (s *Session) Append(step string, data transcripts.Data) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if !s.lock.Locked() {
		return fmt.Errorf("session %s: %w", s.id, os.ErrClosed)
	}
	if s.mark == (mark.Mark{}) {
		s.mark = mark.Leave(s.store.dir, s.id, s.lock.Path())
	}
	if s.writer == nil {
		if err := s.recover(); err != nil {
			return fmt.Errorf("take up the transcript: %w", err)
		}
	}
	return s.append(step, data)
}

func (s *Session) append(step string, data transcripts.Data) error {
	before := s.writer.Position()
	event, err := s.writer.Append(s.hooks.Now(), step, data)
	if err != nil {
		return err
	}
	// Folding what was written, not what was given, makes this state the one
	// that any later reader rebuilds.
	if data, err = event.Decode(); err == nil {
		err = s.State.apply(event, data)
	}
	if damage, ok := errors.AsType[*transcripts.DamageError](err); ok {
		// Left in place, it would make every later reader refuse the session.
		return errors.Join(fmt.Errorf("%s cannot be appended: %s", event.Type, damage.Reason), s.cutTo(before))
	}
	if err == nil && s.hooks.Observe != nil {
		s.hooks.Observe(event, data)
	}
	return err
}

// recover opens the transcript at its last whole event. A torn line is safe in
// a file of its own before it is cut off.
func (s *Session) recover() error {
	note := transcripts.LogRecovered{TornBytes: len(s.found.Torn), LostEvents: s.found.Lost}
	if note.TornBytes > 0 {
		sum := sha256.Sum256(s.found.Torn)
		note.TornFile = fmt.Sprintf("torn/%s.%d.%x", s.id, s.State.Seq+1, sum[:4])
		if err := disk.Keep(s.store.disk, filepath.Join(s.store.dir, note.TornFile), bytes.NewReader(s.found.Torn)); err != nil {
			return err
		}
	}
	if note.LostEvents > 0 {
		if err := s.store.removeCheckpoint(s.id); err != nil {
			return err
		}
	}
	// With only its first event, the run that made it may have died before this sync.
	if s.State.Seq == 1 {
		if err := s.store.disk.SyncDir(filepath.Dir(s.path())); err != nil {
			return err
		}
	}
	if err := s.openAt(s.found.end); err != nil {
		return err
	}
	if note == (transcripts.LogRecovered{}) {
		return nil
	}
	return s.append("", note)
}

// Sync makes every event so far durable, also those that an earlier writer
// appended and did not live to sync.
func (s *Session) Sync() error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.writer != nil {
		return s.sync(checkpointLag)
	}
	file, err := s.store.disk.Open(s.path())
	if err == nil {
		err = errors.Join(file.Sync(), file.Close())
	}
	if err != nil {
		return fmt.Errorf("sync the transcript: %w", err)
	}
	return nil
}

// path is that of the transcript. The id was checked when the lock was taken.
func (s *Session) path() string { return filepath.Join(s.store.dir, "transcripts", s.id+".jsonl") }

// sync then refreshes the checkpoint file, unless it is younger than lag.
func (s *Session) sync(lag time.Duration) error {
	if s.writer == nil {
		return nil
	}
	if err := s.writer.Sync(); err != nil {
		return err
	}
	checkpoint, now := s.State.checkpoint, s.hooks.Now()
	if checkpoint.Seq == s.cached || lag > 0 && now.Sub(s.cachedAt) < lag {
		return nil
	}
	content, err := checkpoint.Encode()
	if err == nil {
		err = disk.Cache(s.store.disk, s.store.checkpointPath(s.id), bytes.NewReader(content))
	}
	if err != nil {
		return fmt.Errorf("write the checkpoint file: %w", err)
	}
	s.cached, s.cachedAt = checkpoint.Seq, now
	return nil
}

// Close syncs the transcript, brings the checkpoint file up to date and lets go
// of the session.
func (s *Session) Close() error {
	s.mu.Lock()
	err := s.sync(0)
	s.release()
	s.mu.Unlock()
	if err != nil || s.found.Lost > 0 && s.writer == nil {
		return err
	}
	// Whoever posted a note since the last look found the lock taken.
	return s.store.deliver(s.id, s.hooks)
}

// release has no errors worth reporting: what matters was synced, or has failed.
func (s *Session) release() {
	if s.file != nil {
		_ = s.file.Close()
	}
	s.mark.Close()
	s.mark = mark.Mark{}
	_ = s.lock.Close()
}
