package desk

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"time"
	"unicode"

	"github.com/casebook/casebook/internal/base/text"
	"github.com/casebook/casebook/internal/store/disk"
	"github.com/casebook/casebook/internal/store/inputs"
	"github.com/casebook/casebook/runtime"
	"github.com/casebook/casebook/sessions"
	"github.com/casebook/casebook/steps/batch"
)

// Folders returns the real, absolute paths of folders.
func Folders(given []string) ([]string, error) {
	var folders []string
	for _, folder := range given {
		resolved, err := resolve(folder)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", folder, inputs.Cause(err))
		}
		folders = append(folders, resolved)
	}
	return folders, nil
}

func resolve(name string) (string, error) {
	absolute, err := filepath.Abs(name)
	if err != nil {
		return "", err
	}
	return filepath.EvalSymlinks(absolute)
}

// within resolves a path, and reports whether it exists in one of the folders.
func within(folders []string, name string) (string, bool) {
	resolved, err := resolve(name)
	return resolved, err == nil && slices.ContainsFunc(folders, func(folder string) bool {
		rest, err := filepath.Rel(folder, resolved)
		return err == nil && filepath.IsLocal(rest)
	})
}

// allow resolves the paths that a caller named; a relative one is in the first
// folder. A path outside gets the same answer whether or not it exists.
func (d *Desk) allow(given []string) ([]string, error) {
	if len(given) > 0 && len(d.Folders) == 0 {
		return nil, errors.New("this server reads no paths; start it with --allow FOLDER to permit one")
	}
	var paths []string
	for _, name := range given {
		full := name
		if !filepath.IsAbs(name) {
			full = filepath.Join(d.Folders[0], name)
		}
		resolved, ok := within(d.Folders, full)
		if !ok {
			return nil, fmt.Errorf("%q is not in an allowed folder: %s", text.Clip(name, 200), strings.Join(d.Folders, ", "))
		}
		if err := filepath.WalkDir(resolved, d.refuseEscape); err != nil {
			return nil, err
		}
		paths = append(paths, resolved)
	}
	return paths, nil
}

// refuseEscape leaves what cannot be read for the investigation to report.
func (d *Desk) refuseEscape(name string, entry fs.DirEntry, _ error) error {
	if entry == nil || entry.Type()&fs.ModeSymlink == 0 {
		return nil
	}
	if _, ok := within(d.Folders, name); !ok {
		return fmt.Errorf("%q is a link that does not lead into an allowed folder", name)
	}
	return nil
}

func (d *Desk) blobs() string { return filepath.Join(d.Runtime.Store.Dir(), "blobs") }

// Upload keeps a caller's file in the store, durably, and returns its path. The
// name is evidence, so all of it is kept that any file system would take.
// number is the file's place in its request. It names the folder, by which a
// handoff tells two files of one name apart: upload-2/auth.log.
func (d *Desk) Upload(number int, name string, content io.Reader) (string, error) {
	name = strings.Map(func(r rune) rune {
		if unicode.IsControl(r) || strings.ContainsRune(`<>:"|?*`, r) {
			return '_'
		}
		return r
	}, path.Base(strings.ReplaceAll(name, `\`, "/")))
	const longest = 200 // bytes, which leaves room for a temporary suffix
	name = strings.ToValidUTF8(name[max(0, len(name)-longest):], "")
	if !filepath.IsLocal(name) || strings.Trim(name, ". ") == "" {
		name = "upload"
	}
	kept, err := filepath.Abs(filepath.Join(d.blobs(), sessions.NewID(time.Now()), fmt.Sprint("upload-", number), name))
	if err != nil {
		return "", err
	}
	if err = disk.Keep(disk.OS{}, kept, content); err != nil {
		d.Discard(kept)
	}
	return kept, err
}

// asUploaded calls a batch's uploads by their own names, and not by where they are kept.
func asUploaded(request runtime.Request, uploads []string) runtime.Request {
	all, ok := request.Input.(batch.Input)
	if !ok {
		return request
	}
	var pairs []string
	copies := map[string]int{}
	for _, kept := range uploads {
		name := filepath.Base(kept)
		if copies[name]++; copies[name] > 1 {
			name = fmt.Sprintf("%s (%d)", name, copies[name])
		}
		pairs = append(pairs, kept, name, filepath.ToSlash(kept), name)
	}
	names := strings.NewReplacer(pairs...)
	request.Title = names.Replace(request.Title)
	for i, entry := range all.Entries {
		all.Entries[i].Name = names.Replace(entry.Name)
	}
	return request
}

// Discard removes uploads that no session came to name.
func (d *Desk) Discard(uploads ...string) {
	for _, kept := range uploads {
		_ = os.RemoveAll(filepath.Dir(filepath.Dir(kept))) // a leftover only takes space
	}
}
