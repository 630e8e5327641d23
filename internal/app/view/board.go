package view

import (
	"encoding/json"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/casebook/casebook/internal/base/secrets"
	"github.com/casebook/casebook/internal/base/text"
	"github.com/casebook/casebook/sessions/artifacts"
	"github.com/casebook/casebook/steps/batch"
	"github.com/casebook/casebook/transcripts"
)

const (
	remembered = 10  // ended calls and pieces of evidence: the most that a frame shows
	maxShown   = 600 // characters of any one text
)

// A state is how a step or a call stands.
type state int

const (
	pending state = iota
	running
	done
	partial
	skipped
	failed
	states // their number
)

// A board is what the dashboard knows of a session, folded from its events.
type board struct {
	session, kind, title string
	began                time.Time // of this run
	steps                []step
	round                int
	calls                []*call // oldest first
	longestTool          int     // of all the calls so far, so that columns stay put
	ended                [states]int
	evidence             []artifacts.Evidence // the latest, oldest first
	seen                 map[artifacts.EvidenceID]bool
	thought, move        transcripts.ModelStep
	waitsUntil           time.Time
	reads                map[string]read

	// Of a batch alone.
	items     int
	labels    map[string]int
	notable   []*call // the latest items that failed, or that need attention
	inherited int     // the items that an earlier run ended
}

type step struct {
	name  string
	state state
}

type call struct {
	transcripts.Call
	state   state
	subject func() string // worked out only if the call is ever drawn
	outcome string
	found   int
	began   time.Time
	took    time.Duration
}

// A read is a long input on its way in.
type read struct {
	done, size    int64
	began, latest time.Time
}

func newBoard() *board {
	return &board{seen: map[artifacts.EvidenceID]bool{}, reads: map[string]read{}, labels: map[string]int{}}
}

func (b *board) apply(event transcripts.Event, data transcripts.Data) {
	switch d := data.(type) {
	case transcripts.SessionStarted:
		b.start(d)
		b.began = event.Time
	case transcripts.ResumeStarted:
		b.calls = slices.DeleteFunc(b.calls, func(c *call) bool { return c.state <= running })
		if d.Upgrade != nil {
			b.setSteps(d.Upgrade.Steps)
		}
		if d.Restarts() { // every call is about to be told again
			b.calls, b.notable, b.ended, b.labels = nil, nil, [states]int{}, map[string]int{}
		}
		b.began, b.inherited = event.Time, b.endedCalls()
	case transcripts.StepStarted:
		b.round = d.Round
		b.mark(event.Step, running)
	case transcripts.CheckpointWritten:
		b.mark(event.Step, done)
	case transcripts.StepFailed:
		if b.mark(event.Step, failed); d.Code == transcripts.CodeAwaitsApproval {
			b.mark(event.Step, partial)
		}
	case transcripts.WaitStarted:
		b.waitsUntil = d.Until
	case transcripts.ModelStep:
		if d.Phase == transcripts.Thought {
			b.thought, b.move = d, transcripts.ModelStep{}
		} else {
			b.move = d
		}
	default:
		b.applyCall(event.Time, data)
	}
}

func (b *board) start(d transcripts.SessionStarted) {
	b.kind, b.title = d.Kind, shown(d.Title)
	b.setSteps(d.Steps)
	var input batch.Input
	if d.Kind == batch.Kind && json.Unmarshal(d.Input, &input) == nil {
		b.items = len(slices.DeleteFunc(input.Entries, func(e batch.Entry) bool { return e.Input == nil }))
	}
}

func (b *board) setSteps(names []string) {
	b.steps = nil
	for _, name := range names {
		b.steps = append(b.steps, step{name: name})
	}
}

// mark sets a step's state. The steps after it are then still to come, even if
// an earlier round has done them.
func (b *board) mark(name string, s state) {
	if at := slices.IndexFunc(b.steps, func(s step) bool { return s.name == name }); at >= 0 {
		for i := at; i < len(b.steps); i++ {
			b.steps[i].state, s = s, pending
		}
	}
	clear(b.reads)
}

func (b *board) applyCall(now time.Time, data transcripts.Data) {
	switch d := data.(type) {
	case transcripts.PermissionDecision:
		b.open(d.Call, now).subject = sync.OnceValue(func() string { return shown(subject(d.Args)) })
	case transcripts.ToolRequest:
		b.open(d.Call, now).state = running
	case transcripts.ToolResult:
		b.answer(b.open(d.Call, now), d, now)
	case transcripts.ToolFailed:
		if d.Code == transcripts.CodeInterrupted {
			return // it is asked again at once
		}
		c := b.open(d.Call, now)
		if c.outcome = strings.TrimPrefix(d.Message, d.Tool+": "); d.Code == transcripts.CodeDenied || d.Code == transcripts.CodeUnavailable {
			b.end(c, skipped, now)
		} else {
			b.end(c, failed, now)
		}
	}
}

// open returns the call with that key which is under way, or else a new one.
func (b *board) open(id transcripts.Call, now time.Time) *call {
	if at := slices.IndexFunc(b.calls, func(c *call) bool { return c.Key == id.Key && c.state <= running }); at >= 0 {
		return b.calls[at]
	}
	c := &call{Call: id, began: now, subject: func() string { return "" }}
	b.calls, b.longestTool = append(b.calls, c), max(b.longestTool, len(id.Tool))
	return c
}

func (b *board) answer(c *call, result transcripts.ToolResult, now time.Time) {
	for _, e := range result.Evidence {
		if !b.seen[e.ID] {
			b.seen[e.ID], b.evidence = true, append(b.evidence, e)
		}
	}
	b.evidence, c.found = last(b.evidence, remembered), len(result.Evidence)
	var item struct{ Label string }
	if b.items > 0 && json.Unmarshal(result.Result, &item) == nil {
		c.outcome = item.Label
		b.labels[item.Label]++
	}
	if result.Partial {
		b.end(c, partial, now)
	} else {
		b.end(c, done, now)
	}
}

func (b *board) end(c *call, s state, now time.Time) {
	c.state, c.took = s, now.Sub(c.began)
	b.ended[s]++
	if b.items > 0 && (s == failed || labelStyle(c.outcome) != dim) {
		b.notable = last(append(b.notable, c), remembered)
	}
	b.calls = newest(b.calls, remembered)
}

// newest drops calls that have ended, the earliest to end first, until at most
// limit are left or all are running.
func newest(calls []*call, limit int) []*call {
	for calls = slices.Clone(calls); len(calls) > limit; {
		drop := -1
		for i, c := range calls {
			if c.state > running && (drop < 0 || c.began.Add(c.took).Before(calls[drop].began.Add(calls[drop].took))) {
				drop = i
			}
		}
		if drop < 0 {
			break
		}
		calls = slices.Delete(calls, drop, drop+1)
	}
	return calls
}

func (b *board) endedCalls() int {
	return b.ended[done] + b.ended[partial] + b.ended[skipped] + b.ended[failed]
}

func (b *board) reading(name string, done, size int64, now time.Time) {
	r, known := b.reads[name]
	if !known {
		r.began = now
	}
	if b.reads[name] = (read{done, size, r.began, now}); done >= size {
		delete(b.reads, name)
	}
}

// subject finds, in a call's arguments, the words that a person would know it by.
func subject(args json.RawMessage) string {
	if named := arguments(args); !strings.HasPrefix(named, "{") {
		return named
	}
	var fields map[string]json.RawMessage
	_ = json.Unmarshal(args, &fields) // they are an object
	var words []string
	for _, name := range slices.Sorted(maps.Keys(fields)) {
		var word string
		if json.Unmarshal(fields[name], &word) != nil {
			continue
		}
		if name == "title" || name == "subject" || name == "value" {
			return word
		}
		words = append(words, word)
	}
	return strings.Join(words, " ")
}

// shown bounds a text, and masks it as a timeline is masked.
func shown(s string) string { return text.Clip(secrets.Mask(text.Clip(s, 4*maxShown)), maxShown) }

func last[T any](items []T, n int) []T { return items[max(0, len(items)-n):] }
