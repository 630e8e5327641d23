package bundle

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/mod/sumdb/note"

	"github.com/casebook/casebook/internal/base/text"
	"github.com/casebook/casebook/sessions"
	"github.com/casebook/casebook/transcripts"
)

// Signers are the public keys that a receiver accepts, each with the name that the
// receiver gave it, if any. Nil accepts any archive, signed or not.
type Signers map[string]string

// ReadSigners reads one public key to a line, each followed by an optional name.
// A line that begins with # is a comment.
func ReadSigners(r io.Reader) (Signers, error) {
	signers := Signers{}
	lines := bufio.NewScanner(text.NewReader(r))
	for n := 1; lines.Scan(); n++ {
		for line := range strings.SplitSeq(lines.Text(), "\r") { // a carriage return alone ends a line too
			fields := strings.Fields(line)
			if len(fields) == 0 || strings.HasPrefix(fields[0], "#") {
				continue
			}
			if _, err := note.NewVerifier(fields[0]); err != nil { // the line is not quoted: it may be a private key
				return nil, fmt.Errorf("line %d does not begin with a public key, as casebook export prints it", n)
			}
			signers[fields[0]] = strings.Join(fields[1:], " ")
		}
	}
	if lines.Err() == nil && len(signers) == 0 {
		return nil, errors.New("it lists no key")
	}
	return signers, lines.Err()
}

// Admit refuses a signer that is not listed. An empty one is none.
func (s Signers) Admit(signer string) error {
	switch _, listed := s[signer]; {
	case s == nil || listed:
		return nil
	case signer == "":
		return errors.New("it is unsigned, and a listed signer is required")
	}
	return fmt.Errorf("it is signed by %s, which is not a listed key", text.Clip(signer, 200))
}

var errSignature = errors.New("its signature does not match, so it was changed after it was signed")

// open checks a signed statement against the key that it names.
func open(signed string) (signer string, entries []entry, _ error) {
	lines := strings.SplitN(signed, "\n", 3)
	if len(lines) < 3 {
		return "", nil, errSignature
	}
	verifier, err := note.NewVerifier(lines[1])
	if err != nil {
		return "", nil, errSignature
	}
	opened, err := note.Open([]byte(signed), note.VerifierList(verifier))
	if err != nil {
		return "", nil, errSignature
	}
	for line := range strings.Lines(opened.Text) {
		var e entry
		if _, err := fmt.Sscan(line, &e.Session, &e.Events, &e.Head); err == nil {
			entries = append(entries, e)
		}
	}
	if opened.Text != statement(lines[1], entries) {
		return "", nil, errSignature
	}
	return lines[1], entries, nil
}

// signer returns "" for an archive that is not signed.
func (m manifest) signer() (string, error) {
	if m.Signature == "" {
		return "", nil
	}
	signer, signed, err := open(m.Signature)
	if err == nil && !slices.Equal(signed, m.Sessions) {
		err = errSignature
	}
	return signer, err
}

// signaturePath is where an import keeps the signature of a case's archive.
func signaturePath(store *sessions.Store, id string) string {
	return filepath.Join(store.Dir(), "signatures", id)
}

// Signature says who vouched for a session, and for how many of its events.
type Signature struct {
	Signer string
	Events int
}

// SignatureOf checks the signature with which a session was imported against its
// transcript as it is now. It is zero if the session came with none.
func SignatureOf(store *sessions.Store, id string) (Signature, error) {
	signed, err := signedWith(store, id)
	if signed == "" {
		return Signature{}, err
	}
	signer, entries, err := open(signed)
	if err != nil {
		return Signature{}, fmt.Errorf("session %s: %w", id, err)
	}
	i := slices.IndexFunc(entries, func(e entry) bool { return e.Session == id })
	if i < 0 { // it was opened here, after the import
		return Signature{}, nil
	}
	var intact bool
	_, err = store.Scan(id, func(_ *sessions.SessionArtifactContext, event transcripts.Event, _ transcripts.Data) error {
		intact = intact || event.Seq == entries[i].Events && event.Hash == entries[i].Head
		return nil
	})
	if err == nil && !intact {
		err = fmt.Errorf("session %s: %w", id, errSignature)
	}
	return Signature{Signer: signer, Events: entries[i].Events}, err
}

// signedWith returns the signature kept for a session, or for the case that it is part of.
func signedWith(store *sessions.Store, id string) (string, error) {
	if _, err := os.Stat(signaturePath(store, "")); errors.Is(err, fs.ErrNotExist) {
		return "", nil
	}
	for seen := map[string]bool{}; !seen[id]; {
		seen[id] = true
		state, err := store.Read(id) // which also proves that id is one
		if _, absent := errors.AsType[*sessions.NotFoundError](err); absent {
			break
		} else if err != nil {
			return "", fmt.Errorf("look for a signature: %w", err)
		}
		if signed, err := os.ReadFile(signaturePath(store, id)); !errors.Is(err, fs.ErrNotExist) {
			return string(signed), err
		}
		id = state.Start.Parent
	}
	return "", nil
}
