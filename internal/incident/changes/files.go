package changes

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"strconv"
	"strings"
)

// The most files that ReadFiles returns, and the size of the largest.
const (
	maxFiles     = 400
	maxFileBytes = 64 << 10
)

// A File is one as it was last committed.
type File struct{ Path, Content string }

// ReadFiles returns the small files on the current branch of a repository that are
// wanted, and that can change what runs. It runs git as [ReadGit] does.
func ReadFiles(ctx context.Context, dir string, wanted func(path string) bool) ([]File, error) {
	listing, err := git(ctx, dir, "", "ls-tree", "-r", "--long", "-z", "HEAD")
	if err != nil {
		return nil, fmt.Errorf("list the files of %s: %w", dir, err)
	}
	var files []File
	var sizes []int
	var ids strings.Builder
	for entry := range strings.SplitSeq(string(listing), "\x00") {
		about, path, _ := strings.Cut(entry, "\t")
		fields := strings.Fields(about) // mode, type, id and size
		if len(fields) != 4 || !strings.HasPrefix(fields[0], "100") || len(files) == maxFiles || !wanted(path) || !Runs(path) {
			continue
		}
		if size, err := strconv.Atoi(fields[3]); err == nil && size <= maxFileBytes {
			files, sizes = append(files, File{Path: strings.ToValidUTF8(path, "\ufffd")}), append(sizes, size)
			ids.WriteString(fields[2] + "\n")
		}
	}
	if len(files) == 0 {
		return nil, nil
	}
	out, err := git(ctx, dir, ids.String(), "cat-file", "--batch")
	rest := string(out)
	for i := range files {
		// Each comes after a line about it, and before a newline.
		if _, rest, _ = strings.Cut(rest, "\n"); err != nil || len(rest) <= sizes[i] {
			return nil, fmt.Errorf("read the files of %s: %w", dir, cmp.Or(err, io.ErrUnexpectedEOF))
		}
		files[i].Content, rest = rest[:sizes[i]], rest[sizes[i]+1:]
	}
	return files, nil
}
