package bundle_test

import (
	"archive/zip"
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/casebook/casebook/internal/store/bundle"
	"github.com/casebook/casebook/runtime"
	"github.com/casebook/casebook/sessions"
	"github.com/casebook/casebook/transcripts"
)

var (
	noon            = time.Date(2026, 3, 1, 12, 0, 0, 0, time.UTC)
	batch           = sessions.KeyedID("batch", noon)
	child, stranger = sessions.KeyedID("child", noon), sessions.KeyedID("stranger", noon)
	hooks           = sessions.Hooks{Now: func() time.Time { return noon }}
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func newStore(t *testing.T) *sessions.Store {
	return sessions.NewStore(filepath.Join(t.TempDir(), "store"))
}

// interrupted returns a store with a batch that has opened one item, and a session
// of the same instant that is none of its own. Each has two events.
func interrupted(t *testing.T) *sessions.Store {
	store := newStore(t)
	for id, parent := range map[string]string{batch: "", child: batch, stranger: ""} {
		session, err := store.Create(id, transcripts.SessionStarted{Kind: "toy", Steps: []string{"look"}, Input: []byte("{}"), Parent: parent}, hooks)
		must(t, err)
		must(t, session.Append("", transcripts.NoteAdded{ID: "1", By: "operator", Text: "first"}))
		must(t, session.Close())
	}
	return store
}

func export(t *testing.T, store *sessions.Store) []byte {
	t.Helper()
	var b bytes.Buffer
	must(t, bundle.Write(&b, store, batch))
	return b.Bytes()
}

func load(store *sessions.Store, archive []byte) ([]bundle.Imported, error) {
	return bundle.Import(&runtime.Runtime{Store: store}, bytes.NewReader(archive), int64(len(archive)), nil)
}

func pathOf(store *sessions.Store, id string) string {
	return filepath.Join(store.Dir(), "transcripts", id+".jsonl")
}

// wantEmpty looks at the store's parent too, where a name that escaped would land.
func wantEmpty(t *testing.T, store *sessions.Store) {
	t.Helper()
	must(t, filepath.WalkDir(filepath.Dir(store.Dir()), func(path string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			t.Errorf("a refused import left %s", path)
		}
		return err
	}))
}

func TestAnInterruptedBatchTravelsWithItsItem(t *testing.T) {
	from, to := interrupted(t), newStore(t)
	torn, err := os.OpenFile(pathOf(from, child), os.O_APPEND|os.O_WRONLY, 0)
	must(t, err)
	_, err = torn.WriteString(`{"v":1,"seq":3`)
	must(t, errors.Join(err, torn.Close()))
	archive := export(t, from)

	for _, added := range []bool{true, false} {
		got, err := load(to, archive)
		must(t, err)
		if len(got) != 2 || got[0].Session != batch || got[1].Session != child || got[0].Added != added || got[1].Events != 2 || !to.Foreign(child) {
			t.Errorf("imported %+v, want the batch and its item, added: %v", got, added)
		}
	}
	if !slices.Equal(unsigned(t, export(t, to)), unsigned(t, archive)) {
		t.Error("the other store exports another case")
	}
}

func TestADamagedCaseIsNotExported(t *testing.T) {
	store := interrupted(t)
	content, err := os.ReadFile(pathOf(store, child))
	must(t, err)
	must(t, os.WriteFile(pathOf(store, child), bytes.Replace(content, []byte("first"), []byte("worst"), 1), 0o600))
	var b bytes.Buffer
	err = bundle.Write(&b, store, batch)
	if _, damaged := errors.AsType[*transcripts.DamageError](err); !damaged || b.Len() > 0 {
		t.Errorf("got %d bytes and the error %v", b.Len(), err)
	}
}

func TestImportChangesNoSession(t *testing.T) {
	from := interrupted(t)
	early := export(t, from)
	ahead, behind, forked := newStore(t), newStore(t), newStore(t)
	for _, store := range []*sessions.Store{ahead, behind, forked} {
		_, err := load(store, early)
		must(t, err)
	}
	must(t, from.PostNote(child, "sender", "second"))
	must(t, forked.PostNote(child, "receiver", "another second"))
	late := export(t, from)
	must(t, ahead.PostNote(child, "receiver", "second"))

	for name, c := range map[string]struct {
		store   *sessions.Store
		archive []byte
		want    string
	}{
		"ahead":     {ahead, early, "<nil>"},
		"behind":    {behind, late, "is 1 event behind"},
		"forked":    {forked, late, "a different one"},
		"unrelated": {interrupted(t), early, "a different one"},
	} {
		before := export(t, c.store)
		if _, err := load(c.store, c.archive); !strings.Contains(fmt.Sprint(err), c.want) {
			t.Errorf("%s: got the error %v, want %q", name, err, c.want)
		}
		if !bytes.Equal(export(t, c.store), before) {
			t.Errorf("%s: the store changed", name)
		}
	}
}

type member struct {
	name, content string
	mode          fs.FileMode
}

func unzip(t *testing.T, archive []byte) (members []member) {
	r, err := zip.NewReader(bytes.NewReader(archive), int64(len(archive)))
	must(t, err)
	for _, f := range r.File {
		content, err := fs.ReadFile(r, f.Name)
		must(t, err)
		members = append(members, member{name: f.Name, content: string(content)})
	}
	return members
}

// unsigned returns an archive's members as the first release wrote them.
func unsigned(t *testing.T, archive []byte) []member {
	members := unzip(t, archive)
	members[0].content = regexp.MustCompile(`,\s*"signature": .*`).ReplaceAllString(members[0].content, "")
	return members
}

func rezip(t *testing.T, members []member) []byte {
	var b bytes.Buffer
	w := zip.NewWriter(&b)
	for _, m := range members {
		header := &zip.FileHeader{Name: m.name}
		header.SetMode(m.mode | 0o600)
		f, err := w.CreateHeader(header)
		must(t, err)
		_, err = io.WriteString(f, m.content)
		must(t, err)
	}
	must(t, w.Close())
	return b.Bytes()
}

func TestImportRefuses(t *testing.T) {
	from := interrupted(t)
	archive := export(t, from)
	sound := unsigned(t, archive)
	manifest, parent, item := sound[0], sound[1], sound[2]
	edit := func(m member, old, replacement string) member {
		m.content = strings.Replace(m.content, old, replacement, 1)
		return m
	}
	pack := func(members ...member) []byte { return rezip(t, members) }
	with := func(m member) []byte { return rezip(t, append(slices.Clone(sound), m)) }

	var other, bomb bytes.Buffer
	must(t, bundle.Write(&other, from, stranger))
	outsider := unzip(t, other.Bytes())
	_, listing, _ := strings.Cut(outsider[0].content, "[")
	listing, _, _ = strings.Cut(listing, "]")
	w := zip.NewWriter(&bomb)
	_, err := w.CreateRaw(&zip.FileHeader{Name: item.name, UncompressedSize64: 5 << 30})
	must(t, errors.Join(err, w.Close()))

	for _, c := range []struct {
		archive []byte
		want    string
	}{
		{nil, "not a casebook archive"},
		{archive[:len(archive)-30], "only the start of one"},
		{bytes.Replace(pack(sound...), []byte("first"), []byte("worst"), 1), "checksum error"},
		{bomb.Bytes(), "limit of 4 GiB"},
		{pack(parent, item), "it has no manifest.json"},
		{pack(edit(manifest, "{", ""), parent, item), "manifest is damaged"},
		{pack(edit(manifest, `archive": 1`, `archive": 2`), parent, item), "a newer casebook"},
		{pack(edit(manifest, child, "../../escaped"), parent, member{name: "transcripts/../../escaped.jsonl"}), "no session's id"},
		{pack(edit(manifest, child, batch), parent), "lists session " + batch + " twice"},
		{pack(edit(manifest, "]", ","+listing+"]"), parent, item, outsider[1]), "no part of the case"},
		{pack(manifest, parent), "it lacks " + item.name},
		{pack(manifest, parent, edit(item, "first", "worst")), "damaged at line 2"},
		{pack(manifest, parent, member{name: item.name, content: strings.SplitAfter(item.content, "\n")[0]}), "cut short"},
		{pack(manifest, parent, member{name: item.name, content: item.content + "{"}), "cut short or changed"},
		{pack(manifest, parent, member{name: item.name, content: parent.content}), "it is the transcript of session " + batch},
		{pack(manifest, parent, member{name: item.name, content: "elsewhere", mode: fs.ModeSymlink}), "no file of the case"},
		{with(item), "twice"},
		{with(member{name: "../escaped"}), `"../escaped", which is no file of the case`},
		{with(member{name: `..\escaped`}), "no file of the case"},
		{with(member{name: "checkpoints/" + batch + ".json"}), "no file of the case"},
	} {
		store := newStore(t)
		if _, err := load(store, c.archive); !strings.Contains(fmt.Sprint(err), c.want) {
			t.Errorf("got the error %v, want %q", err, c.want)
		}
		wantEmpty(t, store)
	}

	_, err = load(newStore(t), pack(member{name: "transcripts/", mode: fs.ModeDir}, item, parent, manifest))
	if err != nil {
		t.Errorf("an archive that was unpacked and packed again: %v", err)
	}
}
