package tools

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"

	"github.com/casebook/casebook/internal/base/text"
	"github.com/casebook/casebook/internal/incident/anomaly"
	"github.com/casebook/casebook/internal/store/inputs"
	"github.com/casebook/casebook/runtime"
	"github.com/casebook/casebook/sessions/artifacts"
)

// The most that one evidence file may hold once unpacked: if it is read whole,
// and if it is streamed.
const (
	maxLoaded   = 128 << 20
	maxStreamed = 4 << 30
)

// placeNamed is where a query, a command or several files are cited.
func placeNamed(call *runtime.Call, name string) anomaly.Place {
	return anomaly.Place{Citer: call, File: artifacts.File{Name: name}}
}

// unread makes a failed check of a file or a query, and has a retry ask again.
func unread(call *runtime.Call, name string, err error) artifacts.Check {
	call.Partial()
	return artifacts.Check{Name: name, State: artifacts.Failed, Reason: text.Clip(err.Error(), 400)}
}

// load reads the whole of a pinned file, compressed or not, with the given reader.
func load[T any](ctx context.Context, call *runtime.Call, file artifacts.File, read func(io.Reader) (T, error)) (value T, from anomaly.Place, err error) {
	from, err = stream(ctx, call, file, maxLoaded, func(r io.Reader) error {
		content, err := io.ReadAll(r)
		if err == nil {
			value, err = read(bytes.NewReader(content))
		}
		return err
	})
	return value, from, err
}

// stream gives read a pinned file's content, which fails past limit bytes.
func stream(ctx context.Context, call *runtime.Call, file artifacts.File, limit int64, read func(io.Reader) error) (anomaly.Place, error) {
	if file.Size > limit && file.Member == "" && !call.Retry { // a retry takes the file as it is by then
		return anomaly.Place{Citer: call, File: file}, tooLarge(limit)
	}
	found, err := inputs.Read(ctx, file, call.Retry, func(r io.Reader) error { return read(&bounded{Reader: r, limit: limit}) })
	return anomaly.Place{Citer: call, File: found}, err
}

func tooLarge(limit int64) error {
	return fmt.Errorf("it holds more than the limit of %d MiB; export a shorter period or fewer services", limit>>20)
}

// bounded puts the faults of reading into words.
type bounded struct {
	io.Reader
	read, limit int64
}

func (b *bounded) Read(p []byte) (int, error) {
	n, err := b.Reader.Read(p)
	switch b.read += int64(n); {
	case b.read > b.limit:
		return n, tooLarge(b.limit)
	case errors.Is(err, io.ErrUnexpectedEOF):
		return n, errors.New(err.Error()) // no reader may take it for the end of its text
	}
	return n, inputs.Cause(err)
}
