// Package signin recognises the lines in which servers tell of a sign-in.
//
// The wordings are data: wordings.txt has a pattern and an example for each, and
// explains how to add one. The patterns have a matcher of their own, since package
// regexp is a hundred times too slow to try them all on every line.
package signin

import (
	"net/netip"
)

// A Result says how a sign-in went.
type Result string

// The results.
const (
	Success Result = "success"
	Failure Result = "failure"
	// Other is a line that judges no credential, or repeats another line that does.
	Other Result = "other"
)

// An Event is what a line says. User is a part of that line.
type Event struct {
	Result Result
	User   string
	Client netip.Addr // zero if the line names none
	Count  int        // of attempts, and at least 1
}

// maxLine bounds how much of a line is searched.
const maxLine = 4096

// Read finds the wording that starts earliest in a line, whatever precedes it. A
// server's own words come before the client's, so a user name cannot imitate them.
func Read(line string) (e Event, ok bool) {
	line = line[:min(len(line), maxLine)]
	t := wordings()
	steps, key := maxSteps, uint32(0)
	for end := range len(line) {
		if key = key>>8 | uint32(line[end])<<24; !t.starts[hash(key)] || end < keyLength-1 {
			continue
		}
		i := end + 1 - keyLength
		for _, w := range t.byStart[key] {
			m := matcher{line: line, steps: steps, Event: Event{Result: w.result, Count: 1}}
			if m.match(w.pattern, i) {
				if m.Result == Failure && (BackendFailed(line[i:max(i, m.userAt)]) || BackendFailed(line[max(i, m.userAt+len(m.User)):])) {
					m.Result = Other
				}
				if !m.Client.IsValid() {
					m.Client = lastAddress(line[:i])
				}
				return m.Event, true
			}
			steps = m.steps
		}
	}
	return e, false
}
