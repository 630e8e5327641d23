package crashtest

import (
	"encoding/json"
	"fmt"
	"sync"
	"time"

	"github.com/casebook/casebook/runtime"
	"github.com/casebook/casebook/transcripts"
)

// action names an outside effect, which may happen once in a session.
type action struct{ session, key string }

// read names a call, which a later step or round may make again.
type read struct {
	action
	step  string
	round int
}

// witness stands outside the machine, so it remembers what a crash wipes out.
type witness struct {
	mu        sync.Mutex
	clock     time.Time
	events    []transcripts.Event
	rounds    map[string]int // by session
	committed map[string]int // by session, the line of the latest checkpoint
	promised  map[string]int // by session, the lines that must survive
	requested map[action]bool
	made      map[action]bool
	answered  map[read]bool // before the crash, with a result that survived it
	// found and lost report an action whose own result was lost: a read found it,
	// or the step had to do without.
	found, lost bool
	repeats     []error
}

func newWitness(now time.Time) *witness {
	return &witness{
		clock: now, rounds: map[string]int{}, committed: map[string]int{}, promised: map[string]int{},
		requested: map[action]bool{}, made: map[action]bool{}, answered: map[read]bool{},
	}
}

func (w *witness) now() time.Time {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.clock
}

func (w *witness) promise(session string, lines int) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.promised[session] = max(w.promised[session], lines)
}

// observe sees each event as it is appended.
func (w *witness) observe(event transcripts.Event, data transcripts.Data) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.events = append(w.events, event)
	w.follow(event, data)
	switch data := data.(type) {
	case transcripts.SessionStarted:
		w.promised[event.Session] = 1
	case transcripts.CheckpointWritten:
		w.committed[event.Session] = event.Seq
	case transcripts.StepStarted:
		w.promised[event.Session] = max(w.promised[event.Session], w.committed[event.Session])
	case transcripts.ToolRequest:
		call := w.readOf(event, data.Call)
		switch {
		case w.made[call.action]:
			w.repeats = append(w.repeats, fmt.Errorf("the action %s was repeated at line %d", data.Tool, event.Seq))
		case w.answered[call] && data.Finds == "":
			w.repeats = append(w.repeats, fmt.Errorf("%s was asked again at line %d, though its result had survived", data.Tool, event.Seq))
		}
		w.requested[call.action] = data.Action
		w.found = w.found || data.Finds != ""
	}
}

// survived sees each event that is left after a crash.
func (w *witness) survived(event transcripts.Event, data transcripts.Data) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.follow(event, data)
	switch data := data.(type) {
	case transcripts.ToolResult:
		w.answered[w.readOf(event, data.Call)] = true
	case transcripts.ToolFailed:
		w.answered[w.readOf(event, data.Call)] = data.Code != transcripts.CodeInterrupted && data.Code != transcripts.CodeOutcomeUnknown
	}
}

func (w *witness) follow(event transcripts.Event, data transcripts.Data) {
	switch data := data.(type) {
	case transcripts.StepStarted:
		w.rounds[event.Session] = data.Round
	case transcripts.WaitStarted:
		if data.Until.After(w.clock) {
			w.clock = data.Until
		}
	}
}

func (w *witness) readOf(event transcripts.Event, call transcripts.Call) read {
	return read{action{event.Session, call.Key}, event.Step, w.rounds[event.Session]}
}

// writing learns that an action took effect from the attempt to record its
// result, which is the last sign of it if that write fails.
func (w *witness) writing(line []byte) {
	var event struct {
		Session, Type string
		Data          transcripts.Call
	}
	if json.Unmarshal(line, &event) != nil || event.Type != "tool_result" {
		return
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	if call := (action{event.Session, event.Data.Key}); w.requested[call] {
		w.made[call] = true
	}
}

// outcome is what a person who looked would say of an action.
func (w *witness) outcome(session, key string) runtime.Outcome {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.made[action{session, key}] {
		w.lost = true
		return runtime.Done
	}
	return runtime.Retry
}

// inheritActions takes it that a session made all that it did in the reference.
func (t *trial) inheritActions(session string) {
	for call := range t.reference.made {
		if call.session == session {
			t.made[call] = true
		}
	}
}
