// Package disk is every way in which the store changes the disk. It is an
// interface so that tests can fail each operation and lose what was not synced.
package disk

import (
	"crypto/rand"
	"errors"
	"io"
	"os"
	"path/filepath"
	"runtime"
)

// FS opens, renames and removes files.
type FS interface {
	// Open opens a file for writing, and creates it for its owner alone.
	Open(path string) (File, error)
	Rename(from, to string) error
	// RemoveAll removes a file or a folder, if it is there.
	RemoveAll(path string) error
	// SyncDir makes the names in a folder durable.
	SyncDir(dir string) error
}

// File is a file open for writing.
type File interface {
	io.WriteSeeker
	io.Closer
	Sync() error
	Truncate(size int64) error
}

// OS is the real disk.
type OS struct{}

// Open implements FS.
func (OS) Open(path string) (File, error) {
	return os.OpenFile(path, os.O_WRONLY|os.O_CREATE, 0o600)
}

// Rename implements FS.
func (OS) Rename(from, to string) error { return os.Rename(from, to) }

// RemoveAll implements FS.
func (OS) RemoveAll(path string) error { return os.RemoveAll(path) }

// SyncDir implements FS. Windows cannot sync a folder; NTFS journals names.
func (OS) SyncDir(dir string) error {
	if runtime.GOOS == "windows" {
		return nil
	}
	f, err := os.Open(dir)
	if err != nil {
		return err
	}
	return errors.Join(f.Sync(), f.Close())
}

// MkdirAll makes a folder for its owner alone, and makes the name of each
// folder that it had to create durable.
func MkdirAll(fsys FS, dir string) error {
	if info, err := os.Stat(dir); err == nil && info.IsDir() {
		return nil
	}
	parent := filepath.Dir(dir)
	if _, err := os.Stat(parent); err != nil && parent != dir {
		if err := MkdirAll(fsys, parent); err != nil {
			return err
		}
	}
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return err
	}
	err := fsys.SyncDir(parent)
	if err != nil {
		_ = os.Remove(dir) // or the next caller would take it for durable
	}
	return err
}

// RemoveFrom durably removes the entries of a folder that doomed picks by name.
func RemoveFrom(fsys FS, dir string, doomed func(name string) bool) error {
	entries, err := os.ReadDir(dir)
	if errors.Is(err, os.ErrNotExist) {
		return nil
	}
	for _, entry := range entries {
		if err == nil && doomed(entry.Name()) {
			err = fsys.RemoveAll(filepath.Join(dir, entry.Name()))
		}
	}
	if err != nil {
		return err
	}
	return fsys.SyncDir(dir)
}

// Cache replaces a file that can be rebuilt. Readers see the old content or
// the new, but a power cut may leave neither.
func Cache(fsys FS, path string, content io.Reader) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	return replace(fsys, path, content, func(File) error { return nil })
}

// Keep writes a file that must survive a power cut once Keep has returned.
func Keep(fsys FS, path string, content io.Reader) error {
	if err := MkdirAll(fsys, filepath.Dir(path)); err != nil {
		return err
	}
	if err := replace(fsys, path, content, File.Sync); err != nil {
		return err
	}
	return fsys.SyncDir(filepath.Dir(path))
}

func replace(fsys FS, path string, content io.Reader, settle func(File) error) error {
	temp := path + "." + rand.Text() + ".tmp"
	f, err := fsys.Open(temp)
	if err != nil {
		return err
	}
	if _, err = io.Copy(f, content); err == nil {
		err = settle(f)
	}
	if err = errors.Join(err, f.Close()); err == nil {
		err = fsys.Rename(temp, path)
	}
	if err != nil {
		_ = os.Remove(temp) // a leftover is harmless, and err is the one to report
	}
	return err
}
