package inputs_test

import (
	"bytes"
	"compress/gzip"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/casebook/casebook/internal/store/inputs"
	"github.com/casebook/casebook/sessions/artifacts"
)

func TestJoinCountsNoLineTwice(t *testing.T) {
	type file struct{ path, content string }
	const a, b, c, d = "10:00:01 a\n", "10:00:02 b\n", "10:00:03 c\n", "10:00:04 d\n"
	log := []file{{"app.log", a + b}}
	for name, test := range map[string]struct {
		earlier, added []file
		want           string // the files, and then those that are gone
	}{
		"grown":                     {log, []file{{"app.log", a + b + c}}, "[app.log] []"},
		"uploaded again":            {log, []file{{"later/app.log", a + b + c}}, "[app.log] []"},
		"rotated":                   {log, []file{{"app.log", c}, {"app.log.1", a + b}}, "[app.log.1 app.log] []"},
		"grown, then rotated":       {log, []file{{"app.log", d}, {"app-0309.log", a + b + c}}, "[app-0309.log app.log] []"},
		"rotated and compressed":    {log, []file{{"app.log", d}, {"app.log.2.gz", a + b + c}}, "[app.log.2.gz app.log] []"},
		"rotated, in two forms":     {log, []file{{"app.log", d}, {"old.log", a + b}, {"old.log.gz", a + b}}, "[old.log app.log] []"},
		"copied":                    {log, []file{{"copy.log", a + b}}, "nothing new"},
		"compressed":                {log, []file{{"copy.log.gz", a + b}}, "nothing new"},
		"unpacked":                  {[]file{{"app.log.gz", a + b}}, []file{{"copy.log", a + b + c}}, "[copy.log] []"},
		"excerpted":                 {[]file{{"app.log", a + b + c + d}}, []file{{"grep.log", b + "10:00:04 d\r\n"}}, "nothing new"},
		"the whole of two excerpts": {[]file{{"1.log", b}, {"db.log", "11:00:00 x\n"}, {"2.log", d}}, []file{{"all.log", a + b + c + d}}, "[all.log db.log] []"},
		"one line more":             {log, []file{{"other.log", b + c}}, "[app.log other.log] []"},
		"one line more often":       {log, []file{{"other.log", b + b}}, "[app.log other.log] []"},
		"replaced":                  {log, []file{{"app.log", c}}, "[app.log 2/app.log] [app.log]"},
		"another service's":         {log, []file{{"db.log", a + b + c}}, "[app.log db.log] []"},
		"another host's":            {log, []file{{"other/app.log", c + d}}, "[app.log 2/app.log] []"},
		"lines without times":       {[]file{{"ana.log", "ls\nid\n"}}, []file{{"root.log", "id\n"}}, "[ana.log root.log] []"},
		"another service's table":   {[]file{{"app.csv", a}}, []file{{"db.csv", a}}, "[app.csv db.csv] []"},
		"a longer table":            {[]file{{"app.csv", a}}, []file{{"later/app.csv.gz", a + b}}, "[app.csv.gz] []"},
	} {
		t.Run(name, func(t *testing.T) {
			dir := t.TempDir()
			pin := func(files ...file) (all []artifacts.File) {
				for _, f := range files {
					path := filepath.Join(dir, f.path)
					must(t, os.MkdirAll(filepath.Dir(path), 0o700))
					content := []byte(f.content)
					if filepath.Ext(path) == ".gz" {
						var packed bytes.Buffer
						w := gzip.NewWriter(&packed)
						_, err := w.Write(content)
						must(t, errors.Join(err, w.Close()))
						content = packed.Bytes()
					}
					must(t, os.WriteFile(path, content, 0o600))
					pinned, err := inputs.Pin(t.Context(), []string{path}, nil)
					must(t, err)
					all = append(all, pinned...)
				}
				return all
			}
			joined, err := inputs.Join(t.Context(), pin(test.earlier...), pin(test.added...), func(f artifacts.File) string {
				if !strings.Contains(f.Name, ".log") {
					return ""
				}
				return fmt.Sprint("the database's: ", strings.HasPrefix(f.Name, "db"))
			})
			var names []string
			for _, f := range joined.Files {
				names = append(names, f.Name)
			}
			got := fmt.Sprint(names, joined.Gone)
			if errors.Is(err, inputs.ErrNothingNew) {
				got, err = "nothing new", nil
			}
			if must(t, err); got != test.want {
				t.Errorf("got %s, want %s", got, test.want)
			}
		})
	}
}
