package inputs

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"

	"github.com/casebook/casebook/internal/base/text"
	"github.com/casebook/casebook/sessions/artifacts"
)

// ErrNothingNew says that every file given is one that the case has already.
var ErrNothingNew = errors.New("the case has those files already, unchanged")

// Joined is a case's files, after more were added.
type Joined struct {
	// Files has the earlier ones in their places, and then the rest.
	Files []artifacts.File
	// Added names those that are new or have grown, and Gone those that have since moved or changed.
	Added, Gone []string
}

// Join adds pinned files to those of a case. A file that has grown takes the place of
// its earlier self. A copy, with the same name and content, is not counted twice.
func Join(ctx context.Context, earlier, added []artifacts.File) (Joined, error) {
	j := Joined{Files: slices.Clone(earlier)}
	gone, intact := make([]bool, len(earlier)), map[string]bool{}
	for i, file := range earlier {
		pin := file.Path + file.SHA256 // which an archive's members share
		if _, checked := intact[pin]; !checked && file.SHA256 != "" {
			opened, err := Open(ctx, file, false)
			if intact[pin] = err == nil; err == nil {
				_ = opened.Close() // it was only read
			}
		}
		gone[i] = file.SHA256 != "" && !intact[pin]
	}
	for _, file := range added {
		copied := slices.IndexFunc(earlier, func(f artifacts.File) bool {
			return f.SHA256 == file.SHA256 && f.Member == file.Member && (f.Path == file.Path || f.SHA256 != "" && filepath.Base(f.Path) == filepath.Base(file.Path))
		})
		grown := slices.IndexFunc(earlier, func(f artifacts.File) bool {
			return f.Path == file.Path && f.Member == file.Member && (f.SHA256 == "" || intact[f.Path+f.SHA256])
		})
		switch {
		case copied >= 0 && gone[copied]:
			j.Files[copied].Path, gone[copied] = file.Path, false
			j.Added = append(j.Added, earlier[copied].Name)
		case copied >= 0:
		case grown >= 0:
			file.Name = earlier[grown].Name
			j.Files[grown], j.Added = file, append(j.Added, file.Name)
		default:
			for n, name := 2, file.Name; slices.ContainsFunc(j.Files, func(f artifacts.File) bool { return f.Name == file.Name }); n++ {
				file.Name = fmt.Sprintf("%d/%s", n, name)
			}
			j.Files, j.Added = append(j.Files, file), append(j.Added, file.Name)
		}
	}
	for i, file := range earlier {
		if gone[i] {
			j.Gone = append(j.Gone, file.Name)
		}
	}
	switch {
	case len(j.Added) == 0:
		return j, cmp.Or(ctx.Err(), ErrNothingNew)
	case len(j.Files) > MaxFiles:
		return j, fmt.Errorf("a case takes at most %d files", MaxFiles)
	}
	return j, ctx.Err()
}

// Reason says what was added, for the case's record.
func (j Joined) Reason() string {
	if len(j.Added) == 1 {
		return j.Added[0] + " was added"
	}
	return text.Some(j.Added, 5) + " were added"
}
