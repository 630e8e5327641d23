package inputs

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path"
	"path/filepath"
	"slices"
	"strings"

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

// Join adds pinned files to those of a case. A file that has grown or was rotated takes the
// place of its earlier self. A copy, with the same name and content, is not counted twice.
func Join(ctx context.Context, earlier, added []artifacts.File) (Joined, error) {
	j := Joined{Files: slices.Clone(earlier)}
	gone, intact := make([]bool, len(earlier)), map[string]bool{}
	for i, file := range earlier {
		pin := file.Path + file.SHA256 // which an archive's members share
		if _, checked := intact[pin]; !checked && file.SHA256 != "" {
			intact[pin] = beginsWith(ctx, file.Path, file)
		}
		gone[i] = file.SHA256 != "" && !intact[pin]
	}
	var others []artifacts.File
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
			others = append(others, file)
		}
	}
	// Rotated files come first, since each gives up a name that a new file may have.
	others = slices.DeleteFunc(others, func(file artifacts.File) bool {
		for i, old := range earlier {
			if j.Files[i] == old && continues(ctx, file, old, gone[i]) {
				if filepath.Base(file.Path) == filepath.Base(old.Path) {
					file.Name = old.Name // its folder may be what names its service
				} else {
					file.Name = j.unused(path.Join(path.Dir(old.Name), filepath.Base(file.Path)))
				}
				j.Files[i], j.Added, gone[i] = file, append(j.Added, file.Name), false
				return true
			}
		}
		return false
	})
	for _, file := range others {
		file.Name = j.unused(file.Name)
		j.Files, j.Added = append(j.Files, file), append(j.Added, file.Name)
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

// continues reports whether a file is an earlier one at another path, with or without more
// at its end: uploaded again, or renamed as auth.log is to auth.log.1.
func continues(ctx context.Context, file, earlier artifacts.File, gone bool) bool {
	if earlier.SHA256 == "" || earlier.Size == 0 || file.Size < earlier.Size || file.Member != "" || earlier.Member != "" {
		return false
	}
	was, is := filepath.Base(earlier.Path), filepath.Base(file.Path)
	if !gone {
		return file.Name == earlier.Name && beginsWith(ctx, file.Path, earlier)
	}
	return file.SHA256 == earlier.SHA256 || strings.HasPrefix(is, strings.TrimSuffix(was, filepath.Ext(was))) && beginsWith(ctx, file.Path, earlier)
}

// beginsWith reports whether the file at a path begins with the content that was pinned.
func beginsWith(ctx context.Context, at string, pinned artifacts.File) bool {
	pinned.Path = at
	opened, err := Open(ctx, pinned, false)
	if err == nil {
		_ = opened.Close() // it was only read
	}
	return err == nil
}

// unused returns a name, with a number before it if one of the files has it.
func (j Joined) unused(name string) string {
	free := name
	for n := 2; slices.ContainsFunc(j.Files, func(f artifacts.File) bool { return f.Name == free }); n++ {
		free = fmt.Sprintf("%d/%s", n, name)
	}
	return free
}

// Reason says what was added, for the case's record.
func (j Joined) Reason() string {
	if len(j.Added) == 1 {
		return j.Added[0] + " was added"
	}
	return text.Some(j.Added, 5) + " were added"
}
