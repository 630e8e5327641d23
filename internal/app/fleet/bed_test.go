package fleet_test

import (
	"context"
	"errors"
	"io"
	"log/slog"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/casebook/casebook/internal/app/fleet"
	"github.com/casebook/casebook/internal/dev/fleettest"
	"github.com/casebook/casebook/runtime"
	"github.com/casebook/casebook/sessions"
	"github.com/casebook/casebook/sessions/artifacts"
	"github.com/casebook/casebook/transcripts"
)

// The toy investigation makes one call about its subject.
type (
	subject struct {
		Name string `json:"name"`
	}
	asked struct {
		Report artifacts.Report `json:"report"`
	}
	work = func(ctx context.Context, name string) error
)

// bed is a store and a task queue of one test's own.
type bed struct {
	testing.TB
	config fleet.Config
	fleet  *fleet.Fleet
	server *fleettest.Server
	rt     runtime.Runtime // delegates to the queue
	action bool
	log    lockedText
}

func newBed(tb testing.TB, server *fleettest.Server) *bed {
	b := &bed{TB: tb, server: server, config: server.Config(sessions.NewID(time.Now()))}
	b.fleet = b.dial()
	b.rt = runtime.Runtime{Store: sessions.NewStore(tb.TempDir()), Investigations: b.toy(nil), Delegate: b.fleet.Run}
	return b
}

func (b *bed) must(err error) {
	b.Helper()
	if err != nil {
		b.Fatal(err)
	}
}

func (b *bed) dial() *fleet.Fleet {
	f, err := fleet.Dial(b.Context(), b.config)
	b.must(err)
	b.Cleanup(f.Close)
	return f
}

func (b *bed) toy(do work) []runtime.Investigation {
	tool := runtime.Tool[subject, subject]{Name: "ask", Reach: runtime.Local, Action: b.action}
	step := runtime.NewStep("ask", func(s *runtime.Scope) (a asked, _ error) {
		if _, err := tool.Call(s, runtime.Input[subject](s)); err != nil {
			a.Report.Coverage = []artifacts.Check{runtime.Gap("ask", err)}
		}
		return a, nil
	})
	return []runtime.Investigation{{Kind: "toy", Input: subject{}, Steps: []runtime.Step{step}, Tools: []runtime.Binding{
		tool.Bind(func(ctx context.Context, _ *runtime.Call, s subject) (subject, error) { return s, do(ctx, s.Name) }),
	}}}
}

// worker starts one with a connection of its own. stop returns once it has drained.
func (b *bed) worker(do work, change ...func(*fleet.Worker)) (stop func()) {
	w := fleet.Worker{
		Runtime: &runtime.Runtime{Store: b.rt.Store, Investigations: b.toy(do)},
		Slots:   1, Takeover: 5 * time.Second, Log: slog.New(slog.NewTextHandler(&b.log, nil)),
	}
	for _, apply := range change {
		apply(&w)
	}
	f := b.dial()
	ctx, cancel := context.WithCancel(b.Context())
	ended := async(func() error { return f.Work(ctx, w) })
	stop = sync.OnceFunc(func() {
		cancel()
		if err := <-ended; err != nil {
			b.Error(err)
		}
	})
	b.Cleanup(stop)
	return stop
}

func (b *bed) create(name string) string {
	id, err := b.rt.Create(runtime.Request{Kind: "toy", Title: name, Input: subject{name}, Settings: transcripts.Settings{Allow: []string{"ask"}}})
	b.must(err)
	return id
}

func (b *bed) dispatch(ctx context.Context, id string, how runtime.Resumption) <-chan error {
	return async(func() error {
		_, err := b.rt.Dispatch(ctx, id, how)
		return err
	})
}

func (b *bed) run(id string) <-chan error { return b.dispatch(b.Context(), id, runtime.Resumption{}) }

func (b *bed) attempts(id string) int {
	_, n := b.server.History(b, id)
	return n
}

func (b *bed) transcript(id string) string {
	f, err := b.rt.Store.Transcript(id)
	b.must(err)
	defer f.Close()
	content, err := io.ReadAll(f)
	b.must(err)
	return string(content)
}

func (b *bed) until(what string, holds func() bool) {
	b.Helper()
	for deadline := time.Now().Add(time.Minute); !holds(); time.Sleep(20 * time.Millisecond) {
		if time.Now().After(deadline) {
			b.Fatalf("waited in vain until %s\n%s", what, b.log.String())
		}
	}
}

func (b *bed) await(ended <-chan error) error {
	b.Helper()
	b.until("a dispatch ended", func() bool { return len(ended) > 0 })
	return <-ended
}

func (b *bed) wantError(ended <-chan error, text string) {
	b.Helper()
	if err := b.await(ended); err == nil || !strings.Contains(err.Error(), text) {
		b.Fatalf("got the error %v, want %q in it", err, text)
	}
}

func (b *bed) wantCancelled(ended <-chan error) {
	b.Helper()
	if err := b.await(ended); !errors.Is(err, context.Canceled) {
		b.Fatalf("got the error %v, want a cancellation", err)
	}
}

func async(f func() error) <-chan error {
	ended := make(chan error, 1)
	go func() { ended <- f() }()
	return ended
}

func succeed(context.Context, string) error { return nil }

// gate is work that waits to be let through.
type gate struct{ entered, open chan struct{} }

func newGate() gate { return gate{make(chan struct{}, 100), make(chan struct{})} }

func (g gate) work(ctx context.Context, _ string) error {
	g.entered <- struct{}{}
	select {
	case <-g.open:
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

func (g gate) reached() bool { return len(g.entered) > 0 }

type lockedText struct {
	mu   sync.Mutex
	text strings.Builder
}

func (l *lockedText) Write(p []byte) (int, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.text.Write(p)
}

func (l *lockedText) String() string {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.text.String()
}

func (b *bed) logged(text string) func() bool {
	return func() bool { return strings.Contains(b.log.String(), text) }
}
