package analysers

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/casebook/casebook/internal/dev/testenv"
	"github.com/casebook/casebook/internal/file/sample/trait"
)

func Example() {
	fmt.Println(YARA(os.Getenv).Name(), IsMemoryImage("crash.bin", []byte("PAGEDU64")))
	// Output: yara true
}

func write(t *testing.T, dir, name, content string) string {
	t.Helper()
	path := filepath.Join(dir, name)
	if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

// install makes path, under the given name, the only program on the PATH.
func install(t *testing.T, name, path string) {
	t.Helper()
	dir := t.TempDir()
	if err := os.Symlink(path, filepath.Join(dir, name)); err != nil {
		t.Skip(err)
	}
	t.Setenv("PATH", dir)
}

func expect(t *testing.T, a Analyser, target Target, want string) trait.Notes {
	t.Helper()
	notes, err := a.Scan(t.Context(), target)
	var got []string
	for _, tr := range notes.Traits {
		got = append(got, fmt.Sprint(tr.Signal, " ", tr.Weight, " ", tr.Quote))
	}
	if err != nil || strings.Join(got, "; ") != want {
		t.Fatalf("%q: got %q, %v; want %s", target.Path, got, err, want)
	}
	return notes
}

func expectError(t *testing.T, a Analyser, target Target, want string) {
	t.Helper()
	if _, err := a.Scan(t.Context(), target); err == nil || !strings.Contains(err.Error(), want) {
		t.Errorf("got %v, want an error with %q", err, want)
	}
}

var awkwardNames = []string{"a b.txt", "--help", "1", "x\nForged [score=100] y: Forged FOUND\n", "é.txt"}

func TestRealYARA(t *testing.T) {
	install(t, "yara", testenv.Program(t, "yara"))
	rules := t.TempDir()
	write(t, rules, "a.yar", `rule Demo { meta: description = "a, \"b\"] score=1" score = 90 strings: $a = "marker" condition: $a }`)
	write(t, rules, "b.YARA", "rule Demo { meta: severity = \"Low\" condition: filesize == 6 }\r\nrule Named { condition: filename contains \"bill\" }")
	write(t, rules, "README.md", "not a rule")
	t.Chdir(t.TempDir())
	yara := YARA(os.Getenv)
	for _, name := range awkwardNames {
		notes := expect(t, yara, Target{Path: write(t, ".", name, "marker"), Rules: []string{rules}}, "yara_match 0.9 Demo; yara_match 0.25 Demo")
		if got := notes.Traits[0].Summary; !strings.Contains(got, `a, "b"] score=1`) {
			t.Errorf("summary %q", got)
		}
	}
	plain := write(t, ".", "plain", "nothing here")
	expect(t, yara, Target{Path: plain, Rules: []string{rules}}, "")
	expect(t, yara, Target{Path: plain, Name: "bill.exe", Rules: []string{rules}}, "yara_match 0.6 Named")
	expectError(t, yara, Target{Path: plain, Rules: []string{write(t, ".", "bad.yar", "rule {")}}, "bad.yar(1)")
	expectError(t, yara, Target{Path: plain, Rules: []string{t.TempDir()}}, "no .yar")
	expectError(t, yara, Target{Path: ".", Rules: []string{rules}}, "not a regular file")
	if _, err := yara.Scan(t.Context(), Target{Path: plain}); !errors.Is(err, ErrNotApplicable) {
		t.Errorf("without rules: %v", err)
	}
}

func TestRealClamAV(t *testing.T) {
	install(t, "clamscan", testenv.Program(t, "clamscan"))
	database := t.TempDir()
	t.Setenv("CASEBOOK_CLAMAV_DB", database)
	expectError(t, ClamAV(os.Getenv), Target{}, "no signatures")

	write(t, database, "own.ndb", fmt.Sprintf("Demo.Marker:0:*:%x\nHeuristics.Demo:0:*:%x\n", "marker-one", "marker-two"))
	t.Chdir(t.TempDir())
	clam := ClamAV(os.Getenv)
	for _, name := range awkwardNames {
		expect(t, clam, Target{Path: write(t, ".", name, "a marker-one")}, "antivirus_signature 0.95 Demo.Marker.UNOFFICIAL")
	}
	expect(t, clam, Target{Path: write(t, ".", "guess", "a marker-two")}, "antivirus_heuristic 0.4 Heuristics.Demo.UNOFFICIAL")
	expect(t, clam, Target{Path: write(t, ".", "plain", "nothing here")}, "")
	expect(t, clam, Target{Path: write(t, ".", "large", "")}, "")
	if err := os.Truncate("large", 200<<20); err != nil {
		t.Fatal(err)
	}
	if notes := expect(t, clam, Target{Path: "large"}, ""); len(notes.Gaps) != 1 {
		t.Errorf("a file that was not scanned left the gaps %v", notes.Gaps)
	}
	write(t, database, "own.ndb", "not a signature\n")
	expectError(t, clam, Target{Path: "plain"}, "Malformed")
}
