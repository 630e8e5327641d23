package sample_test

import (
	"io/fs"
	"math"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/casebook/casebook/internal/dev/testenv"
	"github.com/casebook/casebook/internal/file/sample/trait"
)

const distlib = "/usr/lib/python3/dist-packages/distlib"

// filesIn lists the regular files, up to a size, whose names match a pattern.
func filesIn(tb testing.TB, root, pattern string, size int64) (paths []string) {
	tb.Helper()
	err := filepath.WalkDir(root, func(path string, d fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		info, err := d.Info()
		if ok, _ := filepath.Match(pattern, d.Name()); err == nil && ok && d.Type().IsRegular() && info.Size() <= size {
			paths = append(paths, path)
		}
		return err
	})
	if err != nil || len(paths) == 0 {
		tb.Fatalf("no %s in %s: %v", pattern, root, err)
	}
	return paths
}

func goPrograms(t testing.TB) string {
	dir := t.TempDir()
	if err := os.WriteFile(filepath.Join(dir, "main.go"), []byte("package main\nfunc main() { println(1) }\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	for _, system := range []string{"linux", "windows", "darwin"} {
		t.Setenv("GOOS", system)
		run(t, dir, "go", "build", "-o", system+".out", "main.go")
	}
	return dir
}

func TestOrdinaryFilesRaiseNoAlarm(t *testing.T) { judgeOrdinary(t, 320<<10) }

// BenchmarkOrdinaryFiles has the big files too.
func BenchmarkOrdinaryFiles(b *testing.B) {
	for b.Loop() {
		suspicious, benign := judgeOrdinary(b, math.MaxInt64)
		b.ReportMetric(suspicious, "%-suspicious")
		b.ReportMetric(benign, "%-programs-benign")
	}
}

// judgeOrdinary triages the files of some packages, up to a size, and Go programs.
// It returns the percentages of files that are suspicious and of programs that are benign.
func judgeOrdinary(t testing.TB, size int64) (float64, float64) {
	var paths []string
	for _, set := range [][3]string{
		{"nsis-common", "/usr/share/nsis", "*"},
		{"python3-distlib", distlib, "*"},
		{"r-doc-pdf", filepath.Dir(testenv.Installed(t, "r-doc-pdf", "/usr/share/R/doc/manual/R-intro.pdf")), "*.pdf"},
		{"r-cran-openxlsx", "/usr/lib/R/site-library/openxlsx", "*"},
		{"libpython3.11-testsuite", "/usr/lib/python3.11/test/test_email/data", "*"},
		{"libc6", "/usr/lib/x86_64-linux-gnu", "*.so*"},
	} {
		paths = append(paths, filesIn(t, testenv.Installed(t, set[0], set[1]), set[2], size)...)
	}
	paths = append(paths, filesIn(t, goPrograms(t), "*.out", 8<<20)...)

	var suspicious, programs, benignPrograms int
	for _, path := range paths {
		f := load(t, path)
		r := examine(t, f)
		if r.score >= trait.Malicious {
			t.Errorf("%s is malicious: %+v", path, r.top)
		}
		if r.score >= trait.Suspicious {
			suspicious++
			t.Logf("%s is suspicious: %+v", path, r.top)
		}
		if r.Facts.Program != nil || strings.Contains(r.id.Description, "program") {
			programs++
			if r.score < trait.Suspicious && len(r.Gaps) == 0 {
				benignPrograms++
			} else {
				t.Logf("%s is not benign: %+v", path, r.Gaps)
			}
		}
	}
	t.Logf("%d of %d files are suspicious, and %d of %d programs are benign", suspicious, len(paths), benignPrograms, programs)
	if suspicious*100 > len(paths) || benignPrograms*100 < programs*98 {
		t.Error("want at most 1% suspicious, and at least 98% of programs benign")
	}
	return 100 * float64(suspicious) / float64(len(paths)), 100 * float64(benignPrograms) / float64(programs)
}
