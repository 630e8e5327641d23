//go:build linux

package main

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/casebook/casebook/runtime"
	"github.com/casebook/casebook/sessions"
	"github.com/casebook/casebook/transcripts"
)

type tally struct {
	Count int `json:"count" jsonschema:"minimum=1"`
}

// chain runs a session of steps that each add one to the last one's artifact.
func (l *lab) chain(steps int, hooks sessions.Hooks) time.Duration {
	count := runtime.NewStep("count", func(s *runtime.Scope) (tally, error) {
		s.Again("count")
		return tally{runtime.Artifact[tally](s).Count + 1}, nil
	})
	rt := runtime.Runtime{
		Store: sessions.NewStore(filepath.Join(l.dir, "chains")), Hooks: hooks,
		Investigations: []runtime.Investigation{{Kind: "chain", Input: struct{}{}, Steps: []runtime.Step{count}, Rounds: steps}},
	}
	began := time.Now()
	state := must(rt.Start(context.Background(), runtime.Request{Kind: "chain", Input: struct{}{}}))
	took := time.Since(began)
	if last, _ := state.Artifact("count"); string(last.Data) != fmt.Sprintf(`{"count":%d}`, steps) {
		check(fmt.Errorf("a chain of %d steps ended with %s", steps, last.Data))
	}
	return took
}

// bare appends 1 KiB and syncs, once for each step.
func (l *lab) bare(steps int) time.Duration {
	f := must(os.CreateTemp(l.dir, ""))
	defer f.Close()
	line, began := make([]byte, 1024), time.Now()
	for range steps {
		must(f.Write(line))
		check(f.Sync())
	}
	return time.Since(began)
}

func stepRate(l *lab) []row {
	const steps = 100
	ours := func() time.Duration { return l.chain(steps, sessions.Hooks{}) }
	peer := medians(5, ours, func() time.Duration {
		_, printed := execute(l.langGraph(steps, 4)) // the first three warm its compiler up
		return must(time.ParseDuration(strings.TrimSpace(printed) + "ms"))
	})
	limit := medians(41, ours, func() time.Duration { return l.bare(steps) })
	rate := func(d time.Duration) string { return fmt.Sprintf("%.0f a second", steps/d.Seconds()) }
	ahead, share := ratio(peer[1], peer[0]), ratio(limit[1], limit[0])
	return []row{
		{"Durable, verified steps, in a chain of 100", fmt.Sprintf("%s: %.1f times", rate(peer[0]), ahead), "LangGraph on SQLite: " + rate(peer[1]), "5 times", ahead >= 5},
		{"The same", fmt.Sprintf("%s: %.2f of it", rate(limit[0]), share), "a bare append and sync: " + rate(limit[1]), "half", share >= 0.5},
	}
}

// stepDepth takes the median of the 100 steps from each place, over five sessions.
func stepDepth(l *lab) []row {
	const early, late, span = 10, 10_000, 100
	var costs [2][]time.Duration
	for range 5 {
		var began []time.Time
		l.chain(late+span, sessions.Hooks{Observe: func(_ transcripts.Event, data transcripts.Data) {
			if _, ok := data.(transcripts.StepStarted); ok {
				began = append(began, time.Now())
			}
		}})
		for i, from := range []int{early, late} {
			for step := from; step < from+span; step++ {
				costs[i] = append(costs[i], began[step].Sub(began[step-1]))
			}
		}
	}
	median := func(all []time.Duration) time.Duration { return slices.Sorted(slices.Values(all))[len(all)/2] }
	first, last := median(costs[0]), median(costs[1])
	return []row{{"Step 10,000", fmt.Sprint(last.Microseconds(), " µs"), fmt.Sprint("step 10: ", first.Microseconds(), " µs"), "the same, within 15%", ratio(last, first) <= 1.15}}
}
