package tools

import (
	"context"
	"errors"
	"io"
	"os"

	"github.com/casebook/casebook/internal/file/analysers"
	"github.com/casebook/casebook/internal/file/cape"
	"github.com/casebook/casebook/internal/file/capture"
	"github.com/casebook/casebook/internal/store/inputs"
	"github.com/casebook/casebook/runtime"
	"github.com/casebook/casebook/steps/file/internal/calls"
	"github.com/casebook/casebook/transcripts"
)

func (t *toolbox) sandboxTools() []runtime.Binding {
	bindings := []runtime.Binding{
		calls.Submit.Bind(t.submit),
		calls.FindTask.Bind(func(ctx context.Context, _ *runtime.Call, s calls.Submission) (calls.Task, error) {
			id, err := t.sandbox.Find(ctx, s.Sample.SHA256, s.Tag)
			return calls.Task{ID: id}, err
		}),
		calls.TaskStatus.Bind(func(ctx context.Context, _ *runtime.Call, q calls.TaskQuery) (calls.Status, error) {
			reported, err := t.sandbox.Status(ctx, q.Task)
			if errors.Is(err, cape.ErrReplaced) {
				return calls.Status{Replaced: true}, nil
			}
			return calls.Status{Reported: reported}, err
		}),
		calls.TaskReport.Bind(func(ctx context.Context, call *runtime.Call, q calls.TaskQuery) (calls.Observed, error) {
			notes, err := t.sandbox.Report(ctx, q.Task, q.Name)
			return observed(call, "", notes, err)
		}),
		calls.TaskCapture.Bind(t.taskCapture),
		calls.TaskMemory.Bind(t.taskMemory),
	}
	for i := range bindings {
		bindings[i].Endpoint, bindings[i].Missing = t.sandbox.Endpoint(), t.sandbox.Missing()
	}
	return bindings
}

// submit gives a Failure only where the sample surely did not arrive. After any
// other error the runtime looks for the task, and never submits again.
func (t *toolbox) submit(ctx context.Context, _ *runtime.Call, s calls.Submission) (calls.Task, error) {
	opened, err := inputs.OpenExact(ctx, s.Sample)
	if err != nil {
		return calls.Task{}, &transcripts.Failure{Code: transcripts.CodeToolError, Message: "cannot read " + s.Sample.Name + ": " + err.Error()}
	}
	defer opened.Close()
	id, err := t.sandbox.Submit(ctx, cape.Submission{Name: s.Sample.Name, SHA256: s.Sample.SHA256, Tag: s.Tag, Content: opened.SectionReader})
	if errors.Is(err, cape.ErrNotSubmitted) {
		err = &transcripts.Failure{Code: transcripts.CodeToolError, Message: err.Error()}
	}
	return calls.Task{ID: id}, err
}

func (t *toolbox) taskCapture(ctx context.Context, call *runtime.Call, q calls.TaskQuery) (calls.Observed, error) {
	packets, err := t.sandbox.Capture(ctx, q.Task)
	if err != nil {
		return absent(err)
	}
	defer packets.Close()
	notes, err := capture.Analyse(ctx, q.Name+"!sandbox.pcap", packets)
	return observed(call, "", notes, err)
}

// taskMemory keeps the dump on disk only while Volatility reads it.
func (t *toolbox) taskMemory(ctx context.Context, call *runtime.Call, q calls.TaskQuery) (calls.Observed, error) {
	if missing := t.volatility.Missing(); missing != "" {
		return calls.Observed{Skipped: missing}, nil
	}
	dump, err := t.sandbox.Memory(ctx, q.Task)
	if err != nil {
		return absent(err)
	}
	defer dump.Close()
	kept, err := os.CreateTemp("", "casebook-*.dmp")
	if err != nil {
		return calls.Observed{}, err
	}
	defer os.Remove(kept.Name())
	_, err = io.Copy(kept, dump)
	if err = errors.Join(err, kept.Close()); err != nil {
		return calls.Observed{}, err
	}
	notes, err := t.volatility.Scan(ctx, analysers.Target{Path: kept.Name(), Name: q.Name + "!memory.dmp", Offline: q.Offline})
	return observed(call, "", notes, err)
}

// absent makes a skipped check of what the sandbox is not set up to keep.
func absent(err error) (calls.Observed, error) {
	if errors.Is(err, cape.ErrAbsent) {
		return calls.Observed{Skipped: err.Error()}, nil
	}
	return calls.Observed{}, err
}
