//go:build unix

package main

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"os"
	"path/filepath"
	"reflect"
	"regexp"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/casebook/casebook/handoff"
	"github.com/casebook/casebook/internal/app/demos"
	"github.com/casebook/casebook/internal/dev/capetest"
	"github.com/casebook/casebook/internal/dev/crashtest"
	"github.com/casebook/casebook/internal/dev/sampletest"
	"github.com/casebook/casebook/internal/dev/standin"
	"github.com/casebook/casebook/internal/store/bundle"
	"github.com/casebook/casebook/runtime"
	"github.com/casebook/casebook/sessions"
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

func eachFormat(t *testing.T, test func(b bench, format string)) {
	t.Parallel()
	formats, err := filepath.Glob(filepath.Join(formatsDir, "v*"))
	if err != nil || len(formats) != transcripts.Version {
		t.Fatalf("%s must have a folder for each of the %d formats: %v", formatsDir, transcripts.Version, err)
	}
	for _, format := range formats {
		t.Run(filepath.Base(format), func(t *testing.T) { test(newBench(t), filepath.Base(format)) })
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

// relocated returns a stored transcript whose inputs, once under /cases, are in the
// bench's home, and whose DNS resolver is the one given.
func (b bench) relocated(format, name, resolver string) []byte {
	transcript, err := crashtest.Rewrite(b.read(filepath.Join(formatsDir, format, name+".jsonl")), func(data []byte) []byte {
		data = regexp.MustCompile(`"resolver":"[^"]*"`).ReplaceAll(data, []byte(`"resolver":"`+resolver+`"`))
		return bytes.ReplaceAll(data, []byte(`"/cases/`), []byte(`"`+b.home+`/`))
	})
	b.check(err)
	return transcript
}

// Cut at any line, a released session verifies, moves to another store, hands off,
// and resumes to the verdict that it had, with no action made twice.
func TestReleasedSessionsResumeFromEveryLine(t *testing.T) {
	eachFormat(t, func(b bench, format string) {
		for _, demo := range []string{"ssh-brute-force", "phishing-mail"} {
			_, err := demos.Extract(demo, b.home)
			b.check(err)
		}
		for name, content := range map[string][]byte{
			"mended.csv": b.read(filepath.Join(formatsDir, "mended.csv")), "memos/a.txt": []byte("Lunch is at noon.\n"), "memos/b.txt": []byte("Bring a chair.\n"),
			"sample.exe": sampletest.PackedProgram().Data,
		} {
			b.check(os.MkdirAll(filepath.Dir(filepath.Join(b.home, name)), 0o700))
			b.check(os.WriteFile(filepath.Join(b.home, name), content, 0o600))
		}
		sources, err := standin.Start(standin.Demo())
		b.check(err)
		defer sources.Close()
		sandbox := capetest.New(b, capetest.Results{Report: capetest.Malicious})
		var posts atomic.Int64
		env := sources.Env()
		env["CASEBOOK_SUMMARY_URL"] = receiver(b.TB.(*testing.T), func(http.ResponseWriter, *http.Request) { posts.Add(1) })
		acted := func() int { return sandbox.Submissions() + int(posts.Load()) }

		for _, name := range []string{"incident", "alert", "file", "osint", "recheck-of-mended", "batch-of-memos", "delivery", "sandbox"} {
			if name == "sandbox" {
				maps.Copy(env, sandbox.Env())
			}
			rt := runtime.Runtime{Store: sessions.NewStore(b.TempDir())}
			rt.Investigations = (&app{logging: true}).investigations(rt.Store, func(name string) string { return env[name] })
			want := b.decode(b.read(filepath.Join(formatsDir, format, name+".json"))).Verdict.Label
			var kept []byte
			for line := range bytes.Lines(b.relocated(format, name, sources.Resolver())) {
				kept = append(kept, line...)
				before, requested := acted(), bytes.Contains(kept, []byte(`"action":true`))
				got, err := b.takeUp(rt, kept)
				failure, _ := errors.AsType[*transcripts.Failure](err)
				switch at := fmt.Sprintf("%s, cut after %d lines", name, bytes.Count(kept, []byte("\n"))); {
				case requested && acted() > before:
					b.Errorf("%s: the action was made again", at)
				case requested && failure != nil && failure.Code == transcripts.CodeOutcomeUnknown:
				case err != nil || got.Verdict.Label != want:
					b.Errorf("%s: ended with %+v (%v), want %s", at, got.Verdict, err, want)
				}
			}
		}
	})
}

// takeUp puts a transcript in a store, exports it to another, and resumes it there.
func (b bench) takeUp(rt runtime.Runtime, transcript []byte) (handoff.Handoff, error) {
	b.forget()
	id := b.plant(transcript)
	if planted := sessions.NewStore(filepath.Join(b.home, "store")); bytes.Contains(transcript, []byte(`"tool":"investigate"`)) {
		rt.Store = planted // a batch cannot be exported without its items, which the fixture leaves out
	} else {
		var archive bytes.Buffer
		b.check(errors.Join(bundle.Write(&archive, planted, id), os.RemoveAll(rt.Store.Dir())))
		_, err := bundle.Import(&rt, bytes.NewReader(archive.Bytes()), int64(archive.Len()), nil)
		b.check(errors.Join(err, rt.Store.SetForeign(id, false)))
	}
	state, err := rt.Resume(b.Context(), id, runtime.Resumption{})
	_, damage := rt.Audit(id, "")
	b.check(damage)
	h, unrendered := handoff.New(state)
	b.check(unrendered)
	return h, err
}

func TestAnUnknownSettingIsReadAndNotResumed(t *testing.T) {
	b := newBench(t)
	transcript, err := crashtest.Rewrite(b.read(filepath.Join(formatsDir, "v1", "alert-interrupted.jsonl")), func(data []byte) []byte {
		return bytes.Replace(data, []byte(`"settings":{`), []byte(`"settings":{"no_dns":true,`), 1)
	})
	b.check(err)
	id := b.plant(transcript)
	b.contains(b.exits(1, nil, "resume", id).stderr, `does not know ("no_dns")`, "unknown_setting")
	b.run("verify", id)
	if h := b.decode(b.run("handoff", id, "--json")); h.Stopped.Failure.Code != transcripts.CodeUnknownSetting {
		t.Errorf("the handoff stops with %+v", h.Stopped)
	}
	s := b.serve()
	b.eventually("the server has tried it, and says why it cannot go on", func() bool {
		return strings.Contains(s.want(http.StatusConflict, "POST /api/v1/sessions/"+id+"/resume", "{}"), "no_dns")
	})
	if !bytes.Equal(b.read(filepath.Join(b.home, "store", "transcripts", id+".jsonl")), transcript) {
		t.Error("it was changed")
	}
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
