package bundle

import (
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"golang.org/x/mod/sumdb/note"

	"github.com/casebook/casebook/internal/store/disk"
	"github.com/casebook/casebook/sessions"
)

// keyFile has two lines in the format of package note: the private key, and the public one.
const keyFile = "signing-key"

// statementTitle is the first line of what is signed. The second is the signer's
// public key, and each of the rest is a session's id, number of events and head.
const statementTitle = "casebook archive"

// key is a store's Ed25519 key.
type key struct {
	note.Signer
	public string
}

// keyOf makes the key on first use.
func keyOf(store *sessions.Store) (key, error) {
	path := filepath.Join(store.Dir(), keyFile)
	content, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		if err = makeKey(path); err == nil {
			content, err = os.ReadFile(path)
		}
	}
	if err != nil {
		return key{}, fmt.Errorf("the store's signing key: %w", err)
	}
	if lines := strings.Fields(string(content)); len(lines) == 2 {
		signer, err := note.NewSigner(lines[0])
		verifier, failed := note.NewVerifier(lines[1])
		if err == nil && failed == nil && signer.KeyHash() == verifier.KeyHash() {
			return key{signer, lines[1]}, nil
		}
	}
	return key{}, fmt.Errorf("%s is damaged: restore it, or delete it to get a new key", path)
}

// makeKey keeps the first key if two processes make one at once, since a link fails
// where a rename would replace.
func makeKey(path string) error {
	private, public, err := note.GenerateKey(rand.Reader, "casebook")
	if err != nil {
		return err
	}
	draft := path + "." + rand.Text()
	defer os.Remove(draft)
	if err := disk.Keep(disk.OS{}, draft, strings.NewReader(private+"\n"+public+"\n")); err != nil {
		return err
	}
	if err := os.Link(draft, path); err != nil && !errors.Is(err, fs.ErrExist) {
		return err
	}
	return disk.OS{}.SyncDir(filepath.Dir(path))
}

// PublicKey returns the key by which receivers know the archives of this store.
func PublicKey(store *sessions.Store) (string, error) {
	k, err := keyOf(store)
	return k.public, err
}

func (k key) sign(entries []entry) (string, error) {
	signed, err := note.Sign(&note.Note{Text: statement(k.public, entries)}, k.Signer)
	return string(signed), err
}

func statement(signer string, entries []entry) string {
	var b strings.Builder
	fmt.Fprintf(&b, "%s\n%s\n", statementTitle, signer)
	for _, e := range entries {
		fmt.Fprintf(&b, "%s %d %s\n", e.Session, e.Events, e.Head)
	}
	return b.String()
}
