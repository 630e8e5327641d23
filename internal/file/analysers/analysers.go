// Package analysers asks the programs that the user has installed about a file:
// [YARA], [ClamAV], [Capa] and, for a memory image, [Volatility].
//
// Making an [Analyser] starts no process. A scan runs without a shell, under a
// time limit, with bounded output and none of the user's keys in its
// environment. Empty notes with a nil error mean that the program did scan the
// file and had nothing to say. All analysers are safe for concurrent use.
package analysers

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/casebook/casebook/internal/file/notebook"
	"github.com/casebook/casebook/internal/file/sample/trait"
)

// An Analyser is one outside program.
type Analyser interface {
	// Name is stable, and fit to name a check.
	Name() string
	// Missing says why the program cannot run and how to install it, or is "".
	Missing() string
	Scan(ctx context.Context, target Target) (trait.Notes, error)
}

// A Target is a file to scan.
type Target struct {
	// Path is where the file is, and Name what the notes call it.
	Path, Name string
	// Rules are YARA rule files, or folders of them.
	Rules []string
	// Offline keeps Volatility from downloading symbols.
	Offline bool
}

// ErrNotApplicable marks a scan that was skipped and did not fail: YARA was
// given no rules, or capa a file of a kind that it does not read.
var ErrNotApplicable = errors.New("does not apply")

// analyser joins a program to the function that knows how to ask it.
type analyser struct {
	name    string
	missing string
	scan    func(context.Context, Target, *notebook.Book) error
}

func (a analyser) Name() string    { return a.name }
func (a analyser) Missing() string { return a.missing }

func (a analyser) Scan(ctx context.Context, target Target) (trait.Notes, error) {
	if a.missing != "" {
		return trait.Notes{}, errors.New(a.missing)
	}
	target.Name = cmp.Or(target.Name, filepath.Base(target.Path))
	book := notebook.For(target.Name)
	var err error
	if target.Path, err = resolve(target.Path); err == nil {
		err = a.scan(ctx, target, book)
	}
	if err != nil {
		return trait.Notes{}, fmt.Errorf("%s: %w", a.name, err)
	}
	return book.Notes(), nil
}

// resolve returns the real, absolute path of a regular file. No program takes
// that for an option or a process id, and each prints it back unchanged.
func resolve(path string) (string, error) {
	path, err := filepath.Abs(path)
	if err != nil {
		return "", err
	}
	info, err := os.Stat(path)
	if err != nil {
		return "", err
	}
	if !info.Mode().IsRegular() {
		return "", fmt.Errorf("%q is not a regular file", path)
	}
	return filepath.EvalSymlinks(path)
}
