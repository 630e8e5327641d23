// Package testenv finds the programs and public data sets that some tests
// need. Where one is missing the test is skipped, except in CI, where it fails.
package testenv

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"
)

// Data returns a path below the folder that CASEBOOK_DATA names.
func Data(tb testing.TB, elem ...string) string {
	tb.Helper()
	root := os.Getenv("CASEBOOK_DATA")
	if root == "" {
		missing(tb, "CASEBOOK_DATA does not name the folder of public data sets")
	}
	return filepath.Join(append([]string{root}, elem...)...)
}

// Program returns the path of an installed program.
func Program(tb testing.TB, name string) string {
	tb.Helper()
	path, err := exec.LookPath(name)
	if err != nil {
		missing(tb, name+" is not installed")
	}
	return path
}

// missing tests CASEBOOK_CI, which only .ci/run sets, so that a plain
// "go test" passes under any other CI service too.
func missing(tb testing.TB, why string) {
	tb.Helper()
	if os.Getenv("CASEBOOK_CI") != "" {
		tb.Fatal(why)
	}
	tb.Skip(why)
}

// Installed returns path, which a Debian package provides.
func Installed(tb testing.TB, pkg, path string) string {
	tb.Helper()
	if _, err := os.Stat(path); err != nil {
		missing(tb, path+" is absent: install "+pkg)
	}
	return path
}
