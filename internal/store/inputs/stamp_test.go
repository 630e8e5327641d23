//go:build unix

package inputs

import (
	"errors"
	"os"
	"path/filepath"
	"testing"
	"time"
)

func TestOnlyASettledFileIsRemembered(t *testing.T) {
	var m hashMemory
	now := time.Now()
	fresh, settled := stamp{inode: 1, changed: now.Add(-time.Second).UnixNano()}, stamp{inode: 2, changed: now.Add(-time.Minute).UnixNano()}
	for s, want := range map[stamp]bool{{}: false, fresh: false, settled: true} {
		if m.add(s, now, "sum"); m.has(s, "sum") != want || m.has(s, "other") {
			t.Errorf("%+v: remembered is not %v", s, want)
		}
	}
}

func TestARewriteThatKeepsSizeAndTimeIsFound(t *testing.T) {
	must := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	path, modified := filepath.Join(t.TempDir(), "auth.log"), time.Unix(1e9, 0)
	write := func(content string) stamp {
		must(os.WriteFile(path, []byte(content), 0o600))
		must(os.Chtimes(path, modified, modified))
		f, err := os.Open(path)
		must(err)
		defer f.Close()
		return stampOf(f)
	}
	before := write("accepted")
	files, err := Pin(t.Context(), []string{path}, nil)
	must(err)
	hashed.add(before, time.Now().Add(settleTime), files[0].SHA256)
	opened, err := Open(t.Context(), files[0], false)
	must(err)
	must(opened.Close())

	for i := 0; i < 500 && write("rejected") == before; i++ {
		time.Sleep(10 * time.Millisecond) // until the file system's clock ticks
	}
	if _, err := Open(t.Context(), files[0], false); !errors.Is(err, ErrChanged) {
		t.Errorf("got %v, want ErrChanged", err)
	}
}
