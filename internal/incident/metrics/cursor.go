package metrics

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"math"
	"strconv"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/casebook/casebook/internal/read/timestamp"
)

var lenient = jsontext.AllowInvalidUTF8(true)

// A cursor reads JSON a token at a time, and knows its line. After the first
// error its methods do nothing.
type cursor struct {
	decoder       *jsontext.Decoder
	data          []byte
	counted, line int // line is that of the byte at counted
	err           error
}

func newCursor(data []byte) *cursor {
	return &cursor{decoder: jsontext.NewDecoder(bytes.NewBuffer(data), lenient), data: data, line: 1}
}

func (c *cursor) lineAt(offset int64) int {
	to := min(max(int(offset), c.counted), len(c.data))
	c.line += bytes.Count(c.data[c.counted:to], []byte("\n"))
	c.counted = to
	return c.line
}

func (c *cursor) fail(format string, args ...any) {
	if c.err == nil {
		c.err = fmt.Errorf("line %d: %s", c.lineAt(c.decoder.InputOffset()), fmt.Sprintf(format, args...))
	}
}

func (c *cursor) check(err error) {
	if err == nil {
		return
	}
	if syntax, ok := errors.AsType[*jsontext.SyntacticError](err); ok {
		c.lineAt(syntax.ByteOffset)
		err = syntax.Err
	}
	if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
		c.fail("the JSON is cut off; save the whole reply")
	}
	c.fail("this is not JSON (%.100v); save the reply as Prometheus gave it", err)
}

func (c *cursor) peek() jsontext.Kind { return c.decoder.PeekKind() }

func (c *cursor) more() bool { return len(bytes.TrimSpace(c.data[c.decoder.InputOffset():])) > 0 }

func (c *cursor) token() jsontext.Token {
	if c.err != nil {
		return jsontext.Null
	}
	token, err := c.decoder.ReadToken()
	if c.check(err); err != nil {
		return jsontext.Null
	}
	return token
}

func (c *cursor) skip() { c.check(c.decoder.SkipValue()) }

// enter calls each up to the end of the next object or array. Null is an empty one.
func (c *cursor) enter(begin, end jsontext.Kind, each func()) {
	switch token := c.token(); token.Kind() {
	case 'n':
	case begin:
		for c.err == nil && c.peek() != end {
			each()
		}
		c.token()
	default:
		c.fail("%.20q stands where Prometheus writes %q; save the reply as it gave it", token.String(), begin.String())
	}
}

func (c *cursor) object(member func(name string)) {
	c.enter('{', '}', func() { member(c.token().String()) })
}

func (c *cursor) array(element func()) { c.enter('[', ']', element) }

// scalar returns a string or a number as it is written, and "" for null.
func (c *cursor) scalar() string {
	switch token := c.token(); token.Kind() {
	case '{', '[':
		c.fail("a list or an object stands where Prometheus writes one value; save the reply as it gave it")
	case '"', '0', 't', 'f':
		return token.String()
	}
	return ""
}

// point reads [time, "value"].
func (c *cursor) point() (p Point, finite bool) {
	var pair [2]string
	n := 0
	c.array(func() { pair[n%2], p.Line, n = c.scalar(), c.lineAt(c.decoder.InputOffset()), n+1 })
	if n != len(pair) {
		c.fail(`a sample is not [time, "value"]; save the reply as Prometheus gave it`)
		return p, false
	}
	var err error
	if p.Time, err = sampleTime(pair[0]); err != nil {
		c.fail("%v", err)
	}
	if isGap(pair[1]) {
		return p, false
	}
	if p.Value, err = strconv.ParseFloat(pair[1], 64); err != nil || math.IsNaN(p.Value) || math.IsInf(p.Value, 0) {
		c.fail("%.40q is not a number; save the reply as Prometheus gave it", pair[1])
	}
	return p, true
}

// sampleTime takes seconds, to the millisecond, as Prometheus writes them, and
// else whatever another program made of them.
func sampleTime(s string) (time.Time, error) {
	const farFuture = 1e10
	if seconds, err := strconv.ParseFloat(s, 64); err == nil && seconds >= 0 && seconds < farFuture {
		return time.UnixMilli(int64(math.Round(seconds * 1000))).UTC(), nil
	}
	return timestamp.Parse(s)
}
