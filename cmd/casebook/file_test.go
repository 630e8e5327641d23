//go:build linux

package main

import (
	"bytes"
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"syscall"
	"testing"
	"time"

	"github.com/casebook/casebook/handoff"
	"github.com/casebook/casebook/internal/dev/capetest"
	"github.com/casebook/casebook/internal/dev/sampletest"
	"github.com/casebook/casebook/internal/dev/testenv"
)

func writeSample(tb testing.TB, dir string, f sampletest.File) string {
	path := filepath.Join(dir, f.Name)
	if err := os.WriteFile(path, f.Data, 0o600); err != nil {
		tb.Fatal(err)
	}
	return path
}

// The process dies after the sandbox has taken the sample and before it replies.
func TestAKillDuringSubmissionDetonatesOnce(t *testing.T) {
	for _, kind := range []string{"file", "batch"} {
		t.Run(kind, func(t *testing.T) {
			b, server := newBench(t), capetest.New(t, capetest.Results{Report: capetest.Malicious})
			command := func(args ...string) *exec.Cmd {
				cmd := b.command(args...)
				for name, value := range server.Env() {
					cmd.Env = append(cmd.Env, name+"="+value)
				}
				return cmd
			}
			dir, reports := t.TempDir(), t.TempDir()
			path := writeSample(t, dir, sampletest.PackedProgram())
			if kind == "batch" {
				path = filepath.Dir(writeSample(t, dir, sampletest.PlainProgram()))
			}
			arrived, release := server.HoldReply()
			var said bytes.Buffer
			first := command("file", path, "--offline", "--output-dir", reports)
			first.Stderr = &said
			b.check(first.Start())
			select {
			case <-arrived:
			case <-time.After(time.Minute):
				t.Fatal("nothing was submitted")
			}
			b.check(first.Process.Kill())
			_ = first.Wait() // it was killed
			release()

			printed, err := command("resume", regexp.MustCompile(`session (\w+)`).FindStringSubmatch(said.String())[1], "--json").Output()
			b.check(err)
			var h handoff.Handoff
			b.check(json.NewDecoder(bytes.NewReader(printed)).Decode(&h))
			if h.Verdict.Label != "malicious" || server.Submissions() != 1 {
				t.Errorf("%s after %d submissions", h.Verdict.Label, server.Submissions())
			}
			summary, err := os.ReadFile(filepath.Join(reports, summaryFile))
			if err != nil || !bytes.Contains(summary, []byte(",malicious,")) {
				t.Errorf("the summary is %q (%v)", summary, err)
			}
			b.run("verify", "--all")
		})
	}
}

// cost is what some processes took.
type cost struct {
	wall, cpu time.Duration
	peakKiB   int64
}

func (c *cost) run(b *testing.B, program string, args ...string) {
	cmd, start := exec.CommandContext(b.Context(), program, args...), time.Now()
	cmd.Env = []string{"HOME=" + b.TempDir(), "CASEBOOK_OFFLINE=1"}
	if err := cmd.Run(); err != nil {
		b.Fatalf("%s: %v", program, err)
	}
	c.wall += time.Since(start)
	c.cpu += cmd.ProcessState.UserTime() + cmd.ProcessState.SystemTime()
	c.peakKiB = max(c.peakKiB, cmd.ProcessState.SysUsage().(*syscall.Rusage).Maxrss)
}

// BenchmarkFileFolder triages copies of the machine's programs, and reports the
// whole command's time as a multiple of sha256sum plus strings.
func BenchmarkFileFolder(b *testing.B) {
	installed, _ := filepath.Glob("/usr/bin/[a-m]*") // the pattern is valid
	dir, size := b.TempDir(), 0
	var paths []string
	for _, path := range installed {
		if info, err := os.Lstat(path); err != nil || !info.Mode().IsRegular() || info.Size() > 20<<20 {
			continue
		}
		if data, _ := os.ReadFile(path); bytes.HasPrefix(data, []byte("\x7fELF")) {
			paths, size = append(paths, writeSample(b, dir, sampletest.File{Name: filepath.Base(path), Data: data})), size+len(data)
		}
	}
	var ours, theirs cost
	for b.Loop() {
		ours.run(b, "casebook", "file", dir)
		theirs.run(b, testenv.Program(b, "sha256sum"), paths...)
		theirs.run(b, testenv.Program(b, "strings"), paths...)
	}
	b.Logf("%d programs, %d MB", len(paths), size/1e6)
	b.ReportMetric(ours.wall.Seconds()/theirs.wall.Seconds(), "x-sha256sum+strings")
	b.ReportMetric(ours.cpu.Seconds()/theirs.cpu.Seconds(), "x-their-CPU")
}

// BenchmarkFileOf2GiB reports the whole command's memory, on a padded program.
func BenchmarkFileOf2GiB(b *testing.B) {
	path := writeSample(b, b.TempDir(), sampletest.PlainProgram())
	if err := os.Truncate(path, 2<<30); err != nil {
		b.Fatal(err)
	}
	var ours cost
	for b.Loop() {
		ours.run(b, "casebook", "file", path)
	}
	b.ReportMetric(float64(ours.peakKiB)*1024/1e6, "peak-MB")
}
