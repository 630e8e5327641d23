package crashtest

import (
	"bytes"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"sync"

	"github.com/casebook/casebook/checkpoints"
	"github.com/casebook/casebook/runtime"
	"github.com/casebook/casebook/sessions"
	"github.com/casebook/casebook/transcripts"
)

// faults yields each fault at each operation of the disk. Where calls run in
// parallel, the Nth operation may not be the one that it was in the reference.
func (s *suite) faults(yield func(string, scenario) bool) {
	for i, operation := range s.reference.disk.operations {
		for _, fault := range []fault{refuse, halfway, powerCut} {
			if fault == halfway && operation != "write" {
				continue
			}
			name := fmt.Sprintf("operation %d, a %s, %s", i+1, operation, fault)
			if !yield(name, func(t *trial) error { return t.failAt(i+1, fault) }) {
				return
			}
		}
	}
}

func (t *trial) failAt(operation int, fault fault) error {
	if err := t.boot(nil); err != nil {
		return err
	}
	t.disk.failAt, t.disk.fault = operation, fault
	switch err := t.finish(); {
	case err == nil && len(t.disk.operations) >= operation:
		return errors.New("the run did not report the fault")
	case err != nil && !errors.Is(err, errInjected):
		return fmt.Errorf("the run stopped without naming the fault: %w", err)
	}
	t.disk.failAt, t.disk.fault = 0, ""
	if fault == powerCut {
		if err := t.boot(t.disk.survivors()); err != nil {
			return err
		}
	}
	return t.recover()
}

// Where the checkpoint files stand when the transcripts are cut.
const (
	ahead  = "ahead"
	behind = "behind"
	gone   = "gone"
)

// cuts yields the store as it stood within each event and after it.
func (s *suite) cuts(yield func(string, scenario) bool) {
	whole := s.reference.disk.survivors()
	for i, event := range s.reference.events {
		line := bytes.SplitAfter(whole[transcriptPath(event.Session)], []byte("\n"))[event.Seq-1]
		// The place within the line varies, from its first byte to its last.
		for _, size := range []int{1 + i*i*37%(len(line)-1), len(line)} {
			for _, witness := range []string{ahead, behind, gone} {
				name := fmt.Sprintf("cut after %d of the %d bytes of line %d (%s) of %s, checkpoint %s",
					size, len(line), event.Seq, event.Type, event.Session, witness)
				if !yield(name, func(t *trial) error { return t.cut(t.imageAt(i, size), witness) }) {
					return
				}
			}
		}
	}
}

// imageAt returns the transcripts with size bytes of the reference's event i,
// and all the events before it.
func (s *suite) imageAt(i, size int) image {
	whole, kept := s.reference.disk.survivors(), image{}
	for n, event := range s.reference.events[:i+1] {
		path := transcriptPath(event.Session)
		end := len(kept[path]) + size
		if n < i {
			end = len(kept[path]) + bytes.IndexByte(whole[path][len(kept[path]):], '\n') + 1
		}
		kept[path] = whole[path][:end]
	}
	return kept
}

func (t *trial) cut(kept image, witness string) error {
	refusable := false
	for id, want := range t.want {
		content, exists := kept[transcriptPath(id)]
		if !exists || witness == gone {
			continue
		}
		lines := bytes.Count(content, []byte("\n"))
		commits := slices.DeleteFunc(slices.Clone(t.reference.events), func(e transcripts.Event) bool {
			return e.Session != id || e.Type != "checkpoint_written" || witness == behind && e.Seq >= lines
		})
		if len(commits) == 0 {
			continue
		}
		last := commits[len(commits)-1]
		file, err := checkpoints.Checkpoint{Session: id, Seq: last.Seq, Hash: last.Hash, Time: last.Time, Step: last.Step}.Encode()
		if err != nil {
			return err
		}
		kept[filepath.Join("checkpoints", id+".json")] = file
		if last.Seq > lines {
			refusable = refusable || lines == 0 || t.canAct(want.kind)
			t.inheritActions(id)
		}
	}
	if err := t.boot(kept); err != nil {
		return err
	}
	err := t.recover()
	if _, named := errors.AsType[*transcripts.DamageError](err); named && refusable && errors.Is(err, errRefused) {
		return nil
	}
	return err
}

func (s *suite) canAct(kind string) bool {
	return slices.ContainsFunc(s.investigations, func(inv runtime.Investigation) bool {
		return inv.Kind == kind && slices.ContainsFunc(inv.Tools, func(tool runtime.Binding) bool { return tool.Action })
	})
}

func (s *suite) race(yield func(string, scenario) bool) {
	yield("two resumers race", (*trial).race)
}

// race holds whoever takes the session until the other has taken it too, or
// has given up.
func (t *trial) race() error {
	if err := t.boot(nil); err != nil {
		return err
	}
	if _, err := t.runtime.Create(t.req); err != nil {
		return err
	}
	var arrived, done sync.WaitGroup
	results := make([]error, 2)
	arrived.Add(len(results))
	for i := range results {
		arrive, racer := sync.OnceFunc(arrived.Done), *t.runtime
		racer.Hooks.Observe = func(event transcripts.Event, data transcripts.Data) {
			arrive()
			arrived.Wait()
			t.observe(event, data)
		}
		done.Go(func() {
			defer arrive()
			_, results[i] = racer.Resume(t.ctx, t.req.ID, runtime.Resumption{})
		})
	}
	done.Wait()
	if errors.Is(results[0], sessions.ErrLocked) == errors.Is(results[1], sessions.ErrLocked) {
		return fmt.Errorf("exactly one must find the session locked, but they gave %v", results)
	}
	return t.recover()
}

func transcriptPath(id string) string { return filepath.Join("transcripts", id+".jsonl") }
