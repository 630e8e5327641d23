package sample

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"time"

	"github.com/casebook/casebook/internal/file/sample/ration"
	"github.com/casebook/casebook/internal/file/sample/trait"
)

// An analyser is a parser under the name that a gap gives it.
type analyser struct {
	name    string
	analyse func(context.Context, trait.Part) report
	// encoded is set for a format whose raw strings mislead, and whose analyser
	// finds the indicators instead.
	encoded bool
	// fallback is set for one that knows no format, so that the part is not understood by it.
	fallback bool
}

type report struct {
	trait.Notes
	program *trait.Program
	mail    *trait.Mail
}

// A find is something nested, as far as it could be read.
type find struct {
	name    string
	content *io.SectionReader
	// held is how much of it is in memory.
	held              int64
	err               error
	attached, decoded bool
}

// guard runs an analyser on a goroutine of its own, so that a panic or a hang
// costs only its own notes. What it finds is inspected here, off its clock, and
// so only the caller's goroutine ever touches the inspector.
func (in *inspector) guard(ctx context.Context, a analyser, p part) report {
	inner, cancel := context.WithCancel(ctx)
	defer cancel()
	finds, room, done := make(chan find), make(chan int64, 1), make(chan report, 1)
	fault := func(reason string) (r report) {
		r.Gaps = []trait.Gap{{Place: p.place, Reason: "the " + a.name + " parser " + reason, Fault: true}}
		return r
	}
	nested := func(name string, content io.Reader) {
		select {
		case <-inner.Done():
		case limit := <-room:
			mailed, attached := content.(attachment)
			if attached {
				content = mailed.Reader
			}
			f := take(content, limit)
			f.name, f.attached = name, attached
			_, f.decoded = content.(trait.Decoded)
			select {
			case <-inner.Done():
			case finds <- f:
			}
		}
	}
	go func() {
		defer func() {
			if cause := recover(); cause != nil {
				done <- fault(fmt.Sprintf("crashed: %v", cause))
			}
		}()
		done <- a.analyse(inner, trait.Part{Name: p.name, Place: p.place, Content: within(inner, p.content), Nested: nested})
	}()

	room <- in.room(p)
	for left := in.timeout; ; {
		start := time.Now()
		select {
		case r := <-done:
			return r
		case <-ctx.Done():
			return report{}
		case <-time.After(left):
			return fault(fmt.Sprintf("did not finish in %v", in.timeout))
		case f := <-finds:
			left -= time.Since(start)
			in.member(ctx, p, f)
			room <- in.room(p)
		}
	}
}

// take holds up to limit bytes of content in memory, and none if that is negative.
// A plain stretch of the part around it, such as an overlay, is read where it lies.
func take(content io.Reader, limit int64) find {
	var data []byte
	err := errTooBig
	stretch, inPlace := content.(*io.SectionReader)
	switch sized, ok := content.(interface{ Size() int64 }); {
	case limit < 0:
	case inPlace && stretch.Size() > MaxUnpacked:
		err = trait.Unopened(fmt.Sprintf("it is larger than the %d MiB that are opened inside one sample", MaxUnpacked>>20))
	case inPlace && stretch.Size() > limit:
		return find{content: stretch}
	case ok && sized.Size() > limit:
	default:
		if data, err = ration.ReadAll(content, limit+1); int64(len(data)) > limit {
			err = errTooBig
		}
	}
	size := int64(len(data))
	return find{content: io.NewSectionReader(bytes.NewReader(data), 0, size), held: size, err: err}
}
