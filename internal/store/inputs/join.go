package inputs

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path"
	"slices"

	"github.com/casebook/casebook/internal/base/text"
	"github.com/casebook/casebook/sessions/artifacts"
)

// ErrNothingNew says that the files given add nothing to the case.
var ErrNothingNew = errors.New("there is nothing new to add")

// Joined is a case's files, after more were added.
type Joined struct {
	// Files has the earlier ones in their places, and then the rest.
	Files []artifacts.File
	// Added names those that are new or have grown, and Gone those that have since moved or changed.
	Added, Gone []string
}

// Join adds pinned files to those of a case, so that nothing counts twice. A file that
// holds all of an earlier one takes its place, and one that an earlier file holds is left out.
// logOf gives "" for a file that is no log, and one name to the logs in which equal lines are the same event.
func Join(ctx context.Context, earlier, added []artifacts.File, logOf func(artifacts.File) string) (j Joined, err error) {
	var files, news []*version
	intact := map[string]bool{}
	for _, file := range earlier {
		pin := file.Path + file.SHA256 // which an archive's members share
		if _, checked := intact[pin]; !checked {
			intact[pin] = file.SHA256 == "" || isIntact(ctx, file)
		}
		files = append(files, &version{File: file, gone: !intact[pin]})
	}
	for _, file := range added {
		if !slices.ContainsFunc(earlier, func(f artifacts.File) bool { f.Name = file.Name; return f == file }) {
			news = append(news, &version{File: file, added: true})
		}
	}
	if len(news) > 0 {
		c := compare(ctx, slices.Concat(files, news), logOf)
		for _, file := range news {
			files = c.place(ctx, files, file)
		}
	}
	nameApart(files)
	for _, v := range files {
		if j.Files = append(j.Files, v.File); v.added {
			j.Added = append(j.Added, v.Name)
		} else if v.gone {
			j.Gone = append(j.Gone, v.Name)
		}
	}
	switch {
	case len(added) == 0:
		return j, fmt.Errorf("%w: the folder has no files", ErrNothingNew)
	case len(j.Added) == 0:
		return j, cmp.Or(ctx.Err(), fmt.Errorf("%w: the case already has all that is in those files", ErrNothingNew))
	case len(j.Files) > MaxFiles:
		return j, fmt.Errorf("a case takes at most %d files", MaxFiles)
	}
	return j, ctx.Err()
}

// place puts a new file among the others.
func (c comparison) place(ctx context.Context, files []*version, file *version) []*version {
	// New files are not compared with each other, as they would not be at the start of a case.
	settled := func(v *version) bool { return !v.added || v.replaces }
	held := func(v *version) bool { return settled(v) && c.holds(ctx, file, v) }
	if slices.ContainsFunc(files, func(v *version) bool { return settled(v) && c.holds(ctx, v, file) }) {
		return files
	}
	at := slices.IndexFunc(files, held)
	if at < 0 {
		return append(files, file)
	}
	// The folder in a file's name may be what names its service.
	if was := files[at].Name; path.Base(was) == path.Base(file.Name) || path.Dir(file.Name) == "." {
		file.Name = path.Join(path.Dir(was), path.Base(file.Name))
	}
	file.replaces = true
	return slices.Insert(slices.DeleteFunc(files, held), at, file)
}

// nameApart puts a number before each new name that another file has.
func nameApart(files []*version) {
	taken := map[string]bool{}
	for _, v := range files {
		taken[v.Name] = taken[v.Name] || !v.added
	}
	for _, v := range files {
		for n, name := 2, v.Name; v.added && taken[v.Name]; n++ {
			v.Name = fmt.Sprintf("%d/%s", n, name)
		}
		taken[v.Name] = true
	}
}

func isIntact(ctx context.Context, file artifacts.File) bool {
	opened, err := Open(ctx, file, false)
	if err == nil {
		_ = opened.Close() // it was only read
	}
	return err == nil
}

// Reason says what was added, for the case's record.
func (j Joined) Reason() string {
	if len(j.Added) == 1 {
		return j.Added[0] + " was added"
	}
	return text.Some(j.Added, 5) + " were added"
}
