// Package compound reads OLE compound files, in which older Office documents,
// macro projects and Outlook messages are kept, as a tree.
package compound

import (
	"bytes"
	"io"
	"math"
	"strings"

	"github.com/richardlehane/mscfb"

	"github.com/casebook/casebook/internal/file/sample/ration"
)

// maxDirectory bounds the tables that are held in memory.
const maxDirectory = 4 << 20

// Recognise reports whether head starts a compound file.
func Recognise(head []byte) bool {
	return bytes.HasPrefix(head, []byte("\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1"))
}

// An Entry is a stream, or a storage that holds further entries.
type Entry struct {
	// Name lacks the control character that starts some.
	Name     string
	Children []*Entry
	stream   *mscfb.File
}

// Open returns the root storage.
func Open(content *io.SectionReader) (*Entry, error) {
	source := &ration.Reader{From: content, Left: maxDirectory}
	file, err := mscfb.New(source)
	if err != nil {
		return nil, err
	}
	source.Left = math.MaxInt64
	root := &Entry{}
	open := []*Entry{root} // the storages that lead to the entry before
	for _, f := range file.File[1:] {
		open = open[:min(len(f.Path)+1, len(open))]
		e, parent := &Entry{Name: f.Name}, open[len(open)-1]
		if !f.FileInfo().IsDir() {
			e.stream = f
		}
		parent.Children = append(parent.Children, e)
		open = append(open, e)
	}
	return root, nil
}

// Child returns the entry of that name in any case, or nil. A nil Entry is empty.
func (e *Entry) Child(name string) *Entry {
	if e == nil {
		return nil
	}
	for _, child := range e.Children {
		if strings.EqualFold(child.Name, name) {
			return child
		}
	}
	return nil
}

// IsStream reports whether e has content of its own.
func (e *Entry) IsStream() bool { return e != nil && e.stream != nil }

// Content returns a stream from its start, and ends any earlier reader of it.
func (e *Entry) Content() io.Reader {
	if !e.IsStream() || e.stream.Size == 0 {
		return strings.NewReader("")
	}
	_, _ = e.stream.Seek(0, io.SeekStart) // the start of a stream with content is in range
	return e.stream
}
