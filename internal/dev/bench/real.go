//go:build linux

package main

import (
	"bytes"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"time"
)

// realLogs measures the built-in rules on real servers' logs, each repeated to 100 MB.
func realLogs(l *lab) (rows []row) {
	const size = 100e6
	dir, most := l.folder(), 0.0
	words := dataFile("..", "ripgrep-literals.txt") // what an analyst with only ripgrep would look for
	for _, name := range []string{"access.log", "auth.log", "iis.log"} {
		lines, path := must(os.ReadFile(dataFile("logs", "server", name))), filepath.Join(dir, name)
		if !bytes.HasSuffix(lines, []byte("\n")) {
			lines = append(lines, '\n')
		}
		check(os.WriteFile(path, bytes.Repeat(lines, size/len(lines)+1), 0o600))
		triage := func() *exec.Cmd {
			return l.casebook("alert", "--offline", "--json", "--no-installed-rules", "--sessions", l.folder(), path)
		}
		m := medians(5, func() time.Duration { return took(triage()) }, func() time.Duration { return took(exec.Command("rg", "-ciF", "-f", words, path)) })
		rows = append(rows, row{
			"The built-in rules on a real " + name + ", repeated to 100 MB", fmt.Sprintf("%.2f s: %.1f times", m[0].Seconds(), ratio(m[0], m[1])),
			fmt.Sprintf("`rg -ciF` with %d words: %.2f s", bytes.Count(must(os.ReadFile(words)), []byte("\n")), m[1].Seconds()), "within 3 times", m[0] <= 3*m[1],
		})
		most = max(most, peak(triage()))
	}
	return append(rows, memory("Memory of those triages, at most", most))
}
