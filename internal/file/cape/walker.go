package cape

import (
	"errors"
	"fmt"
	"io"
	"strconv"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/casebook/casebook/internal/base/text"
)

const (
	maxToken = 32 << 20
	maxText  = 2048
)

// A walker picks values out of a JSON stream and holds one token at a time.
// A value of an unexpected kind is passed over, since reports differ between
// versions. After the first error every method does nothing.
type walker struct {
	decoder *jsontext.Decoder
	source  io.Reader
	pending int // bytes read since the last whole token
	err     error
}

func newWalker(r io.Reader) *walker {
	w := &walker{source: r}
	w.decoder = jsontext.NewDecoder(w, jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))
	return w
}

// Read feeds the decoder.
func (w *walker) Read(p []byte) (int, error) {
	if w.pending > maxToken {
		w.err = fmt.Errorf("one value is over the limit of %d MiB", maxToken>>20)
		return 0, w.err
	}
	n, err := w.source.Read(p)
	if w.pending += n; err != nil && !errors.Is(err, io.EOF) {
		w.err = err
	}
	return n, err
}

func (w *walker) token() jsontext.Token {
	if w.err != nil {
		return jsontext.Null
	}
	token, err := w.decoder.ReadToken()
	if w.pending = 0; err == nil {
		return token
	}
	if w.err == nil {
		w.err = fmt.Errorf("it is cut off or not JSON, at byte %d", w.decoder.InputOffset())
	}
	return jsontext.Null
}

func (w *walker) skip() {
	depth := w.decoder.StackDepth()
	for w.token(); w.err == nil && w.decoder.StackDepth() > depth; {
		w.token()
	}
}

// enter calls each until the end of the object or array that comes next.
func (w *walker) enter(begin, end jsontext.Kind, each func()) {
	if w.decoder.PeekKind() != begin {
		w.skip()
		return
	}
	for w.token(); w.err == nil && w.decoder.PeekKind() != end; {
		each()
	}
	w.token()
}

// fields maps the names of an object's members to what reads their values.
type fields map[string]func()

func (w *walker) object(known fields) {
	w.enter('{', '}', func() {
		if read, ok := known[w.token().String()]; ok {
			read()
		} else {
			w.skip()
		}
	})
}

// array calls read, which must consume one value, for each element.
func (w *walker) array(read func()) { w.enter('[', ']', read) }

// text returns a string, number or boolean as it is written, and otherwise "".
func (w *walker) text() string {
	switch w.decoder.PeekKind() {
	case '"', '0', 't', 'f':
		return text.Clip(w.token().String(), maxText)
	}
	w.skip()
	return ""
}

func (w *walker) into(s *string) func() { return func() { *s = w.text() } }

// number leaves n as it is unless a number from 0 to 100 comes next.
func (w *walker) number(n *float64) func() {
	return func() {
		if value, err := strconv.ParseFloat(w.text(), 64); err == nil && value >= 0 && value <= 100 {
			*n = value
		}
	}
}

// texts keeps the first values of an array.
func (w *walker) texts(list *[]string, limit int) func() {
	return func() { w.array(func() { keep(list, w.text(), limit) }) }
}

func keep[T any](list *[]T, item T, limit int) {
	if len(*list) < limit {
		*list = append(*list, item)
	}
}
