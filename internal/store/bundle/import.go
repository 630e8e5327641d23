package bundle

import (
	"archive/zip"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/oklog/ulid/v2"

	"github.com/casebook/casebook/internal/base/text"
	"github.com/casebook/casebook/internal/store/disk"
	"github.com/casebook/casebook/runtime"
	"github.com/casebook/casebook/sessions"
	"github.com/casebook/casebook/transcripts"
)

// The most that an archive may unpack to.
const (
	maxManifest = 32 << 20
	maxTotal    = 4 << 30
)

// ErrConflict refuses an archive that would change a session in the store.
var ErrConflict = errors.New("an import never overwrites a session")

// Imported is a session of an archive, as the store now holds it.
type Imported struct {
	Session string `json:"session"`
	Events  int    `json:"events"`
	Head    string `json:"head"`
	// Added is false if the store already held all of its events.
	Added bool `json:"added"`
	// Signer is the public key that signed the archive, or empty if none did.
	Signer string `json:"signer"`
}

// Import adds the sessions of an archive to rt's store, and lists them, the case
// first. It adds none unless each passes [runtime.Runtime.Audit] and none
// conflicts, and signers admits the archive's. Each is marked as foreign. An import that was interrupted can be repeated.
func Import(rt *runtime.Runtime, r io.ReaderAt, size int64, signers Signers) ([]Imported, error) {
	archive, err := zip.NewReader(r, size)
	if err != nil && !errors.Is(err, zip.ErrInsecurePath) { // contents names such a member
		return nil, fmt.Errorf("it is not a casebook archive, or only the start of one: %w", err)
	}
	m, members, err := contents(archive)
	if err != nil {
		return nil, err
	}
	entries := m.Sessions
	signer, err := m.signer()
	if err = cmp.Or(err, signers.Admit(signer)); err != nil {
		return nil, err
	}
	if err := disk.MkdirAll(disk.OS{}, rt.Store.Dir()); err != nil {
		return nil, err
	}
	dir, err := os.MkdirTemp(rt.Store.Dir(), "import-")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(dir)

	staged := &runtime.Runtime{Store: sessions.NewStore(dir), Investigations: rt.Investigations}
	imported, checked := make([]Imported, len(entries)), map[string]bool{}
	for i, e := range entries {
		if err := unpack(members[e.name()], e.path(staged.Store)); err != nil {
			return nil, fmt.Errorf("unpack %s: %w", e.name(), err)
		}
		state, err := audit(staged, e)
		if err != nil {
			return nil, err
		}
		if i > 0 && !checked[state.Start.Parent] {
			return nil, fmt.Errorf("session %s is no part of the case %s", e.Session, entries[0].Session)
		}
		for _, item := range items(state) {
			if members[entry{Session: item}.name()] == nil {
				return nil, fmt.Errorf("it lacks session %s, which the case opened", text.Clip(item, 40))
			}
		}
		if imported[i], err = compare(rt.Store, staged.Store, e); err != nil {
			return nil, err
		}
		imported[i].Signer, checked[e.Session] = signer, true
	}
	if err := install(rt.Store, staged.Store, imported, m.Signature); err != nil {
		return nil, fmt.Errorf("add the sessions to the store: %w", err)
	}
	return imported, nil
}

func (e entry) path(store *sessions.Store) string {
	return filepath.Join(store.Dir(), filepath.FromSlash(e.name()))
}

// contents holds the members against the manifest. No member's name ever becomes
// a path: that is made from a session's id.
func contents(archive *zip.Reader) (*manifest, map[string]*zip.File, error) {
	members, room := map[string]*zip.File{}, uint64(maxTotal)
	for _, f := range archive.File {
		if members[f.Name] != nil {
			return nil, nil, fmt.Errorf("it holds %q twice", text.Clip(f.Name, 80))
		}
		if f.UncompressedSize64 > room { // and reading fails past the declared size
			return nil, nil, errors.New("it unpacks to more than the limit of 4 GiB")
		}
		members[f.Name], room = f, room-f.UncompressedSize64
	}
	m, err := readManifest(members[manifestName])
	if err != nil {
		return nil, nil, err
	}
	expected := map[string]bool{manifestName: true}
	for _, e := range m.Sessions {
		switch id, err := ulid.ParseStrict(e.Session); {
		case err != nil || id.String() != e.Session:
			return nil, nil, fmt.Errorf("its manifest lists %q, which is no session's id", text.Clip(e.Session, 80))
		case expected[e.name()]:
			return nil, nil, fmt.Errorf("its manifest lists session %s twice", e.Session)
		case members[e.name()] == nil:
			return nil, nil, fmt.Errorf("it lacks %s", e.name())
		}
		expected[e.name()] = true
	}
	for _, f := range archive.File {
		if f.Name != "transcripts/" && (!expected[f.Name] || !f.Mode().IsRegular()) {
			return nil, nil, fmt.Errorf("it holds %q, which is no file of the case", text.Clip(f.Name, 80))
		}
	}
	return m, members, nil
}

func readManifest(member *zip.File) (*manifest, error) {
	switch {
	case member == nil:
		return nil, errors.New("it is not a casebook archive: it has no " + manifestName)
	case member.UncompressedSize64 > maxManifest:
		return nil, errors.New("its manifest is larger than the limit of 32 MiB")
	}
	var m manifest
	var content []byte
	r, err := member.Open()
	if err == nil {
		defer r.Close()
		content, err = io.ReadAll(r)
	}
	if err == nil {
		err = json.Unmarshal(content, &m)
	}
	switch {
	case m.Version > version:
		return nil, transcripts.ErrNewer
	case err != nil:
		return nil, fmt.Errorf("its manifest is damaged: %w", err)
	case m.Version < 1 || len(m.Sessions) == 0:
		return nil, errors.New("it is not a casebook archive: its manifest lists none")
	}
	return &m, nil
}

func unpack(member *zip.File, path string) error {
	r, err := member.Open()
	if err != nil {
		return err
	}
	defer r.Close()
	return disk.Keep(disk.OS{}, path, r)
}

func audit(staged *runtime.Runtime, e entry) (*sessions.SessionArtifactContext, error) {
	found, err := staged.Audit(e.Session, "")
	if err == nil && (found.State.Seq != e.Events || found.State.Head != e.Head || len(found.Torn) > 0) {
		err = fmt.Errorf("session %s does not end as the manifest says, so it was cut short or changed", e.Session)
	}
	return found.State, err
}

// compare decides whether a session is new to the store. Anyone who has a copy can
// append an approval to it, so a longer copy does not replace a shorter one either.
func compare(store, staged *sessions.Store, e entry) (Imported, error) {
	held, err := store.Read(e.Session)
	if _, absent := errors.AsType[*sessions.NotFoundError](err); absent {
		return Imported{Session: e.Session, Events: e.Events, Head: e.Head, Added: true}, nil
	}
	if err != nil {
		return Imported{}, fmt.Errorf("%w, and the store's copy cannot be read: %w", ErrConflict, err)
	}
	longer, end := store, e.Head
	if held.Seq < e.Events {
		longer, end = staged, held.Head
	}
	var agree bool
	_, err = longer.Scan(e.Session, func(_ *sessions.SessionArtifactContext, event transcripts.Event, _ transcripts.Data) error {
		agree = agree || event.Hash == end
		return nil
	})
	switch {
	case err != nil:
		return Imported{}, err
	case !agree:
		return Imported{}, fmt.Errorf("%w, and the store holds a different one with the id %s", ErrConflict, e.Session)
	case held.Seq < e.Events:
		return Imported{}, fmt.Errorf("%w, and the store's copy of %s is %s behind the archive's", ErrConflict, e.Session, text.Count(e.Events-held.Seq, "event"))
	}
	return Imported{Session: e.Session, Events: held.Seq, Head: held.Head}, nil
}

// install brings a batch in after its items. A link, unlike a rename, fails if the
// name has been taken meanwhile.
func install(store, staged *sessions.Store, imported []Imported, signature string) error {
	if root := imported[0]; root.Added {
		err := os.RemoveAll(signaturePath(store, root.Session)) // an interrupted import may have left another archive's
		if err == nil && signature != "" {
			err = disk.Keep(disk.OS{}, signaturePath(store, root.Session), strings.NewReader(signature))
		}
		if err != nil {
			return err
		}
	}
	folder := filepath.Join(store.Dir(), "transcripts")
	if err := disk.MkdirAll(disk.OS{}, folder); err != nil {
		return err
	}
	for _, session := range slices.Backward(imported) {
		if e := (entry{Session: session.Session}); session.Added {
			if err := store.SetForeign(e.Session, true); err != nil {
				return err
			}
			if err := os.Link(e.path(staged), e.path(store)); err != nil {
				return err
			}
		}
	}
	return disk.OS{}.SyncDir(folder)
}
