package logs_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/casebook/casebook/internal/read/logs"
)

// A sample is one block of a file in testdata: its input, then a line "=> " with
// the summary of each record, under which a line "-> name=value" gives a field.
type sample struct {
	name, input string
	want        []string
}

func samples(t testing.TB) []sample {
	t.Helper()
	files, err := filepath.Glob("testdata/*.txt")
	if err != nil || len(files) == 0 {
		t.Fatalf("no samples: %v", err)
	}
	var all []sample
	for _, file := range files {
		data, err := os.ReadFile(file)
		if err != nil {
			t.Fatal(err)
		}
		for line := range strings.Lines(string(data)) {
			if name, ok := strings.CutPrefix(line, "--- "); ok {
				all = append(all, sample{name: strings.TrimSpace(name)})
			} else if s := &all[len(all)-1]; strings.HasPrefix(line, "=> ") || strings.HasPrefix(line, "-> ") {
				s.want = append(s.want, strings.TrimSuffix(line, "\n"))
			} else {
				s.input += line
			}
		}
	}
	return all
}

func TestFormats(t *testing.T) {
	for _, s := range samples(t) {
		t.Run(s.name, func(t *testing.T) {
			for _, input := range []string{s.input, "\ufeff\r\n" + strings.ReplaceAll(strings.TrimSpace(s.input), "\n", "\r\n")} {
				var got []string
				each(t, input, logs.Options{}, func(r *logs.Record) {
					got = append(got, "=> "+summary(r))
					for len(got) < len(s.want) && strings.HasPrefix(s.want[len(got)], "-> ") {
						name, _, _ := strings.Cut(s.want[len(got)][3:], "=")
						got = append(got, "-> "+name+"="+values(r, name))
					}
				})
				if got, want := strings.Join(got, "\n"), strings.Join(s.want, "\n"); got != want {
					t.Fatalf("got\n%s\nwant\n%s", got, want)
				}
			}
		})
	}
}

// Every line, cut short or with a byte missing, is still a record. The
// wrapping keeps each to a line of its own.
func TestDamagedLines(t *testing.T) {
	for _, s := range samples(t) {
		var input strings.Builder
		for line := range strings.Lines(s.input) {
			for i := range len(line) - 1 {
				for _, damaged := range []string{line[:i] + "\n", line[i:], line[:i] + line[i+1:]} {
					input.WriteString("2024-03-03T10:00:00.123456789Z stdout F " + damaged)
				}
			}
		}
		got := collect(t, input.String(), logs.Options{}, everything)
		if want := strings.Count(input.String(), "\n"); len(got) != want {
			t.Errorf("%s: %d records, want %d", s.name, len(got), want)
		}
	}
}

func TestFieldLimit(t *testing.T) {
	for fields, want := range map[int]bool{16384: true, 16385: false} {
		var parsed bool
		each(t, `{"a":[1`+strings.Repeat(",1", fields-1)+"]}", logs.Options{}, func(r *logs.Record) { parsed = r.Format == logs.JSON })
		if parsed != want {
			t.Errorf("%d fields: parsed is %v", fields, parsed)
		}
	}
}
