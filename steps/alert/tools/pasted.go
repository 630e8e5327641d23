package tools

import (
	"bytes"
	"context"
	"errors"
	"io"
	"strings"
	"unicode/utf8"

	"github.com/casebook/casebook/internal/base/secrets"
	"github.com/casebook/casebook/internal/store/inputs"
	"github.com/casebook/casebook/sessions"
	"github.com/casebook/casebook/sessions/artifacts"
	"github.com/casebook/casebook/steps/alert"
)

const (
	pastedName = "pasted"
	// maxPasted is the most text that a transcript keeps. More is spooled to a blob.
	maxPasted = 256 << 10
)

// paste makes a source of text or a stream. The source holds no credential.
func paste(ctx context.Context, r io.Reader, store *sessions.Store) (alert.Source, error) {
	head, err := io.ReadAll(io.LimitReader(r, maxPasted+1))
	if err != nil {
		return alert.Source{}, err
	}
	if len(head) <= maxPasted && utf8.Valid(head) && !bytes.Contains(head, []byte{0}) {
		source := alert.Source{File: artifacts.File{Name: pastedName}, Text: secrets.MaskLines(string(head))}
		if source.Text != string(head) && store != nil {
			source.Original, err = store.KeepBlob(bytes.NewReader(head))
		}
		return source, err
	}
	if store == nil {
		return alert.Source{}, errors.New("it is too long to keep without a store")
	}
	path, err := store.KeepBlob(io.MultiReader(bytes.NewReader(head), r))
	if err != nil {
		return alert.Source{}, err
	}
	files, err := inputs.Pin(ctx, []string{path}, nil)
	if err != nil {
		return alert.Source{}, err
	}
	files[0].Name = pastedName
	return alert.Source{File: files[0]}, nil
}

// pastedText returns the text as it was pasted, since a rule may match what was
// masked. If the original is gone or has changed, it returns the masked text.
//
// The transcript holds no hash of the original, against which a password could be guessed.
func pastedText(source alert.Source) string {
	if source.Original == "" {
		return source.Text
	}
	f, _, err := inputs.OpenRegular(source.Original)
	if err != nil {
		return source.Text
	}
	defer f.Close()
	var original strings.Builder
	if _, err := io.Copy(&original, io.LimitReader(f, maxPasted)); err != nil || secrets.MaskLines(original.String()) != secrets.MaskLines(source.Text) {
		return source.Text
	}
	return original.String()
}
