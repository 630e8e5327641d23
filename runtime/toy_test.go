package runtime_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/casebook/casebook/internal/store/disk"
	"github.com/casebook/casebook/runtime"
	"github.com/casebook/casebook/sessions"
	"github.com/casebook/casebook/sessions/artifacts"
	"github.com/casebook/casebook/transcripts"
)

// The toy investigation asks tools about hosts.
type (
	input struct {
		Hosts []string `json:"hosts,omitempty"`
	}
	host struct {
		Name string `json:"name"`
	}
	reply struct {
		Text     string               `json:"text" jsonschema:"minLength=1"`
		Evidence artifacts.EvidenceID `json:"evidence"`
	}
	looked struct {
		Report artifacts.Report `json:"report"`
	}
	judged looked

	tool  = runtime.Tool[host, reply]
	work  = func(context.Context, *runtime.Call, host) (reply, error)
	state = sessions.SessionArtifactContext
)

var (
	ping   = tool{Name: "ping", Reach: runtime.Local}
	submit = tool{Name: "submit", Reach: runtime.Local, Action: true}
)

func up(_ context.Context, call *runtime.Call, h host) (reply, error) {
	return reply{h.Name + " is up", call.Cite(artifacts.Evidence{Kind: "reply", Value: h.Name + " is up", Source: h.Name})}, nil
}

func failing(err error) work {
	return func(context.Context, *runtime.Call, host) (reply, error) { return reply{}, err }
}

// ask reports on one call: a finding, or a gap in the coverage.
func ask(s *runtime.Scope, t tool, name string) artifacts.Report {
	answer, err := t.Call(s, host{name})
	if err != nil {
		return artifacts.Report{Coverage: []artifacts.Check{runtime.Gap(t.Name+" "+name, err)}}
	}
	return artifacts.Report{Findings: []artifacts.Finding{
		{Signal: "up", Severity: artifacts.Info, Summary: answer.Text, Evidence: []artifacts.EvidenceID{answer.Evidence}},
	}}
}

// look is a step that asks each tool in turn about all the hosts in parallel.
func look(tools ...tool) runtime.Step {
	return runtime.NewStep("look", func(s *runtime.Scope) (all looked, _ error) {
		for _, t := range tools {
			for _, one := range runtime.Each(s, runtime.Input[input](s).Hosts, func(s *runtime.Scope, name string) artifacts.Report { return ask(s, t, name) }) {
				all.Report = all.Report.Merge(one)
			}
		}
		return all, nil
	})
}

// judge is a step that reports what think returns.
func judge(think func(*runtime.Scope) artifacts.Report) runtime.Step {
	return runtime.NewStep("judge", func(s *runtime.Scope) (judged, error) { return judged{think(s)}, nil })
}

// bed is a runtime around the toy, with a clock that the test sets.
type bed struct {
	runtime.Runtime
	t        testing.TB
	id       string
	settings transcripts.Settings
	disk     countingDisk

	mu     sync.Mutex
	clock  time.Time
	events []transcripts.Data
	worked map[string]int // by "tool host"
	// interruptAt, unless nil, picks an event at which the run is cancelled.
	interruptAt func(transcripts.Data) bool
	cancel      context.CancelFunc
}

func newBed(t testing.TB, steps ...runtime.Step) *bed {
	b := &bed{t: t, clock: time.Date(2026, 3, 1, 12, 0, 0, 0, time.UTC), worked: map[string]int{}}
	b.id = sessions.NewID(b.clock)
	b.Store = disk.With(&b.disk, t.TempDir(), sessions.NewStore)
	b.Investigations = []runtime.Investigation{{Kind: "toy", Input: input{}, Steps: steps}}
	b.Hooks = sessions.Hooks{
		Now: func() time.Time { return b.advance(0) },
		Observe: func(_ transcripts.Event, data transcripts.Data) {
			b.mu.Lock()
			defer b.mu.Unlock()
			b.events = append(b.events, data)
			if b.interruptAt != nil && b.interruptAt(data) {
				b.interruptAt = nil
				b.cancel()
			}
		},
	}
	b.bind(ping, up)
	b.bind(submit, up)
	return b
}

func (b *bed) toy() *runtime.Investigation { return &b.Investigations[0] }

// bind gives a tool its work, in place of any that it had.
func (b *bed) bind(t tool, w work) *runtime.Binding {
	b.toy().Tools = append(b.toy().Tools, t.Bind(func(ctx context.Context, call *runtime.Call, h host) (reply, error) {
		b.mu.Lock()
		b.worked[t.Name+" "+h.Name]++
		b.mu.Unlock()
		return w(ctx, call, h)
	}))
	return &b.toy().Tools[len(b.toy().Tools)-1]
}

func (b *bed) advance(d time.Duration) time.Time {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.clock = b.clock.Add(d)
	return b.clock
}

func (b *bed) context() (ctx context.Context) {
	ctx, b.cancel = context.WithCancel(b.t.Context())
	return ctx
}

func (b *bed) start(hosts ...string) (*state, error) {
	return b.Start(b.context(), runtime.Request{Kind: b.toy().Kind, Title: strings.Join(hosts, " "), ID: b.id, Input: input{hosts}, Settings: b.settings})
}

func (b *bed) resume(how runtime.Resumption) (*state, error) { return b.Resume(b.context(), b.id, how) }

func (b *bed) decide(approve bool, digest string) error {
	_, err := b.Decide(b.id, runtime.Decision{Approve: approve, By: "on-call", Reason: "checked", Digest: digest})
	return err
}

// completes holds a run to be complete, and to pass an audit and a replay.
func (b *bed) completes(s *state, err error) *state {
	b.t.Helper()
	must(b.t, err)
	if s.Status != sessions.Complete {
		b.t.Fatalf("the session is %s", s.Status)
	}
	b.verify()
	return s
}

// stopsWith returns a check that a run ended in a failure with that code.
func (b *bed) stopsWith(code string) func(*state, error) *state {
	return func(s *state, err error) *state {
		b.t.Helper()
		if failure, ok := errors.AsType[*transcripts.Failure](err); !ok || failure.Code != code {
			b.t.Fatalf("the run ended with %v, want %s", err, code)
		}
		b.verify()
		return s
	}
}

func (b *bed) isInterrupted(_ *state, err error) {
	b.t.Helper()
	wantIs(b.t, err, context.Canceled)
}

func (b *bed) verify() {
	b.t.Helper()
	_, err := b.Audit(b.id, "")
	must(b.t, errors.Join(err, b.replay()))
}

func (b *bed) replay() error {
	_, err := b.Replay(b.t.Context(), strings.NewReader(b.transcript()))
	return err
}

func (b *bed) transcript() string {
	f, err := b.Store.Transcript(b.id)
	must(b.t, err)
	defer f.Close()
	content, err := io.ReadAll(f)
	must(b.t, err)
	return string(content)
}

// wantWork checks how often the tools really ran, given as "ping a:1 ping b:2".
func (b *bed) wantWork(want string) {
	b.t.Helper()
	if got := fmt.Sprint(b.worked); got != "map["+want+"]" {
		b.t.Errorf("the tools ran %s, want %s", got, want)
	}
}

func eventsOf[T transcripts.Data](b *bed) (found []T) {
	for _, data := range b.events {
		if data, ok := data.(T); ok {
			found = append(found, data)
		}
	}
	return found
}

func is[T transcripts.Data](data transcripts.Data) bool {
	_, ok := data.(T)
	return ok
}

// countingDisk counts the syncs of files, and makes none.
type countingDisk struct {
	disk.OS
	syncs int
	mu    sync.Mutex
}

type countedFile struct {
	disk.File
	disk *countingDisk
}

func (d *countingDisk) Open(path string) (disk.File, error) {
	f, err := d.OS.Open(path)
	return countedFile{f, d}, err
}

func (*countingDisk) SyncDir(string) error { return nil }

func (f countedFile) Sync() error {
	f.disk.mu.Lock()
	defer f.disk.mu.Unlock()
	f.disk.syncs++
	return nil
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func wantIs(t testing.TB, err, want error) {
	t.Helper()
	if !errors.Is(err, want) {
		t.Fatalf("got the error %v, want %v", err, want)
	}
}

func wantText(t testing.TB, got any, want string) {
	t.Helper()
	if !strings.Contains(fmt.Sprint(got), want) {
		t.Errorf("got %v, want %q in it", got, want)
	}
}
