package crashtest

import (
	"bytes"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/casebook/casebook/runtime"
	"github.com/casebook/casebook/transcripts"
)

// A change is one way in which an older build differs from this one. It rewrites an
// event of the reference as that build would have recorded it.
type change struct {
	name    string
	rewrite func(*olderBuild, transcripts.Data) transcripts.Data
}

var changes = []change{
	{"an action's arguments gain a field", actionArguments(func(args json.RawMessage) json.RawMessage { return withMember(args, "dropped") })},
	{"an action's arguments are reordered", actionArguments(reordered)},
	{"a result's field is renamed", results(func(result json.RawMessage) json.RawMessage {
		return bytes.Replace(result, []byte(`{"`), []byte(`{"old_`), 1)
	})},
	{"a result's field changes type", results(retyped)},
	{"a step is added", func(o *olderBuild, data transcripts.Data) transcripts.Data {
		o.renamesStep = true
		return data
	}},
	{"an artifact loses a field", offers(func(artifact json.RawMessage) json.RawMessage { return withMember(artifact, "dropped") })},
	{"a setting is added", func(o *olderBuild, data transcripts.Data) transcripts.Data {
		o.addsSetting = true
		return data
	}},
	{"the rules change", (*olderBuild).otherRules},
	{"a sentence is reworded", offers(func(artifact json.RawMessage) json.RawMessage {
		return bytes.ReplaceAll(artifact, []byte(`"summary":"`), []byte(`"summary":"In older words: `))
	})},
}

// upgrades yields the store as each older build left it after each event. Every
// other one is in format version 1, which has no build, stamps or identities.
func (s *suite) upgrades(yield func(string, scenario) bool) {
	for c, change := range changes {
		if c < 2 && len(s.reference.made) == 0 {
			continue // the case has no action
		}
		for i, event := range s.reference.events {
			version := 1 + (i+c)%2
			name := fmt.Sprintf("%s, in format %d, cut after line %d (%s) of %s", change.name, version, event.Seq, event.Type, event.Session)
			if !yield(name, func(t *trial) error { return t.upgrade(change, version, s.reference.events[:i+1]) }) {
				return
			}
		}
	}
}

// olderBuild writes the reference's events again, as another build.
type olderBuild struct {
	*trial
	version                  int
	renamesStep, addsSetting bool
	event                    transcripts.Event
	keys                     map[string]string // an action's older key, by the reference's
	unfit                    bool              // the result in hand must be read again
}

func (t *trial) upgrade(c change, version int, events []transcripts.Event) error {
	finished := map[string]bool{}
	for _, event := range events {
		finished[event.Session] = event.Type == "session_finished"
	}
	o := &olderBuild{trial: t, version: version, keys: map[string]string{}}
	kept, heads := image{}, map[string]string{}
	for _, event := range events {
		data, err := event.Decode()
		if err != nil {
			return err
		}
		if !finished[event.Session] { // a finished session keeps its verdict, so it has nothing to show here
			if event, err = o.record(event, data, c); err != nil {
				return err
			}
		}
		path := transcriptPath(event.Session)
		if kept[path], heads[event.Session], err = chain(kept[path], heads[event.Session], event); err != nil {
			return err
		}
	}
	if err := t.boot(kept); err != nil {
		return err
	}
	for id := range heads {
		if _, err := t.runtime.Audit(id, ""); err != nil {
			return fmt.Errorf("audit before the resume: %w", err)
		}
	}
	err := t.conclude()
	if _, refused := errors.AsType[*runtime.RefusedError](err); o.addsSetting && (!refused || len(t.events) > 0) {
		return fmt.Errorf("a session with an unknown setting must be refused, and left as it is; the resume gave: %w", err)
	} else if o.addsSetting {
		return nil
	}
	// Version 1 has no identities, so of several actions it may be unclear which one this is.
	if stop, ok := errors.AsType[*transcripts.Failure](err); ok && stop.Code == transcripts.CodeIncompatible && version == 1 && len(t.reference.made) > 1 {
		return nil
	}
	return err
}

// record returns an event as the older build wrote it, and tells the witness what
// has happened: an action is made once it is requested, and a result that still
// fits is not to be asked for again.
func (o *olderBuild) record(event transcripts.Event, data transcripts.Data, c change) (_ transcripts.Event, err error) {
	o.event, o.unfit = event, false
	o.follow(event, data)
	older := c.rewrite(o, data)
	switch d := older.(type) {
	case transcripts.SessionStarted:
		if d.Build.Schemas = "older"; o.version == 1 {
			d.Build = transcripts.Build{}
		}
		older = d
	case transcripts.PermissionDecision:
		if o.version == 1 {
			d.Identity = ""
		}
		older = d
	case transcripts.ToolRequest:
		if d.Action {
			o.made[action{event.Session, d.Key}], o.made[action{event.Session, data.(transcripts.ToolRequest).Key}] = true, true
		}
	case transcripts.ToolResult:
		o.lost = o.lost || o.unfit && o.tool(d.Tool).Action
		if o.version == 1 {
			d.Stamp = ""
		} else if !o.unfit && !d.Partial && !o.polled(d.Key) {
			o.answered[o.readOf(event, d.Call)] = true
		}
		older = d
	}
	event.V = o.version
	if event.Data, err = transcripts.Marshal(older); o.addsSetting {
		event.Data = bytes.Replace(event.Data, []byte(`"settings":{`), []byte(`"settings":{"more_private":true,`), 1)
	}
	if o.renamesStep {
		o.renameFirstStep(&event)
	}
	return event, err
}

func (o *olderBuild) investigation() runtime.Investigation {
	kind := o.want[o.event.Session].kind
	return o.investigations[slices.IndexFunc(o.investigations, func(inv runtime.Investigation) bool { return inv.Kind == kind })]
}

func (o *olderBuild) tool(name string) (found runtime.Binding) {
	for _, tool := range o.investigation().Tools {
		if tool.Name == name {
			found = tool
		}
	}
	return found
}

func (o *olderBuild) polled(key string) bool {
	return slices.ContainsFunc(o.reference.events, func(e transcripts.Event) bool {
		var asked transcripts.PermissionDecision
		return e.Type == "permission_decision" && json.Unmarshal(e.Data, &asked) == nil && asked.Key == key && asked.Poll != 0
	})
}

// renameFirstStep makes this build's first step one that the older build lacked.
func (o *olderBuild) renameFirstStep(event *transcripts.Event) {
	first := o.reference.events[slices.IndexFunc(o.reference.events, func(e transcripts.Event) bool {
		return e.Session == event.Session && e.Step != ""
	})].Step
	if event.Step == first {
		event.Step = "older"
	}
	for _, member := range []string{`"steps":[`, `"next":`, `"again":`} {
		event.Data = bytes.Replace(event.Data, fmt.Appendf(nil, "%s%q", member, first), []byte(member+`"older"`), 1)
	}
}

// otherRules marks all that the older rules found, so that any of it shows if it is kept.
func (o *olderBuild) otherRules(data transcripts.Data) transcripts.Data {
	switch d := data.(type) {
	case transcripts.SessionStarted:
		d.Build.Rules = "older"
		return d
	case transcripts.ToolResult:
		if o.unfit = o.tool(d.Tool).Rules != nil; o.unfit {
			d.Stamp = "older"
			for i := range d.Evidence {
				d.Evidence[i].Value += ", by the older rules"
			}
		}
		return d
	}
	return data
}

func results(edit func(json.RawMessage) json.RawMessage) func(*olderBuild, transcripts.Data) transcripts.Data {
	return func(o *olderBuild, data transcripts.Data) transcripts.Data {
		if d, ok := data.(transcripts.ToolResult); ok {
			d.Result, o.unfit = edit(d.Result), true
			return d
		}
		return data
	}
}

func offers(edit func(json.RawMessage) json.RawMessage) func(*olderBuild, transcripts.Data) transcripts.Data {
	return func(_ *olderBuild, data transcripts.Data) transcripts.Data {
		if d, ok := data.(transcripts.VerifierRequest); ok {
			d.Artifact = edit(d.Artifact)
			return d
		}
		return data
	}
}

// actionArguments edits them, which gives each action another key.
func actionArguments(edit func(json.RawMessage) json.RawMessage) func(*olderBuild, transcripts.Data) transcripts.Data {
	return func(o *olderBuild, data transcripts.Data) transcripts.Data {
		switch d := data.(type) {
		case transcripts.PermissionDecision:
			if o.tool(d.Tool).Action {
				d.Args = edit(d.Args)
				o.keys[d.Key] = transcripts.CallKey(d.Tool, d.Args, 0)
			}
			d.Call = o.rekeyed(d.Call)
			return d
		case transcripts.ToolRequest:
			d.Call = o.rekeyed(d.Call)
			return d
		case transcripts.ToolResult:
			d.Call = o.rekeyed(d.Call)
			return d
		case transcripts.ToolFailed:
			d.Call = o.rekeyed(d.Call)
			return d
		}
		return data
	}
}

func (o *olderBuild) rekeyed(call transcripts.Call) transcripts.Call {
	if key, ok := o.keys[call.Key]; ok {
		call.Key = key
	}
	return call
}

func members(object json.RawMessage) (all map[string]json.RawMessage) {
	_ = json.Unmarshal(object, &all) // arguments, results and artifacts are objects
	return all
}

func encoded(value any) json.RawMessage {
	raw, _ := transcripts.Marshal(value) // it was decoded from JSON
	return raw
}

func withMember(object json.RawMessage, name string) json.RawMessage {
	all := members(object)
	all[name] = []byte("1")
	return encoded(all)
}

// reordered sorts the members by name, which is not the order of their fields.
func reordered(object json.RawMessage) json.RawMessage { return encoded(members(object)) }

func retyped(object json.RawMessage) json.RawMessage {
	all := members(object)
	for name, value := range all {
		all[name] = slices.Concat([]byte("[["), value, []byte("]]"))
	}
	return encoded(all)
}

// Rewrite edits the data of each event in a transcript, and hashes it afresh.
func Rewrite(transcript []byte, edit func(data []byte) []byte) (rewritten []byte, _ error) {
	reader, head := transcripts.NewReader(bytes.NewReader(transcript)), ""
	for {
		event, err := reader.Next()
		if err == nil {
			event.Data = edit(event.Data)
			rewritten, head, err = chain(rewritten, head, event)
		}
		if errors.Is(err, io.EOF) {
			return rewritten, nil
		} else if err != nil {
			return nil, err
		}
	}
}

// chain appends an event as docs/transcript.md describes, in any version.
func chain(transcript []byte, head string, event transcripts.Event) (_ []byte, newHead string, _ error) {
	event.Hash = ""
	body, err := transcripts.Marshal(event)
	body = bytes.TrimSuffix(body, []byte("}"))
	head = fmt.Sprintf("%x", sha256.Sum256(append([]byte(head), body...)))
	return fmt.Appendf(transcript, "%s,\"hash\":%q}\n", body, head), head, err
}
