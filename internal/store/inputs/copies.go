package inputs

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"crypto/sha256"
	"fmt"
	"io"
	"iter"
	"path"
	"slices"
	"strings"

	"github.com/casebook/casebook/internal/base/text"
	"github.com/casebook/casebook/internal/read/unpack"
	"github.com/casebook/casebook/sessions/artifacts"
)

// A version is a file of a case, with what has been learned of its content.
type version struct {
	artifacts.File
	// gone says that the pinned bytes are no longer at the path, so that only their hash is known.
	gone bool
	// added says that it is new to the case, and replaces that it holds an earlier file.
	added, replaces bool

	// log says whose log it is, or is "" if it is none.
	log string
	// probe is one of a log's first lines. Only a file that has it can have them all.
	probe string
	// beginnings has the hash of its plain content up to the size of each other file, and
	// probes those of the others' that it has. They are nil until it has been read.
	beginnings, probes map[string]bool
}

// A comparison finds which of some files holds which. It reads each once, and a pair again only if that is likely.
type comparison struct {
	sizes  []int64 // ascending
	probes map[string]bool
}

func compare(ctx context.Context, files []*version, logOf func(artifacts.File) string) comparison {
	c := comparison{probes: map[string]bool{}}
	for _, v := range files {
		if c.sizes = append(c.sizes, v.Size); !v.gone && v.SHA256 != "" {
			v.log = logOf(v.File)
		}
		if v.log != "" {
			v.probe = probeOf(linesOf(ctx, v.File))
			c.probes[v.probe] = true
		}
	}
	slices.Sort(c.sizes)
	return c
}

// holds reports whether one file has all that another has: it is the other grown, moved,
// rotated or compressed, or is a log that has all the other's lines.
func (c comparison) holds(ctx context.Context, whole, part *version) bool {
	switch {
	case whole.gone:
		return false
	case whole.Path == part.Path && whole.Member == part.Member && !part.gone:
		return whole.added
	case whole.SHA256 == "" || part.SHA256 == "":
		return false
	case whole.SHA256 == part.SHA256 && whole.Member == part.Member:
		namesake := path.Base(whole.Name) == path.Base(part.Name)
		if part.gone {
			return namesake || part.Size > 0
		}
		return whole.log == part.log && (namesake || part.Size > 0 && part.log != "")
	case !part.gone && (part.log == "" || part.log != whole.log) && unpack.PlainName(whole.Name) != unpack.PlainName(part.Name):
		return false // two services' files may begin alike, and then only their names tell them apart
	}
	c.read(ctx, whole)
	return part.Member == "" && part.Size > 0 && whole.beginnings[part.SHA256] ||
		part.probe != "" && whole.probes[part.probe] && inOrder(linesOf(ctx, whole.File), linesOf(ctx, part.File))
}

func (c comparison) read(ctx context.Context, v *version) {
	if v.beginnings != nil {
		return
	}
	v.beginnings, v.probes = map[string]bool{}, map[string]bool{}
	for content, err := range plainContent(ctx, v.File) {
		h, at := sha256.New(), int64(0)
		for i := 0; err == nil && i < len(c.sizes); i++ {
			_, err = io.CopyN(h, content, c.sizes[i]-at)
			v.beginnings[fmt.Sprintf("%x", h.Sum(nil))], at = true, c.sizes[i]
		}
	}
	if v.log != "" {
		for line := range linesOf(ctx, v.File) {
			if c.probes[string(line)] {
				v.probes[string(line)] = true
			}
		}
	}
}

// HasLines reports whether a file has all the lines of a log that was pasted.
func HasLines(ctx context.Context, file artifacts.File, pasted string) bool {
	part := func(yield func([]byte, error) bool) { yieldLines(strings.NewReader(pasted), yield) }
	return probeOf(part) != "" && inOrder(linesOf(ctx, file), part)
}

var clockTime = text.Pattern(`\d\d:\d\d:\d\d|\b1\d{9}`)

// probeOf returns the last of the first lines that has a time, so as to pass over a heading.
// It is "" for a log without times, where two equal lines need not be one event.
func probeOf(log iter.Seq2[[]byte, error]) (probe string) {
	const head = 20
	n := 0
	for line := range log {
		if clockTime().Match(line) {
			probe = string(line)
		}
		if n++; n == head {
			break
		}
	}
	return probe
}

// inOrder reports whether whole has each line of part, in the same order.
func inOrder(whole, part iter.Seq2[[]byte, error]) bool {
	next, stop := iter.Pull2(whole)
	defer stop()
	for wanted, err := range part {
		for found := false; !found; {
			line, _, more := next()
			if !more || err != nil {
				return false
			}
			found = bytes.Equal(line, wanted)
		}
	}
	return true
}

// linesOf yields the lines of all that is in a file, and an error for what cannot be read.
func linesOf(ctx context.Context, file artifacts.File) iter.Seq2[[]byte, error] {
	return func(yield func([]byte, error) bool) {
		for content, err := range plainContent(ctx, file) {
			if err != nil && !yield(nil, err) || err == nil && !yieldLines(content, yield) {
				return
			}
		}
	}
}

// yieldLines trims each line, and passes over empty ones. It reports whether to go on.
func yieldLines(r io.Reader, yield func([]byte, error) bool) bool {
	const longest = 1 << 20
	scanner := bufio.NewScanner(text.NewReader(r))
	for scanner.Buffer(nil, longest); scanner.Scan(); {
		if line := bytes.TrimSpace(scanner.Bytes()); len(line) > 0 && !yield(line, nil) {
			return false
		}
	}
	return scanner.Err() == nil || yield(nil, scanner.Err())
}

// plainContent yields what is in a file: one stream, or each member of an archive that is taken whole.
func plainContent(ctx context.Context, file artifacts.File) iter.Seq2[io.Reader, error] {
	return func(yield func(io.Reader, error) bool) {
		if file.Member != "" {
			if _, err := Read(ctx, file, false, func(r io.Reader) error { yield(r, nil); return nil }); err != nil {
				yield(nil, err)
			}
			return
		}
		f, _, err := OpenRegular(file.Path)
		if err != nil {
			yield(nil, err)
			return
		}
		defer f.Close()
		for s, err := range streams(f, file.Size) {
			if !yield(s, cmp.Or(err, ctx.Err())) || ctx.Err() != nil {
				return
			}
		}
	}
}
