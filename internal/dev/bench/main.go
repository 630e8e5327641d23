//go:build linux

// Bench measures each of casebook's figures beside its peer or limit in the same
// run, and prints the table that docs/performance.md holds. Run it from the
// module's root, on a machine that is doing nothing else:
//
//	go run ./internal/dev/bench
package main

import (
	"errors"
	"flag"
	"fmt"
	"os"
	"regexp"
	"time"
)

// row is one line of the table.
type row struct {
	what, ours, beside, target string
	met                        bool
}

func (r row) outcome() string {
	switch {
	case r.target == "":
		return ""
	case r.met:
		return "yes"
	}
	return "**no**"
}

// group is the rows that share a measurement.
type group struct {
	name    string
	measure func(*lab) []row
}

func groups() []group {
	return []group{
		{"steps", stepRate}, {"depth", stepDepth}, {"transcript", longTranscript}, {"start", startUp}, {"incident", embeddedIncident}, {"webhooks", webhooks},
		{"history", history}, {"workers", workers}, {"logs", logs}, {"real", realLogs}, {"rules", installedRules}, {"files", files}, {"survey", survey}, {"causes", causes},
	}
}

func main() {
	only := flag.String("only", "", "a `pattern` for the groups to measure")
	hold := flag.Duration("hold", 5*time.Minute, "how long to send webhooks")
	flag.Parse()
	if err := run(*only, *hold); err != nil {
		fmt.Fprintln(os.Stderr, "bench:", err)
		os.Exit(1)
	}
}

func run(only string, hold time.Duration) error {
	wanted, err := regexp.Compile(only)
	if err != nil {
		return err
	}
	dir, err := os.MkdirTemp("", "casebook-bench")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	l := &lab{dir: dir, hold: hold}
	fmt.Println("| What | casebook | Beside it | Target | Met |\n|---|---|---|---|---|")
	for _, g := range groups() {
		if !wanted.MatchString(g.name) {
			continue
		}
		rows, failed := l.try(g)
		for _, r := range rows {
			fmt.Printf("| %s | %s | %s | %s | %s |\n", r.what, r.ours, r.beside, r.target, r.outcome())
		}
		err = errors.Join(err, failed)
	}
	return err
}
