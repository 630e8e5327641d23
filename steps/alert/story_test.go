package alert_test

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/rogpeppe/go-internal/txtar"

	"github.com/casebook/casebook/handoff"
)

var update = flag.Bool("update", false, "write what each story's test gives as what it wants")

// Each file in testdata/stories has some logs, and last the story that they should give.
func eachIntrusion(t *testing.T, test func(t *testing.T, path string, archive *txtar.Archive)) {
	paths, err := filepath.Glob("testdata/stories/*.txtar")
	if err != nil || len(paths) == 0 {
		t.Fatal(paths, err)
	}
	for _, path := range paths {
		archive, err := txtar.ParseFile(path)
		if err != nil {
			t.Fatal(err)
		}
		t.Run(filepath.Base(path), func(t *testing.T) { test(t, path, archive) })
	}
}

func investigate(t *testing.T, files []txtar.File) handoff.Handoff {
	b := newBench(t)
	b.settings.Offline = true
	for _, f := range files {
		b.options.Paths = append(b.options.Paths, b.write(f.Name, string(f.Data)))
	}
	return b.conclude(b.Start(t.Context(), b.request()))
}

// told writes the stories, who is not part of them, and the indicators. It leaves out
// which rules matched, so that a new rule changes nothing.
func told(h handoff.Handoff) string {
	var b strings.Builder
	for _, story := range h.Stories {
		fmt.Fprintf(&b, "%s: %s\n", story.Severity, story.Summary)
		for _, s := range story.Steps {
			deed, _, _ := strings.Cut(s.Text, " Rule: ")
			fmt.Fprintf(&b, "  %s %s [%s > %s] %s\n", s.Time.Format(time.TimeOnly), s.Stage, s.From, s.At, deed)
		}
	}
	var apart []string
	for _, f := range h.Findings {
		if f.Story == 0 {
			_, remark, _ := strings.Cut(f.Summary, "That session")
			apart = append(apart, fmt.Sprintf("apart: ip=%s user=%s host=%s%s\n", f.Entities["ip"], f.Entities["user"], f.Entities["host"], remark))
		}
	}
	slices.Sort(apart)
	b.WriteString(strings.Join(slices.Compact(apart), ""))
	for _, i := range h.Indicators {
		fmt.Fprintln(&b, "indicator:", i.Value)
	}
	return b.String()
}

func TestAnIntrusionIsOneStory(t *testing.T) {
	eachIntrusion(t, func(t *testing.T, path string, archive *txtar.Archive) {
		logs, want := archive.Files[:len(archive.Files)-1], &archive.Files[len(archive.Files)-1]
		h := investigate(t, logs)
		if *update {
			want.Data = []byte(told(h))
			if err := os.WriteFile(path, txtar.Format(archive), 0o600); err != nil {
				t.Fatal(err)
			}
		}
		expect(t, told(h), string(want.Data))
		for _, e := range h.Evidence {
			if e.Kind == "log_line" && !strings.Contains(e.Value, "[masked]") && !strings.Contains(string(txtar.Format(archive)), strings.Trim(e.Value, "…")) {
				t.Errorf("no log has %q", e.Value)
			}
		}
		for _, story := range h.Stories {
			for _, step := range story.Steps {
				cites := func(e handoff.Evidence) bool { return e.Kind == "log_line" && slices.Contains(step.Evidence, e.ID) }
				if !slices.ContainsFunc(h.Evidence, cites) {
					t.Errorf("%q cites no line", step.Text)
				}
			}
		}
	})
}

// events cuts a log between its records, and keeps the lines of an audit event together.
func events(log []byte) (all []string) {
	for line := range strings.Lines(string(log)) {
		if strings.Contains(line, "type=EXECVE") || strings.Contains(line, "type=PROCTITLE") {
			all[len(all)-1] += line
		} else {
			all = append(all, line)
		}
	}
	return all
}

func TestAStoryDoesNotDependOnTheFiles(t *testing.T) {
	eachIntrusion(t, func(t *testing.T, _ string, archive *txtar.Archive) {
		logs, want := archive.Files[:len(archive.Files)-1], string(archive.Files[len(archive.Files)-1].Data)
		random := rand.New(rand.NewPCG(1, 2))
		for parts := 1; parts <= 4; parts++ {
			files := make([]txtar.File, parts)
			for i := range files {
				files[i].Name = fmt.Sprint(random.Uint32(), ".log")
			}
			for _, log := range logs {
				for _, event := range events(log.Data) {
					f := &files[random.IntN(parts)]
					f.Data = append(f.Data, event...)
				}
			}
			if got := told(investigate(t, files)); got != want {
				t.Errorf("dealt into %d files:\n%s\nwant:\n%s", parts, got, want)
			}
		}
	})
}

func TestALargeCaseIsBrief(t *testing.T) {
	h := newBench(t).paste(lines(40, func(i int) string {
		return syslog(i, fmt.Sprint("app-", i%12), fmt.Sprintf("sudo: user%d : TTY=pts/0 ; PWD=/ ; USER=root ; COMMAND=/bin/cat /etc/shadow", i))
	}))
	expect(t, len(h.Hosts), 12)
	brief, _ := h.Render(handoff.Brief)
	whole, _ := h.Render(handoff.Text)
	if n := strings.Count(string(brief), "\n"); n > 60 || !strings.Contains(string(brief), "8 OF 12 HOSTS") || !strings.Contains(string(brief), "--format txt") {
		t.Errorf("%d lines:\n%s", n, brief)
	}
	expect(t, strings.Count(string(whole), "credential_dumping (high)"), 40)
}
