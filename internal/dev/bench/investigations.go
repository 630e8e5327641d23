//go:build linux

package main

import (
	"fmt"
	"slices"
)

const memoryLimit = 256 // MB

func scan(name string, megabytes int) figures {
	return benchmark("./internal/alert/detect", name, 1, "-megabytes", fmt.Sprint(megabytes))[""]
}

func logs(*lab) (rows []row) {
	access, auth, windows := scan("AccessLog", 1000), scan("AuthLog", 1000), scan("PublicRulesOnWindows", 1000)
	for i, f := range []figures{access, auth} {
		rows = append(rows, row{
			"The built-in rules on 1 GB of " + []string{"access log", "auth.log"}[i], fmt.Sprintf("%.1f s: %.1f times", f.seconds(), f.get("x-rg")),
			fmt.Sprintf("`rg -c` with their literals: %.1f s", f.get("rg-s")), "within 5 times", f.get("x-rg") <= 5,
		})
	}
	tenth, crowd := scan("AccessLog", 100), scan("MillionAddresses", 1000)
	most := max(access.get("peak-MB"), auth.get("peak-MB"), windows.get("peak-MB"))
	return append(rows,
		row{"The public Sigma rules on 1 GB of Windows events", fmt.Sprintf("%.0f MB/s", windows.get("MB/s")), "", "50 MB/s", windows.get("MB/s") >= 50},
		growth("Ten times the access log", tenth.seconds(), access.seconds()),
		memory("Memory of those scans, at most", most),
		memory("Memory for 1 GB from a million addresses", crowd.get("peak-MB")),
	)
}

func files(*lab) []row {
	times := benchmark("./cmd/casebook", "FileFolder", 3)[""].get("x-sha256sum+strings")
	return []row{
		{"A folder of programs", fmt.Sprintf("%.1f times", times), "`sha256sum` plus `strings`", "within 4 times", times <= 4},
		memory("Memory for a file of 2 GiB", benchmark("./cmd/casebook", "FileOf2GiB", 1)[""].get("peak-MB")),
	}
}

func survey(*lab) []row {
	results := benchmark("./steps/osint", "Survey", 1)
	whole, worst := results["dead=none"].get("x-chain"), 0.0
	delete(results, "dead=none")
	for _, f := range results {
		worst = max(worst, f.get("x-chain"))
	}
	return []row{
		{"A domain's survey", fmt.Sprintf("%.2f times", whole), "its longest chain of calls", "within 1.1 times", whole <= 1.1},
		{"The same with one source dead, at worst", fmt.Sprintf("%.2f times", worst), "that chain, with the time-out", "within 1.1 times", worst <= 1.1},
	}
}

func causes(*lab) []row {
	series, spans := benchmark("./steps/incident", "Series", 3), benchmark("./internal/incident/traces", "ReadAndCompare", 3)
	var seconds []float64
	for _, f := range spans {
		seconds = append(seconds, f.seconds())
	}
	return []row{
		growth("An incident with 10,000 series", series["1000"].seconds(), series["10000"].seconds()),
		growth("Ten times the spans", slices.Min(seconds), slices.Max(seconds)),
	}
}

func workers(*lab) []row {
	results := benchmark("./internal/app/fleet", "Workers", 1)
	one, eight := results["1"].get("sessions/s"), results["8"].get("sessions/s")
	return []row{{
		"Eight workers, with a tool that waits 1 s", fmt.Sprintf("%.1f sessions a second: %.1f times", eight, eight/one),
		fmt.Sprintf("one worker: %.1f", one), "7 times", eight >= 7*one,
	}}
}

func memory(what string, mb float64) row {
	return row{what, fmt.Sprintf("%.0f MB", mb), "", fmt.Sprint("under ", memoryLimit, " MB"), mb < memoryLimit}
}

// growth compares the seconds that an input and one ten times its size took.
func growth(what string, small, large float64) row {
	return row{what, fmt.Sprintf("%.2f s: %.1f times", large, large/small), fmt.Sprintf("a tenth of it: %.2f s", small), "within 13 times", large <= 13*small}
}
