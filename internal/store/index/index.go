// Package index finds the sessions of a store without reading their transcripts.
//
// It is a cache in the store's index folder, which may be deleted at any time. A
// session's writer only leaves a mark (package mark). Whoever asks next reads the
// marked transcripts, appends a row for each, and removes the marks. [Index.Find]
// then scans the rows, and [Index.Seen] follows postings to a few of them. Neither
// returns a row without holding it against its transcript.
package index

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"github.com/casebook/casebook/sessions"
)

// Index is safe for concurrent use, also by several processes. It keeps nothing
// in memory between calls.
type Index struct {
	store       *sessions.Store
	transcripts string
	files       files

	// These only spare work: what is read twice is saved twice, and does no harm.
	refreshing sync.Mutex
	claimed    sync.Map // of the marks that a call of Seen is taking in
}

// Open does no I/O.
func Open(store *sessions.Store) *Index {
	return &Index{
		store: store, transcripts: filepath.Join(store.Dir(), "transcripts"),
		files: files(filepath.Join(store.Dir(), "index", "v2")), // a new format of rows takes a new name
	}
}

// Query selects sessions. An empty field selects all.
type Query struct {
	// Text is indicators, services, hashes or words, all of which must be found.
	Text, Kind string
	// Status is an Entry's, or Running or Interrupted.
	Status, Label string
	// Outcome is one of [Outcomes], and Approval one of [Approvals].
	Outcome, Approval string
	// Before is a session's whole id. Only those that come after it in a list are found.
	Before string
	// Limit is the most entries. With none, every transcript's size and time are
	// checked too: that is slower, and right even after a power cut.
	Limit int
}

// Find returns the sessions that match, the last started first.
func (x *Index) Find(q Query) ([]Entry, error) {
	m := newMatcher(q)
	v := &view{x: x, match: m.match}
	defer v.close()
	if err := x.refresh(v, effort{audit: q.Limit <= 0}); err != nil {
		return nil, fmt.Errorf("list the sessions: %w", err)
	}
	hits, err := v.hits(q.Before)
	if err != nil {
		return nil, err
	}

	found := []Entry{}
	var reread []reading
	for _, ref := range slices.Backward(hits) {
		r := ref.unsaved
		if r == nil {
			r = ref.span.load(v.file)
		}
		if r == nil || q.Limit > 0 && ref.settled && ref.stamp != x.stat(ref.id) {
			reread = append(reread, x.read(ref.id))
			r = reread[len(reread)-1].row
		}
		e, ok := x.entry(r)
		if !ok || !m.match(r.head()) || q.Status == Running && !e.Running || q.Status == Interrupted && e.Running {
			continue
		}
		e.Matched = m.where(r)
		if found = append(found, e); len(found) == q.Limit {
			break
		}
	}
	if len(reread) > 0 {
		_, _ = x.save(context.Background(), reread) // or they are read again next time
	}
	return found, nil
}

func (x *Index) refresh(v *view, e effort) (err error) {
	x.refreshing.Lock()
	defer x.refreshing.Unlock()
	for range 10 {
		if _, err = v.refresh(e); !errors.Is(err, errReplaced) {
			break
		}
	}
	if errors.Is(err, fs.ErrNotExist) { // nothing has been investigated yet
		v.close()
		return nil
	}
	return err
}

// hits returns the rows that matched and precede a session, oldest first.
func (v *view) hits(before string) ([]*ref, error) {
	order := func(a, b *ref) int {
		if a.started != b.started {
			return cmp.Compare(a.started, b.started)
		}
		return bytes.Compare(a.id[:], b.id[:])
	}
	var bound *ref
	if before != "" {
		session, ok := parseID(before)
		if !ok {
			return nil, &sessions.NotFoundError{ID: before}
		}
		bound = &ref{id: session, started: madeAt(session)}
		if i := v.find(session); i >= 0 && v.refs[i].present {
			bound = &v.refs[i]
		}
	}
	var hits []*ref
	for i := range v.refs {
		if ref := &v.refs[i]; ref.hit && (bound == nil || order(ref, bound) < 0) {
			hits = append(hits, ref)
		}
	}
	slices.SortFunc(hits, order)
	return hits, nil
}

// entry reports false for the row of no session.
func (x *Index) entry(r row) (Entry, bool) {
	var d Entry
	if json.Unmarshal(r.details(), &d) != nil {
		return Entry{}, false
	}
	d.Approval = approvalAt(r.head().approval, time.Now())
	d.ApprovalPending = d.Approval == Pending
	d.Running = d.Status == string(sessions.Incomplete) && x.store.Running(d.Session)
	return d, true
}
