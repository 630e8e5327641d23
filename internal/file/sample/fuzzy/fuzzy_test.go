package fuzzy_test

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/casebook/casebook/internal/dev/sampletest"
	"github.com/casebook/casebook/internal/dev/testenv"
	"github.com/casebook/casebook/internal/file/sample/fuzzy"
)

func TestAgreesWithSSDeep(t *testing.T) {
	dir, random, noise := t.TempDir(), rand.New(rand.NewPCG(1, 2)), sampletest.Noise(1<<20)
	var paths, want []string
	for i := range 200 {
		// Some noise, a stretch that repeats, and perhaps zeros, which end the rolling hash.
		data := bytes.Clone(noise[i:][:random.IntN(1<<random.IntN(19))])
		unit := noise[i:][:1+random.IntN(1<<random.IntN(9))]
		data = append(data, bytes.Repeat(unit, 1+(fuzzy.MinSize+random.IntN(1<<random.IntN(19)))/len(unit))...)
		f := sampletest.File{Name: filepath.Join(dir, fmt.Sprint(i)), Data: append(data, make([]byte, i%2*10)...)}
		hash, err := fuzzy.Hash(f.Reader())
		if err == nil {
			err = os.WriteFile(f.Name, f.Data, 0o600)
		}
		if err != nil {
			t.Fatal(err)
		}
		paths, want = append(paths, f.Name), append(want, fmt.Sprintf("\n%s,%q", hash, f.Name))
	}
	out, err := exec.CommandContext(t.Context(), testenv.Program(t, "ssdeep"), paths...).Output()
	if err != nil {
		t.Fatal(err)
	}
	for i, line := range want {
		if !bytes.Contains(out, []byte(line)) {
			t.Errorf("ssdeep says\n%s, and we say%s", strings.Split(string(out), "\n")[i+1], line)
		}
	}
}
