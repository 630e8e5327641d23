// Package server is "casebook serve": the JSON API, the webhooks and the console.
//
// It is a view on the store and keeps no truth outside it. A request is
// acknowledged once its session is durable; the queue only remembers which
// sessions to run, and is refilled from the transcripts at each start.
package server

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"net/url"
	"strings"
	"sync"
	"time"

	"github.com/casebook/casebook/internal/app/desk"
	"github.com/casebook/casebook/internal/store/groups"
	"github.com/casebook/casebook/internal/store/index"
	"github.com/casebook/casebook/runtime"
	"github.com/casebook/casebook/sessions"
)

// Config is what the operator chose.
type Config struct {
	// Desk turns requests into sessions, and holds the runtime.
	Desk *desk.Desk
	// Tokens say who may call. With none, nobody may.
	Tokens Tokens
	// Ready, unless nil, is told the console's URL once the server is about to answer.
	Ready func(url string)
	// URL is where people reach the console, if not at the listener's address.
	URL string
	// Workers is how many sessions run at a time, and Queue how many may be
	// running or waiting before new ones are refused.
	Workers, Queue int
	// LookAgain is how soon a case whose alerts still fire first looks again. With 0 none does, or is rechecked.
	LookAgain time.Duration
	// Demo returns the request of an invented case.
	Demo func(ctx context.Context, store *sessions.Store, name string) (runtime.Request, error)
	// Getenv supplies the secrets that webhooks are signed with.
	Getenv  func(string) string
	Version string
	Log     *slog.Logger
}

type server struct {
	Config
	rt     *runtime.Runtime
	store  *sessions.Store
	index  *index.Index
	groups groups.Store
	base   *url.URL

	cases, deliveries *queue
	follower          *follower
	openings          openings
	metrics           *metrics
	gate              *gate
	streams           chan struct{}
	starts            keyLocks
	// firings keeps two deliveries of one alert from racing to open its session.
	firings keyLocks
}

// Serve answers on l until ctx ends. It then stops each session that is running,
// which the next start resumes.
func Serve(ctx context.Context, l net.Listener, c Config) error {
	s, err := newServer(c, l.Addr())
	if err != nil {
		return err
	}
	ctx, stop := context.WithCancel(ctx)
	var work sync.WaitGroup
	defer work.Wait()
	defer stop()
	if err := s.requeue(); err != nil {
		return fmt.Errorf("find the interrupted sessions: %w", err)
	}
	work.Go(func() { s.cases.work(ctx, s.Workers, s.run) })
	work.Go(func() { s.deliveries.work(ctx, deliveryWorkers, s.run) })
	work.Go(func() { s.sweep(ctx) })
	work.Go(func() { s.follower.work(ctx) })

	web := &http.Server{
		Handler: s.handler(), ReadHeaderTimeout: 10 * time.Second, IdleTimeout: 2 * time.Minute, MaxHeaderBytes: 64 << 10,
		BaseContext: func(net.Listener) context.Context { return ctx },
		ErrorLog:    slog.NewLogLogger(s.Log.Handler(), slog.LevelDebug),
	}
	work.Go(func() {
		<-ctx.Done()
		grace, cancel := context.WithTimeout(context.WithoutCancel(ctx), 10*time.Second)
		defer cancel()
		if web.Shutdown(grace) != nil {
			_ = web.Close()
		}
	})
	s.Log.Info("serving", "url", s.base.String(), "listen", l.Addr().String(), "resuming", s.cases.size())
	if s.Ready != nil {
		s.Ready(s.base.String())
	}
	if err := web.Serve(l); !errors.Is(err, http.ErrServerClosed) {
		return err
	}
	return nil
}

func newServer(c Config, at net.Addr) (*server, error) {
	listening := "http://" + at.String()
	base, err := url.Parse(strings.TrimRight(cmp.Or(c.URL, listening), "/"))
	if err != nil || base.Scheme != "http" && base.Scheme != "https" || base.Host == "" || base.Path != "" || base.User != nil {
		return nil, errors.New("--url must be a scheme and a host, such as https://casebook.example.com")
	}
	rt := c.Desk.Runtime
	s := &server{
		Config: c, rt: rt, store: rt.Store, index: c.Desk.Index, base: base,
		cases: newQueue(c.Queue), deliveries: newQueue(c.Queue), streams: make(chan struct{}, maxStreams),
		gate: newGate(c.Tokens),
	}
	s.metrics, s.groups, s.follower = newMetrics(s.cases), groups.Open(rt.Store.Dir()), newFollower(s)
	return s, nil
}

// link is the page of a session in the console.
func (s *server) link(id string) string { return s.base.String() + "/cases/" + id }
