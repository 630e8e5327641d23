package sessions

import (
	"bytes"
	"crypto/rand"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/oklog/ulid/v2"

	"github.com/casebook/casebook/internal/base/text"
	"github.com/casebook/casebook/transcripts"
)

// NewID returns a fresh session id. Ids sort by the time they were made for.
func NewID(now time.Time) string {
	return ulid.MustNew(ulid.Timestamp(now), rand.Reader).String()
}

// KeyedID returns the one id of an idempotency key, so that a session is made
// exactly once with no index to lose. at is part of the key: give the time of
// the occurrence itself, which is the same on every delivery, or the zero time.
func KeyedID(key string, at time.Time) string {
	sum := sha256.Sum256([]byte(key))
	millis := min(uint64(max(at.UnixMilli(), 0)), ulid.MaxTime())
	return ulid.MustNew(millis, bytes.NewReader(sum[:])).String()
}

func validID(id string) bool {
	parsed, err := ulid.ParseStrict(id)
	return err == nil && parsed.String() == id
}

// NotFoundError reports an id that names no session, or more than one.
type NotFoundError struct {
	ID        string
	Ambiguous bool
	// Near lists some of the sessions that match, or else the closest ones.
	Near []string
}

func (e *NotFoundError) Error() string {
	id, near := text.Clip(e.ID, 40), strings.Join(e.Near, ", ")
	switch {
	case e.Ambiguous:
		return fmt.Sprintf("the id %q is ambiguous: it matches %s", id, near)
	case near != "":
		return fmt.Sprintf("no session has the id %q; the nearest: %s", id, near)
	}
	return fmt.Sprintf("no session has the id %q", id)
}

// IDs lists the store's sessions, oldest first. One whose first event is still
// being written, or never was, is no session yet: nobody has been told its id.
func (s *Store) IDs() ([]string, error) {
	entries, err := os.ReadDir(filepath.Join(s.dir, "transcripts"))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("list the sessions: %w", err)
	}
	witnessed := map[string]bool{}
	witnesses, _ := os.ReadDir(filepath.Join(s.dir, "checkpoints")) // without them, each transcript is asked
	for _, entry := range witnesses {
		witnessed[strings.TrimSuffix(entry.Name(), ".json")] = true
	}
	var ids []string
	for _, entry := range entries {
		if id, ok := strings.CutSuffix(entry.Name(), ".jsonl"); ok && validID(id) && (witnessed[id] || s.begun(id)) {
			ids = append(ids, id)
		}
	}
	return ids, nil
}

// begun reports whether a transcript has a first line, be it sound or not.
func (s *Store) begun(id string) bool {
	f, err := s.Transcript(id)
	if err != nil {
		_, gone := errors.AsType[*NotFoundError](err)
		return !gone
	}
	defer f.Close()
	_, err = transcripts.NewReader(f).Next()
	return !errors.Is(err, io.EOF)
}

// Resolve returns the one id that begins or ends with short, in any letter case.
func (s *Store) Resolve(short string) (string, error) {
	const listed = 5
	typed := strings.ToUpper(strings.TrimSpace(short))
	if f, err := s.Transcript(typed); err == nil {
		return typed, f.Close()
	}
	ids, err := s.IDs()
	if err != nil {
		return "", err
	}
	slices.Reverse(ids)
	slices.SortStableFunc(ids, func(a, b string) int { return likeness(b, typed) - likeness(a, typed) })
	matches := slices.DeleteFunc(slices.Clone(ids), func(id string) bool { return likeness(id, typed) < len(typed) })
	switch {
	case len(matches) == 0 || typed == "":
		return "", &NotFoundError{ID: short, Near: ids[:min(len(ids), listed)]}
	case len(matches) > 1:
		return "", &NotFoundError{ID: short, Ambiguous: true, Near: matches[:min(len(matches), listed)]}
	}
	return matches[0], nil
}

// likeness counts the characters of typed that match id, at its start or its end.
func likeness(id, typed string) int {
	var start, end int
	for i := range min(len(id), len(typed)) {
		if id[i] == typed[i] {
			start++
		}
		if id[len(id)-1-i] == typed[len(typed)-1-i] {
			end++
		}
	}
	return max(start, end)
}
