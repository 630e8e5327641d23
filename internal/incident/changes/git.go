package changes

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/casebook/casebook/internal/base/text"
)

// maxCommits is how many commits ReadGit returns at most: the newest.
const maxCommits = 1000

const maxGitOutput = 32 << 20

// ReadGit returns what landed on the current branch of the repository whose
// top folder is dir, by committer time, from since to until inclusive. A zero
// time sets no bound. A merge is one change, with all the files that it brought.
// A commit with no parent has no Paths: in a shallow clone they would be wrong.
//
// It runs the user's git, which must be 2.31 or later, and lets nothing in the
// repository's configuration start a program or reach the network.
func ReadGit(ctx context.Context, dir string, since, until time.Time) ([]Change, error) {
	out, err := gitLog(ctx, dir, since, until, "--name-only", "-z", "--format=%x00%H%x00%P%x00%ct%x00%an%x00%s", "--max-count="+strconv.Itoa(maxCommits))
	if err != nil {
		return nil, fmt.Errorf("read the git log of %s: %w", dir, err)
	}
	commits, err := parseLog(strings.ToValidUTF8(string(out), "\ufffd"))
	if len(commits) > 0 {
		readDiffs(ctx, dir, since, until, commits)
	}
	return commits, err
}

func gitLog(ctx context.Context, dir string, since, until time.Time, output ...string) ([]byte, error) {
	return git(ctx, dir, "", logArguments(since, until, output)...)
}

// git runs a command that only reads, with the given input.
func git(ctx context.Context, dir, input string, command ...string) ([]byte, error) {
	top, err := filepath.Abs(dir)
	if err == nil {
		top, err = filepath.EvalSymlinks(top)
	}
	if err != nil {
		return nil, err
	}
	var stderr bytes.Buffer
	cmd := exec.CommandContext(ctx, "git", append([]string{
		"-C", top, "--no-pager", "--no-replace-objects", "--no-optional-locks",
		"-c", "core.fsmonitor=", "-c", "core.hooksPath=" + os.DevNull, "-c", "log.showRoot=false",
	}, command...)...)
	cmd.Stdin, cmd.Env, cmd.Stderr, cmd.WaitDelay = strings.NewReader(input), gitEnvironment(top), &stderr, time.Second
	stdout, err := cmd.StdoutPipe()
	if err != nil {
		return nil, err
	}
	if err := cmd.Start(); err != nil {
		return nil, fmt.Errorf("%w; install git, or give the changes as a file", err)
	}
	out, readErr := io.ReadAll(io.LimitReader(stdout, maxGitOutput+1))
	stdout.Close() // ends a git that has more to write
	switch err := cmd.Wait(); {
	case ctx.Err() != nil:
		return nil, ctx.Err()
	case len(out) > maxGitOutput:
		return nil, fmt.Errorf("it is longer than %d MiB; ask for a shorter period", maxGitOutput>>20)
	case err != nil:
		return nil, fmt.Errorf("%s (%w)", text.Clip(text.Line(stderr.String()), 400), err)
	}
	return out, readErr
}

func logArguments(since, until time.Time, output []string) []string {
	args := []string{
		"log",
		// Each of these could run a program, or read a file, that the repository names.
		"--no-show-signature", "--no-ext-diff", "--no-textconv", "--no-mailmap", "--no-notes", "-O" + os.DevNull,
		// These fix the output, whatever the configuration prefers.
		"--no-color", "--no-renames", "--no-relative", "--ignore-submodules=none", "--encoding=UTF-8",
		"--first-parent", "--diff-merges=first-parent",
	}
	args = append(args, output...)
	if since.Unix() > 0 {
		args = append(args, fmt.Sprintf("--since=@%d +0000", since.Unix()))
	}
	if !until.IsZero() {
		args = append(args, fmt.Sprintf("--until=@%d +0000", max(until.Unix(), 0)))
	}
	// A repository with no commit yet has no HEAD, and no changes.
	return append(args, "--ignore-missing", "HEAD", "--")
}

// gitEnvironment drops the variables that would point git at another
// repository, and keeps those that hold the user's own configuration.
func gitEnvironment(top string) []string {
	env := slices.DeleteFunc(os.Environ(), func(entry string) bool {
		return strings.HasPrefix(entry, "GIT_") && !strings.HasPrefix(entry, "GIT_CONFIG_")
	})
	return append(env,
		"GIT_CEILING_DIRECTORIES="+filepath.Dir(top),
		"GIT_NO_LAZY_FETCH=1",
		"GIT_ALLOW_PROTOCOL=", // no transport at all, for a git that predates the line above
		"GIT_TERMINAL_PROMPT=0",
		"LC_ALL=C",
	)
}

// parseLog reads NUL-ended fields: for each commit an empty one, the five of
// the format, and the paths, of which the first follows a newline.
func parseLog(out string) ([]Change, error) {
	const header = 6
	var all []Change
	for fields := strings.Split(out, "\x00"); len(fields) > 1; {
		if len(fields) <= header || fields[0] != "" {
			return nil, errors.New("git log gave output in an unknown form; check that git is 2.31 or later")
		}
		c := Change{Kind: "commit", ID: fields[1], Version: fields[1], Author: fields[4], Summary: fields[5]}
		c.Previous, _, _ = strings.Cut(fields[2], " ")
		seconds, err := strconv.ParseInt(fields[3], 10, 64)
		if err != nil {
			return nil, fmt.Errorf("commit %s has no usable time: %w", c.ID, err)
		}
		c.Time = time.Unix(seconds, 0).UTC()
		fields = fields[header:]
		if end := slices.Index(fields, ""); end > 0 {
			c.Paths, fields = fields[:end:end], fields[end:]
			c.Paths[0] = strings.TrimPrefix(c.Paths[0], "\n")
		}
		all = append(all, c)
	}
	slices.Reverse(all)
	sortByTime(all)
	return all, nil
}
