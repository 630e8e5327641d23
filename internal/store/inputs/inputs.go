// Package inputs is how every command opens its files. It names them by path,
// length and hash when a session begins, and opens them later, compressed or inside
// an archive, only if they are still what they were.
package inputs

import (
	"context"
	"crypto/sha256"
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

	"github.com/casebook/casebook/sessions/artifacts"
)

// MaxFiles is the most files that one session takes.
const MaxFiles = 2000

// ErrChanged says that a file no longer begins with the bytes that were pinned.
var ErrChanged = errors.New("it has changed since the session began")

// Folder says how much of a folder to take.
type Folder int

// The choices for a folder.
const (
	Contents Folder = iota // the files below it
	Both                   // the folder as an input of its own, and the files directly in it
)

// Pin lists the files at or below the paths, once each and under unique names.
// Hidden files are passed over unless named, and links to folders are not
// followed. A file that cannot be read is listed without a hash, so that whoever
// opens it reports why. choose may be nil, which takes every folder's Contents.
func Pin(ctx context.Context, paths []string, choose func(dir string) Folder) ([]artifacts.File, error) {
	c := collector{choose: choose}
	for _, path := range paths {
		root, err := filepath.Abs(path)
		if err != nil {
			return nil, err
		}
		info, err := os.Stat(root)
		if err != nil {
			return nil, fmt.Errorf("cannot read %s: %w", path, Cause(err))
		}
		if info.IsDir() {
			c.folder(root, "")
		} else {
			c.add(root, filepath.Base(root))
		}
		if len(c.files) > MaxFiles {
			return nil, fmt.Errorf("there are more than %d files to read; name narrower folders or, for an alert, pack them into one archive", MaxFiles)
		}
	}
	disambiguate(c.files)
	for i, file := range c.files {
		if opened, err := Open(ctx, file, true); err == nil {
			c.files[i] = opened.File
			_ = opened.Close()
		}
	}
	return c.files, ctx.Err()
}

type collector struct {
	choose func(dir string) Folder
	files  []artifacts.File
}

func (c *collector) add(path, name string) {
	if !slices.ContainsFunc(c.files, func(f artifacts.File) bool { return f.Path == path }) {
		c.files = append(c.files, artifacts.File{Name: filepath.ToSlash(name), Path: path})
	}
}

func (c *collector) folder(dir, name string) {
	entries, err := os.ReadDir(dir)
	whole := c.choose != nil && c.choose(dir) == Both
	if err != nil || whole {
		c.add(dir, filepath.Join(filepath.Dir(name), filepath.Base(dir)))
	}
	for _, entry := range entries {
		path, below := filepath.Join(dir, entry.Name()), filepath.Join(name, entry.Name())
		switch {
		case len(c.files) > MaxFiles || strings.HasPrefix(entry.Name(), "."):
		case !entry.IsDir():
			c.add(path, below)
		case !whole:
			c.folder(path, below)
		}
	}
}

// disambiguate lengthens equal names by their folders until they differ.
func disambiguate(files []artifacts.File) {
	for again := true; again; {
		again = false
		uses := map[string]int{}
		for _, file := range files {
			uses[file.Name]++
		}
		for i, file := range files {
			parts, have := strings.Split(path.Join(filepath.ToSlash(file.Path), strings.ReplaceAll(file.Member, "!", "/")), "/"), strings.Count(file.Name, "/")+1
			if uses[file.Name] > 1 && have < len(parts) {
				files[i].Name, again = strings.Join(parts[len(parts)-have-1:], "/"), true
			}
		}
	}
}

// Opened is a file's pinned bytes.
type Opened struct {
	*io.SectionReader
	io.Closer
	// File describes what is being read.
	File artifacts.File
}

// Open returns the bytes that were pinned. A file that has only grown is fine;
// any other change is ErrChanged. With asItIs, or for a file that could not be
// pinned, it returns the whole file as it is now. Errors do not repeat the name.
func Open(ctx context.Context, file artifacts.File, asItIs bool) (Opened, error) {
	f, info, err := OpenRegular(file.Path)
	if err != nil {
		return Opened{}, err
	}
	if asItIs || file.SHA256 == "" {
		file.Size, file.SHA256 = info.Size(), ""
	}
	sum, began, version := file.SHA256, time.Now(), stampOf(f)
	if whole := version.size == file.Size; !whole || !hashed.has(version, sum) {
		if sum, err = digest(ctx, io.NewSectionReader(f, 0, file.Size)); err == nil && whole {
			hashed.add(version, began, sum)
		}
	}
	if err == nil && file.SHA256 != "" && sum != file.SHA256 {
		err = ErrChanged
	}
	if err != nil {
		_ = f.Close()
		return Opened{}, Cause(err)
	}
	file.SHA256 = sum
	return Opened{SectionReader: io.NewSectionReader(f, 0, file.Size), Closer: f, File: file}, nil
}

// OpenExact is [Open] for a file that may not even have grown.
func OpenExact(ctx context.Context, file artifacts.File) (Opened, error) {
	opened, err := Open(ctx, file, true)
	if err == nil && opened.File.SHA256 != file.SHA256 {
		return Opened{}, errors.Join(ErrChanged, opened.Close())
	}
	return opened, err
}

// OpenRegular opens a file, but no pipe or device, which could block for ever.
func OpenRegular(path string) (*os.File, fs.FileInfo, error) {
	info, err := os.Stat(path)
	if err != nil {
		return nil, nil, Cause(err)
	}
	if !info.Mode().IsRegular() {
		return nil, nil, errors.New("it is not a regular file, or is a folder that cannot be listed")
	}
	f, err := os.Open(path)
	return f, info, Cause(err)
}

// Cause drops the path from an error about a file, for callers that name it.
func Cause(err error) error {
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		return pathErr.Err
	}
	return err
}

func digest(ctx context.Context, r io.Reader) (string, error) {
	h := sha256.New()
	for ctx.Err() == nil {
		if _, err := io.CopyN(h, r, 16<<20); errors.Is(err, io.EOF) {
			return fmt.Sprintf("%x", h.Sum(nil)), nil
		} else if err != nil {
			return "", err
		}
	}
	return "", ctx.Err()
}

// Fingerprint hashes the content of all the files at or below some paths. It is
// "" for no paths.
func Fingerprint(ctx context.Context, paths []string) (string, error) {
	if len(paths) == 0 {
		return "", nil
	}
	h := sha256.New()
	for _, root := range paths {
		resolved, err := filepath.EvalSymlinks(root)
		if err == nil {
			err = filepath.WalkDir(resolved, func(path string, entry fs.DirEntry, err error) error {
				if err == nil && entry.IsDir() && entry.Name() == ".git" {
					return fs.SkipDir
				}
				if opened, unread := Open(ctx, artifacts.File{Path: path}, true); unread == nil { // its reader reports one that is not
					fmt.Fprintln(h, opened.File.SHA256)
					return opened.Close()
				}
				return errors.Join(err, ctx.Err())
			})
		}
		if err != nil {
			return "", fmt.Errorf("cannot read %s: %w", root, Cause(err))
		}
	}
	return fmt.Sprintf("%x", h.Sum(nil)), nil
}
