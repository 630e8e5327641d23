package inputs_test

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/casebook/casebook/internal/store/inputs"
	"github.com/casebook/casebook/sessions/artifacts"
)

func TestJoinCountsNoLineTwice(t *testing.T) {
	type file struct{ path, content string }
	for name, test := range map[string]struct {
		added []file
		want  string // each file with its size, and then those that are gone
	}{
		"grown":               {[]file{{"app.log", "a\nb\n"}}, "[app.log:4] []"},
		"uploaded again":      {[]file{{"later/app.log", "a\nb\n"}}, "[app.log:4] []"},
		"rotated":             {[]file{{"app.log", "c\n"}, {"app.log.1", "a\n"}}, "[app.log.1:2 app.log:2] []"},
		"grown, then rotated": {[]file{{"app.log", "c\n"}, {"app-0309.log", "a\nb\n"}}, "[app-0309.log:4 app.log:2] []"},
		"replaced":            {[]file{{"app.log", "c\n"}}, "[app.log:2 2/app.log:2] [app.log]"},
		"another host's":      {[]file{{"other/app.log", "c\nd\n"}}, "[app.log:2 2/app.log:4] []"},
		"begins alike":        {[]file{{"db.log", "a\nb\n"}}, "[app.log:2 db.log:4] []"},
	} {
		t.Run(name, func(t *testing.T) {
			dir := t.TempDir()
			pin := func(files ...file) (all []artifacts.File) {
				for _, f := range files {
					path := filepath.Join(dir, f.path)
					must(t, os.MkdirAll(filepath.Dir(path), 0o700))
					must(t, os.WriteFile(path, []byte(f.content), 0o600))
					pinned, err := inputs.Pin(t.Context(), []string{path}, nil)
					must(t, err)
					all = append(all, pinned...)
				}
				return all
			}
			joined, err := inputs.Join(t.Context(), pin(file{"app.log", "a\n"}), pin(test.added...))
			must(t, err)
			var files []string
			for _, f := range joined.Files {
				files = append(files, fmt.Sprintf("%s:%d", f.Name, f.Size))
			}
			if got := fmt.Sprint(files, joined.Gone); got != test.want {
				t.Errorf("got %s, want %s", got, test.want)
			}
		})
	}
}
