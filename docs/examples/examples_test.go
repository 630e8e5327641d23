package examples_test

import (
	"crypto/ed25519"
	"crypto/rand"
	"crypto/x509"
	"encoding/pem"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"
)

// runOutside copies an example into a module of its own, where nothing internal is
// in reach, and runs it on one input.
func runOutside(t *testing.T, example, name, input, want string) {
	const module = "github.com/casebook/casebook"
	root, dir := must(filepath.Abs("../..")), t.TempDir()
	read := func(path ...string) string { return string(must(os.ReadFile(filepath.Join(path...)))) }
	for name, content := range map[string]string{
		"main.go": read(example, "main.go"),
		"go.sum":  read(root, "go.sum"),
		"go.mod": strings.Replace(read(root, "go.mod"), module, "example.com/"+example, 1) +
			fmt.Sprintf("require %s v0.0.0\nreplace %[1]s => %q\n", module, root),
		name: input,
	} {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(content), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	run := exec.CommandContext(t.Context(), "go", "run", ".", "store", name)
	run.Dir, run.Env = dir, append(os.Environ(), "GOPROXY=off", "GOWORK=off")
	if said, err := run.CombinedOutput(); err != nil || !strings.Contains(string(said), want) {
		t.Errorf("%v\n%s", err, said)
	}
}

func TestAnOutsideProgramDefinesAnInvestigation(t *testing.T) {
	key := ed25519.NewKeyFromSeed(make([]byte, ed25519.SeedSize))
	cert := &x509.Certificate{NotAfter: time.Now().Add(84 * time.Hour)}
	block := pem.Block{Type: "CERTIFICATE", Bytes: must(x509.CreateCertificate(rand.Reader, cert, cert, key.Public(), key))}
	runOutside(t, "certificate", "site.pem", string(pem.EncodeToMemory(&block)), "**high:** It has 3 days left.")
}

func TestAnOutsideProgramRunsOneOfOurs(t *testing.T) {
	runOutside(t, "triage", "invoice.pdf.cmd", "@echo off\n", "suspicious: The name poses as a .pdf file")
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}
