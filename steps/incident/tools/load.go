package tools

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/casebook/casebook/internal/base/text"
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

// place cites the lines of one file, or the result of one query.
type place struct {
	call *runtime.Call
	file artifacts.File
}

func (p place) cite(kind string, line int, value string) artifacts.EvidenceID {
	return p.call.Cite(p.evidence(kind, line, value))
}

func (p place) evidence(kind string, line int, value string) artifacts.Evidence {
	return artifacts.Evidence{Kind: kind, Value: value, Source: strings.TrimSuffix(fmt.Sprintf("%s:%d", p.file.Name, line), ":0"), Digest: p.file.SHA256}
}

// unread makes a failed check of a file or a query, and has a retry ask again.
func unread(call *runtime.Call, name string, err error) artifacts.Check {
	call.Partial()
	return artifacts.Check{Name: name, State: artifacts.Failed, Reason: text.Clip(err.Error(), 400)}
}

// load reads the whole of a pinned file, compressed or not, with the given reader.
func load[T any](ctx context.Context, call *runtime.Call, file artifacts.File, read func(io.Reader) (T, error)) (value T, from place, err error) {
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
func stream(ctx context.Context, call *runtime.Call, file artifacts.File, limit int64, read func(io.Reader) error) (place, error) {
	if file.Size > limit && file.Member == "" && !call.Retry { // a retry takes the file as it is by then
		return place{call: call, file: file}, tooLarge(limit)
	}
	found, err := inputs.Read(ctx, file, call.Retry, func(r io.Reader) error { return read(&bounded{Reader: r, limit: limit}) })
	return place{call: call, file: found}, err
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
