package analysers

import (
	"context"
	"errors"
	"fmt"
	"os/exec"
	"path/filepath"
	"strings"
	"time"

	"github.com/casebook/casebook/internal/base/text"
)

const (
	maxOutput = 64 << 20
	// maxRuns bounds the copies of one program in a batch, since each may need
	// a gigabyte.
	maxRuns = 2
)

// A program is an executable, with the terms on which it runs.
type program struct {
	name, path string
	env        []string
	limit      time.Duration
	turns      chan struct{}
}

// find returns the first of names that is on the PATH. If there is none, the
// program has no path.
func find(getenv func(string) string, limit time.Duration, names ...string) program {
	p := program{limit: limit, turns: make(chan struct{}, maxRuns), env: []string{"NO_COLOR=1", "PYTHONUTF8=1"}}
	for _, key := range [...]string{
		"PATH", "HOME", "TMPDIR", "XDG_CACHE_HOME", "LD_LIBRARY_PATH", "PYTHONPATH",
		"SystemRoot", "TEMP", "TMP", "USERPROFILE", "APPDATA", "LOCALAPPDATA",
	} {
		if value := getenv(key); value != "" {
			p.env = append(p.env, key+"="+value)
		}
	}
	if getenv("PATH") == "" { // a caller that gives no environment gets no programs
		return p
	}
	for _, name := range names {
		path, err := exec.LookPath(name)
		// Windows hands a batch file, with its arguments, to a shell.
		if ext := strings.ToLower(filepath.Ext(path)); err == nil && ext != ".bat" && ext != ".cmd" {
			p.name, p.path = name, path
			break
		}
	}
	return p
}

// missing returns advice if the program was not found.
func (p program) missing(advice string) string {
	if p.path == "" {
		return advice
	}
	return ""
}

// A result is a run that ended by itself.
type result struct {
	stdout, stderr string
	exit           int
}

// failure quotes the program's own complaint, whose gist comes last.
func (r result) failure() error {
	lines := strings.Split(strings.TrimSpace(r.stderr), "\n")
	complaint := text.Clip(text.Line(strings.Join(lines[max(0, len(lines)-6):], " ")), 600)
	if complaint == "" {
		complaint = "it gave no reason"
	}
	return fmt.Errorf("the scan did not finish (exit status %d): %s", r.exit, complaint)
}

// run leaves the exit status to the caller, since each program has its own.
func (p program) run(ctx context.Context, args ...string) (result, error) {
	select {
	case p.turns <- struct{}{}:
		defer func() { <-p.turns }()
	case <-ctx.Done():
		return result{}, ctx.Err()
	}
	ctx, cancel := context.WithTimeoutCause(ctx, p.limit, fmt.Errorf("stopped at the time limit of %s", p.limit))
	defer cancel()
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)

	stdout, stderr := &capped{stop: stop}, &capped{stop: stop}
	cmd := exec.CommandContext(ctx, p.path, args...)
	cmd.Env, cmd.Stdout, cmd.Stderr, cmd.WaitDelay = p.env, stdout, stderr, 2*time.Second
	killTreeOnCancel(cmd)
	err := cmd.Run()
	if ctx.Err() != nil {
		return result{}, context.Cause(ctx)
	}
	if _, exited := errors.AsType[*exec.ExitError](err); err != nil && !exited {
		return result{}, err
	}
	return result{stdout.kept.String(), stderr.kept.String(), cmd.ProcessState.ExitCode()}, nil
}

// capped stops the program that writes too much to it.
type capped struct {
	kept strings.Builder
	stop context.CancelCauseFunc
}

func (c *capped) Write(p []byte) (int, error) {
	if c.kept.Len()+len(p) > maxOutput {
		err := fmt.Errorf("stopped at the output limit of %d MiB", maxOutput>>20)
		c.stop(err)
		return 0, err
	}
	return c.kept.Write(p)
}

func unreadable(err error) error {
	return fmt.Errorf("the output is not in the documented form (%w); check the program's version", err)
}
