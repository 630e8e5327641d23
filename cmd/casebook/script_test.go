package main

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/casebook/casebook/internal/app/demos"
)

// TestMain puts this test binary on the PATH as casebook, so that the tests run
// the whole program as a process of its own.
func TestMain(m *testing.M) {
	testscript.Main(m, map[string]func(){"casebook": main})
}

// TestScripts runs the journeys in testdata. Each starts with the default demo's
// page.yaml and evidence in the folder $CASE, and with its store in $WORK/store.
func TestScripts(t *testing.T) {
	t.Parallel()
	testscript.Run(t, testscript.Params{
		Dir: "testdata", RequireExplicitExec: true,
		Setup: func(env *testscript.Env) error {
			dir, err := demos.Extract(demos.Default, filepath.Join(env.WorkDir, "cases"))
			env.Setenv("CASE", dir)
			env.Setenv("CASEBOOK_SESSIONS", filepath.Join(env.WorkDir, "store"))
			return err
		},
		Cmds: map[string]func(*testscript.TestScript, bool, []string){"exits": exits, "capture": capture, "replace": replace, "sources": sources},
	})
}

// exits CODE PROGRAM ARG... runs a program, which must exit with just that code.
func exits(ts *testscript.TestScript, negated bool, args []string) {
	if negated || len(args) < 2 {
		ts.Fatalf("usage: exits CODE PROGRAM ARG...")
	}
	code, err := 0, ts.Exec(args[1], args[2:]...)
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		code, err = exit.ExitCode(), nil
	}
	ts.Check(err)
	if strconv.Itoa(code) != args[0] {
		ts.Fatalf("exit code %d, want %s", code, args[0])
	}
}

// capture NAME FILE PATTERN sets a variable to the pattern's first group.
func capture(ts *testscript.TestScript, negated bool, args []string) {
	if negated || len(args) != 3 {
		ts.Fatalf("usage: capture NAME FILE PATTERN")
	}
	match := regexp.MustCompile(args[2]).FindStringSubmatch(ts.ReadFile(args[1]))
	if match == nil {
		ts.Fatalf("no match for %#q in %s", args[2], args[1])
	}
	ts.Setenv(args[0], match[1])
}

// replace FILE PATTERN TEXT edits a file, which must match.
func replace(ts *testscript.TestScript, negated bool, args []string) {
	if negated || len(args) != 3 {
		ts.Fatalf("usage: replace FILE PATTERN TEXT")
	}
	before := ts.ReadFile(args[0])
	after := regexp.MustCompile(args[1]).ReplaceAllLiteralString(before, args[2])
	if after == before {
		ts.Fatalf("%#q changes nothing in %s", args[1], args[0])
	}
	ts.Check(os.WriteFile(ts.MkAbs(args[0]), []byte(after), 0o600))
}
