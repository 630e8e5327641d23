package changes_test

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/casebook/casebook/internal/dev/testenv"
	"github.com/casebook/casebook/internal/incident/changes"
)

type repository struct {
	t    *testing.T
	dir  string
	hour int // of the next commit
}

func newRepository(t *testing.T) *repository {
	t.Setenv("GIT_CONFIG_GLOBAL", os.DevNull)
	t.Setenv("GIT_CONFIG_NOSYSTEM", "1")
	r := &repository{t: t, dir: t.TempDir()}
	r.git("init", "-b", "main")
	r.git("config", "user.name", "ci-bot")
	r.git("config", "user.email", "ci@example.com")
	return r
}

func at(hour int) time.Time { return time.Date(2026, 3, 1, hour, 0, 0, 0, time.UTC) }

func (r *repository) git(args ...string) string {
	r.t.Helper()
	cmd := exec.Command(testenv.Program(r.t, "git"), args...)
	cmd.Dir = r.dir
	cmd.Env = append(os.Environ(), "GIT_AUTHOR_DATE=2020-01-01T00:00:00Z", "GIT_COMMITTER_DATE="+at(r.hour).Format(time.RFC3339))
	out, err := cmd.CombinedOutput()
	if err != nil {
		r.t.Fatalf("git %v: %v\n%s", args, err, out)
	}
	return strings.TrimSpace(string(out))
}

func (r *repository) write(name, content string) string {
	r.t.Helper()
	path := filepath.Join(r.dir, name)
	if err := os.WriteFile(path, []byte(content), 0o700); err != nil {
		r.t.Fatal(err)
	}
	return path
}

func (r *repository) commit(subject string, files ...string) {
	for _, name := range files {
		r.write(name, subject)
	}
	r.git("add", ".")
	r.git("commit", "--allow-empty", "--allow-empty-message", "-m", subject)
	r.hour++
}

func (r *repository) log(since, until time.Time) string {
	r.t.Helper()
	all, err := changes.ReadGit(r.t.Context(), r.dir, since, until)
	if err != nil {
		r.t.Fatal(err)
	}
	var b strings.Builder
	for _, c := range all {
		fmt.Fprintf(&b, "%d %s %q;", c.Time.Hour(), c.Summary, c.Paths)
	}
	return b.String()
}

func TestReadGit(t *testing.T) {
	r := newRepository(t)
	if got := r.log(at(0), at(9)); got != "" {
		t.Errorf("an empty repository gave %s", got)
	}
	r.commit("Start", "a")
	r.commit("Two files", "b c", "é")
	r.commit("")
	r.git("checkout", "-b", "topic")
	r.commit("On a branch", "d")
	r.git("checkout", "main")
	r.git("merge", "--no-ff", "-m", "Merge", "topic")
	t.Setenv("GIT_DIR", t.TempDir())

	if got, want := r.log(time.Time{}, time.Time{}), `0 Start [];1 Two files ["b c" "é"];2  [];4 Merge ["d"];`; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
	all, err := changes.ReadGit(t.Context(), r.dir, at(1), at(2))
	if err != nil || len(all) != 2 || all[1].Previous != all[0].ID || all[0].Author != "ci-bot" || !all[0].Time.Equal(at(1)) {
		t.Errorf("hours 1 to 2 gave %+v, %v", all, err)
	}
}

func TestReadFilesGivesWhatWasCommitted(t *testing.T) {
	r := newRepository(t)
	r.write("large.yaml", strings.Repeat("a", 65<<10))
	r.commit("two\nlines", "a.yaml", "b c.yaml", "main.go")
	r.write("a.yaml", "not committed")
	found, err := changes.ReadFiles(t.Context(), r.dir, func(path string) bool { return strings.HasSuffix(path, ".yaml") })
	if got := fmt.Sprintf("%q", found); err != nil || got != `[{"a.yaml" "two\nlines"} {"b c.yaml" "two\nlines"}]` {
		t.Errorf("got %s, %v", got, err)
	}
}

func TestReadGitFailures(t *testing.T) {
	r := newRepository(t)
	inner := filepath.Join(r.dir, "evidence")
	if err := os.Mkdir(inner, 0o700); err != nil {
		t.Fatal(err)
	}
	if _, err := changes.ReadGit(t.Context(), inner, at(0), at(9)); err == nil || !strings.Contains(err.Error(), "not a git repository") {
		t.Errorf("a folder inside a repository gave %v", err)
	}
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := changes.ReadGit(ctx, r.dir, at(0), at(9)); !errors.Is(err, context.Canceled) {
		t.Errorf("a cancelled read gave %v", err)
	}
}

func TestRepositoryCannotRunAProgram(t *testing.T) {
	testenv.Program(t, "sh")
	r := newRepository(t)
	r.commit("Start", "a", ".gitattributes")
	r.write(".gitattributes", "* diff=own\n")
	r.commit("Edit", "a")
	signed := strings.Replace(r.git("cat-file", "commit", "HEAD"), "\n\n", "\ngpgsig -----BEGIN PGP SIGNATURE-----\n -----END PGP SIGNATURE-----\n\n", 1)
	r.git("update-ref", "HEAD", r.git("hash-object", "-w", "-t", "commit", r.write(".git/signed", signed+"\n")))
	tree := r.git("rev-parse", "HEAD^{tree}")

	program := filepath.ToSlash(r.write(".git/program", "#!/bin/sh\n: >\"$0.ran\"\n"))
	for _, key := range []string{"gpg.program", "core.pager", "pager.log", "core.fsmonitor", "diff.external", "diff.own.textconv", "remote.origin.uploadpack"} {
		r.git("config", key, program)
	}
	r.git("config", "log.showSignature", "true")
	r.git("log")
	if err := os.Remove(program + ".ran"); err != nil {
		t.Fatalf("a plain git log should run the program: %v", err)
	}
	if got, want := r.log(at(1), at(9)), `1 Edit [".gitattributes" "a"];`; got != want {
		t.Errorf("got %s, want %s", got, want)
	}

	// A partial clone fetches what it lacks, with a program of its choosing.
	r.git("config", "remote.origin.url", r.dir)
	r.git("config", "remote.origin.promisor", "true")
	r.git("config", "protocol.file.allow", "always")
	if err := os.Remove(filepath.Join(r.dir, ".git", "objects", tree[:2], tree[2:])); err != nil {
		t.Fatal(err)
	}
	if _, err := changes.ReadGit(t.Context(), r.dir, at(1), at(9)); err == nil {
		t.Error("a missing tree gave no error")
	}
	if _, err := changes.ReadFiles(t.Context(), r.dir, func(string) bool { return true }); err == nil {
		t.Error("a missing tree gave files")
	}
	if _, err := os.Stat(program + ".ran"); err == nil {
		t.Error("the repository's program ran")
	}
}

func TestACommitSaysWhatItChanged(t *testing.T) {
	r := newRepository(t)
	for _, content := range []string{"timeout: 5s\n", "# in seconds\ntimeout: 5s\n", "# in seconds\ntimeout: 50ms\n"} {
		r.write("web.yaml", content)
		r.commit("Tune")
	}
	all, err := changes.ReadGit(t.Context(), r.dir, at(1), at(9))
	if err != nil || len(all) != 2 {
		t.Fatalf("got %+v, %v", all, err)
	}
	if comment, setting := all[0], all[1]; !comment.OnlyComments || setting.OnlyComments || setting.Diff != "web.yaml: -timeout: 5s +timeout: 50ms" {
		t.Errorf("got %+v", all)
	}
	for file, runs := range map[string]bool{"web/main.go": true, "web/README.md": false, "web/main_test.go": false, "docs/site.yaml": false, "requirements.txt": true} {
		if changes.Runs(file) != runs {
			t.Errorf("%s: want %t", file, runs)
		}
	}
}
