package index

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"io/fs"
	"os"
	"slices"
	"time"

	"github.com/casebook/casebook/internal/store/index/mark"
)

// These bound what one call of Seen costs.
const (
	readsPerCall    = 64
	postingsPerKey  = 64
	patienceForLock = 250 * time.Millisecond
)

// Match is a session that names some of the values that were asked after.
type Match struct {
	Entry
	Values []string
	// Triggers counts those that it had when it was closed.
	Triggers int
}

// Seen returns, the last started first, the sessions that have one of the values as
// an indicator, a hash or a service: up to each for every value, and never self.
//
// Its cost does not follow the size of the store, so it does not rebuild a big
// index, as Find does. whole is false while some sessions are not in it.
func (x *Index) Seen(ctx context.Context, self string, values []string, each int) (seen []Match, whole bool, err error) {
	if whole, err = x.catchUp(ctx, self); err != nil {
		return nil, false, err
	}
	rows, err := os.Open(x.files.rows())
	if errors.Is(err, fs.ErrNotExist) { // there is no other session, or the index was just deleted
		return nil, whole, nil
	}
	if err != nil {
		return nil, false, err
	}
	defer rows.Close()

	s := sighter{x: x, rows: rows, self: self, loaded: map[span]row{}}
	for _, value := range values {
		found, err := s.rowsWith(keyOf(value), each)
		if err != nil {
			return nil, false, err
		}
		for _, r := range found {
			session := r.id().String()
			if i := slices.IndexFunc(seen, func(s Match) bool { return s.Session == session }); i >= 0 {
				seen[i].Values = append(seen[i].Values, value)
			} else if e, ok := x.entry(r); ok {
				seen = append(seen, Match{Entry: e, Values: []string{value}, Triggers: len(bytes.Fields(r.head().triggers))})
			}
		}
	}
	slices.SortFunc(seen, func(a, b Match) int {
		return cmp.Or(b.Started.Compare(a.Started), cmp.Compare(b.Session, a.Session))
	})
	return seen, whole, nil
}

// sighter loads no row twice, since one session often has many of the keys.
type sighter struct {
	x      *Index
	rows   *os.File
	self   string
	loaded map[span]row
}

func (s sighter) rowsWith(key string, limit int) (found []row, err error) {
	followed := 0
	err = s.x.files.follow(key, func(at span) bool {
		r, ok := s.loaded[at]
		if !ok {
			r = s.current(at)
			s.loaded[at] = r
		}
		if r != nil && r.hasKey(key) && !slices.ContainsFunc(found, func(other row) bool { return other.id() == r.id() }) {
			found = append(found, r)
		}
		followed++
		return len(found) < limit && followed < postingsPerKey
	})
	return found, err
}

// current returns the row at a place, read again if its session has gone on since.
func (s sighter) current(at span) row {
	r := at.load(s.rows)
	switch {
	case r == nil || r.id().String() == s.self:
		return nil
	case r.stamp().size != s.x.stat(r.id()).size:
		return s.x.read(r.id()).row
	}
	return r
}

// catchUp takes in the sessions whose writers are done, but for those that another
// call is taking in. It waits for no other call to read a transcript.
func (x *Index) catchUp(ctx context.Context, self string) (whole bool, err error) {
	if info, err := os.Stat(x.files.rows()); err == nil {
		_, whole = x.files.listing(info.Size())
	}
	if !whole {
		return x.build(self)
	}
	marks, err := mark.List(x.store.Dir(), mark.Closed, 4*readsPerCall)
	var mine []mark.Mark
	var stale []id
	for _, m := range marks {
		session, ok := parseID(m.Session())
		if whole = len(mine) < readsPerCall; !whole {
			break
		}
		if m.Session() == self {
			continue
		}
		if _, taken := x.claimed.LoadOrStore(m, nil); taken {
			continue
		}
		defer x.claimed.Delete(m)
		if mine = append(mine, m); ok && !slices.Contains(stale, session) {
			stale = append(stale, session)
		}
	}
	if len(mine) == 0 {
		return whole, err
	}
	slices.SortFunc(stale, func(a, b id) int { return slices.Compare(a[:], b[:]) })
	readings := x.readAll(stale)
	ctx, cancel := context.WithTimeout(ctx, patienceForLock)
	defer cancel()
	if _, fault := x.save(ctx, readings); fault != nil {
		return false, err
	}
	x.remove(mine)
	return whole, err
}

// build does one call's share of making the index.
func (x *Index) build(self string) (whole bool, err error) {
	if !x.refreshing.TryLock() {
		return false, nil
	}
	defer x.refreshing.Unlock()
	v := &view{x: x, match: func(head) bool { return false }}
	defer v.close()
	if whole, err = v.refresh(effort{budget: readsPerCall, asker: self}); errors.Is(err, errReplaced) {
		return false, nil
	}
	return whole, err
}
