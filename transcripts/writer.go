package transcripts

import (
	"bytes"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"time"

	"github.com/oklog/ulid/v2"
)

// ErrTooLarge refuses an event of more than MaxLine bytes. The writer goes on.
var ErrTooLarge = errors.New("the event is larger than a transcript's limit of 64 MiB")

// File is where a Writer appends. An *os.File is one.
type File interface {
	io.Writer
	Sync() error
}

// Position is the end of a transcript's last whole event.
type Position struct {
	Session string
	Seq     int
	Hash    string
	// Offset is the size of the transcript up to there.
	Offset int64
}

// Writer appends events. It is not safe for concurrent use.
//
// After a failed write or sync nobody knows what the file holds, so every later
// call fails in the same way.
type Writer struct {
	file   File
	at     Position
	synced bool
	broken error
}

// NewWriter writes to file, which must end at the given position. For a new
// transcript, that is a Position with only its Session set.
func NewWriter(file File, at Position) *Writer {
	return &Writer{file: file, at: at}
}

// Position is the end of the last event that was written.
func (w *Writer) Position() Position { return w.at }

// Append writes one event. When it returns, the event survives the end of this
// process; only after Sync does it survive a power cut.
func (w *Writer) Append(now time.Time, step string, data Data) (Event, error) {
	if w.broken != nil {
		return Event{}, w.broken
	}
	id, err := ulid.New(ulid.Timestamp(now), rand.Reader)
	if err != nil {
		return Event{}, fmt.Errorf("make an event id: %w", err)
	}
	event := Event{
		V: Version, Seq: w.at.Seq + 1, ID: id.String(), Session: w.at.Session,
		Time: now.UTC().Truncate(time.Microsecond), Type: data.eventType(), Step: step,
	}
	// The envelope is encoded around a null, which spares a second pass over the data.
	envelope, err := Marshal(event)
	if err == nil {
		event.Data, err = Marshal(data)
	}
	if err != nil {
		return Event{}, fmt.Errorf("encode %s: %w", event.Type, err)
	}
	body := make([]byte, 0, len(envelope)+len(event.Data)+sealSize)
	body = append(append(body, bytes.TrimSuffix(envelope, []byte("null}"))...), event.Data...)
	if len(body)+sealSize >= MaxLine {
		return Event{}, fmt.Errorf("%s: %w", event.Type, ErrTooLarge)
	}
	hash := chain(w.at.Hash, body)
	event.Hash = string(hash[:])
	line := append(body, hashOpen+event.Hash+hashClose+"\n"...)

	w.synced = false
	if _, err := w.file.Write(line); err != nil {
		w.broken = fmt.Errorf("append to the transcript: %w", err)
		return Event{}, w.broken
	}
	w.at = Position{Session: w.at.Session, Seq: event.Seq, Hash: event.Hash, Offset: w.at.Offset + int64(len(line))}
	return event, nil
}

// Sync makes every event so far durable. It costs nothing if they already are.
func (w *Writer) Sync() error {
	if w.broken != nil || w.synced {
		return w.broken
	}
	if err := w.file.Sync(); err != nil {
		w.broken = fmt.Errorf("sync the transcript: %w", err)
		return w.broken
	}
	w.synced = true
	return nil
}

// Marshal encodes v exactly as a transcript stores it: on one line, and with
// <, > and & as they are, so that grep finds what a tool saw.
func Marshal(v any) (json.RawMessage, error) {
	var b bytes.Buffer
	encoder := json.NewEncoder(&b)
	encoder.SetEscapeHTML(false)
	if err := encoder.Encode(v); err != nil {
		return nil, err
	}
	return bytes.TrimSuffix(b.Bytes(), []byte("\n")), nil
}
