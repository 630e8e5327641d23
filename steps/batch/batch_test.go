package batch_test

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"sync/atomic"
	"testing"

	"github.com/casebook/casebook/handoff"
	"github.com/casebook/casebook/internal/dev/sampletest"
	"github.com/casebook/casebook/runtime"
	"github.com/casebook/casebook/sessions"
	"github.com/casebook/casebook/skills"
	"github.com/casebook/casebook/steps"
	"github.com/casebook/casebook/steps/file/tools"
	"github.com/casebook/casebook/transcripts"
)

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

// prepare returns an offline batch of a folder of files, and of any other paths.
func prepare(t *testing.T, files []sampletest.File, paths ...string) (*runtime.Runtime, runtime.Request) {
	dir := t.TempDir()
	for _, f := range files {
		must(0, os.WriteFile(filepath.Join(dir, f.Name), f.Data, 0o600))
	}
	request := must(tools.NewRequest(t.Context(), tools.DefaultOptions(append([]string{dir}, paths...)...)))
	request.Settings.Offline = true
	return &runtime.Runtime{Store: sessions.NewStore(t.TempDir()), Skills: must(skills.Load()), Investigations: steps.All(steps.Config{})}, request
}

func labels(h handoff.Handoff) (all []string) {
	for _, item := range h.Items {
		all = append(all, item.Label)
	}
	return all
}

func TestABatchIsAsBadAsItsWorstItem(t *testing.T) {
	plain, locked := sampletest.PlainProgram(), sampletest.LockedZip("a.zip", "other", sampletest.EICAR())
	gone := []string{filepath.Join(t.TempDir(), "gone")}
	for _, c := range []struct {
		files []sampletest.File
		paths []string
		want  string
		items []string
	}{
		{[]sampletest.File{plain}, nil, "benign", []string{"benign"}},
		{[]sampletest.File{plain}, gone, "inconclusive", []string{"benign", "error"}},
		{[]sampletest.File{locked, plain}, nil, "inconclusive", []string{"inconclusive", "benign"}},
		{[]sampletest.File{locked, sampletest.EICAR(), sampletest.PackedProgram()}, gone, "malicious", []string{"inconclusive", "malicious", "suspicious", "error"}},
	} {
		rt, request := prepare(t, c.files, c.paths...)
		if h := must(handoff.New(must(rt.Start(t.Context(), request)))); h.Verdict.Label != c.want || !slices.Equal(labels(h), c.items) {
			t.Errorf("%s from %v, want %s from %v", h.Verdict.Label, labels(h), c.want, c.items)
		}
	}
}

func TestAnInterruptedBatchReadsEachFileOnce(t *testing.T) {
	rt, request := prepare(t, []sampletest.File{
		sampletest.EICAR(), sampletest.PhishingMail(), sampletest.PackedProgram(), sampletest.PlainProgram(),
		{Name: "twin.exe", Data: sampletest.PlainProgram().Data},
	})
	ctx, interrupt := context.WithCancel(t.Context())
	defer interrupt()
	var finished, started atomic.Int32
	rt.Hooks.Observe = func(e transcripts.Event, _ transcripts.Data) {
		switch e.Type {
		case "session_started":
			started.Add(1)
		case "session_finished":
			finished.Add(1)
			interrupt()
		}
	}
	state, err := rt.Start(ctx, request)
	if !errors.Is(err, context.Canceled) {
		t.Fatalf("it ended with %v", err)
	}
	h := must(handoff.New(must(rt.Resume(t.Context(), state.ID, runtime.Resumption{}))))
	if want := []string{"malicious", "suspicious", "suspicious", "benign", "benign"}; !slices.Equal(labels(h), want) {
		t.Errorf("it resumed to %v, want %v", labels(h), want)
	}
	if started.Load() != 5 || finished.Load() != 5 || h.Items[3].Session != h.Items[4].Session {
		t.Errorf("%d sessions started and %d finished, want the batch and four files", started.Load(), finished.Load())
	}
}

func TestABatchsSTIXHasItsItemsIndicators(t *testing.T) {
	bad, doubtful, good := sampletest.EICAR(), sampletest.PackedProgram(), sampletest.PlainProgram()
	rt, request := prepare(t, []sampletest.File{bad, doubtful, good})
	var bundle struct {
		Objects []struct {
			Type, Name string
			Types      []string `json:"indicator_types"`
		}
	}
	must(0, json.Unmarshal(must(must(handoff.New(must(rt.Start(t.Context(), request)))).Render(handoff.STIX)), &bundle))
	got := map[string]string{}
	for _, o := range bundle.Objects {
		if o.Type == "indicator" {
			got[o.Name] = o.Types[0]
		}
	}
	hash := func(f sampletest.File) string { return fmt.Sprintf("%x", sha256.Sum256(f.Data)) }
	if want := map[string]string{hash(bad): "malicious-activity", hash(doubtful): "anomalous-activity"}; !maps.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}
