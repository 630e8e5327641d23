// Package evals replays recorded investigations and scores labelled ones.
//
// A fixture is a transcript: it passes if today's steps, given its recorded
// results, reach its verdict and findings. A case is a folder with a case.json: it is
// investigated afresh and scored against its truth. [Run] does both, and
// [Record] turns a real session into a fixture.
package evals

import (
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
	return n
}

// Run evaluates every fixture and case at or below a path, or the embedded
// fixtures if it is empty. Cases become sessions in rt's store, and see no other.
// progress, unless nil, is told each name before its turn.
func Run(ctx context.Context, rt *runtime.Runtime, where string, progress func(name string)) (Results, error) {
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
		if filepath.Base(absolute) == caseFile {
			absolute = filepath.Dir(absolute)
		}
		where, root = filepath.Split(absolute)
		fsys = os.DirFS(where)
	}
	if progress == nil {
		progress = func(string) {}
	}

	rt = forgetful(rt)
	var results Results
	err := fs.WalkDir(fsys, root, func(at string, entry fs.DirEntry, err error) error {
		if err = errors.Join(err, ctx.Err()); err != nil {
			return err
		}
		name := strings.TrimPrefix(at, root+"/")
		if _, absent := fs.Stat(fsys, path.Join(at, caseFile)); entry.IsDir() && absent == nil {
			progress(name)
			results.Cases = append(results.Cases, runCase(ctx, rt, name, filepath.Join(where, at), &results.Briefings))
			return fs.SkipDir
		}
		if path.Ext(at) == ".jsonl" && isTranscript(fsys, at) {
			progress(name)
			results.Fixtures = append(results.Fixtures, replay(ctx, rt, strings.TrimSuffix(name, ".jsonl"), fsys, at, &results.Briefings))
		}
		return nil
	})
	if err = errors.Join(err, ctx.Err()); err == nil && len(results.Cases)+len(results.Fixtures) == 0 {
		err = fmt.Errorf("%s holds no fixture (a transcript) and no case (a folder with a %s)", filepath.Join(where, root), caseFile)
	}
	results.Scores = score(results.Cases)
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
