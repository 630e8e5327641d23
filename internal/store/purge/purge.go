// Package purge deletes whole cases from a store.
//
// A deletion first records what it will remove in the file deleting.json. A case is
// gone once its own transcript is, and until then it is whole. If the process dies
// after that, the next deletion finds the rest in the record, and finishes it.
package purge

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/gofrs/flock"

	"github.com/casebook/casebook/internal/client/fetch"
	"github.com/casebook/casebook/internal/store/disk"
	"github.com/casebook/casebook/internal/store/groups"
	"github.com/casebook/casebook/internal/store/index"
	"github.com/casebook/casebook/sessions"
)

const recordName = "deleting.json"

// Run deletes what [Prepare] lists, and returns that list. announce, unless nil,
// is given it before anything is removed.
func Run(ctx context.Context, store *sessions.Store, selected Selection, announce func(Plan) error) (Plan, error) {
	if _, err := os.Stat(filepath.Join(store.Dir(), "transcripts")); errors.Is(err, fs.ErrNotExist) {
		return Prepare(store, selected) // there is nothing to delete, so make no store
	}
	unlock, err := lock(ctx, store)
	if err != nil {
		return Plan{}, err
	}
	defer unlock()
	plan, err := Prepare(store, selected)
	if err == nil && announce != nil {
		err = announce(plan)
	}
	if err != nil || len(plan.Cases) == 0 {
		return plan, err
	}
	if err := remove(store, plan); err != nil {
		return plan, fmt.Errorf("the deletion stopped part-way, and is finished by running it again: %w", err)
	}
	plan.Deleted = true
	return plan, nil
}

// lock waits for any other deletion to end.
func lock(ctx context.Context, store *sessions.Store) (unlock func(), err error) {
	folder := filepath.Join(store.Dir(), "locks")
	if err := os.MkdirAll(folder, 0o700); err != nil {
		return nil, err
	}
	held := flock.New(filepath.Join(folder, "delete.lock"), flock.SetPermissions(0o600))
	_, err = held.TryLockContext(ctx, 20*time.Millisecond)
	return func() { _ = held.Close() }, err // the system drops the lock in any case
}

func remove(store *sessions.Store, plan Plan) error {
	fsys, dir := disk.For(store.Dir()), store.Dir()
	var record []remains
	var cases, parts []string
	for _, c := range plan.Cases {
		record = append(record, c.remains)
		cases, parts = append(cases, c.Session), append(parts, c.Parts...)
	}
	content, err := json.Marshal(record)
	if err != nil {
		return err
	}
	ungroup := func() error {
		return groups.Open(dir).UpdateEach(func(g *groups.Group) bool { return g.Delete(cases, time.Now()) })
	}
	for _, step := range []func() error{
		func() error { return disk.Keep(fsys, filepath.Join(dir, recordName), bytes.NewReader(content)) },
		ungroup,
		func() error { return store.Remove(cases...) },
		ungroup, // for a group that joined a case during the first pass
		func() error { return store.Remove(parts...) },
		func() error { return removeBlobs(fsys, dir, plan.Blobs) },
		func() error {
			return disk.RemoveFrom(fsys, filepath.Join(dir, "cache"), func(name string) bool { return plan.Cache && fetch.IsCachedReply(name) })
		},
		func() error { return index.Open(store).Forget(slices.Concat(cases, parts)...) },
		func() error {
			return disk.RemoveFrom(fsys, dir, func(name string) bool { return strings.HasPrefix(name, recordName) })
		},
	} {
		if err := step(); err != nil {
			return err
		}
	}
	return nil
}

func removeBlobs(fsys disk.FS, dir string, blobs []string) error {
	doomed := setOf(blobs)
	for _, folder := range []string{blobFolder, demoFolder} {
		if err := disk.RemoveFrom(fsys, filepath.Join(dir, folder), func(name string) bool { return doomed[folder+"/"+name] }); err != nil {
			return err
		}
	}
	return nil
}

// remains is what a case leaves behind when its own transcript goes.
type remains struct {
	Session string   `json:"session"`
	Parts   []string `json:"parts,omitempty"`
	// Blobs are all that its sessions name, whoever else does.
	Blobs []string `json:"blobs,omitempty"`
	// AskedServices says that it sent something to a service, whose reply may be cached.
	AskedServices bool `json:"asked_services,omitempty"`
}

// unfinished returns the cases that an interrupted deletion has begun to remove.
func unfinished(store *sessions.Store) ([]remains, error) {
	path := filepath.Join(store.Dir(), recordName)
	content, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	var record []remains
	if err == nil {
		err = json.Unmarshal(content, &record)
	}
	if err != nil {
		return nil, fmt.Errorf("read %s, the record of an interrupted deletion: %w", path, err)
	}
	return slices.DeleteFunc(record, func(r remains) bool {
		_, err := os.Lstat(filepath.Join(store.Dir(), "transcripts", r.Session+".jsonl"))
		return !errors.Is(err, fs.ErrNotExist)
	}), nil
}

func setOf(values []string) map[string]bool {
	set := make(map[string]bool, len(values))
	for _, value := range values {
		set[value] = true
	}
	return set
}
