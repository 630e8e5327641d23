package spill_test

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/casebook/casebook/internal/alert/detect/spill"
)

func Example() {
	var s spill.Sorter
	defer s.Close()
	w := s.NewWriter(1 << 20)
	w.Add([]byte("b"))
	w.Add([]byte("a"))
	fmt.Println(drain(s.Cursor()), s.Err())
	// Output: [a b] <nil>
}

func drain(c *spill.Cursor) (all []string) {
	for record, ok := c.Next(); ok; record, ok = c.Next() {
		all = append(all, record)
	}
	return all
}

func useTemp(t *testing.T, dir string) {
	t.Setenv("TMPDIR", dir)
	t.Setenv("TMP", dir)
}

func TestSortsAtAnyLimit(t *testing.T) {
	dir := t.TempDir()
	useTemp(t, dir)
	for _, limit := range []int{1, 500, 1 << 20} {
		var s spill.Sorter
		var want []string
		rng := rand.New(rand.NewPCG(1, 2))
		writers := []*spill.Writer{s.NewWriter(limit), s.NewWriter(limit)}
		for i := range 1000 {
			want = append(want, strings.Repeat("\x00", rng.IntN(30))+strings.Repeat("x", rng.IntN(3)))
			writers[i%2].Add([]byte(want[i]))
		}
		slices.Sort(want)
		for pass := range 2 {
			if !slices.Equal(drain(s.Cursor()), want) || s.Err() != nil {
				t.Errorf("limit %d, pass %d: out of order, or %v", limit, pass, s.Err())
			}
		}
		s.Close()
	}
	if left, _ := os.ReadDir(dir); len(left) > 0 {
		t.Errorf("left behind: %v", left)
	}
}

func TestReportsAMissingFolder(t *testing.T) {
	useTemp(t, filepath.Join(t.TempDir(), "missing"))
	var s spill.Sorter
	defer s.Close()
	w := s.NewWriter(1)
	w.Add([]byte("a"))
	w.Add([]byte("b"))
	if s.Err() == nil {
		t.Error("records were lost without an error")
	}
}

func TestAJournalGivesBackEachRecordFromMemoryOrDisk(t *testing.T) {
	useTemp(t, t.TempDir())
	var s spill.Sorter
	defer s.Close()
	journals, sorted := []*spill.Journal{s.NewJournal(), s.NewJournal()}, s.NewWriter(1<<10)
	record := func(i int) string { return strings.Repeat(fmt.Sprint(i), i%700) }
	offsets := make([]int64, 6000) // about 3 MB in each
	for i := range offsets {
		offsets[i] = journals[i%2].Add([]byte(record(i)))
		sorted.Add([]byte("in the same file"))
	}
	for i, offset := range offsets {
		if got, ok := journals[i%2].At(offset); !ok || got != record(i) {
			t.Fatalf("record %d is %.20q, %v", i, got, s.Err())
		}
	}
	if got := len(drain(s.Cursor())); got != len(offsets) {
		t.Errorf("the sort has %d records", got)
	}
}

func TestAJournalReportsAMissingFolder(t *testing.T) {
	useTemp(t, filepath.Join(t.TempDir(), "missing"))
	var s spill.Sorter
	defer s.Close()
	j := s.NewJournal()
	first := j.Add(make([]byte, 2<<20))
	j.Add(nil)
	if _, ok := j.At(first); ok || s.Err() == nil {
		t.Error("a record was lost without an error")
	}
}
