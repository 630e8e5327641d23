package bundle

import (
	"bytes"
	"errors"

	"github.com/casebook/casebook/internal/base/secrets"
	"github.com/casebook/casebook/sessions"
	"github.com/casebook/casebook/transcripts"
)

// HoldsSecret reports whether the archive of a session would hold a credential.
// An older release recorded pasted text as it came, and masked less. A transcript
// can't be masked afterwards without breaking its chain.
func HoldsSecret(store *sessions.Store, id string) (bool, error) {
	entries, err := gather(store, id)
	found := errors.New("found")
	for i := 0; i < len(entries) && err == nil; i++ {
		_, err = store.Scan(entries[i].Session, func(_ *sessions.SessionArtifactContext, event transcripts.Event, _ transcripts.Data) error {
			masked, err := secrets.MaskJSON(event.Data)
			if err == nil && !bytes.Equal(masked, event.Data) {
				return found
			}
			return err
		})
	}
	if errors.Is(err, found) {
		return true, nil
	}
	return false, err
}
