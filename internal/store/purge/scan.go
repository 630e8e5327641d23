package purge

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"iter"
	"os"
	"path/filepath"
	"slices"

	"github.com/oklog/ulid/v2"

	"github.com/casebook/casebook/sessions"
	"github.com/casebook/casebook/transcripts"
)

// A blob is a file or folder that is named by a ULID, or the folder of a demo.
const (
	blobFolder = "blobs"
	demoFolder = "blobs/demo"
)

// scanner searches the bytes of transcripts, and decodes nothing. So it finds a
// name in any field of any kind of investigation, and in a damaged transcript too.
type scanner struct {
	store  *sessions.Store
	doomed map[string]bool
	blobs  map[string]bool
	demos  []string
	buffer []byte
}

// mentions is what one transcript names.
type mentions struct {
	blobs                      []string
	namesDoomed, askedServices bool
}

func newScanner(store *sessions.Store, doomed map[string]bool) (*scanner, error) {
	blobs, err := namesIn(filepath.Join(store.Dir(), blobFolder))
	demos, failed := namesIn(filepath.Join(store.Dir(), demoFolder))
	return &scanner{store: store, doomed: doomed, blobs: setOf(blobs), demos: demos, buffer: make([]byte, 64<<10)}, errors.Join(err, failed)
}

func namesIn(folder string) (names []string, _ error) {
	entries, err := os.ReadDir(folder)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	for _, entry := range entries {
		names = append(names, entry.Name())
	}
	return names, err
}

func (s *scanner) scan(id string) (found mentions, _ error) {
	f, err := s.store.Transcript(id)
	if _, gone := errors.AsType[*sessions.NotFoundError](err); gone {
		return found, nil
	} else if err != nil {
		return found, err
	}
	defer f.Close()
	lines := bufio.NewScanner(f)
	lines.Buffer(s.buffer, 2*transcripts.MaxLine)
	for lines.Scan() {
		line := lines.Bytes()
		for name := range ulids(line) {
			found.namesDoomed = found.namesDoomed || s.doomed[string(name)]
			if s.blobs[string(name)] {
				found.blobs = append(found.blobs, blobFolder+"/"+string(name))
			}
		}
		if bytes.Contains(line, []byte(blobFolder)) {
			found.blobs = append(found.blobs, s.demosIn(line)...)
		}
		found.askedServices = found.askedServices || bytes.Contains(line, []byte(`"sent":[`))
	}
	if err := lines.Err(); err != nil {
		return found, fmt.Errorf("search session %s: %w", id, err)
	}
	slices.Sort(found.blobs)
	found.blobs = slices.Compact(found.blobs)
	return found, nil
}

func (s *scanner) demosIn(line []byte) (blobs []string) {
	line = bytes.ReplaceAll(line, []byte(`\\`), []byte("/")) // a Windows path, in JSON
	for _, name := range s.demos {
		if blob := demoFolder + "/" + name; bytes.Contains(line, []byte(blob)) {
			blobs = append(blobs, blob)
		}
	}
	return blobs
}

// ulids yields each run of capitals and digits that is as long as a ULID.
func ulids(line []byte) iter.Seq[[]byte] {
	return func(yield func([]byte) bool) {
		run := 0
		for i, c := range line {
			if run++; (c < 'A' || c > 'Z') && (c < '0' || c > '9') {
				run = 0
			}
			if run >= ulid.EncodedSize && !yield(line[i+1-ulid.EncodedSize:i+1]) {
				return
			}
		}
	}
}
