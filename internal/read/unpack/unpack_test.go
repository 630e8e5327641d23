package unpack_test

import (
	"archive/tar"
	"archive/zip"
	"bytes"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"os/exec"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/klauspost/compress/zstd"

	"github.com/casebook/casebook/internal/dev/testenv"
	"github.com/casebook/casebook/internal/read/unpack"
)

var (
	fileTime   = time.Date(2024, 1, 1, 0, 0, 0, 0, time.UTC)
	memberTime = time.Date(2020, 1, 1, 0, 0, 0, 0, time.UTC)
)

// The builders write to memory, which cannot fail.
func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func gz(content string) string {
	var b strings.Builder
	w := gzip.NewWriter(&b)
	must(io.WriteString(w, content))
	must(0, w.Close())
	return b.String()
}

// tarOf takes names and contents in turn, as zipOf does.
func tarOf(members ...string) string {
	var b strings.Builder
	w := tar.NewWriter(&b)
	for m := range slices.Chunk(members, 2) {
		must(0, w.WriteHeader(&tar.Header{Name: m[0], Size: int64(len(m[1])), ModTime: memberTime}))
		must(io.WriteString(w, m[1]))
	}
	must(0, w.Close())
	return b.String()
}

func zipOf(members ...string) string {
	var b strings.Builder
	w := zip.NewWriter(&b)
	for m := range slices.Chunk(members, 2) {
		must(io.WriteString(must(w.CreateHeader(&zip.FileHeader{Name: m[0], Modified: memberTime})), m[1]))
	}
	must(0, w.Close())
	return b.String()
}

// walk describes each stream, and returns the errors.
func walk(file string) (got []string, errs []error) {
	for s, err := range unpack.Streams(strings.NewReader(file), int64(len(file)), "f", fileTime) {
		if err == nil {
			var start bytes.Buffer
			if _, err = io.CopyN(&start, s, 8); err == nil {
				_, err = io.Copy(io.Discard, s)
			}
			got = append(got, fmt.Sprint(s.Name, " ", s.ModTime.Year(), " ", &start))
		}
		if err != nil && !errors.Is(err, io.EOF) {
			errs = append(errs, err)
		}
	}
	return got, errs
}

func Example() {
	file := strings.NewReader(gz(tarOf("var/log/auth.log", "one line\n")))
	for s, err := range unpack.Streams(file, file.Size(), "logs.tar.gz", fileTime) {
		if err != nil {
			fmt.Println(s.Name, err)
			continue
		}
		content, err := io.ReadAll(s)
		fmt.Printf("%s %q %v\n", s.Name, content, err)
	}
	// Output: logs.tar.gz!var/log/auth.log "one line\n" <nil>
}

func TestStreams(t *testing.T) {
	long := gz(tarOf("a", "first", "b", fmt.Sprint(make([]int, 1<<18))))
	deep := "x"
	for range unpack.MaxDepth + 1 {
		deep = gz(deep)
	}
	for _, c := range []struct{ name, file, want, fault string }{
		{"plain", "BZh text", "f 2024 BZh text", ""},
		{"empty", "", "f 2024 ", ""},
		{"joined gzip", gz("a") + gz("b"), "f 2024 ab", ""},
		{"nested", gz(tarOf("./a.gz", gz("a"), "dir/", "", "._a", "\x00", "z", zipOf("../b", "b"))), "f!a.gz 2020 a,f!z!../b 2020 b", ""},
		{"cut gzip", gz("content")[:len(gz("content"))-4], "f 2024 content", "gzip data is cut short"},
		{"cut tar.gz", long[:len(long)/2], "f!a 2020 first,f!b 2020 [0 0 0 0", "gzip data is cut short"},
		{"cut zip", zipOf("a", "a")[:40], "", "zip data is cut short"},
		{"one bad member", zipOf("a", "\x1f\x8bno", "b", "b"), "f!b 2020 b", "gzip data"},
		{"too deep", deep, "", "6 layers"},
		{"big inner zip", tarOf("z", "PK\x03\x04"+strings.Repeat("x", unpack.MaxInnerZip)), "", "32 MiB"},
	} {
		got, errs := walk(c.file)
		if strings.Join(got, ",") != c.want {
			t.Errorf("%s: got %q, want %q", c.name, got, c.want)
		}
		if len(errs) != min(len(c.fault), 1) || len(errs) == 1 && !strings.Contains(errs[0].Error(), c.fault) {
			t.Errorf("%s: errors %v, want %q", c.name, errs, c.fault)
		}
	}
}

func TestRealCompressors(t *testing.T) {
	for _, name := range []string{"gzip", "bzip2", "xz", "zstd"} {
		t.Run(name, func(t *testing.T) {
			cmd := exec.Command(testenv.Program(t, name), "-c")
			cmd.Stdin = strings.NewReader(tarOf("a", "content"))
			got, errs := walk(string(must(cmd.Output())))
			if !slices.Equal(got, []string{"f!a 2020 content"}) || errs != nil {
				t.Errorf("got %q, %v", got, errs)
			}
		})
	}
}

func TestBombsEndTheWalk(t *testing.T) {
	frame := must(zstd.NewWriter(nil)).EncodeAll(make([]byte, 8<<20), nil)
	bomb := strings.Repeat(string(frame), 1000)
	got, errs := walk(zipOf("a", bomb, "b", bomb))
	if len(got) != 1 || len(errs) != 1 || !errors.Is(errs[0], unpack.ErrLimit) {
		t.Errorf("got %q, %v", got, errs)
	}
}

func TestBombOfShortLinesIsStoppedEarly(t *testing.T) {
	for _, line := range []string{"a\n", "a\r"} {
		bomb := strings.Repeat(gz(strings.Repeat(line, 1<<20)), 16) // a quarter of FreeBytes
		if _, errs := walk(bomb); len(errs) != 1 || !errors.Is(errs[0], unpack.ErrLimit) {
			t.Errorf("%q: got %v", line, errs)
		}
	}
}

func TestTooManyMembers(t *testing.T) {
	_, errs := walk(strings.Repeat(tarOf("dir/", "")[:512], unpack.MaxMembers+5))
	if len(errs) != 1 || !errors.Is(errs[0], unpack.ErrLimit) {
		t.Errorf("got %v", errs)
	}
}
