package runtime_test

import (
	"context"
	"errors"
	"testing"

	"github.com/casebook/casebook/runtime"
	"github.com/casebook/casebook/sessions"
	"github.com/casebook/casebook/sessions/artifacts"
	"github.com/casebook/casebook/transcripts"
)

// newBatch returns a bed whose batch opens a session of one step for each host.
func newBatch(t *testing.T, item runtime.Step) *bed {
	b := newBed(t, item)
	b.Investigations = append(b.Investigations, runtime.Investigation{
		Kind: "batch", Input: input{}, Children: []string{"toy"},
		Steps: []runtime.Step{judge(func(s *runtime.Scope) (report artifacts.Report) {
			report.Coverage = runtime.Each(s, runtime.Input[input](s).Hosts, func(s *runtime.Scope, name string) artifacts.Check {
				child, err := runtime.Investigate(s, "toy", name, input{[]string{name}})
				if err == nil && child.FailedChecks > 0 {
					err = errors.New("a check failed")
				}
				if err != nil {
					return runtime.Gap(name, err)
				}
				return artifacts.Check{Name: name, State: artifacts.Clean, Reason: child.Session}
			})
			return report
		})},
	})
	return b
}

func (b *bed) startBatch(hosts ...string) (*state, error) {
	return b.Start(b.context(), runtime.Request{Kind: "batch", ID: b.id, Input: input{hosts}, Settings: b.settings})
}

func (b *bed) children() (found []*state) {
	ids, err := b.Store.IDs()
	must(b.t, err)
	for _, id := range ids {
		s, err := b.Store.Read(id)
		must(b.t, err)
		if s.Start.Parent == b.id {
			found = append(found, s)
		}
	}
	return found
}

func TestResumedBatchOpensNoSecondSession(t *testing.T) {
	b := newBatch(t, look(ping))
	b.settings.Offline = true
	b.interruptAt = func(data transcripts.Data) bool {
		start, _ := data.(transcripts.SessionStarted)
		return start.Title == "c"
	}
	b.isInterrupted(b.startBatch("a", "b", "c"))
	b.completes(b.resume(runtime.Resumption{}))
	b.wantWork("ping a:1 ping b:1 ping c:1")
	children := b.children()
	for _, child := range children {
		if child.Status != sessions.Complete || !child.Start.Settings.Offline || len(children) != 3 {
			t.Errorf("one of %d items is %s under %+v", len(children), child.Status, child.Start.Settings)
		}
	}
}

func TestRetryOfABatchReachesItsItems(t *testing.T) {
	b := newBatch(t, look(ping))
	b.bind(ping, failing(errors.New("no route")))
	wantText(t, b.completes(b.startBatch("a")).Report().Coverage, "a check failed")
	b.bind(ping, up)
	wantText(t, b.completes(b.resume(retryFailed)).Report().Checks(artifacts.Clean), b.children()[0].ID)
	b.wantWork("ping a:2")
}

func TestFailedItemIsAFailedCheck(t *testing.T) {
	b := newBatch(t, reporting(artifacts.Report{}, errors.New("stuck")))
	wantText(t, b.completes(b.startBatch("a")).Report().Checks(artifacts.Failed), "stuck")
}

func TestBlockedItemStopsItsBatch(t *testing.T) {
	b := newBatch(t, look(submit))
	b.stopsWith(transcripts.CodeAwaitsApproval)(b.startBatch("a"))
	child := b.children()[0].ID
	_, err := b.Decide(child, runtime.Decision{Approve: true, By: "on-call", Reason: "checked"})
	must(t, err)
	wantText(t, b.completes(b.resume(runtime.Resumption{})).Report().Checks(artifacts.Clean), child)
}

func TestBatchOpensOnlyTheKindsThatItLists(t *testing.T) {
	b := newBatch(t, look(ping))
	b.Investigations[1].Children = []string{"batch"}
	wantText(t, b.completes(b.startBatch("a")).Report().Coverage, `may not open one of the kind "toy"`)
}

// newParent returns a bed whose case has tools of its own, and takes on its child's verdict.
func newParent(t *testing.T) *bed {
	b := newBatch(t, judge(func(s *runtime.Scope) artifacts.Report {
		seen, _ := ping.Call(s, host{Name: "a"})
		return artifacts.Report{Verdict: &artifacts.Verdict{Label: "high", Summary: "It answers.", Evidence: []artifacts.EvidenceID{seen.Evidence}}}
	}))
	parent := &b.Investigations[1]
	parent.Tools = b.toy().Tools
	parent.Steps = []runtime.Step{runtime.NewStep("follow", func(s *runtime.Scope) (judged, error) {
		child, err := runtime.Investigate(s, "toy", "a lead", input{})
		return judged{Report: artifacts.Report{Verdict: child.Verdict}}, err
	})}
	return b
}

func TestParentCitesItsChildsEvidence(t *testing.T) {
	b := newParent(t)
	parent := b.completes(b.startBatch("a"))
	child := b.children()[0]
	got, _ := parent.Evidence(parent.Report().Verdict.Evidence[0])
	want, _ := child.Evidence(child.Report().Verdict.Evidence[0])
	if got.Value == "" || got.Value != want.Value || got.Source != want.Source {
		t.Errorf("the parent cites %+v, and the child %+v", got, want)
	}
}

func TestParentTakesOneWorkerAndRunsItsChildThere(t *testing.T) {
	b := newParent(t)
	handed := 0
	b.Delegate = func(ctx context.Context, id string, how runtime.Resumption) error {
		handed++
		_, err := b.Resume(ctx, id, how) // a worker that could itself delegate
		return err
	}
	if b.completes(b.startBatch("a")); handed != 1 || len(b.children()) != 1 {
		t.Errorf("workers were handed %d sessions, for a case with %d children", handed, len(b.children()))
	}
}

func TestNestingIsBounded(t *testing.T) {
	b := newBed(t, judge(func(s *runtime.Scope) (report artifacts.Report) {
		if _, err := runtime.Investigate(s, "toy", "again", input{}); err != nil {
			report.Coverage = []artifacts.Check{runtime.Gap("lead", err)}
		}
		return report
	}))
	b.toy().Children = []string{"toy"}
	b.completes(b.start("a"))
	if ids, err := b.Store.IDs(); err != nil || len(ids) != 3 {
		t.Errorf("got %d sessions, want a case, its child and its grandchild; %v", len(ids), err)
	}
}
