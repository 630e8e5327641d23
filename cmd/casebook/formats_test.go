//go:build unix

package main

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"github.com/casebook/casebook/handoff"
	"github.com/casebook/casebook/internal/dev/standin"
	"github.com/casebook/casebook/transcripts"
)

// Each folder of testdata/formats holds sessions as a release stored them, and beside
// each NAME.jsonl the handoff that it gave, NAME.json. None is ever written again.
const formatsDir = "testdata/formats"

// stock gives the bench a store with all the sessions of one format, and returns
// their ids by name.
func (b bench) stock(format string) map[string]string {
	paths, err := filepath.Glob(filepath.Join(formatsDir, format, "*.jsonl"))
	if err != nil || len(paths) == 0 {
		b.Fatalf("format %s has no sessions: %v", format, err)
	}
	ids := map[string]string{}
	for _, path := range paths {
		ids[strings.TrimSuffix(filepath.Base(path), ".jsonl")] = b.plant(b.read(path))
	}
	return ids
}

func (b bench) plant(transcript []byte) (id string) {
	first, err := transcripts.NewReader(bytes.NewReader(transcript)).Next()
	b.check(err)
	dir := filepath.Join(b.home, "store", "transcripts")
	b.check(os.MkdirAll(dir, 0o700))
	b.check(os.WriteFile(filepath.Join(dir, first.Session+".jsonl"), transcript, 0o600))
	return first.Session
}

func (b bench) read(path string) []byte {
	content, err := os.ReadFile(path)
	b.check(err)
	return content
}

func (b bench) decode(printed []byte) (h handoff.Handoff) {
	b.check(json.Unmarshal(printed, &h))
	return h
}

// resumed finishes a session whose inputs are long gone, so a check may fail.
func (b bench) resumed(id string) handoff.Handoff {
	b.Helper()
	sources, err := standin.Start(standin.Demo())
	b.check(err)
	defer sources.Close()
	cmd := b.command("resume", id, "--json")
	for name, value := range sources.Env() {
		cmd.Env = append(cmd.Env, name+"="+value)
	}
	_, err = cmd.Output()
	if exit, ok := errors.AsType[*exec.ExitError](err); ok && exit.ExitCode() != 3 {
		b.Fatalf("resume: %v\n%s", err, exit.Stderr)
	}
	b.run("verify", id)
	return b.decode(b.run("handoff", id, "--json"))
}

func eachFormat(t *testing.T, test func(b bench, format string)) {
	t.Parallel()
	formats, err := os.ReadDir(formatsDir)
	if err != nil || len(formats) != transcripts.Version {
		t.Fatalf("%s must have a folder for each of the %d formats: %v", formatsDir, transcripts.Version, err)
	}
	for _, format := range formats {
		t.Run(format.Name(), func(t *testing.T) { test(newBench(t), format.Name()) })
	}
}

func TestReleasedSessionsOpenWhole(t *testing.T) {
	eachFormat(t, func(b bench, format string) {
		for name, id := range b.stock(format) {
			stored := filepath.Join(formatsDir, format, name)
			var then, now any
			b.check(json.Unmarshal(b.read(stored+".json"), &then))
			b.check(json.Unmarshal(b.run("handoff", id, "--json"), &now))
			if path := lost(then, now, ""); path != "" {
				b.Errorf("%s: the handoff's %s is not what it was", name, path)
			}
			b.contains(string(b.run("handoff", id, "--format", "md")), id)
			b.run("show", id)
			if !bytes.Equal(b.read(stored+".jsonl"), b.read(filepath.Join(b.home, "store", "transcripts", id+".jsonl"))) {
				b.Errorf("%s: reading it changed it", name)
			}
		}
		b.run("verify", "--all")
	})
}

// lost returns the path of a value in then that now lacks. New fields may come.
func lost(then, now any, path string) string {
	switch then := then.(type) {
	case map[string]any:
		now, _ := now.(map[string]any)
		for name, value := range then {
			if path := lost(value, now[name], path+"/"+name); path != "" {
				return path
			}
		}
		return ""
	case []any:
		if now, _ := now.([]any); len(now) == len(then) {
			for i := range then {
				if path := lost(then[i], now[i], path+"[]"); path != "" {
					return path
				}
			}
			return ""
		}
	}
	if reflect.DeepEqual(then, now) {
		return ""
	}
	return path
}

// An interrupted session was stopped after its last read, and has a finished twin.
func TestReleasedSessionsResume(t *testing.T) {
	eachFormat(t, func(b bench, format string) {
		for name, id := range b.stock(format) {
			kind, interrupted := strings.CutSuffix(name, "-interrupted")
			if !interrupted {
				continue
			}
			got, want := b.resumed(id), b.decode(b.read(filepath.Join(formatsDir, format, kind+".json")))
			if got.Status != want.Status || got.Verdict.Label != want.Verdict.Label {
				b.Errorf("%s ended %s and %q, want %s and %q", name, got.Status, got.Verdict.Label, want.Status, want.Verdict.Label)
			}
		}
	})
}

// Today's steps must be able to go on from each artifact that a release made.
func TestReleasedSessionsResumeFromEveryCheckpoint(t *testing.T) {
	eachFormat(t, func(b bench, format string) {
		for _, kind := range []string{"incident", "alert", "file", "osint"} {
			var kept []byte
			for line := range bytes.Lines(b.read(filepath.Join(formatsDir, format, kind+".jsonl"))) {
				if kept = append(kept, line...); bytes.Contains(line, []byte(`"type":"checkpoint_written"`)) {
					b.forget()
					if h := b.resumed(b.plant(kept)); h.Status != "complete" || h.Verdict.Label == "" {
						b.Errorf("%s, after %d bytes, ended %s with %+v", kind, len(kept), h.Status, h.Verdict)
					}
				}
			}
		}
	})
}

func TestANewerFormatIsRefused(t *testing.T) {
	b := newBench(t)
	id := b.stock("v1")["incident-interrupted"]
	path := filepath.Join(b.home, "store", "transcripts", id+".jsonl")
	newer := bytes.ReplaceAll(b.read(path), []byte(`{"v":1,`), fmt.Appendf(nil, `{"v":%d,`, transcripts.Version+1))
	b.check(os.WriteFile(path, newer, 0o600))
	for _, command := range []string{"resume", "handoff", "verify", "show"} {
		r := b.exits(1, nil, command, id)
		b.contains(r.stdout+r.stderr, "newer")
	}
	if !bytes.Equal(b.read(path), newer) {
		t.Error("it was changed")
	}
}
