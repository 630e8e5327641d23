// Package evals replays recorded investigations and scores labelled ones.
//
// A fixture is a transcript: it passes if today's steps, given its recorded
// results, reach its verdict and findings. A case is a folder with a case.json: it is
// investigated afresh and scored against its truth. A folder with a cases.jsonl is
// a set of labelled logs, scored by how many are flagged. [Run] does all three, and
// [Record] turns a real session into a fixture.
package evals

import (
	"cmp"
	"context"
	"embed"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/casebook/casebook/internal/store/inputs"
	"github.com/casebook/casebook/runtime"
	"github.com/casebook/casebook/steps/alert"
	alerttools "github.com/casebook/casebook/steps/alert/tools"
)

//go:embed fixtures
var fixtures embed.FS

// Recordings returns the embedded fixtures, on which the demos run.
func Recordings() fs.FS {
	sub, _ := fs.Sub(fixtures, "fixtures") // it fails only for a malformed path
	return sub
}

// Results are the outcome of one evaluation.
type Results struct {
	Fixtures []Fixture `json:"fixtures,omitempty"`
	Cases    []Case    `json:"cases,omitempty"`
	// Scores is nil if there were no cases.
	Scores    *Scores   `json:"scores,omitempty"`
	Briefings Briefings `json:"briefings,omitzero"`
	// Samples are the labelled logs, and Detections their scores.
	Samples    []Sample    `json:"samples,omitempty"`
	Detections []Detection `json:"detections,omitempty"`
}

// Options narrow an evaluation, or add to its rules. The zero value runs everything
// with the built-in rules alone.
type Options struct {
	// Rules are Sigma rules for the alerts: files, folders and archives.
	Rules     []string
	Installed alert.InstalledRules
	// Sets, unless empty, keeps the labelled logs whose set begins with one of them.
	Sets []string
	// Progress, unless nil, is told each name before its turn.
	Progress func(name string)
}

func (o Options) withRules(triage alerttools.Options) alerttools.Options {
	triage.Rules, triage.Installed = o.Rules, o.Installed
	return triage
}

// Fixture is the outcome of replaying one transcript.
type Fixture struct {
	Name   string   `json:"name"`
	Kind   string   `json:"kind,omitempty"`
	Branch []string `json:"branch,omitempty"`
	// Error is the first changed conclusion, or why it could not be replayed.
	Error string `json:"error,omitempty"`
	// Wording lists the differences that change no conclusion. They fail nothing.
	Wording []*runtime.Difference `json:"wording,omitempty"`
	// Build says how this build differs from the one that recorded the fixture.
	Build string `json:"build,omitempty"`
}

// Broken counts the fixtures that differ and the cases that could not be run.
// A wrong answer lowers a score, and breaks nothing.
func (r Results) Broken() (n int) {
	for _, f := range r.Fixtures {
		if f.Error != "" {
			n++
		}
	}
	for _, c := range r.Cases {
		if c.Error != "" {
			n++
		}
	}
	for _, s := range r.Samples {
		if s.Error != "" {
			n++
		}
	}
	return n
}

// Run evaluates every fixture and case at or below a path, or the embedded
// fixtures if it is empty. Cases become sessions in rt's store, and see no other.
// progress, unless nil, is told each name before its turn.
func Run(ctx context.Context, rt *runtime.Runtime, where string, progress func(name string)) (Results, error) {
	return Options{Progress: progress}.Run(ctx, rt, where)
}

// Run is the function [Run], with options.
func (o Options) Run(ctx context.Context, rt *runtime.Runtime, where string) (Results, error) {
	var fsys fs.FS = fixtures
	root := "fixtures"
	if where != "" {
		absolute, err := filepath.Abs(where)
		if err != nil {
			return Results{}, err
		}
		if _, err := os.Stat(absolute); err != nil {
			return Results{}, fmt.Errorf("cannot read %s: %w", where, inputs.Cause(err))
		}
		if name := filepath.Base(absolute); name == caseFile || name == sampleList {
			absolute = filepath.Dir(absolute)
		}
		where, root = filepath.Split(absolute)
		fsys = os.DirFS(where)
	}
	if o.Progress == nil {
		o.Progress = func(string) {}
	}

	rt = forgetful(rt)
	var results Results
	err := fs.WalkDir(fsys, root, func(at string, entry fs.DirEntry, err error) error {
		if err = errors.Join(err, ctx.Err()); err != nil {
			return err
		}
		name := strings.TrimPrefix(at, root+"/")
		if _, absent := fs.Stat(fsys, path.Join(at, caseFile)); entry.IsDir() && absent == nil {
			o.Progress(name)
			results.Cases = append(results.Cases, o.runCase(ctx, rt, name, filepath.Join(where, at), &results.Briefings))
			return fs.SkipDir
		}
		if _, absent := fs.Stat(fsys, path.Join(at, sampleList)); entry.IsDir() && absent == nil {
			samples, err := o.runSamples(ctx, rt, filepath.Join(where, at))
			results.Samples = append(results.Samples, samples...)
			return cmp.Or(err, fs.SkipDir)
		}
		if path.Ext(at) == ".jsonl" && isTranscript(fsys, at) {
			o.Progress(name)
			results.Fixtures = append(results.Fixtures, replay(ctx, rt, strings.TrimSuffix(name, ".jsonl"), fsys, at, &results.Briefings))
		}
		return nil
	})
	if err = errors.Join(err, ctx.Err()); err == nil && len(results.Cases)+len(results.Fixtures)+len(results.Samples) == 0 {
		if len(o.Sets) > 0 {
			return results, fmt.Errorf("no labelled log is in a set that begins with %s", strings.Join(o.Sets, " or "))
		}
		err = fmt.Errorf("%s holds no fixture (a transcript) and no case (a folder with a %s)", filepath.Join(where, root), caseFile)
	}
	results.Scores, results.Detections = score(results.Cases), detections(results.Samples)
	return results, err
}

// forgetful returns the runtime without the tool that shows one case to another.
func forgetful(rt *runtime.Runtime) *runtime.Runtime {
	without := *rt
	without.Investigations = slices.Clone(rt.Investigations)
	for i, inv := range without.Investigations {
		without.Investigations[i].Tools = slices.DeleteFunc(slices.Clone(inv.Tools), func(b runtime.Binding) bool { return b.Name == "seen_before" })
	}
	return &without
}

// isTranscript tells a fixture from other JSON lines, such as evidence that cases share.
func isTranscript(fsys fs.FS, name string) bool {
	f, err := fsys.Open(name)
	if err != nil {
		return true // so that the replay reports it
	}
	defer f.Close()
	head, _ := io.ReadAll(io.LimitReader(f, 256))
	return strings.HasPrefix(string(head), `{"v":`) || strings.Contains(string(head), `"session_started"`)
}

func replay(ctx context.Context, rt *runtime.Runtime, name string, fsys fs.FS, file string, briefings *Briefings) Fixture {
	f, err := fsys.Open(file)
	if err != nil {
		return Fixture{Name: name, Error: err.Error()}
	}
	defer f.Close()
	compared, err := rt.Compare(ctx, f)
	if err != nil {
		return Fixture{Name: name, Error: err.Error(), Build: compared.Build}
	}
	state := compared.State
	briefings.add(state.Report())
	return Fixture{Name: name, Kind: state.Start.Kind, Branch: state.Branch(), Wording: compared.Wording, Build: compared.Build}
}
