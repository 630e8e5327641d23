package view

import (
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"sync"

	"github.com/casebook/casebook/internal/base/text"
	"github.com/casebook/casebook/sessions/artifacts"
	"github.com/casebook/casebook/transcripts"
)

// Progress returns an observer that tells w what a person watching a run wants
// to know: the session's id first, then each step and tool when it is first reached,
// and each call that failed. It follows the first session that it hears of.
func Progress(w io.Writer) func(transcripts.Event, transcripts.Data) {
	var mu sync.Mutex
	var current string // the session that is followed, and not those that it opens
	var items int
	told := map[string]bool{}
	once := func(line string) string {
		if told[line] {
			return ""
		}
		told[line] = true
		return line
	}
	return func(event transcripts.Event, data transcripts.Data) {
		mu.Lock()
		defer mu.Unlock()
		if current = cmp.Or(current, event.Session); event.Session != current {
			return
		}
		said := announce(event, data)
		switch d := data.(type) {
		case transcripts.ToolResult:
			if d.Tool == "investigate" {
				if items++; items%100 == 0 {
					said = fmt.Sprintf("    %d done", items)
				}
			}
		case transcripts.StepStarted:
			said = once("  " + text.Line(event.Step))
		case transcripts.PermissionDecision:
			if d.Decision == transcripts.Allow {
				said = once("  " + text.Line(event.Step+": "+d.Tool))
			}
		case transcripts.ModelStep:
			said = "    " + text.Clip(text.Line(describeCall(d)), quoted)
		case transcripts.ToolFailed:
			if d.Code != transcripts.CodeDenied && d.Code != transcripts.CodeUnavailable && d.Code != transcripts.CodeInterrupted {
				said = "    " + text.Line(describeCall(d))
			}
		}
		if said != "" {
			fmt.Fprintln(w, said)
		}
	}
}

// announce words the events that are told whether or not there is a dashboard.
func announce(event transcripts.Event, data transcripts.Data) string {
	switch d := data.(type) {
	case transcripts.SessionStarted:
		return "session " + event.Session
	case transcripts.ResumeStarted:
		return "session " + event.Session + " " + describe(event, d)
	case transcripts.LogRecovered:
		return recovered(d)
	}
	return ""
}

// arguments shortens a call's arguments to the names of its files, if it has any.
func arguments(args json.RawMessage) string {
	var about struct {
		File  artifacts.File   `json:"file"`
		Files []artifacts.File `json:"files"`
		// Reply is set in a prompt, which is too long to show.
		Reply string `json:"schema_name"`
	}
	_ = json.Unmarshal(args, &about) // arguments of another shape are shown as they are
	if about.Reply != "" {
		return "for " + about.Reply
	}
	var names []string
	for _, file := range append(about.Files, about.File) {
		if file.Name != "" {
			names = append(names, file.Name)
		}
	}
	if len(names) > 0 {
		return text.Some(names, 3)
	}
	return text.Clip(string(args), quoted)
}
