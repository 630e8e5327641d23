package main

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"time"

	"github.com/casebook/casebook/evals"
	"github.com/casebook/casebook/internal/incident/cause"
	"github.com/casebook/casebook/runtime"
	"github.com/casebook/casebook/sessions"
	"github.com/casebook/casebook/skills"
	"github.com/casebook/casebook/steps"
	"github.com/casebook/casebook/steps/incident/tools"
)

// An example is what one case's evidence showed, and the truth about it.
type example struct {
	Name, Variant string
	Seen          cause.Evidence
	truth

	set        set
	candidates []*cause.Hypothesis
}

// truth has the fields of a recording's truth.json.
type truth struct {
	Causes       []string  `json:"root_cause"`
	Fault        string    `json:"fault"`
	BlamesCommit bool      `json:"blames_commit"`
	Ends         time.Time `json:"ends_at"`
	Matcher      *bool     `json:"matcher"`
}

// examples investigates each of the set's cases, unless the cache has them.
func (s set) examples(ctx context.Context, cache string) (all []example, err error) {
	cached := filepath.Join(cache, s.name+".json")
	if content, absent := os.ReadFile(cached); cache != "" && absent == nil {
		err = json.Unmarshal(content, &all)
	} else if all, err = s.investigate(ctx); cache != "" && err == nil {
		content, _ = json.Marshal(all) // it was decoded from JSON
		err = errors.Join(os.MkdirAll(cache, 0o755), os.WriteFile(cached, content, 0o644))
	}
	for i := range all {
		all[i].set = s
	}
	return all, err
}

func (s set) investigate(ctx context.Context) (all []example, err error) {
	scratch, err := os.MkdirTemp("", "fit-")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(scratch)
	rt := runtime.Runtime{Store: sessions.NewStore(scratch), Investigations: steps.All(steps.Config{})}
	if rt.Skills, err = skills.Load(); err != nil {
		return nil, err
	}
	if s.live {
		return s.investigateLive(ctx, rt, scratch)
	}
	manifests, _ := filepath.Glob(filepath.Join(s.dir, "*", "case.json")) // the pattern is valid
	for _, manifest := range manifests {
		request, label, err := evals.Load(ctx, filepath.Dir(manifest))
		e := example{Name: filepath.Base(filepath.Dir(manifest)), truth: truth{Causes: label.RootCause, Fault: label.Fault}}
		if err == nil {
			e.Seen, err = observe(ctx, rt, request)
		}
		if err != nil {
			return nil, fmt.Errorf("%s: %w", e.Name, err)
		}
		all = append(all, e)
	}
	if len(all) == 0 {
		return nil, errors.New("it has no cases; set CASEBOOK_DATA")
	}
	return all, nil
}

// observe runs an investigation, and returns what its evidence step gathered.
func observe(ctx context.Context, rt runtime.Runtime, request runtime.Request) (cause.Evidence, error) {
	var gathered struct{ Seen cause.Evidence }
	state, err := rt.Start(ctx, request)
	if err == nil {
		artifact, _ := state.Artifact("evidence")
		err = json.Unmarshal(artifact.Data, &gathered)
	}
	return gathered.Seen, err
}

func (s set) investigateLive(ctx context.Context, rt runtime.Runtime, scratch string) (all []example, _ error) {
	ctx, stopServers := context.WithCancel(ctx)
	defer stopServers()
	servers := map[string]string{}
	labels, _ := filepath.Glob(filepath.Join(s.dir, "*", "truth.json")) // the pattern is valid
	for _, label := range labels {
		dir := filepath.Dir(label)
		archive := filepath.Join(dir, "prometheus.tar.gz")
		if _, err := os.Stat(archive); err != nil {
			archive = filepath.Join(s.dir, "prometheus.tar.gz")
		}
		var err error
		if servers[archive] == "" {
			servers[archive], err = serve(ctx, archive, filepath.Join(scratch, fmt.Sprint("tsdb", len(servers))))
		}
		var pair []example
		if err == nil {
			pair, err = recording(ctx, rt, dir, servers[archive], filepath.Join(scratch, filepath.Base(dir), "repo"))
		}
		if err != nil {
			return nil, fmt.Errorf("%s: %w", dir, err)
		}
		all = append(all, pair...)
	}
	if len(all) == 0 {
		return nil, errors.New("it has no cases; run this in the repository's top folder, with CASEBOOK_DATA set")
	}
	return all, nil
}

// recording investigates one live case as of its end, without its topology and, if it has one, with it.
func recording(ctx context.Context, rt runtime.Runtime, dir, prometheus, repo string) (pair []example, _ error) {
	e := example{Name: filepath.Base(filepath.Dir(dir)) + "/" + filepath.Base(dir)}
	label, _ := os.ReadFile(filepath.Join(dir, "truth.json")) // a failure shows in the decoding
	body, _ := os.ReadFile(filepath.Join(dir, "page.json"))
	page, err := tools.ReadPage(bytes.NewReader(body))
	if err = errors.Join(err, json.Unmarshal(label, &e.truth)); err != nil {
		return nil, err
	}
	options := tools.Options{Prometheus: prometheus}
	if e.Matcher == nil || *e.Matcher {
		options.Matcher = "namespace=" + page.Namespace
	}
	if _, err := os.Stat(filepath.Join(dir, "logs")); err == nil {
		options.Evidence = append(options.Evidence, filepath.Join(dir, "logs"))
	}
	if history, err := os.ReadFile(filepath.Join(dir, "repo.fast-export")); err == nil {
		load := exec.CommandContext(ctx, "git", "-C", repo, "fast-import", "--quiet")
		load.Stdin, options.Evidence = bytes.NewReader(history), append(options.Evidence, repo)
		if err := errors.Join(exec.CommandContext(ctx, "git", "init", "-qb", "main", repo).Run(), load.Run()); err != nil {
			return nil, fmt.Errorf("git: %w", err)
		}
	}
	rt.Hooks.Now = func() time.Time { return e.Ends }
	sources, err := tools.NewSources(ctx, &rt, options)
	variants := [][]string{nil}
	if topology, _ := filepath.Glob(filepath.Join(dir, "topology.csv")); topology != nil { // the pattern is valid
		variants = append(variants, topology)
	}
	for _, more := range variants {
		var request runtime.Request
		if err == nil {
			request, err = sources.Request(ctx, page, more...)
		}
		if err == nil {
			e.Seen, err = observe(ctx, rt, request)
		}
		pair, e.Variant = append(pair, e), " +topology"
	}
	return pair, err
}
