package server

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"strconv"
	"sync"
	"time"

	"github.com/casebook/casebook/internal/base/secrets"
	"github.com/casebook/casebook/internal/base/text"
	"github.com/casebook/casebook/transcripts"
)

const (
	maxStreams = 256
	// heartbeat keeps a proxy from closing a stream during a long call.
	heartbeat = 15 * time.Second
	// queuedPoll is how often a stream looks whether its session has begun to run.
	queuedPoll = 100 * time.Millisecond
)

// stream writes server-sent events, from any goroutine.
type stream struct {
	mu sync.Mutex
	w  http.ResponseWriter
}

func (s *stream) send(format string, args ...any) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	control := http.NewResponseController(s.w)
	_ = control.SetWriteDeadline(time.Now().Add(time.Minute)) // every real connection can
	if _, err := fmt.Fprintf(s.w, format+"\n\n", args...); err != nil {
		return err
	}
	return control.Flush()
}

// events sends each event with its seq for an id, and then one named "end", or
// "fault" if the transcript cannot be read.
func (s *server) events(c *call) error {
	after, err := strconv.Atoi(cmp.Or(c.Header.Get("Last-Event-ID"), c.parameter("after", "0")))
	if err != nil {
		return refuse(http.StatusBadRequest, "after must be the seq of an event")
	}
	select {
	case s.streams <- struct{}{}:
		defer func() { <-s.streams }()
	default:
		return errBusy
	}
	c.w.Header().Set("Content-Type", "text/event-stream")
	c.w.Header().Set("X-Accel-Buffering", "no")
	out := &stream{w: c.w}

	ctx, stop := context.WithCancel(c.Context())
	var beating sync.WaitGroup
	defer beating.Wait()
	defer stop()
	beating.Go(func() {
		for out.send(":") == nil {
			if !pause(ctx, heartbeat) {
				return
			}
		}
	})

	// Once the stream has begun, a fault can only be told within it.
	if err := s.follow(ctx, c.session, after, out); err == nil {
		_ = out.send("event: end\ndata: {}")
	} else if ctx.Err() == nil {
		encoded, _ := transcripts.Marshal(httpError{Message: err.Error()}) // a string always encodes
		_ = out.send("event: fault\ndata: %s", encoded)
	}
	return nil
}

func (s *server) follow(ctx context.Context, id string, after int, out *stream) error {
	for {
		active := s.active(id) // asked first, so that the last events are not missed
		err := s.store.Follow(ctx, id, func(event transcripts.Event) error {
			if event.Seq <= after {
				return nil
			}
			after = event.Seq
			encoded, err := transcripts.Marshal(event)
			if err == nil {
				encoded, err = secrets.MaskJSON(encoded) // pasted text is recorded as it came
			}
			if err != nil {
				return err
			}
			return out.send("id: %d\ndata: %s", event.Seq, text.SafeJSON(encoded))
		})
		if err != nil || !active {
			return err
		}
		for s.active(id) && !s.store.Running(id) {
			if !pause(ctx, queuedPoll) {
				return ctx.Err()
			}
		}
	}
}

// pause reports false if ctx ended first.
func pause(ctx context.Context, d time.Duration) bool {
	select {
	case <-ctx.Done():
		return false
	case <-time.After(d):
		return true
	}
}
