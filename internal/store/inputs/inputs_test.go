package inputs_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/casebook/casebook/internal/store/inputs"
	"github.com/casebook/casebook/sessions/artifacts"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// folder makes a folder of files, each of which holds its own name.
func folder(t *testing.T, names ...string) string {
	t.Helper()
	dir := t.TempDir()
	for _, name := range names {
		path := filepath.Join(dir, name)
		must(t, errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, []byte(name), 0o600)))
	}
	return dir
}

func pin(t *testing.T, choose func(string) inputs.Folder, paths ...string) (files []artifacts.File, names []string) {
	t.Helper()
	files, err := inputs.Pin(t.Context(), paths, choose)
	must(t, err)
	for _, file := range files {
		names = append(names, file.Name)
	}
	return files, names
}

func TestPinListsEachFileOnceUnderItsOwnName(t *testing.T) {
	dir := folder(t, "a/x.log", "a/deep/y.log", "a/.hidden", "a/.git/HEAD", "b/x.log", "b/.named")
	at := func(name string) string { return filepath.Join(dir, name) }
	_, got := pin(t, nil, at("a"), at("b"), at("a/x.log"), at("b/.named"))
	if want := []string{"deep/y.log", "a/x.log", "b/x.log", ".named"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
	_, got = pin(t, func(string) inputs.Folder { return inputs.Both }, at("a"))
	if want := []string{"a", "x.log"}; !slices.Equal(got, want) {
		t.Errorf("as an input of its own: got %q, want %q", got, want)
	}
}

func TestPinRefusals(t *testing.T) {
	var many []string
	for i := range inputs.MaxFiles + 1 {
		many = append(many, strconv.Itoa(i))
	}
	for path, want := range map[string]string{"absent.log": "cannot read absent.log", folder(t, many...): "files to read; name narrower folders"} {
		if _, err := inputs.Pin(t.Context(), []string{path}, nil); !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
	interrupted, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := inputs.Pin(interrupted, []string{folder(t, "a")}, nil); !errors.Is(err, context.Canceled) {
		t.Errorf("interrupted, it gave %v", err)
	}
}

func TestOpenGivesOnlyWhatWasPinned(t *testing.T) {
	files, _ := pin(t, nil, folder(t, "abc"))
	read := func(asItIs bool) (string, error) {
		opened, err := inputs.Open(t.Context(), files[0], asItIs)
		if err != nil {
			return "", err
		}
		defer opened.Close()
		content, err := io.ReadAll(opened)
		return string(content), err
	}
	for now, want := range map[string]error{"abc": nil, "abc and more": nil, "abd": inputs.ErrChanged, "ab": inputs.ErrChanged} {
		must(t, os.WriteFile(files[0].Path, []byte(now), 0o600))
		if got, err := read(false); !errors.Is(err, want) || err == nil && got != "abc" {
			t.Errorf("holding %q, it gave %q, %v", now, got, err)
		}
		if got, err := read(true); err != nil || got != now {
			t.Errorf("holding %q, as it is, it gave %q, %v", now, got, err)
		}
	}
	must(t, os.Remove(files[0].Path))
	if _, err := read(false); !errors.Is(err, fs.ErrNotExist) || strings.Contains(err.Error(), "abc") {
		t.Errorf("gone, it gave %v, which must not repeat the name", err)
	}
}

func TestFingerprintFollowsContentAlone(t *testing.T) {
	of := func(dir string) string {
		sum, err := inputs.Fingerprint(t.Context(), []string{dir})
		must(t, err)
		return sum
	}
	if one := of(folder(t, "a")); one != of(folder(t, "a", ".git/HEAD")) || one == of(folder(t, "a", "b")) {
		t.Error("it must ignore the folder's name and .git, and see an added file")
	}
}
