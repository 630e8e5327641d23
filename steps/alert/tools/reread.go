package tools

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"strings"

	"github.com/casebook/casebook/internal/alert/detect"
	"github.com/casebook/casebook/internal/alert/detect/digest"
	"github.com/casebook/casebook/runtime"
	"github.com/casebook/casebook/sessions/artifacts"
	"github.com/casebook/casebook/steps/alert/internal/calls"
)

// A rereading is one call's second pass over several logs.
type rereading struct {
	call    *runtime.Call
	reading calls.Reading
	digests map[string]string // of the files, by the names of their streams
	unread  []string          // the files that have gone or changed, each with the reason
}

func newRereading(call *runtime.Call, reading calls.Reading) *rereading {
	return &rereading{call: call, reading: reading, digests: map[string]string{}}
}

// read gives a log to search, which returns the names of its streams.
func (r *rereading) read(ctx context.Context, source calls.Source, search func(io.ReaderAt, int64, detect.Options) ([]string, error)) error {
	options, err := reading(r.reading, source)
	if err != nil {
		return err
	}
	content, err := open(ctx, source, r.call.Retry)
	if err != nil {
		r.unread = append(r.unread, fmt.Sprintf("%s (%v)", source.File.Name, err))
		r.call.Partial()
		return nil
	}
	defer content.Close()
	streams, err := search(content, content.Size(), options)
	for _, stream := range streams {
		r.digests[stream] = content.File.SHA256
	}
	return err
}

// cite makes evidence of a line of any of the logs.
func (r *rereading) cite(quote *digest.Quote) {
	stream := quote.Source[:strings.LastIndexByte(quote.Source, ':')]
	quote.Evidence = r.call.Cite(artifacts.Evidence{Kind: "log_line", Value: cmp.Or(quote.Text, "(an empty line)"), Source: quote.Source, Digest: r.digests[stream]})
}
