//go:build linux

package main

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"time"

	"github.com/casebook/casebook/sessions"
	"github.com/casebook/casebook/transcripts"
)

// unsynced is a transcript that is being made in memory.
type unsynced struct{ bytes.Buffer }

func (*unsynced) Sync() error { return nil }

func onlySession(dir string) (id string, events []transcripts.Event) {
	store := sessions.NewStore(dir)
	id = must(store.IDs())[0]
	must(store.Scan(id, func(_ *sessions.SessionArtifactContext, event transcripts.Event, _ transcripts.Data) error {
		events = append(events, event)
		return nil
	}))
	return id, events
}

// lengthen returns the transcript of the default demo with its rounds of gathering
// evidence repeated up to that many events, and its last steps still to run.
func (l *lab) lengthen(events int) (id string, content []byte) {
	store := l.folder()
	execute(l.casebook(l.incident(store)...))
	id, recorded := onlySession(store)
	at := func(step string) int {
		return slices.IndexFunc(recorded, func(e transcripts.Event) bool { return e.Step == step })
	}
	opening, rounds := recorded[:at("follow-up")], recorded[at("follow-up"):at("hypothesis")]

	var file unsynced
	w := transcripts.NewWriter(&file, transcripts.Position{Session: id})
	for _, event := range opening {
		must(w.Append(event.Time, event.Step, must(event.Decode())))
	}
	for last := false; !last; {
		last = w.Position().Seq+len(rounds) >= events
		for i, event := range rounds {
			data := must(event.Decode())
			if i == len(rounds)-1 && !last {
				data = transcripts.CheckpointWritten{Next: "follow-up", NextRound: 1}
			}
			must(w.Append(event.Time, event.Step, data))
		}
	}
	return id, file.Bytes()
}

// plant makes a store that holds only that transcript.
func (l *lab) plant(id string, content []byte) (store, path string) {
	store = l.folder()
	path = filepath.Join(store, "transcripts", id+".jsonl")
	check(os.Mkdir(filepath.Dir(path), 0o700))
	f := must(os.Create(path))
	must(f.Write(content))
	check(errors.Join(f.Sync(), f.Close()))
	return store, path
}

func checkChain(path string) time.Duration {
	began, f := time.Now(), must(os.Open(path))
	defer f.Close()
	for reader := transcripts.NewReader(f); ; {
		if _, err := reader.Next(); errors.Is(err, io.EOF) {
			return time.Since(began)
		} else if err != nil {
			check(err)
		}
	}
}

func longTranscript(l *lab) []row {
	id, content := l.lengthen(100_000)
	store, path := l.plant(id, content)
	resume := func(id string, content []byte) *exec.Cmd {
		fresh, _ := l.plant(id, content)
		return l.casebook("resume", id, "--json", "--sessions", fresh)
	}
	m := medians(5,
		func() time.Duration { return took(exec.Command("sha256sum", path)) },
		func() time.Duration { return checkChain(path) },
		func() time.Duration { return took(resume(id, content)) },
		func() time.Duration { return took(l.casebook("handoff", id, "--sessions", store)) },
	)
	var rows []row
	for i, what := range []string{fmt.Sprintf("The hash chain of 100,000 events (%d MB)", len(content)/1e6), "`resume` of them", "`handoff` of them"} {
		times, limit := ratio(m[i+1], m[0]), []float64{4, 10, 10}[i]
		rows = append(rows, row{what, fmt.Sprintf("%s: %.1f times", millis(m[i+1]), times), "`sha256sum`: " + millis(m[0]), fmt.Sprint("within ", limit, " times"), times <= limit})
	}
	long, short := peak(resume(id, content)), peak(resume(l.lengthen(10_000)))
	return append(rows, row{"Memory of that `resume`", fmt.Sprintf("%.0f MB", long), fmt.Sprintf("with 10,000 events: %.0f MB", short), "the same, within 15%", long <= 1.15*short})
}
