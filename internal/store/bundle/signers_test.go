package bundle_test

import (
	"crypto/rand"
	"maps"
	"strings"
	"testing"

	"golang.org/x/mod/sumdb/note"

	"github.com/casebook/casebook/internal/store/bundle"
)

func TestSignersWithAnyLineEnding(t *testing.T) {
	want, lines := bundle.Signers{}, []string{"# our team"}
	for _, name := range []string{"Ann Example", "Bob"} {
		_, key, err := note.GenerateKey(rand.Reader, "casebook")
		if err != nil {
			t.Fatal(err)
		}
		want[key], lines = name, append(lines, key+" "+name)
	}
	for _, ending := range []string{"\n", "\r\n", "\r"} {
		if got, err := bundle.ReadSigners(strings.NewReader(strings.Join(lines, ending))); err != nil || !maps.Equal(got, want) {
			t.Errorf("%q: got %v, %v", ending, got, err)
		}
	}
}
