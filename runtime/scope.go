package runtime

import (
	"encoding/json"
	"fmt"
	"reflect"
	"slices"
	"sync"
	"time"

	"github.com/casebook/casebook/sessions"
	"github.com/casebook/casebook/sessions/artifacts"
	"github.com/casebook/casebook/transcripts"
	"github.com/casebook/casebook/verifiers"
)

// parallelCalls bounds the branches of one Each that run at a time.
const parallelCalls = 16

// Scope is all that a step may know and do. It belongs to one goroutine; [Each]
// gives each branch its own.
type Scope struct {
	attempt *attempt
	branch  string // its place among parallel branches
	polls   int    // how many times it has waited
}

// Input returns the session's input.
func Input[T any](s *Scope) T {
	var input T
	_ = s.decode("the input", s.attempt.state.Start.Input, &input) // a fault stops the run
	return input
}

// Artifact returns the latest verified artifact of type T, or the zero T if its
// step has not passed yet. The caller may change it freely.
func Artifact[T any](s *Scope) T {
	var artifact T
	steps := s.attempt.investigation.Steps
	i := slices.IndexFunc(steps, func(step Step) bool { return step.artifact == reflect.TypeFor[T]() })
	if i < 0 {
		panic(fmt.Sprintf("no step makes a %T", artifact))
	}
	if verified, ok := s.attempt.state.Artifact(steps[i].name); ok && !verified.Stale {
		_ = s.decode("the artifact of step "+verified.Step, verified.Data, &artifact) // a fault stops the run
	}
	return artifact
}

// Previous is [Artifact] as it stood before the case was last amended. It is the zero
// T if the case never was, or if this build cannot read what stood then.
func Previous[T any](s *Scope) (artifact T) {
	for _, step := range s.attempt.investigation.Steps {
		if was, ok := s.attempt.state.Previous(step.name); ok && step.artifact == reflect.TypeFor[T]() && fits(verifiers.SchemaOf(step.artifact), was.Data) == nil {
			_ = s.decode("the earlier artifact of step "+step.name, was.Data, &artifact) // a fault stops the run
		}
	}
	return artifact
}

// Question returns what the answering step is asked.
func (s *Scope) Question() transcripts.QuestionAsked { return s.attempt.state.Asking().QuestionAsked }

// Started is when the session began, or last looked again. It is the only time of day that a step has.
func (s *Scope) Started() time.Time { return s.attempt.state.AsOf }

// Offline reports whether nothing may leave this machine. The runtime sees to that
// for services; a step passes it on to a program that might download something.
func (s *Scope) Offline() bool { return s.attempt.state.Start.Settings.Offline }

// Own returns the domains and ranges that the operator listed as their own.
func (s *Scope) Own() []string { return slices.Clone(s.attempt.state.Start.Settings.Own) }

// Round counts from 1.
func (s *Scope) Round() int { return s.attempt.state.Round }

// Notes returns the operators' notes that had arrived when this step began.
func (s *Scope) Notes() []sessions.Note {
	return slices.Clone(s.attempt.state.Notes[:s.attempt.state.Heard])
}

// Report merges the reports of the verified artifacts. The caller must not change it.
func (s *Scope) Report() artifacts.Report {
	var merged artifacts.Report
	for _, artifact := range s.attempt.state.Artifacts() {
		if !artifact.Stale {
			merged = merged.Merge(artifact.Report)
		}
	}
	return merged
}

// Memory returns the gist of the verified artifacts.
func (s *Scope) Memory() sessions.WorkingMemory { return s.attempt.state.Memory() }

// Evidence returns what this step may cite: evidence from its own calls, and
// evidence that an earlier artifact cited.
func (s *Scope) Evidence(id artifacts.EvidenceID) (artifacts.Evidence, bool) {
	return s.attempt.evidence(id)
}

// Again sends the investigation back to this or an earlier step once this one
// has passed. It reports false, and does nothing, when the rounds are spent.
func (s *Scope) Again(step string) bool {
	a := s.attempt
	steps := a.state.Start.Steps
	if !slices.Contains(steps[:slices.Index(steps, a.step.name)+1], step) {
		panic(fmt.Sprintf("%q is no step to go back to", step))
	}
	if a.state.Round >= a.investigation.Rounds {
		return false
	}
	a.mu.Lock()
	defer a.mu.Unlock()
	a.again = step
	return true
}

// Wait pauses between polls. A resume waits only for what is left, and a replay
// not at all. After it, the same question is a new call. The step should return
// on an error, which means that the run is stopping.
func (s *Scope) Wait(d time.Duration) error {
	s.polls++
	key := fmt.Sprintf("%s/%d", s.branch, s.polls)
	return s.attempt.do(func() error { return s.attempt.world.wait(s.attempt.ctx, key, d) })
}

// Each applies f to the items in parallel, and returns the results in the
// items' order.
func Each[T, R any](s *Scope, items []T, f func(*Scope, T) R) []R {
	results := make([]R, len(items))
	branches := make([]Scope, len(items))
	panics := make([]any, len(items))
	slots := make(chan struct{}, s.attempt.branches)
	var running sync.WaitGroup
	for i, item := range items {
		branches[i] = Scope{attempt: s.attempt, branch: fmt.Sprintf("%s/%d.%d", s.branch, s.polls, i), polls: s.polls}
		slots <- struct{}{}
		running.Go(func() {
			defer func() { panics[i] = recover(); <-slots }()
			results[i] = f(&branches[i], item)
		})
	}
	running.Wait()
	for i, branch := range branches {
		if panics[i] != nil {
			panic(panics[i]) // on the step's own goroutine, where it fails the step
		}
		s.polls = max(s.polls, branch.polls)
	}
	return results
}

// result puts a question to a tool.
func (s *Scope) result(tool string, action bool, args any) (*transcripts.ToolResult, error) {
	raw, err := transcripts.Marshal(args)
	if err != nil {
		return nil, &transcripts.Failure{Code: transcripts.CodeInvalidArguments, Message: err.Error()}
	}
	q := question{args: raw, poll: s.polls}
	if action {
		q.poll = 0 // or it could come again after a different number of waits
	}
	return s.ask(tool, q)
}

// refuse records the denial of a call that a model asked for, and returns it.
func (s *Scope) refuse(tool string, args json.RawMessage, by, reason string) error {
	const unlikeAnyOther = -1 // so that it shares no key with a call that the step makes
	_, err := s.ask(tool, question{args: args, poll: unlikeAnyOther, refusal: new(rule(transcripts.Deny, by, reason))})
	return err
}

func (s *Scope) ask(tool string, q question) (*transcripts.ToolResult, error) {
	q.Call = transcripts.Call{Key: transcripts.CallKey(tool, q.args, q.poll), Tool: tool}
	call, err := s.attempt.ask(q)
	if err != nil {
		return nil, err
	}
	if call.Failure != nil {
		return nil, new(*call.Failure)
	}
	return call.Result, nil
}

// decode gives a step recorded values and nothing else, so that it sees the
// same when it runs, resumes and replays.
func (s *Scope) decode(what string, raw json.RawMessage, into any) error {
	if err := transcripts.Unmarshal(raw, into); err != nil {
		return s.attempt.do(func() error { return incompatible("this build cannot read %s (%v)", what, err) })
	}
	return nil
}
