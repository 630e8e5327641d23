// Package crashtest is the one suite that proves an investigation survives
// crashes. An investigation joins it by calling [Run] from a test.
//
// The case runs once for reference, and then again for each way of breaking it:
//
//   - the transcripts are cut at each line's end and once within each line,
//     with the checkpoint files ahead, behind or gone;
//   - each write, sync and rename fails in turn, and each write also stops
//     half-way, as on a full disk;
//   - the power fails at each of those points, which drops every byte and every
//     folder entry that was not synced;
//   - an older build wrote the transcripts, which are cut at each line's end: its
//     arguments, results, steps, artifacts, settings, rules or wording differ;
//   - two resumers race.
//
// Each time, nothing acknowledged may be lost, and a resume must reach the
// reference's report and evidence without repeating an action, or a call whose
// result survived. Its transcripts must then be durable, and each distinct
// sequence of events must pass an audit and a replay. It may refuse only if a
// checkpoint file shows that synced events are gone, and must then name the damage,
// or if the session has a setting that it does not know.
//
// The suite stands in for the operator: it approves each action, and says
// truthfully whether one whose result was lost took effect.
package crashtest

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"os"
	goruntime "runtime"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/casebook/casebook/runtime"
	"github.com/casebook/casebook/sessions"
	"github.com/casebook/casebook/skills"
)

// maxReported keeps one fault from being reported at every crash point.
const maxReported = 5

// Run puts one case through the suite, under the built-in skills. The case must
// complete, and its tools must give the same answers each time that they are
// asked, also by several runs at once. The clock stands still but for waits,
// which take no time.
func Run(t *testing.T, investigations []runtime.Investigation, req runtime.Request) {
	t.Helper()
	s := &suite{ctx: t.Context(), dir: t.TempDir(), investigations: investigations, req: req}
	reported := 0
	for err := range s.violations() {
		t.Error(err)
		if reported++; reported == maxReported {
			return
		}
	}
	t.Logf("%d events, %d crashes", len(s.reference.events), s.crashes)
}

type suite struct {
	ctx            context.Context
	dir            string
	investigations []runtime.Investigation
	req            runtime.Request
	// ignoresSync, unless nil, picks the syncs that the disk only pretends to
	// make, by the file's content. The suite's own tests use it to see it fail.
	ignoresSync func(content []byte) bool

	skills    []skills.Skill
	began     time.Time
	reference *trial
	want      map[string]conclusion // by session
	crashes   int
	examined  sync.Map // the sequences of events that were audited and replayed
}

// A scenario breaks the case in one way, and returns the promise that fails.
type scenario func(*trial) error

// violations yields each broken promise, with the crash that broke it. Crashes
// are played on every core, so they come in no fixed order.
func (s *suite) violations() iter.Seq[error] {
	return func(yield func(error) bool) {
		if err := s.runReference(); err != nil {
			yield(fmt.Errorf("the run with no crash: %w", err))
			return
		}
		var stopped atomic.Bool
		broken := make(chan error)
		go s.playAll(&stopped, broken)
		for err := range broken {
			if !stopped.Load() && !yield(err) {
				stopped.Store(true)
			}
		}
	}
}

// playAll closes broken once every trial that it began has ended.
func (s *suite) playAll(stopped *atomic.Bool, broken chan<- error) {
	var trials sync.WaitGroup
	cores := make(chan struct{}, goruntime.GOMAXPROCS(0))
	for _, scenarios := range []iter.Seq2[string, scenario]{s.faults, s.cuts, s.upgrades, s.race} {
		for name, play := range scenarios {
			if stopped.Load() {
				break
			}
			s.crashes++
			trial := s.newTrial()
			cores <- struct{}{}
			trials.Go(func() {
				if err := errors.Join(play(trial), os.RemoveAll(trial.dir)); err != nil {
					broken <- fmt.Errorf("%s: %w", name, err)
				}
				<-cores
			})
		}
	}
	trials.Wait()
	close(broken)
}

func (s *suite) runReference() (err error) {
	if s.skills, err = skills.Load(); err != nil {
		return err
	}
	s.began = time.Now()
	if s.req.ID == "" {
		s.req.ID = sessions.NewID(s.began)
	}
	s.reference = s.newTrial()
	if err := s.reference.boot(nil); err != nil {
		return err
	}
	if err := s.reference.finish(); err != nil {
		return err
	}
	s.want, err = s.reference.conclusions()
	return err
}
