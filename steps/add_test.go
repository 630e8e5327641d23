package steps_test

import (
	"bytes"
	"compress/gzip"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/casebook/casebook/runtime"
	"github.com/casebook/casebook/sessions"
	"github.com/casebook/casebook/steps"
	alerttools "github.com/casebook/casebook/steps/alert/tools"
)

func TestAnySplitOfTheLogsGivesTheSameVerdict(t *testing.T) {
	var lines []string
	for i := range 12 {
		lines = append(lines, fmt.Sprintf("2026-03-09T14:00:%02dZ gate sshd[7]: Failed password for deploy from 203.0.113.9 port 4000 ssh2", i))
	}
	lines = append(lines,
		"2026-03-09T14:01:00Z gate sshd[7]: Accepted password for deploy from 203.0.113.9 port 4000 ssh2",
		"2026-03-09T14:02:00Z gate sshd[8]: Accepted publickey for ana from 10.0.0.4 port 4100 ssh2",
		"2026-03-09T14:03:00Z gate useradd[9]: new user: name=backup2, UID=0, GID=0, home=/root, shell=/bin/bash")
	rt := &runtime.Runtime{Store: sessions.NewStore(t.TempDir()), Investigations: steps.All(steps.Config{})}
	triage := func(first []string, later ...string) (conclusions []string) {
		request, err := alerttools.NewRequest(t.Context(), alerttools.Options{Paths: first})
		request.Settings.Offline = true
		var state *sessions.SessionArtifactContext
		if err == nil {
			state, err = rt.Start(t.Context(), request)
		}
		for i := 0; err == nil && i < len(later); i++ {
			_, err = rt.Amend(state.ID, func(s *sessions.SessionArtifactContext) (runtime.Amendment, error) {
				return steps.AddEvidence(t.Context(), s, later[i])
			})
			if err == nil {
				state, err = rt.Resume(t.Context(), state.ID, runtime.Resumption{})
			}
		}
		if err != nil {
			t.Fatal(err)
		}
		for _, f := range state.Report().Findings {
			conclusions = append(conclusions, f.Summary)
		}
		return append(conclusions, fmt.Sprint(state.Report().Verdict.Label, " ", state.Report().Verdict.Confidence))
	}
	for seed := range uint64(10) {
		r, dir := rand.New(rand.NewPCG(seed, 18)), t.TempDir()
		cuts := slices.Sorted(slices.Values(append(r.Perm(len(lines) - 1)[:2], -1, len(lines)-1)))
		var paths []string
		for i := range 3 {
			paths = append(paths, filepath.Join(dir, fmt.Sprint("auth.log.", i)))
			if err := os.WriteFile(paths[i], []byte(strings.Join(lines[cuts[i]+1:cuts[i+1]+1], "\n")+"\n"), 0o600); err != nil {
				t.Fatal(err)
			}
		}
		want := triage(paths)
		r.Shuffle(len(paths), func(i, j int) { paths[i], paths[j] = paths[j], paths[i] })
		if got := triage(paths[:1], paths[1:]...); !slices.Equal(got, want) || !strings.HasPrefix(want[len(want)-1], "high") {
			t.Errorf("seed %d:\n got %q\nwant %q", seed, got, want)
		}
	}
}

func TestLinesThatACaseHasCountOnce(t *testing.T) {
	var lines []string
	for i := range 14 {
		lines = append(lines, fmt.Sprintf("2026-03-09T14:00:%02dZ gate sshd[7]: Failed password for deploy from 203.0.113.9 port 4000 ssh2\n", i))
	}
	rt := &runtime.Runtime{Store: sessions.NewStore(t.TempDir()), Investigations: steps.All(steps.Config{})}
	check := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	dir := t.TempDir()
	given, rotated := filepath.Join(dir, "auth.log"), filepath.Join(dir, "auth.log.2.gz")
	check(os.WriteFile(given, []byte(strings.Join(lines[:9], "")), 0o600))
	request, err := alerttools.NewRequest(t.Context(), alerttools.Options{Paths: []string{given}, Pasted: strings.NewReader(lines[10] + lines[12])})
	check(err)
	request.Settings.Offline = true
	state, err := rt.Start(t.Context(), request)
	check(err)

	var packed bytes.Buffer
	w := gzip.NewWriter(&packed)
	_, err = w.Write([]byte(strings.Join(lines[:13], "")))
	check(errors.Join(err, w.Close(), os.WriteFile(rotated, packed.Bytes(), 0o600), os.WriteFile(given, []byte(lines[13]), 0o600)))
	_, err = rt.Amend(state.ID, func(s *sessions.SessionArtifactContext) (runtime.Amendment, error) {
		return steps.AddEvidence(t.Context(), s, dir)
	})
	check(err)
	state, err = rt.Resume(t.Context(), state.ID, runtime.Resumption{})
	check(err)
	if r := state.Report(); r.Findings[0].Count != len(lines) || r.Lines.Read != len(lines) {
		t.Errorf("of %d lines, it read %d and found: %s", len(lines), r.Lines.Read, r.Findings[0].Summary)
	}
}
