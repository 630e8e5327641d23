package index

import (
	"bytes"
	"context"
	"errors"
	"io"
	"os"
	goruntime "runtime"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/casebook/casebook/internal/store/index/mark"
)

const (
	// perSave is how many transcripts are read between two writes to the index.
	perSave = 1024
	// clockGrain is the coarsest mtime of a file system. A folder that changed
	// more lately may change again and keep its mtime.
	clockGrain = 2 * time.Second
)

// effort says how far a refresh goes.
type effort struct {
	// audit holds every row against its transcript, whatever the marks say.
	audit bool
	// budget, unless 0, is the most transcripts that are read.
	budget int
	// asker is a running session that is not read. Its mark has it read when it ends.
	asker string
}

// refresh brings a view up to date, and the index too if it can be written to.
// It reports false if the budget did not suffice.
func (v *view) refresh(e effort) (done bool, err error) {
	x := v.x
	folder, err := os.Stat(x.transcripts)
	if err != nil {
		return true, err
	}
	mtime, steady := folder.ModTime().UnixNano(), time.Since(folder.ModTime()) > clockGrain
	marks, err := x.marks() // before the rows, since a mark goes only once its row is there
	if err = errors.Join(err, v.update()); err != nil {
		return false, err
	}
	e.audit = e.audit || v.damaged
	if err := v.mend(); err != nil {
		return false, err
	}

	var size int64
	if v.file != nil {
		size = v.info.Size()
	}
	listed, whole := x.files.listing(size)
	relist := e.audit || !whole || v.file == nil || listed.mtime != mtime
	stale := v.changed(e.audit || !whole)
	if relist {
		strays, err := v.strays()
		if err != nil {
			return false, err
		}
		stale = append(stale, strays...)
	}
	marked, marks := v.marked(marks)
	stale = append(stale, marked...)
	slices.SortFunc(stale, func(a, b id) int { return bytes.Compare(a[:], b[:]) })
	stale = slices.DeleteFunc(slices.Compact(stale), func(session id) bool { return string(session[:]) == e.asker })
	if done = e.budget == 0 || len(stale) <= e.budget; !done {
		stale = stale[:e.budget]
	}

	before := v.info
	unsaved, fault := x.take(context.Background(), stale)
	if len(stale) > 0 {
		if err := v.update(); err != nil {
			return false, err
		}
	}
	if fault == nil && v.file == nil && len(stale) > len(unsaved) || before != nil && (v.file == nil || !os.SameFile(before, v.info)) {
		return false, errReplaced
	}
	if fault == nil && done {
		x.remove(marks)
		if !steady || len(unsaved) > 0 {
			mtime = 0
		}
		if relist && (!whole || listed.mtime != mtime) {
			v.vouch(mtime)
		}
	}
	if len(unsaved) > 0 {
		v.overlay(unsaved)
	}
	return done, nil
}

// mend rewrites an index that is damaged, or is mostly rows that later ones replaced.
func (v *view) mend() error {
	if !v.damaged && !v.bloated() {
		return nil
	}
	_ = v.rewrite(nil) // the old files serve, and the next query tries again
	return v.update()
}

// marked lists the sessions that marks say to read again, and the marks that are
// spent once they have been. A running writer keeps its mark.
func (v *view) marked(marks []mark.Mark) (stale []id, spent []mark.Mark) {
	for _, m := range marks {
		session, ok := parseID(m.Session())
		running := m.State == mark.Held && v.x.store.Running(m.Session())
		if i := v.find(session); ok && (!running || i < 0 || v.refs[i].stamp != v.x.stat(session)) {
			stale = append(stale, session)
		}
		if !running {
			spent = append(spent, m)
		}
	}
	return stale, spent
}

// errReplaced says that the index was deleted or rewritten under a refresh.
var errReplaced = errors.New("the index keeps being deleted")

func (x *Index) marks() ([]mark.Mark, error) {
	held, err := mark.List(x.store.Dir(), mark.Held, 0) // first, since a mark moves from here to there
	closed, failed := mark.List(x.store.Dir(), mark.Closed, 0)
	return append(held, closed...), errors.Join(err, failed)
}

func (x *Index) remove(marks []mark.Mark) {
	for _, m := range marks {
		m.Remove()
	}
	if len(marks) > perSave {
		mark.Shrink(x.store.Dir())
	}
}

// changed lists the sessions whose transcripts differ from their rows, among all or
// among those that are not settled. That finds what a lost mark would have told.
func (v *view) changed(all bool) (stale []id) {
	for i := range v.refs {
		if ref := &v.refs[i]; (all || !ref.settled) && (ref.stamp == unsure || ref.stamp != v.x.stat(ref.id)) {
			stale = append(stale, ref.id)
		}
	}
	return stale
}

// strays lists the transcripts that have no row, and the rows that have no transcript.
func (v *view) strays() (stale []id, err error) {
	folder, err := os.Open(v.x.transcripts)
	if err != nil {
		return nil, err
	}
	defer folder.Close()
	there := make([]bool, len(v.refs))
	for err == nil {
		var names []string
		names, err = folder.Readdirnames(1024)
		for _, name := range names {
			name, ok := strings.CutSuffix(name, ".jsonl")
			if !ok || len(name) != len(id{}) {
				continue
			}
			if i := v.find(id([]byte(name))); i >= 0 {
				there[i] = true
			} else if session, ok := parseID(name); ok {
				stale = append(stale, session)
			}
		}
	}
	if !errors.Is(err, io.EOF) {
		return nil, err
	}
	for i := range v.refs {
		if there[i] == (v.refs[i].stamp == stamp{}) {
			stale = append(stale, v.refs[i].id)
		}
	}
	return stale, nil
}

// vouch records that the view's rows are whole, unless they have been replaced.
func (v *view) vouch(mtime int64) {
	_ = v.x.locked(context.Background(), func() error { // without it, the folder is listed again
		if now, err := os.Stat(v.x.files.rows()); err != nil || v.file == nil || !os.SameFile(now, v.info) {
			return err
		}
		return v.x.files.setListing(listing{mtime, v.info.Size()})
	})
}

// take reads transcripts into the index. It returns the rows that it could not save.
func (x *Index) take(ctx context.Context, stale []id) (unsaved []row, fault error) {
	for part := range slices.Chunk(stale, perSave) {
		left, err := x.save(ctx, x.readAll(part))
		unsaved, fault = append(unsaved, left...), errors.Join(fault, err)
	}
	return unsaved, fault
}

func (x *Index) readAll(ids []id) []reading {
	readings := make([]reading, len(ids))
	var next atomic.Int64
	var workers sync.WaitGroup
	for range min(len(ids), goruntime.GOMAXPROCS(0)) {
		workers.Go(func() {
			for i := next.Add(1) - 1; i < int64(len(ids)); i = next.Add(1) - 1 {
				readings[i] = x.read(ids[i])
			}
		})
	}
	workers.Wait()
	return readings
}

// save leaves out a row whose transcript has changed since it was read, which could
// otherwise follow a newer one. Whoever changed it has left a mark.
func (x *Index) save(ctx context.Context, readings []reading) (unsaved []row, err error) {
	err = x.locked(ctx, func() error {
		var rows []row
		for _, r := range readings {
			if r.from == x.stat(r.row.id()) {
				rows = append(rows, r.row)
			} else {
				unsaved = append(unsaved, r.row)
			}
		}
		return x.files.append(rows)
	})
	if err != nil {
		unsaved = nil
		for _, r := range readings {
			unsaved = append(unsaved, r.row)
		}
	}
	return unsaved, err
}
