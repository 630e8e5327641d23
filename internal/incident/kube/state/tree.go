package state

import (
	"strconv"
	"strings"
	"time"

	"github.com/casebook/casebook/internal/incident/kube/fault"
)

// A node is a member of a JSON or YAML document, or a line of a description
// with the lines indented below it. Its methods accept nil, which stands for
// whatever is absent.
type node struct {
	key, value string
	// text is the whole line, in a description.
	text string
	line int
	kids []*node
}

func (n *node) get(path ...string) *node {
	for _, key := range path {
		var found *node
		for _, kid := range n.list() {
			if kid.key == key {
				found = kid
				break
			}
		}
		n = found
	}
	return n
}

func (n *node) list(path ...string) []*node {
	if len(path) > 0 {
		n = n.get(path...)
	}
	if n == nil {
		return nil
	}
	return n.kids
}

func (n *node) str(path ...string) string {
	if n = n.get(path...); n == nil {
		return ""
	}
	return given(n.value)
}

func (n *node) num(path ...string) int { return number(n.str(path...)) }

func (n *node) values(path ...string) []string {
	var values []string
	for _, kid := range n.list(path...) {
		values = append(values, kid.value)
	}
	return values
}

func (n *node) labels(path ...string) Labels {
	labels := Labels{}
	for _, kid := range n.list(path...) {
		labels[kid.key] = kid.value
	}
	return labels
}

// A file gathers the objects of one input.
type file struct {
	State
	name string
	json bool
	// namespace is that of the last command seen in a pasted terminal session.
	namespace string
	// understood reports that something in it had a known shape.
	understood bool
}

// at cites n, or the first value inside it.
func (f *file) at(n *node) fault.Citation {
	if n == nil {
		return fault.Citation{}
	}
	for n.text == "" && len(n.kids) > 0 {
		n = n.kids[0]
	}
	quote := n.text
	switch {
	case quote != "":
	case !f.json:
		quote = strings.TrimPrefix(n.key+": "+n.value, ": ")
	case n.value == "true" || n.value == strconv.Itoa(number(n.value)):
		quote = strconv.Quote(n.key) + ": " + n.value
	default:
		quote = strings.TrimPrefix(strconv.Quote(n.key)+": "+strconv.Quote(n.value), `"": `)
	}
	return fault.Citation{File: f.name, Line: n.line, Quote: quote}
}

func (f *file) amounts(n *node) map[string]Amount {
	amounts := map[string]Amount{}
	for _, kid := range n.list() {
		amounts[kid.key] = Amount{kid.value, f.at(kid)}
	}
	return amounts
}

// moment reads a time in either of the two forms that kubectl prints.
func (f *file) moment(s string) Moment {
	for _, layout := range []string{time.RFC3339Nano, time.RFC1123Z} {
		if t, err := time.Parse(layout, s); err == nil && t.Year() > 1970 {
			f.Latest = later(f.Latest, t.UTC())
			return Moment{At: t.UTC()}
		}
	}
	return Moment{}
}

// heartbeat notes a time that is renewed while the cluster runs.
func (f *file) heartbeat(s string) { f.Taken = later(f.Taken, f.moment(s).At) }
