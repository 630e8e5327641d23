package file

import (
	"fmt"

	"github.com/casebook/casebook/internal/base/text"
	"github.com/casebook/casebook/runtime"
	"github.com/casebook/casebook/sessions/artifacts"
	"github.com/casebook/casebook/steps/file/internal/calls"
	"github.com/casebook/casebook/transcripts"
)

// sandbox names the check as a whole.
const sandbox = "sandbox"

// taskFact names the fact that holds the task's number.
const taskFact = "sandbox_task"

// maxPollFailures is how many polls in a row may fail before the sandbox is given up.
const maxPollFailures = 3

// behaviour is what the sample did when it ran, or what a recording shows.
type behaviour struct {
	Seen observations `json:"seen"`
	// Watched says that a whole run or recording was read.
	Watched bool             `json:"watched,omitempty"`
	Report  artifacts.Report `json:"report"`
}

func observe(s *runtime.Scope) (behaviour, error) {
	input, id, g := runtime.Input[Input](s), runtime.Artifact[identity](s), runtime.Artifact[gate](s)
	var b behaviour
	switch recording := (calls.Query{Sample: input.Sample, Offline: s.Offline()}); {
	case !id.readable():
	case id.Form == calls.Capture:
		b.watch(s, scan(calls.ReadCapture, recording))
	case id.Form == calls.MemoryImage:
		b.watch(s, scan(calls.Volatility, recording))
	case input.StaticOnly:
		b.Report.Coverage = []artifacts.Check{{Name: sandbox, State: artifacts.Skipped, Reason: "a child case submits nothing; give the file to casebook file"}}
	case !g.Open:
		b.Report.Coverage = []artifacts.Check{{Name: sandbox, State: artifacts.Skipped,
			Reason: fmt.Sprintf("the score of %.2f is under the threshold of %.2f; --detonate opens the gate", g.Score, g.Threshold)}}
	default:
		if err := b.detonate(s, input); err != nil {
			b.Report.Coverage = append(b.Report.Coverage, runtime.Gap(sandbox, err))
		}
	}
	if b.Watched { // a whole run or recording is understood, whatever the file's type
		b.Report.Examined = []artifacts.Examined{{Input: input.Sample.Name, Records: 1, Understood: 1, Checks: 1}}
	}
	b.lookUpTraffic(s, input)
	return b, nil
}

func (b *behaviour) detonate(s *runtime.Scope, input Input) error {
	submission := calls.Submission{Sample: input.Sample, Tag: fmt.Sprintf("casebook-%x", s.Started().UnixNano())}
	task, err := calls.Submit.Call(s, submission)
	if err != nil {
		return err
	}
	err = await(s, input, submission, &task)
	b.Report.Facts = []artifacts.Fact{{Name: taskFact, Value: fmt.Sprint(task.ID)}}
	if err != nil {
		return err
	}
	q := calls.TaskQuery{Task: task.ID, Name: input.Sample.Name, Offline: s.Offline()}
	b.watch(s, scan(calls.TaskReport, q), scan(calls.TaskCapture, q), scan(calls.TaskMemory, q))
	return nil
}

// await polls until the task's report is ready, and follows a task that is replaced.
func await(s *runtime.Scope, input Input, submission calls.Submission, task *calls.Task) error {
	failures := 0
	for range input.Polls {
		if err := s.Wait(input.PollEvery); err != nil {
			return err
		}
		status, err := calls.TaskStatus.Call(s, calls.TaskQuery{Task: task.ID})
		switch {
		case status.Reported:
			return nil
		case status.Replaced:
			next, err := calls.FindTask.Call(s, submission)
			if err != nil {
				return err
			} else if next == *task {
				return &transcripts.Failure{Code: transcripts.CodeToolError, Message: fmt.Sprintf(
					"task %d ended as recovered, and no task has replaced it; see the sandbox's log", task.ID)}
			}
			*task = next
		case err == nil:
			failures = 0
		default:
			if failures++; failures == maxPollFailures {
				return err
			}
		}
	}
	return &transcripts.Failure{Code: transcripts.CodeTimeout, Message: fmt.Sprintf(
		"task %d had no report after %s; resume --retry-failed collects it, and submits nothing again", task.ID, text.Count(input.Polls, "poll"))}
}

// watch makes the checks, of which the first is the one that counts as having watched.
func (b *behaviour) watch(s *runtime.Scope, checks ...check) {
	first := checks[0].look
	checks[0].look = func(s *runtime.Scope) (calls.Observed, error) {
		seen, err := first(s)
		b.Watched = err == nil && seen.Skipped == "" && len(seen.Gaps) == 0
		return seen, err
	}
	b.Report.Coverage = b.Seen.run(s, checks)
}
