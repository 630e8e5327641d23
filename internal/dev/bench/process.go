//go:build linux

package main

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"time"

	"github.com/casebook/casebook/internal/app/demos"
)

func startUp(l *lab) []row {
	source := filepath.Join(l.folder(), "empty.go")
	check(os.WriteFile(source, []byte("package main\n\nfunc main() {}\n"), 0o600))
	empty := l.build("empty", source)
	m := medians(101, func() time.Duration { return took(l.casebook("version")) }, func() time.Duration { return took(exec.Command(empty)) })
	return []row{{"`casebook version`", millis(m[0]), "an empty Go program: " + millis(m[1]), "within 25 ms", m[0]-m[1] <= 25*time.Millisecond}}
}

// incident returns the arguments that investigate the default demo.
func (l *lab) incident(store string) []string {
	dir := must(demos.Extract(demos.Default, l.folder()))
	return []string{"incident", filepath.Join(dir, "page.yaml"), "--evidence", filepath.Join(dir, "evidence"), "--json", "--sessions", store}
}

func embeddedIncident(l *lab) []row {
	args := l.incident(l.folder())
	m := medians(15, func() time.Duration { return took(l.casebook(args...)) }, func() time.Duration { return took(l.langGraph(6, 1)) })
	ahead := ratio(m[1], m[0])
	return []row{{
		"The embedded incident, start to handoff, as a process", fmt.Sprintf("%s: 1/%.0f of it", millis(m[0]), ahead),
		"LangGraph's start and six empty steps: " + millis(m[1]), "under 1/15", ahead > 15,
	}}
}
