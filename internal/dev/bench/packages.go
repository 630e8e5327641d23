//go:build linux

package main

import (
	"cmp"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	goruntime "runtime"
	"strconv"
	"strings"
)

// figures are what one Go benchmark reported, by unit.
type figures map[string]float64

func (f figures) get(unit string) float64 {
	value, ok := f[unit]
	if !ok {
		check(fmt.Errorf("no %s among %v", unit, f))
	}
	return value
}

func (f figures) seconds() float64 { return f.get("ns/op") / 1e9 }

// dataFile returns a path among the public data sets.
func dataFile(parts ...string) string {
	return filepath.Join(cmp.Or(os.Getenv("CASEBOOK_DATA"), must(filepath.Abs("../shared/data"))), filepath.Join(parts...))
}

// benchmark runs a package's Go benchmark, and returns the figures of each of its
// sub-benchmarks, or under "" its own. One that skips is an error.
func benchmark(pkg, name string, rounds int, args ...string) map[string]figures {
	cmd := exec.Command("go", append([]string{"test", pkg, "-run", "^$", "-bench", "^Benchmark" + name + "$", "-benchtime", fmt.Sprint(rounds, "x"), "-timeout", "0"}, args...)...)
	cmd.Env = append(os.Environ(), "CGO_ENABLED=0", "CASEBOOK_CI=1", "CASEBOOK_DATA="+dataFile())
	_, printed := execute(cmd)
	results := map[string]figures{}
	for line := range strings.Lines(printed) {
		fields := strings.Fields(line)
		if len(fields) < 4 || !strings.HasPrefix(fields[0], "Benchmark") {
			continue
		}
		_, sub, _ := strings.Cut(fields[0], "/")
		sub = strings.TrimSuffix(sub, fmt.Sprint("-", goruntime.GOMAXPROCS(0)))
		results[sub] = figures{}
		for i := 2; i+1 < len(fields); i += 2 {
			results[sub][fields[i+1]] = must(strconv.ParseFloat(fields[i], 64))
		}
	}
	return results
}
