package fleet_test

import (
	"bytes"
	"context"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/casebook/casebook/internal/app/fleet"
	"github.com/casebook/casebook/internal/dev/fleettest"
	"github.com/casebook/casebook/internal/store/disk"
	"github.com/casebook/casebook/runtime"
	"github.com/casebook/casebook/sessions"
	"github.com/casebook/casebook/transcripts"
)

// TestOnTemporal runs its cases together on one server, since they mostly wait.
func TestOnTemporal(t *testing.T) {
	t.Parallel()
	server := fleettest.New(t)
	var cases sync.WaitGroup
	defer cases.Wait()
	for name, test := range map[string]func(*bed){
		"the history holds nothing of a case":         historyHoldsNothing,
		"a second dispatch joins the first":           secondDispatchJoins,
		"a retry is not lost in a run that it joins":  retryIsNotLost,
		"a locked session takes up no slot":           lockedSessionWaits,
		"damage is not retried":                       damageIsFinal,
		"a worker with another store is named":        anotherStore,
		"a retried attempt applies no outcome again":  outcomeAppliesOnce,
		"a cancelled session is free and resumable":   cancelledSessionResumes,
		"a dispatch outlives an earlier cancellation": dispatchAfterCancellation,
		"a terminated workflow stops its worker":      terminationStopsTheWork,
		"submitted work outlives its submitter":       submittedWorkGoesOn,
		"a worker drains":                             workerDrains,
		"what outlasts a drain is handed on":          drainHandsOn,
		"keys and certificates are presented":         credentialsArePresented,
		"an unknown namespace is named":               unknownNamespace,
	} {
		cases.Go(func() { t.Run(name, func(t *testing.T) { test(newBed(t, server)) }) })
	}
}

// faultyDisk fails, or panics, with a text that Temporal must never learn.
type faultyDisk struct {
	disk.OS
	fail func() error
}

func (d faultyDisk) Open(string) (disk.File, error) { return nil, d.fail() }

func historyHoldsNothing(b *bed) {
	const private = "payroll-db-7"
	var ids []string
	for _, fail := range []func() error{nil, func() error { return errors.New(private) }, func() error { panic(private) }} {
		stop := b.worker(func(context.Context, string) error { return errors.New(private) }, func(w *fleet.Worker) {
			if fail != nil {
				w.Runtime.Store = disk.With(faultyDisk{fail: fail}, w.Runtime.Store.Dir(), sessions.NewStore)
			}
		})
		id := b.create(private)
		if ids = append(ids, id); fail == nil {
			b.must(b.await(b.dispatch(b.Context(), id, runtime.Resumption{By: private})))
		} else {
			b.wantError(b.run(id), "their logs say why")
		}
		stop()
	}
	for _, id := range ids {
		stored, _ := b.server.History(b, id)
		if !bytes.Contains(stored, []byte(`{"session":"`+id+`"}`)) || bytes.Contains(stored, []byte(private)) {
			b.Errorf("the history is %q", stored)
		}
	}
	if saved, err := b.rt.Store.SavedHandoff(ids[0]); !bytes.Contains(saved, []byte(private)) || !b.logged(private)() {
		b.Errorf("the handoff or the log lacks the error: %v\n%s\n%s", err, saved, b.log.String())
	}
}

// joined has a second dispatch begin while the first is at the gate.
func joined(b *bed, g gate, how runtime.Resumption) {
	id := b.create("a")
	first := b.run(id)
	b.until("the tool was called", g.reached)
	second := b.dispatch(b.Context(), id, how)
	time.Sleep(time.Second) // if it is later still, it joins nothing and proves less
	close(g.open)
	b.must(errors.Join(b.await(first), b.await(second)))
}

func secondDispatchJoins(b *bed) {
	g := newGate()
	b.worker(g.work, func(w *fleet.Worker) { w.Slots = 2 })
	if joined(b, g, runtime.Resumption{}); len(g.entered) != 1 || b.logged("locked")() {
		b.Errorf("the tool ran %d times\n%s", len(g.entered), b.log.String())
	}
}

func retryIsNotLost(b *bed) {
	g := newGate()
	b.worker(func(ctx context.Context, name string) error {
		return errors.Join(g.work(ctx, name), errors.New("down"))
	})
	if joined(b, g, runtime.Resumption{RetryFailed: true}); len(g.entered) != 2 {
		b.Errorf("the tool ran %d times, want 2", len(g.entered))
	}
}

func lockedSessionWaits(b *bed) {
	b.worker(succeed)
	id := b.create("held")
	held, err := b.rt.Store.Open(id, sessions.Hooks{})
	b.must(err)
	before, waiting := b.transcript(id), b.run(id)
	b.until("it was tried more often than a fault is", b.logged("msg=locked session="+id+" attempt=3"))
	b.must(b.await(b.run(b.create("other"))))
	if len(waiting) > 0 || b.transcript(id) != before {
		b.Error("the lock was not respected")
	}
	b.must(held.Close())
	b.must(b.await(waiting))
}

func damageIsFinal(b *bed) {
	b.worker(succeed)
	id := b.create("sound")
	b.must(os.WriteFile(filepath.Join(b.rt.Store.Dir(), "transcripts", id+".jsonl"), []byte(strings.ReplaceAll(b.transcript(id), "sound", "sunk!")), 0o600))
	err := b.fleet.Run(b.Context(), id, runtime.Resumption{})
	if _, damaged := errors.AsType[*transcripts.DamageError](err); !damaged || b.attempts(id) != 1 {
		b.Errorf("after %d attempts: %v", b.attempts(id), err)
	}
}

func anotherStore(b *bed) {
	b.worker(succeed, func(w *fleet.Worker) { w.Runtime.Store = sessions.NewStore(b.TempDir()) })
	b.wantError(b.run(b.create("a")), "do they share this store?")
}

func outcomeAppliesOnce(b *bed) {
	b.action = true
	var made atomic.Int32
	lose := func(ctx context.Context, _ string) error {
		if made.Add(1) == 2 {
			<-ctx.Done()
		}
		return errors.New("connection reset")
	}
	stop, id := b.worker(lose), b.create("a")
	b.wantError(b.run(id), "nobody knows")
	retried := b.dispatch(b.Context(), id, runtime.Resumption{Outcome: runtime.Retry, By: "on-call"})
	b.until("the action was made again", func() bool { return made.Load() == 2 })
	stop()
	b.worker(lose)
	if b.wantError(retried, "nobody knows"); made.Load() != 2 || b.attempts(id) < 2 {
		b.Errorf("in %d attempts the action was made %d times, want 2", b.attempts(id), made.Load())
	}
}

func cancelledSessionResumes(b *bed) {
	g, id := newGate(), b.create("a")
	b.worker(g.work)
	ctx, cancel := context.WithCancel(b.Context())
	first := b.dispatch(ctx, id, runtime.Resumption{})
	b.until("the tool was called", g.reached)
	cancel()
	if b.wantCancelled(first); b.rt.Store.Running(id) {
		b.Error("the worker still holds the session")
	}
	close(g.open)
	b.must(b.await(b.run(id)))
}

func dispatchAfterCancellation(b *bed) {
	id := b.create("a")
	first := b.run(id)
	b.until("the workflow was cancelled", func() bool { return b.server.Client.CancelWorkflow(b.Context(), "casebook-"+id, "") == nil })
	second := b.run(id) // with no worker, the first is still open
	time.Sleep(time.Second)
	b.worker(succeed)
	b.wantCancelled(first)
	b.must(b.await(second))
}

func terminationStopsTheWork(b *bed) {
	g, id := newGate(), b.create("a")
	b.worker(g.work)
	running := b.run(id)
	b.until("the tool was called", g.reached)
	b.must(b.server.Client.TerminateWorkflow(b.Context(), "casebook-"+id, "", "test"))
	b.wantCancelled(running)
	b.until("the session was let go", func() bool { return !b.rt.Store.Running(id) })
}

func submittedWorkGoesOn(b *bed) {
	g, id := newGate(), b.create("a")
	b.worker(g.work)
	b.rt.Delegate = b.fleet.Submit
	ctx, cancel := context.WithCancel(b.Context())
	submitted := b.dispatch(ctx, id, runtime.Resumption{})
	b.until("the tool was called", g.reached)
	cancel()
	b.wantCancelled(submitted)
	time.Sleep(time.Second) // two heartbeats
	close(g.open)
	b.until("the session ended", b.logged("status=complete"))
}

func workerDrains(b *bed) {
	g := newGate()
	stop := b.worker(g.work, func(w *fleet.Worker) { w.Slots, w.Drain = 2, time.Minute })
	first := b.run(b.create("a"))
	b.until("the tool was called", g.reached)
	stopped := async(func() error { stop(); return nil })
	b.until("it was draining", b.logged("draining"))
	time.Sleep(time.Second)
	second := b.run(b.create("b"))
	time.Sleep(time.Second)
	close(g.open)
	b.must(b.await(stopped))
	b.worker(succeed)
	if b.must(errors.Join(b.await(first), b.await(second))); len(g.entered) != 1 || b.logged("interrupted")() {
		b.Errorf("it took %d sessions\n%s", len(g.entered), b.log.String())
	}
}

func drainHandsOn(b *bed) {
	g := newGate()
	stop := b.worker(g.work, func(w *fleet.Worker) { w.Takeover = time.Hour }) // so it must say that it has stopped
	running := b.run(b.create("a"))
	b.until("the tool was called", g.reached)
	stop()
	b.worker(succeed)
	b.must(b.await(running))
}

func unknownNamespace(b *bed) {
	b.config.Namespace = "nowhere"
	if _, err := fleet.Dial(b.Context(), b.config); err == nil || !strings.Contains(err.Error(), "nowhere") {
		b.Errorf("got the error %v", err)
	}
}

func TestAnOutageInterruptsNoAction(t *testing.T) {
	t.Parallel()
	server := fleettest.New(t)
	b, g := newBed(t, server), newGate()
	b.action = true
	b.worker(g.work, func(w *fleet.Worker) { w.Slots, w.Takeover = 2, time.Second })
	running := b.run(b.create("a"))
	b.until("the action began", g.reached)
	server.Kill()
	time.Sleep(2 * time.Second)
	server.Start()
	b.until("Temporal gave the attempt up", b.logged("msg=locked"))
	close(g.open)
	if b.must(b.await(running)); len(g.entered) != 1 {
		t.Errorf("the action was made %d times", len(g.entered))
	}
}
