package inputs

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"syscall"
	"unicode/utf8"

	"golang.org/x/sync/errgroup"

	"github.com/casebook/casebook/sessions/artifacts"
)

// Sample is one thing that was found among files of unknown origin.
type Sample struct {
	// Given is its path as the user would write it.
	Given string
	// File is named by its base name. It has a hash unless there is a Problem.
	File artifacts.File
	// Problem says why it cannot be read. With PassedOver, that is no fault.
	Problem    string
	PassedOver bool
}

// Samples pins every file at or below the paths, hidden ones too, and lists with
// a reason whatever else is there. It refuses more than limit of them.
func Samples(ctx context.Context, paths []string, limit int) ([]Sample, error) {
	s := sampler{limit: limit, seen: map[string]bool{}}
	for _, path := range paths {
		if err := s.visit(ctx, filepath.Clean(path), true); err != nil {
			return nil, err
		}
	}
	var hashing errgroup.Group
	hashing.SetLimit(runtime.GOMAXPROCS(0))
	for i := range s.found {
		if sample := &s.found[i]; sample.Problem == "" {
			hashing.Go(func() error { sample.pin(ctx); return ctx.Err() })
		}
	}
	return s.found, hashing.Wait()
}

func (s *Sample) pin(ctx context.Context) {
	opened, err := Open(ctx, s.File, true)
	if err != nil {
		s.Problem = "it cannot be read: " + err.Error()
		return
	}
	s.File = opened.File
	_ = opened.Close() // nothing was written
}

type sampler struct {
	limit int
	seen  map[string]bool
	found []Sample
}

// visit follows a link to a folder only if the user named it, so no walk can loop.
func (s *sampler) visit(ctx context.Context, path string, named bool) error {
	absolute, err := filepath.Abs(path)
	if err = errors.Join(err, ctx.Err()); err != nil || s.seen[absolute] {
		return err
	}
	s.seen[absolute] = true
	sample := Sample{Given: filepath.ToSlash(path), File: artifacts.File{Name: filepath.Base(path), Path: absolute}}
	own, _ := os.Lstat(path) // Stat reports any fault
	link := own != nil && own.Mode()&fs.ModeSymlink != 0

	switch info, err := os.Stat(path); {
	case errors.Is(err, syscall.ELOOP):
		sample.Problem, sample.PassedOver = "it is a loop of links", true
	case link && errors.Is(err, fs.ErrNotExist):
		sample.Problem, sample.PassedOver = "it is a link to nothing", true
	case err != nil:
		sample.Problem = "it cannot be read: " + Cause(err).Error()
	case info.IsDir() && link && !named:
		sample.Problem, sample.PassedOver = "it is a link to a folder; name it to have it read", true
	case info.IsDir():
		entries, err := os.ReadDir(path)
		for _, entry := range entries {
			if err := s.visit(ctx, filepath.Join(path, entry.Name()), false); err != nil {
				return err
			}
		}
		if err == nil {
			return nil
		}
		sample.Problem = "the folder cannot be listed: " + Cause(err).Error()
	case !info.Mode().IsRegular():
		sample.Problem, sample.PassedOver = "it is a device, pipe or socket, not a file", true
	case !utf8.ValidString(absolute):
		sample.Problem = "its path is not UTF-8, so no transcript can name it; rename it"
	}
	if s.found = append(s.found, sample); len(s.found) > s.limit {
		return fmt.Errorf("there are more than %d files; give narrower folders, one at a time", s.limit)
	}
	return nil
}
