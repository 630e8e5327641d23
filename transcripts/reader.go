package transcripts

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
)

// ErrNewer refuses a transcript that this release cannot read whole.
var ErrNewer = errors.New("a newer casebook wrote it; upgrade to read it")

// DamageError reports a line that is not as it was written.
type DamageError struct {
	Line   int
	Reason string
}

func (e *DamageError) Error() string {
	if e.Line == 0 { // another process found it
		return "the transcript is damaged: " + e.Reason
	}
	return fmt.Sprintf("the transcript is damaged at line %d: %s", e.Line, e.Reason)
}

// Reader reads events in order and checks the chain as it goes. It holds one
// line in memory.
type Reader struct {
	file   io.Reader
	source *bufio.Reader
	at     Position
	torn   []byte
}

// NewReader reads a transcript from its first byte.
func NewReader(r io.Reader) *Reader { return NewReaderAt(r, Position{}) }

// NewReaderAt goes on from an earlier Reader's position, where r must stand.
func NewReaderAt(r io.Reader, at Position) *Reader {
	return &Reader{file: r, source: bufio.NewReaderSize(r, 16<<10), at: at}
}

// Position is the end of the last event that Next returned.
func (r *Reader) Position() Position { return r.at }

// Torn returns, once Next has given io.EOF, what follows the last whole event.
// That is no damage: it is a write that never finished, or has not yet.
func (r *Reader) Torn() []byte { return r.torn }

// Next returns the next event, or io.EOF after the last. A line that has changed
// gives a *DamageError.
//
// A writer may replace a torn line while it is being read, which splices the two.
// So where the source can seek, a line is damaged only if it reads the same twice.
func (r *Reader) Next() (Event, error) {
	return r.NextInto(new([]byte))
}

// NextInto is Next, but reads the line into a buffer, which it grows as needed. The
// event's Data is valid until that buffer is used again.
func (r *Reader) NextInto(buffer *[]byte) (Event, error) {
	var suspect []byte
	for {
		line, err := r.line((*buffer)[:0])
		*buffer = line
		event, err := r.take(line, err)
		if _, damaged := errors.AsType[*DamageError](err); !damaged || bytes.Equal(line, suspect) || !r.rewind(line) {
			return event, err
		}
		suspect = bytes.Clone(line)
	}
}

// rewind goes back to the start of the line just read, if it can.
func (r *Reader) rewind(line []byte) bool {
	file, ok := r.file.(io.Seeker)
	if !ok {
		return false
	}
	if _, err := file.Seek(-int64(len(line)+r.source.Buffered()), io.SeekCurrent); err != nil {
		return false
	}
	r.source.Reset(r.file)
	return true
}

// take makes an event of what reading a line gave.
func (r *Reader) take(line []byte, err error) (Event, error) {
	if errors.Is(err, io.EOF) {
		// A whole event with some other byte for its newline was changed, not torn.
		if len(line) > 0 && r.seal(line[:len(line)-1]) != "" {
			return Event{}, r.damage("its line ending has changed")
		}
		r.torn = line
	}
	if err != nil {
		return Event{}, err
	}
	event, err := r.parse(line[:len(line)-1])
	if err != nil {
		return Event{}, err
	}
	r.at = Position{Session: event.Session, Seq: event.Seq, Hash: event.Hash, Offset: r.at.Offset + int64(len(line))}
	return event, nil
}

func (r *Reader) line(line []byte) ([]byte, error) {
	for len(line) <= MaxLine {
		part, err := r.source.ReadSlice('\n')
		line = append(line, part...)
		if !errors.Is(err, bufio.ErrBufferFull) {
			return line, err
		}
	}
	return nil, r.damage("it is longer than any event can be")
}

// seal returns the hash that ends the line, or "" if it is not the right one.
func (r *Reader) seal(line []byte) string {
	split := len(line) - sealSize
	if split < 0 {
		return ""
	}
	hash := chain(r.at.Hash, line[:split])
	stated, opens := bytes.CutPrefix(line[split:], []byte(hashOpen))
	stated, closes := bytes.CutSuffix(stated, []byte(hashClose))
	if !opens || !closes || !bytes.Equal(stated, hash[:]) {
		return ""
	}
	return string(stated)
}

func statedVersion(line []byte) (v int) {
	_, _ = fmt.Fscanf(bytes.NewReader(line), `{"v":%d,`, &v) // 0 if it states none
	return v
}

func (r *Reader) parse(line []byte) (Event, error) {
	hash := r.seal(line)
	switch {
	case hash != "":
	case bytes.HasSuffix(line, []byte("\r")):
		return Event{}, r.damage("its line ending was converted to CRLF")
	case statedVersion(line) > Version: // whose hash may be of another kind
		return Event{}, r.damage(fmt.Sprintf("it says that it is in format version %d, so it was changed or %v", statedVersion(line), ErrNewer))
	default:
		return Event{}, r.damage("its hash does not match, so it was changed or a line before it was removed")
	}

	// The hash has vouched for the data, so only the short part before it is parsed.
	head, data, _ := bytes.Cut(line[:len(line)-sealSize], []byte(`,"data":`))
	event, err := parseEnvelope(head)
	if err != nil {
		return Event{}, r.damage("it is no event: " + err.Error())
	}
	event.Data, event.Hash = data, hash
	switch {
	case event.V > Version:
		return Event{}, fmt.Errorf("line %d is in format version %d: %w", r.at.Seq+1, event.V, ErrNewer)
	case event.V < 1 || len(data) == 0:
		return Event{}, r.damage("it has no version or no data")
	case event.Seq != r.at.Seq+1:
		return Event{}, r.damage(fmt.Sprintf("its seq is %d", event.Seq))
	case r.at.Seq > 0 && event.Session != r.at.Session:
		return Event{}, r.damage("it belongs to another session")
	}
	return event, nil
}

func (r *Reader) damage(reason string) error {
	return &DamageError{Line: r.at.Seq + 1, Reason: reason}
}
