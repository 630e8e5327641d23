package index

import (
	"bufio"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"hash/fnv"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"github.com/gofrs/flock"
)

// files is the folder that holds the index proper:
//
//   - rows has the rows, and is only appended to.
//   - 00 to ff are buckets of postings, which lead from a key to the rows that have
//     it. A posting is only a hint: whoever follows one checks the row.
//   - listed exists once every transcript has had a row. See [listing].
//
// Writers hold [Index.lock]. Nothing is synced, so a power cut may leave any part.
type files string

const (
	buckets = 256
	// A posting is a key's hash, and the offset and length of a row.
	postingSize = 8 + 8 + 4
)

func (f files) rows() string        { return filepath.Join(string(f), "rows") }
func (f files) bucket(n int) string { return filepath.Join(string(f), fmt.Sprintf("%02x", n)) }
func (f files) listed() string      { return filepath.Join(string(f), "listed") }

func hashOf(key []byte) uint64 {
	h := fnv.New64a()
	h.Write(key)
	return h.Sum64()
}

// locked runs do as the only writer of the index, unless ctx ends first. The lock is
// kept with the sessions', so that deleting the index does not break it.
func (x *Index) locked(ctx context.Context, do func() error) error {
	path := filepath.Join(x.store.Dir(), "locks", "index.lock")
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	lock := flock.New(path, flock.SetPermissions(0o600))
	defer lock.Close()
	if _, err := lock.TryLockContext(ctx, time.Millisecond); err != nil {
		return err
	}
	return do()
}

// prepare makes the rows file if there is none, and drops what spoke of an earlier one.
func (f files) prepare() error {
	if _, err := os.Stat(f.rows()); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return errors.Join(os.RemoveAll(string(f)), os.MkdirAll(string(f), 0o700), os.WriteFile(f.rows(), nil, 0o600))
}

// append adds rows, and then their postings.
func (f files) append(rows []row) error {
	if err := f.prepare(); err != nil {
		return err
	}
	var postings [buckets][]byte
	err := extend(f.rows(), os.O_RDWR, func(file *os.File, size int64) ([]byte, int64) {
		total := 1
		for _, r := range rows {
			total += len(r)
		}
		content := make([]byte, 0, total)
		if last := []byte{0}; size > 0 {
			if _, _ = file.ReadAt(last, size-1); last[0] != '\n' { // a torn row must not spoil the next
				content = append(content, '\n')
			}
		}
		for _, r := range rows {
			for key := range r.keys() {
				hash := hashOf(key)
				posting := binary.BigEndian.AppendUint64(postings[hash%buckets], hash)
				posting = binary.BigEndian.AppendUint64(posting, uint64(size)+uint64(len(content)))
				postings[hash%buckets] = binary.BigEndian.AppendUint32(posting, uint32(len(r)))
			}
			content = append(content, r...)
		}
		return content, size
	})
	for n, content := range postings {
		if err == nil && len(content) > 0 {
			err = extend(f.bucket(n), os.O_RDWR|os.O_CREATE, func(file *os.File, size int64) ([]byte, int64) {
				end := written(file, size)
				if end < size {
					_ = file.Truncate(end) // so that the next count finds the loss
				}
				return content, end
			})
		}
	}
	return err
}

// extend writes near the end of a file. O_APPEND would not do on a network volume.
func extend(path string, flag int, with func(file *os.File, size int64) (content []byte, at int64)) error {
	file, err := os.OpenFile(path, flag, 0o600)
	if err != nil {
		return err
	}
	size, err := file.Seek(0, io.SeekEnd)
	if err == nil {
		_, err = file.WriteAt(with(file, size))
	}
	return errors.Join(err, file.Close())
}

// postings counts them, to be held against the keys that the rows have.
func (f files) postings() (n int64) {
	for bucket := range buckets {
		if file, err := os.Open(f.bucket(bucket)); err == nil {
			size, _ := file.Seek(0, io.SeekEnd)
			n += written(file, size) / postingSize
			_ = file.Close() // it was only read
		}
	}
	return n
}

// written returns where a bucket's whole postings end. One that ends in zeros, as
// a power cut may leave it, has none.
func written(bucket *os.File, size int64) int64 {
	end := size - size%postingSize
	var length [4]byte
	if _, err := bucket.ReadAt(length[:], end-int64(len(length))); err != nil || length == [4]byte{} {
		return 0
	}
	return end
}

// follow gives visit the place of each row that may have a key, the last added
// first, until it returns false.
func (f files) follow(key string, visit func(span) bool) error {
	hash := hashOf([]byte(key))
	file, err := os.Open(f.bucket(int(hash % buckets)))
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	if err != nil {
		return err
	}
	defer file.Close()
	end, err := file.Seek(0, io.SeekEnd)
	end -= end % postingSize
	for buffer := make([]byte, min(end, 512*postingSize)); end > 0 && err == nil; {
		part := buffer[:min(end, int64(len(buffer)))]
		end -= int64(len(part))
		for _, err = file.ReadAt(part, end); err == nil && len(part) > 0; part = part[:len(part)-postingSize] {
			p := part[len(part)-postingSize:]
			if binary.BigEndian.Uint64(p) == hash && !visit(span{int64(binary.BigEndian.Uint64(p[8:])), int(binary.BigEndian.Uint32(p[16:]))}) {
				return nil
			}
		}
	}
	return err
}

// span is the place of a row in the rows file.
type span struct {
	offset int64
	length int
}

// maxRow is more than the bounds of a row allow.
const maxRow = 4 << 20

// load returns nil unless a sound row is there.
func (s span) load(file *os.File) row {
	r := make(row, min(s.length, maxRow))
	if _, err := file.ReadAt(r, s.offset); err != nil || !r.sound() {
		return nil
	}
	return r
}

// scan gives visit each line between two offsets. A line is its own only until it returns.
func scan(file *os.File, from, to int64, visit func(row, span)) error {
	reader := bufio.NewReaderSize(io.NewSectionReader(file, from, to-from), 128<<10)
	var long []byte
	for {
		line, err := reader.ReadSlice('\n')
		if errors.Is(err, bufio.ErrBufferFull) {
			long = append(long, line...)
			continue
		}
		if long != nil {
			line, long = append(long, line...), nil
		}
		if len(line) > 0 {
			visit(line, span{from, len(line)})
			from += int64(len(line))
		}
		if errors.Is(err, io.EOF) {
			return nil
		}
		if err != nil {
			return err
		}
	}
}

// listing says that the first length bytes of the rows had every session when the
// folder of transcripts had that mtime. An mtime of 0 is no folder's.
type listing struct{ mtime, length int64 }

// listing reports false unless the rows file, at that size, has been whole.
func (f files) listing(size int64) (l listing, whole bool) {
	content, _ := os.ReadFile(f.listed()) // no content is no listing
	_, err := fmt.Sscan(string(content), &l.mtime, &l.length)
	return l, err == nil && l.length <= size
}

// setListing overwrites in place, so that no reader finds the file empty.
func (f files) setListing(l listing) error {
	return extend(f.listed(), os.O_WRONLY|os.O_CREATE, func(*os.File, int64) ([]byte, int64) {
		return fmt.Appendf(nil, "%20d %20d\n", l.mtime, l.length), 0
	})
}
