package remote

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptrace"
	"net/url"
	"strings"
	"sync/atomic"
	"time"

	"github.com/casebook/casebook/internal/client/fetch"
)

const (
	maxAttempts = 3
	// maxWait lets a limit that is counted by the minute run out.
	maxWait = 65 * time.Second
)

// A Reply is a successful response, which the caller must close.
type Reply struct {
	io.ReadCloser
	// Type is its media type, without parameters.
	Type string
}

// Get reads a path below the base URL, and tries again if the server is busy.
// A reply of more than limit bytes fails with [ErrTooLarge], at once if it states its length.
func (s *Server) Get(ctx context.Context, path string, query url.Values, limit int64) (Reply, error) {
	if len(query) > 0 {
		path += "?" + query.Encode()
	}
	for attempt := 1; ; attempt++ {
		reply, err := s.send(ctx, http.MethodGet, path, Upload{}, limit)
		failure, ok := errors.AsType[*Error](err)
		if !ok || failure.wait == 0 || failure.wait > maxWait || attempt == maxAttempts {
			return reply, err
		}
		select {
		case <-ctx.Done():
			return Reply{}, ctx.Err()
		case <-time.After(failure.wait):
		}
	}
}

// An Upload is the body of a request.
type Upload struct {
	Type    string
	Size    int64
	Content io.Reader
}

// Post sends an upload at most once, on a connection of its own. [Unsent]
// tells whether a failure came before the server could have seen it.
func (s *Server) Post(ctx context.Context, path string, upload Upload, limit int64) (Reply, error) {
	return s.send(ctx, http.MethodPost, path, upload, limit)
}

func (s *Server) send(ctx context.Context, method, path string, upload Upload, limit int64) (Reply, error) {
	transport, err := s.transport()
	if err != nil {
		return Reply{}, unsent{err}
	}
	w := s.watch(ctx)
	var connected atomic.Bool
	traced := httptrace.WithClientTrace(w.ctx, &httptrace.ClientTrace{GotConn: func(httptrace.GotConnInfo) { connected.Store(true) }})
	req, err := http.NewRequestWithContext(traced, method, s.Endpoint()+"/"+path, nil)
	if err != nil {
		w.stop()
		return Reply{}, unsent{fmt.Errorf("the request is unusable; check %s", s.Setting)}
	}
	req.Header, req.Host = s.header.Clone(), s.header.Get("Host")
	if upload.Content != nil {
		req.Header.Set("Content-Type", upload.Type)
		req.Body, req.ContentLength = io.NopCloser(progress{upload.Content, w}), upload.Size
		transport = transport.Clone()
		transport.DisableKeepAlives = true
	}
	resp, err := transport.RoundTrip(req) //nolint:bodyclose // the body's wrapper closes it
	if err != nil {
		err = w.explain(err)
		if w.stop(); !connected.Load() {
			err = unsent{err}
		}
		return Reply{}, err
	}
	content := &body{resp.Body, w, limit, limit}
	if resp.StatusCode != http.StatusOK {
		defer content.Close()
		return Reply{}, s.refusal(resp, content)
	}
	if resp.ContentLength > limit { // which spares the download
		defer content.Close()
		return Reply{}, content.tooLarge()
	}
	mediaType, _, _ := strings.Cut(resp.Header.Get("Content-Type"), ";")
	return Reply{content, strings.ToLower(strings.TrimSpace(mediaType))}, nil
}

// retryAfter returns how long to wait before another try, or 0 if that is futile.
func retryAfter(resp *http.Response) time.Duration {
	switch resp.StatusCode {
	case http.StatusTooManyRequests, http.StatusBadGateway, http.StatusServiceUnavailable:
		wait, _ := fetch.RetryAfter(resp.Header.Get("Retry-After"), time.Now())
		return max(wait, 250*time.Millisecond)
	}
	return 0
}

// A watchdog ends a call in which no byte has moved for too long.
type watchdog struct {
	*Server
	caller, ctx context.Context
	cancel      context.CancelFunc
	timer       *time.Timer
}

func (s *Server) watch(caller context.Context) *watchdog {
	ctx, cancel := context.WithCancel(caller)
	return &watchdog{s, caller, ctx, cancel, time.AfterFunc(s.Patience, cancel)}
}

func (w *watchdog) stop() {
	w.timer.Stop()
	w.cancel()
}

func (w *watchdog) explain(err error) error {
	_, untrusted := errors.AsType[*tls.CertificateVerificationError](err)
	switch {
	case w.caller.Err() != nil:
		return w.caller.Err()
	case w.ctx.Err() != nil:
		return fmt.Errorf("%s sent nothing for %s; check the server, and try again", w.base.Host, w.Patience)
	case untrusted:
		return fmt.Errorf("%s is not trusted (%s); name its authority's certificate in %s_CA_FILE", w.base.Host, w.Quote(err.Error()), w.Prefix)
	case strings.Contains(err.Error(), "remote error: tls:"):
		return fmt.Errorf("%s refused the connection (%s); check %[3]s_CERT_FILE and %[3]s_KEY_FILE", w.base.Host, w.Quote(err.Error()), w.Prefix)
	}
	return fmt.Errorf("the connection to %s failed (%s); check the server and %s", w.base.Host, w.Quote(err.Error()), w.Setting)
}

// progress tells the watchdog that an upload is moving.
type progress struct {
	io.Reader
	watchdog *watchdog
}

func (p progress) Read(b []byte) (int, error) {
	p.watchdog.timer.Reset(p.watchdog.Patience)
	return p.Reader.Read(b)
}

// A body is on the watchdog's clock only while it is being read.
type body struct {
	raw         io.ReadCloser
	watchdog    *watchdog
	limit, left int64
}

func (b *body) Read(p []byte) (int, error) {
	b.watchdog.timer.Reset(b.watchdog.Patience)
	n, err := b.raw.Read(p)
	b.watchdog.timer.Stop()
	if b.left -= int64(n); b.left < 0 {
		return 0, b.tooLarge()
	}
	if err != nil && !errors.Is(err, io.EOF) {
		err = b.watchdog.explain(err)
	}
	return n, err
}

func (b *body) tooLarge() error { return fmt.Errorf("%w of %d MiB", ErrTooLarge, b.limit>>20) }

func (b *body) Close() error {
	defer b.watchdog.stop()
	return b.raw.Close()
}
