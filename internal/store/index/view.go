package index

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"io/fs"
	"os"
	"slices"

	"github.com/casebook/casebook/sessions"
)

// view is what one pass over the rows keeps of them.
type view struct {
	x     *Index
	match func(head) bool

	file *os.File // nil if there are no rows
	info fs.FileInfo
	// refs has the last row of each session, in the order of their ids.
	refs []ref
	// damaged says that a row or a posting has been lost.
	damaged bool
	keys    int64
}

type ref struct {
	id      id
	present bool // it is a session
	settled bool // only a person would make it change
	hit     bool
	stamp   stamp
	started int64
	span    span
	// unsaved is the row itself, if the file does not have it.
	unsaved row
}

func (v *view) close() {
	if v.file != nil {
		_ = v.file.Close() // it was only read
	}
	*v = view{x: v.x, match: v.match}
}

// update reads the rows that have been added since it was last called.
func (v *view) update() error {
	var file *os.File
	var info fs.FileInfo
	var postings int64
	var err error
	open := func() error {
		if file, err = os.Open(v.x.files.rows()); err == nil {
			info, err = file.Stat()
			postings = v.x.files.postings()
		}
		return nil
	}
	if v.x.locked(context.Background(), open) != nil {
		_ = open() // a store that cannot be written to can still be read
	}
	if err != nil {
		if v.close(); errors.Is(err, fs.ErrNotExist) {
			return nil
		}
		return err
	}

	var from int64
	if v.file != nil && os.SameFile(v.info, info) {
		from = v.info.Size()
		_ = v.file.Close()
	} else {
		v.close()
		v.refs = make([]ref, 0, info.Size()/1000)
	}
	v.file, v.info = file, info
	err = scan(file, from, info.Size(), func(r row, at span) {
		if !r.sound() {
			v.damaged = true
			return
		}
		for range r.keys() {
			v.keys++
		}
		v.refs = append(v.refs, v.refer(r, at))
	})
	v.damaged = v.damaged || v.keys != postings
	v.tidy()
	return err
}

func (v *view) refer(r row, at span) ref {
	h := r.head()
	status := h.status
	return ref{
		id: r.id(), stamp: r.stamp(), started: r.started(), span: at,
		present: len(status) > 0, hit: len(status) > 0 && v.match(h),
		settled: string(status) == string(sessions.Complete) || r.stamp() == stamp{},
	}
}

// overlay lays rows that the file lacks over it.
func (v *view) overlay(rows []row) {
	for _, r := range rows {
		over := v.refer(r, span{offset: 1 << 62})
		over.unsaved = r
		v.refs = append(v.refs, over)
	}
	v.tidy()
}

func (v *view) tidy() {
	slices.SortFunc(v.refs, func(a, b ref) int {
		if order := bytes.Compare(a.id[:], b.id[:]); order != 0 {
			return order
		}
		return cmp.Compare(b.span.offset, a.span.offset)
	})
	v.refs = slices.CompactFunc(v.refs, func(a, b ref) bool { return a.id == b.id })
}

// find returns the place of a session in refs, or -1.
func (v *view) find(session id) int {
	low, high := 0, len(v.refs)
	for low < high { // slices.BinarySearchFunc would copy a ref at each step
		middle := (low + high) / 2
		switch order := bytes.Compare(v.refs[middle].id[:], session[:]); {
		case order == 0:
			return middle
		case order < 0:
			low = middle + 1
		default:
			high = middle
		}
	}
	return -1
}

// bloated reports whether most of a file of some size is rows that no longer count.
func (v *view) bloated() bool {
	var live int64
	for i := range v.refs {
		live += int64(v.refs[i].span.length)
	}
	return v.file != nil && v.info.Size() > 2*live+1<<20
}

// rewrite replaces the files with ones that have only the rows that count, less
// those of the sessions that are gone.
func (v *view) rewrite(gone map[id]bool) error {
	current, next, old := v.x.files, v.x.files+".next", v.x.files+".old"
	discard := func() error { return errors.Join(os.RemoveAll(string(next)), os.RemoveAll(string(old))) }
	return v.x.locked(context.Background(), func() (err error) {
		defer func() { err = errors.Join(err, discard()) }()
		now, err := os.Stat(current.rows())
		if err != nil || !os.SameFile(now, v.info) {
			return errReplaced
		}
		err = errors.Join(discard(), next.prepare(), scan(v.file, v.info.Size(), now.Size(), func(r row, at span) {
			if r.sound() {
				v.refs = append(v.refs, v.refer(r, at))
			}
		}))
		v.tidy()
		for part := range slices.Chunk(v.refs, 4096) {
			var rows []row
			for _, ref := range part {
				if r := ref.span.load(v.file); r != nil && ref.stamp != (stamp{}) && !gone[ref.id] {
					rows = append(rows, r)
				}
			}
			err = cmp.Or(err, next.append(rows))
		}
		if _, whole := current.listing(now.Size()); whole && !v.damaged {
			err = cmp.Or(err, next.setListing(listing{}))
		}
		if v.close(); err == nil {
			err = os.Rename(string(current), string(old))
		}
		if err == nil {
			err = os.Rename(string(next), string(current))
		}
		return err
	})
}
