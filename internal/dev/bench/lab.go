//go:build linux

package main

import (
	"bytes"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"
)

// lab is the scratch folder, and the programs that have been built in it.
type lab struct {
	dir  string
	hold time.Duration
}

// fault ends a measurement, and only that one.
type fault struct{ error }

func check(err error) {
	if err != nil {
		panic(fault{err})
	}
}

func must[T any](value T, err error) T {
	check(err)
	return value
}

func (l *lab) try(g group) (rows []row, err error) {
	defer func() {
		switch cause := recover().(type) {
		case nil:
		case fault:
			err = fmt.Errorf("%s was not measured: %w", g.name, cause.error)
		default:
			panic(cause)
		}
	}()
	return g.measure(l), nil
}

func (l *lab) folder() string { return must(os.MkdirTemp(l.dir, "")) }

// build compiles a package or a file once, as a release is compiled.
func (l *lab) build(name, source string) string {
	path := filepath.Join(l.dir, name)
	if _, err := os.Stat(path); err != nil {
		cmd := exec.Command("go", "build", "-trimpath", "-ldflags=-s -w", "-o", path, source)
		cmd.Env = append(os.Environ(), "CGO_ENABLED=0")
		execute(cmd)
	}
	return path
}

// casebook returns a command that sees no configuration and no keys.
func (l *lab) casebook(args ...string) *exec.Cmd {
	cmd := exec.Command(l.build("casebook", "./cmd/casebook"), args...)
	cmd.Env = []string{"HOME=" + l.dir}
	return cmd
}

// execute runs a command to its end, and returns how long it took and what it printed.
func execute(cmd *exec.Cmd) (time.Duration, string) {
	var stdout, stderr bytes.Buffer
	cmd.Stdout, cmd.Stderr = &stdout, &stderr
	began := time.Now()
	if err := cmd.Run(); err != nil {
		check(fmt.Errorf("%s: %w\n%s%s", cmd, err, &stdout, &stderr))
	}
	return time.Since(began), stdout.String()
}

func took(cmd *exec.Cmd) time.Duration {
	d, _ := execute(cmd)
	return d
}

// medians takes turns between the contenders, so that a slow spell of the machine
// falls on all of them, and returns each one's median after a round to warm up.
func medians(rounds int, contenders ...func() time.Duration) []time.Duration {
	samples := make([][]time.Duration, len(contenders))
	for range rounds + 1 {
		for i, contender := range contenders {
			samples[i] = append(samples[i], contender())
		}
	}
	middles := make([]time.Duration, len(contenders))
	for i, s := range samples {
		middles[i] = slices.Sorted(slices.Values(s[1:]))[rounds/2]
	}
	return middles
}

func ratio(a, b time.Duration) float64 { return float64(a) / float64(b) }

func millis(d time.Duration) string { return fmt.Sprintf("%.1f ms", d.Seconds()*1000) }

// megabytes reads a figure such as VmRSS of a running process, or gives 0 once it has ended.
func megabytes(pid int, name string) (mb float64) {
	status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", pid))
	_, rest, _ := strings.Cut(string(status), name+":")
	_, _ = fmt.Sscan(rest, &mb)
	return mb * 1024 / 1e6
}

// peak runs a command and watches its high-water mark. The one that wait reports
// would start from this process's own.
func peak(cmd *exec.Cmd) (mb float64) {
	check(cmd.Start())
	ended := make(chan error, 1)
	go func() { ended <- cmd.Wait() }()
	for {
		select {
		case err := <-ended:
			check(err)
			return mb
		case <-time.After(time.Millisecond):
			mb = max(mb, megabytes(cmd.Process.Pid, "VmHWM"))
		}
	}
}
