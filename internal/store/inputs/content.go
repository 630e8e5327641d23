package inputs

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"iter"
	"path"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/casebook/casebook/internal/read/unpack"
	"github.com/casebook/casebook/sessions/artifacts"
)

// ErrArchive says that a file has no content of its own: it is an empty archive,
// or a document such as .xlsx that is packed as one.
var ErrArchive = errors.New("it is an archive with nothing to read in it")

// Expand replaces each pinned archive by its members, named as if it had been
// unpacked where it lies. A part that cannot be unpacked is listed too, so that
// whoever reads it reports why.
func Expand(ctx context.Context, pinned []artifacts.File) ([]artifacts.File, error) {
	var files []artifacts.File
	for _, file := range pinned {
		if files = append(files, members(ctx, file)...); len(files) > MaxFiles {
			return nil, fmt.Errorf("with what is in %s, there are more than %d files to read; unpack it, and name the folders that matter", file.Name, MaxFiles)
		}
	}
	disambiguate(files)
	return files, ctx.Err()
}

func members(ctx context.Context, archive artifacts.File) (found []artifacts.File) {
	whole := []artifacts.File{archive}
	f, _, err := OpenRegular(archive.Path)
	if err != nil {
		return whole
	}
	defer f.Close()
	for s := range streams(f, archive.Size) {
		file, below := archive, strings.ReplaceAll(s.Name, "!", "/")
		switch {
		case s.Name == "[Content_Types].xml" || ctx.Err() != nil: // an Office document is one file
			return whole
		case strings.Contains(path.Clean("/"+below), "/."): // hidden, as in a folder
			continue
		case s.Name != "":
			file.Name, file.Member = path.Join(path.Dir(archive.Name), path.Clean("/" + below)[1:]), s.Name
		}
		if found = append(found, file); len(found) > MaxFiles {
			break
		}
	}
	if found == nil {
		return whole
	}
	return found
}

// streams is [unpack.Streams] with names that serve as [artifacts.File.Member]:
// they leave out the file's own name, and a repeated one is numbered.
func streams(file io.ReaderAt, size int64) iter.Seq2[unpack.Stream, error] {
	return func(yield func(unpack.Stream, error) bool) {
		seen := map[string]int{}
		for s, err := range unpack.Streams(file, size, "", time.Time{}) {
			s.Name = strings.ToValidUTF8(strings.TrimPrefix(s.Name, "!"), "\uFFFD")
			if seen[s.Name]++; seen[s.Name] > 1 && s.Name != "" {
				s.Name = fmt.Sprintf("%s.%d", s.Name, seen[s.Name])
			}
			if !yield(s, err) {
				return
			}
		}
	}
}

// Read gives read the plain content of a pinned file or archive member, whatever
// it is compressed with. It checks the file as [Open] does, and returns what it found.
func Read(ctx context.Context, file artifacts.File, asItIs bool, read func(io.Reader) error) (artifacts.File, error) {
	if content, ok := recent.member(file); ok && !asItIs {
		return file, read(bytes.NewReader(content))
	}
	opened, err := Open(ctx, file, asItIs)
	if err != nil {
		return file, err
	}
	defer opened.Close()
	if file.Member != "" {
		recent.fill(opened)
	}
	if content, ok := recent.member(opened.File); ok {
		return opened.File, read(bytes.NewReader(content))
	}
	return opened.File, find(opened, opened.Size(), file.Member, read)
}

// Peek is [Read] for a look at the start of a file as it is now. It spares a
// plain file the hashing.
func Peek(ctx context.Context, file artifacts.File, read func(io.Reader) error) error {
	if file.Member != "" {
		if _, err := Read(ctx, file, false, read); !errors.Is(err, ErrChanged) {
			return err
		}
	}
	f, info, err := OpenRegular(file.Path)
	if err != nil {
		return err
	}
	defer f.Close()
	return find(f, info.Size(), file.Member, read)
}

func find(file io.ReaderAt, size int64, member string, read func(io.Reader) error) error {
	for s, err := range streams(file, size) {
		if s.Name == member && err == nil {
			return read(s)
		} else if s.Name == member {
			return err
		}
	}
	if member != "" {
		return errors.New("it is no longer in its archive")
	}
	return ErrArchive
}

// recent keeps the members of the archives last read, by their hashes. A compressed
// tar has no index, so each member would otherwise cost a pass over all before it.
var recent cache

const (
	maxCached = 64 << 20 // bytes of one archive; the members that do not fit are streamed
	cachedFor = time.Minute
)

type cache struct {
	sync.Mutex
	archives []cached // the latest two
}

type cached struct {
	sha256  string
	members map[string][]byte
}

func (c *cache) index(sha256 string) int {
	return slices.IndexFunc(c.archives, func(a cached) bool { return a.sha256 == sha256 })
}

func (c *cache) member(file artifacts.File) (content []byte, ok bool) {
	c.Lock()
	defer c.Unlock()
	if i := c.index(file.SHA256); i >= 0 {
		content, ok = c.archives[i].members[file.Member]
	}
	return content, ok
}

func (c *cache) fill(archive Opened) {
	c.Lock()
	defer c.Unlock()
	sum := archive.File.SHA256
	if c.index(sum) >= 0 {
		return
	}
	members, room := map[string][]byte{}, int64(maxCached)
	for s, err := range streams(archive, archive.Size()) {
		if err != nil {
			continue
		}
		limit := min(room, maxCached/16)
		if content, err := io.ReadAll(io.LimitReader(s, limit)); err == nil && int64(len(content)) < limit {
			members[s.Name], room = content, room-int64(len(content))
		}
	}
	c.archives = append([]cached{{sum, members}}, c.archives[:min(len(c.archives), 1)]...)
	time.AfterFunc(cachedFor, func() {
		c.Lock()
		defer c.Unlock()
		c.archives = slices.DeleteFunc(c.archives, func(a cached) bool { return a.sha256 == sum })
	})
}
