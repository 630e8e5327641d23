package index

import (
	"context"
	"errors"
	"path/filepath"
	"slices"
	"strings"

	"github.com/casebook/casebook/internal/store/disk"
	"github.com/casebook/casebook/internal/store/index/mark"
)

// Forget removes every byte that the index holds of sessions whose transcripts
// have been deleted. Without it, their rows only stop counting.
func (x *Index) Forget(sessions ...string) error {
	gone := map[id]bool{}
	for _, name := range sessions {
		if session, ok := parseID(name); ok && x.stat(session) == (stamp{}) {
			gone[session] = true
		}
	}
	marks, err := x.marks()
	if err != nil {
		return err
	}
	x.remove(slices.DeleteFunc(marks, func(m mark.Mark) bool {
		session, _ := parseID(m.Session())
		return !gone[session]
	}))

	v := &view{x: x, match: func(head) bool { return false }}
	defer v.close()
	for range 10 {
		if err = v.update(); err == nil && v.file != nil {
			err = v.rewrite(gone)
		}
		if !errors.Is(err, errReplaced) {
			break
		}
	}
	if err != nil {
		return err
	}
	return x.locked(context.Background(), x.files.dropOthers)
}

// dropOthers removes the rows of earlier formats, and what a rewrite that was killed left.
func (f files) dropOthers() error {
	return disk.RemoveFrom(disk.OS{}, filepath.Dir(string(f)), func(name string) bool {
		return strings.HasPrefix(name, "v") && name != filepath.Base(string(f))
	})
}
