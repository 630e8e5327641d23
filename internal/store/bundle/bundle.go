// Package bundle carries a case from one store to another as a zip archive.
//
// An archive holds manifest.json and transcripts/<id>.jsonl for the case and for
// each session that it opened. All else is computed from those. Inputs that a
// transcript only names, such as samples and big logs, stay behind. The manifest
// is signed with the store's key.
package bundle

import (
	"archive/zip"
	"bufio"
	"encoding/json"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/casebook/casebook/sessions"
)

// How an archive is offered as a download.
const (
	MediaType = "application/zip"
	Extension = ".casebook.zip"
)

const (
	manifestName = "manifest.json"
	version      = 1
)

type manifest struct {
	Version int `json:"casebook_archive"`
	// Sessions lists the case first, and each other session after its parent.
	Sessions []entry `json:"sessions"`
	// Signature is a signed note that repeats Sessions. The first release wrote none.
	Signature string `json:"signature,omitempty"`
}

// entry pins a transcript's end, whose loss its own chain cannot show.
type entry struct {
	Session string `json:"session"`
	Events  int    `json:"events"`
	Head    string `json:"head"`

	updated time.Time
}

func (e entry) name() string { return "transcripts/" + e.Session + ".jsonl" }

// Write writes the archive of the session with that whole id, as far as it has
// come. The same transcripts and key give the same bytes. If one is missing or damaged,
// Write fails before it has written anything.
func Write(w io.Writer, store *sessions.Store, id string) error {
	entries, err := gather(store, id)
	if err != nil {
		return err
	}
	k, err := keyOf(store)
	if err != nil {
		return err
	}
	signature, err := k.sign(entries)
	if err != nil {
		return fmt.Errorf("sign the archive: %w", err)
	}
	listed, err := json.MarshalIndent(manifest{Version: version, Sessions: entries, Signature: signature}, "", "  ")
	if err != nil {
		return err
	}
	archive := zip.NewWriter(w)
	member, err := create(archive, manifestName, entries[0].updated)
	if err == nil {
		_, err = member.Write(append(listed, '\n'))
	}
	for i := 0; i < len(entries) && err == nil; i++ {
		err = add(archive, store, entries[i])
	}
	if err == nil {
		err = archive.Close()
	}
	if err != nil {
		return fmt.Errorf("write the archive: %w", err)
	}
	return nil
}

// gather checks a session and all that descend from it.
func gather(store *sessions.Store, root string) ([]entry, error) {
	var entries []entry
	for queue, seen := []string{root}, map[string]bool{}; len(queue) > 0; queue = queue[1:] {
		id := queue[0]
		if seen[id] {
			continue
		}
		seen[id] = true
		found, err := store.Inspect(id, nil)
		if err == nil && found.Lost > 0 {
			err = sessions.LostError(found.State, found.Lost)
		}
		if err != nil && id != root {
			err = fmt.Errorf("a session that the case opened: %w", err)
		}
		if err != nil {
			return nil, err
		}
		opened, err := children(store, found.State)
		if err != nil {
			return nil, err
		}
		queue = append(queue, opened...)
		entries = append(entries, entry{Session: id, Events: found.State.Seq, Head: found.State.Head, updated: found.State.Updated})
	}
	return entries, nil
}

// items lists the sessions that a handoff names: a batch's items, and child cases.
func items(state *sessions.SessionArtifactContext) (ids []string) {
	report := state.Report()
	for _, item := range slices.Concat(report.Items, report.Children) {
		if item.Session != "" {
			ids = append(ids, item.Session)
		}
	}
	return ids
}

// children adds to the items those that failed or are under way, which the parent's
// handoff does not name. Their ids begin with the time at which it began.
func children(store *sessions.Store, parent *sessions.SessionArtifactContext) ([]string, error) {
	if report := parent.Report(); parent.Status == sessions.Complete && len(report.Items)+len(report.Children) == 0 {
		return nil, nil
	}
	all, err := store.IDs()
	if err != nil {
		return nil, err
	}
	const timeDigits = 10
	ids, begun := items(parent), sessions.KeyedID("", parent.Started)[:timeDigits]
	slices.Sort(ids)
	named := len(ids)
	for _, id := range all {
		if _, known := slices.BinarySearch(ids[:named], id); known || !strings.HasPrefix(id, begun) {
			continue
		}
		state, err := store.Read(id)
		if err != nil {
			return nil, err
		}
		if state.Start.Parent == parent.ID {
			ids = append(ids, id)
		}
	}
	return ids, nil
}

func create(archive *zip.Writer, name string, modified time.Time) (io.Writer, error) {
	header := &zip.FileHeader{Name: name, Method: zip.Deflate, Modified: modified.UTC()}
	header.SetMode(0o600)
	return archive.CreateHeader(header)
}

// add copies the events that were checked, and none that a writer has added since.
func add(archive *zip.Writer, store *sessions.Store, e entry) error {
	member, err := create(archive, e.name(), e.updated)
	if err != nil {
		return err
	}
	f, err := store.Transcript(e.Session)
	if err != nil {
		return err
	}
	defer f.Close()
	lines := bufio.NewReader(f)
	for range e.Events {
		line, err := lines.ReadBytes('\n')
		if err == nil {
			_, err = member.Write(line)
		}
		if err != nil {
			return err
		}
	}
	return nil
}
