//go:build linux

package main

import (
	_ "embed"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"
)

//go:embed velociraptor.go.txt
var velociraptorSource []byte

// velociraptor builds the peer in a module of its own, so that casebook does not depend on it.
func (l *lab) velociraptor() string {
	dir := l.folder()
	check(os.WriteFile(filepath.Join(dir, "main.go"), velociraptorSource, 0o600))
	for _, args := range [][]string{{"mod", "init", "peer"}, {"get", "www.velocidex.com/golang/evtx@v0.2.0"}, {"mod", "tidy"}, {"build", "-o", "peer", "."}} {
		cmd := exec.Command("go", args...)
		cmd.Dir = dir
		execute(cmd)
	}
	return filepath.Join(dir, "peer")
}

// installedRules measures real logs with all of SigmaHQ's rules installed.
func installedRules(l *lab) (rows []row) {
	dir := l.folder()
	execute(l.casebook("rules", "update", dataFile("attacks", "sigmahq.tar.gz"), "--rules-dir", dir))
	triage := func(args ...string) *exec.Cmd {
		return l.casebook(append([]string{"alert", "--offline", "--json", "--sessions", l.folder(), "--rules-dir", dir}, args...)...)
	}

	for _, name := range []string{"auth.log", "access.log"} {
		lines, short := slices.Collect(strings.Lines(string(must(os.ReadFile(dataFile("logs", "server", name)))))), filepath.Join(l.folder(), name)
		check(os.WriteFile(short, []byte(strings.Join(lines[:31], "")), 0o600))
		m := medians(15, func() time.Duration { return processorTime(triage(short)) }, func() time.Duration { return processorTime(triage(short, "--no-installed-rules")) })
		rows = append(rows, row{
			"31 lines of a real " + name + ", with SigmaHQ's rules installed", fmt.Sprintf("%s of processor: %.1f times", millis(m[0]), ratio(m[0], m[1])),
			"with none: " + millis(m[1]), "within 2 times", m[0] <= 2*m[1],
		})
	}

	events, copies, peer := must(os.ReadFile(dataFile("evtx", "security.evtx"))), make([]string, 100), l.velociraptor()
	for i, folder := 0, l.folder(); i < len(copies); i++ {
		copies[i] = filepath.Join(folder, fmt.Sprint(i, ".evtx"))
		check(os.WriteFile(copies[i], events, 0o600))
	}
	m := medians(3, func() time.Duration { return processorTime(triage(copies...)) }, func() time.Duration { return processorTime(exec.Command(peer, copies...)) })
	return append(rows, row{
		"100 copies of a real Security log (226,100 records), with those rules", fmt.Sprintf("%.1f s of processor: %.2f of it", m[0].Seconds(), ratio(m[0], m[1])),
		fmt.Sprintf("Velociraptor's parser alone: %.1f s", m[1].Seconds()), "half", 2*m[0] <= m[1],
	}, memory("Memory of that triage", peak(triage(copies...))))
}

// processorTime runs a command, and returns its user and system time on all cores.
func processorTime(cmd *exec.Cmd) time.Duration {
	execute(cmd)
	return cmd.ProcessState.UserTime() + cmd.ProcessState.SystemTime()
}
