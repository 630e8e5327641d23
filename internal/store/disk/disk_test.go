package disk_test

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/casebook/casebook/internal/store/disk"
)

func TestFailedReplacementLeavesTheOldFileAlone(t *testing.T) {
	path := filepath.Join(t.TempDir(), "a", "b", "file")
	if err := disk.Keep(disk.OS{}, path, strings.NewReader("old")); err != nil {
		t.Fatal(err)
	}
	fault := errors.New("unreadable")
	if err := disk.Cache(disk.OS{}, path, iotest.ErrReader(fault)); !errors.Is(err, fault) {
		t.Errorf("got %v", err)
	}
	content, _ := os.ReadFile(path)
	if entries, _ := os.ReadDir(filepath.Dir(path)); string(content) != "old" || len(entries) != 1 {
		t.Errorf("the file holds %q, and its folder %v", content, entries)
	}
}
