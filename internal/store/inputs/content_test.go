package inputs_test

import (
	"archive/tar"
	"archive/zip"
	"bytes"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/casebook/casebook/internal/store/inputs"
	"github.com/casebook/casebook/sessions/artifacts"
)

func gzipped(content string) string {
	var b bytes.Buffer
	w := gzip.NewWriter(&b)
	_, _ = io.WriteString(w, content)
	_ = w.Close()
	return b.String()
}

func zipped(pairs ...string) string {
	var b bytes.Buffer
	w := zip.NewWriter(&b)
	for pair := range slices.Chunk(pairs, 2) {
		f, _ := w.Create(pair[0])
		_, _ = io.WriteString(f, pair[1])
	}
	_ = w.Close()
	return b.String()
}

func tarred(pairs ...string) string {
	var b bytes.Buffer
	w := tar.NewWriter(&b)
	for pair := range slices.Chunk(pairs, 2) {
		_ = w.WriteHeader(&tar.Header{Name: pair[0], Size: int64(len(pair[1]))})
		_, _ = io.WriteString(w, pair[1])
	}
	_ = w.Close()
	return b.String()
}

func expand(t *testing.T, content string) []artifacts.File {
	t.Helper()
	path := filepath.Join(t.TempDir(), "given")
	if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
		t.Fatal(err)
	}
	files, err := inputs.Pin(t.Context(), []string{path}, nil)
	if err == nil {
		files, err = inputs.Expand(t.Context(), files)
	}
	if err != nil {
		t.Fatal(err)
	}
	return files
}

func TestAnArchiveReadsAsItsFolder(t *testing.T) {
	big := strings.Repeat("x", 5<<20) // too big to be cached
	for name, test := range map[string]struct{ content, want string }{
		"plain":          {"one", "given=one"},
		"compressed":     {gzipped("one"), "given=one"},
		"zip":            {zipped("cart/a.log", "one", ".git/HEAD", "no", "b.log.gz", gzipped("two")), "cart/a.log=one b.log.gz=two"},
		"nested":         {gzipped(tarred("./in.zip", zipped("a", "one"), "b", big, "c", "two")), "in.zip/a=one b=xxxxx c=two"},
		"a name twice":   {tarred("a", "one", "a", "two"), "a=one a.2=two"},
		"escaping name":  {zipped("../../a", "one"), "a=one"},
		"a bad member":   {zipped("a", "\x1f\x8bno", "b", "two"), "a=gzip  b=two"},
		"a cut zip":      {zipped("a", "one")[:40], "given=zip d"},
		"a spreadsheet":  {zipped("xl/a.xml", "", "[Content_Types].xml", ""), "given=it is"},
		"an empty one":   {zipped(), "given=it is"},
		"a cut-off tail": {strings.TrimSuffix(gzipped(tarred("a", "one")), "\x00\x00"), "a=one given=gzip "},
	} {
		t.Run(name, func(t *testing.T) {
			var got []string
			for _, file := range expand(t, test.content) {
				var content []byte
				if _, err := inputs.Read(t.Context(), file, false, func(r io.Reader) (err error) {
					content, err = io.ReadAll(r)
					return err
				}); err != nil {
					content = []byte(err.Error())
				}
				got = append(got, fmt.Sprintf("%s=%.5s", file.Name, content))
			}
			if strings.Join(got, " ") != test.want {
				t.Errorf("got %q, want %q", got, test.want)
			}
		})
	}
}

func TestAMemberOfAChangedArchiveIsRefused(t *testing.T) {
	file := expand(t, zipped("a", "as pinned"))[0]
	if err := os.WriteFile(file.Path, []byte(zipped("a", "rewritten")), 0o600); err != nil {
		t.Fatal(err)
	}
	if _, err := inputs.Read(t.Context(), file, false, func(io.Reader) error { return nil }); !errors.Is(err, inputs.ErrChanged) {
		t.Errorf("got %v", err)
	}
}
