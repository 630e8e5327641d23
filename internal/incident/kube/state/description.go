package state

import (
	"strings"

	"github.com/casebook/casebook/internal/base/text"
)

// A description gathers the output of kubectl describe for one object into a
// tree, by indentation.
type description struct {
	*file
	root *node
	// margin is the indentation of the first line, which pasting may have added.
	margin int
	// open holds the lines that may still get children, outermost first.
	open    []*node
	indents []int
	// message is a container's last words, which may run on at any indentation.
	message *node
	// events is set once the last section has begun.
	events *node
}

func startsDescription(line string) bool {
	name, ok := strings.CutPrefix(line, "Name:")
	return ok && validName().MatchString(strings.TrimSpace(name))
}

func newDescription(f *file, line string, number int) *description {
	d := &description{file: f, root: &node{}, margin: indentation(line)}
	d.open, d.indents = []*node{d.root}, []int{-1}
	d.add(line, number)
	return d
}

func indentation(line string) int {
	width := 0
	for _, r := range line {
		switch r {
		case ' ':
			width++
		case '\t':
			width += 8 - width%8
		default:
			return width
		}
	}
	return width
}

func (d *description) take(line string, number int) bool {
	trimmed := strings.TrimSpace(line)
	if indentation(line) <= d.margin && startsPart(trimmed) {
		return false
	}
	if trimmed != "" {
		d.add(line, number)
	}
	return true
}

func (d *description) add(line string, number int) {
	n := &node{text: strings.TrimSpace(line), line: number}
	n.key, n.value = splitField(n.text)
	if d.message != nil && n.key != "Exit Code" && n.key != "Ready" && n.key != "Last State" {
		if len(d.message.value) < maxQuote {
			d.message.value += " " + n.text
		}
		return
	}
	d.message = nil
	if d.events != nil {
		d.events.kids = append(d.events.kids, n)
		return
	}
	indent := indentation(line)
	for indent <= d.indents[len(d.open)-1] {
		d.open, d.indents = d.open[:len(d.open)-1], d.indents[:len(d.open)-1]
	}
	parent := d.open[len(d.open)-1]
	parent.kids = append(parent.kids, n)
	d.open, d.indents = append(d.open, n), append(d.indents, indent)
	switch {
	case n.key == "Message" && strings.HasSuffix(parent.key, "State"):
		d.message = n
	case n.key == "Events" && parent == d.root:
		d.events = n
	}
}

// splitField cuts at the first colon that ends a word.
func splitField(line string) (key, value string) {
	for i := range len(line) {
		if line[i] == ':' && (i+1 == len(line) || line[i+1] == ' ' || line[i+1] == '\t') {
			return line[:i], strings.TrimSpace(line[i+1:])
		}
	}
	return line, ""
}

// items returns the entries of a field that lists one on each line.
func (n *node) items(path ...string) []string {
	var items []string
	if first := n.str(path...); first != "" {
		items = append(items, first)
	}
	for _, kid := range n.list(path...) {
		items = append(items, kid.text)
	}
	return items
}

func (n *node) annotation(key string) (string, bool) {
	for _, item := range n.items("Annotations") {
		if value, ok := strings.CutPrefix(item, key+": "); ok {
			return value, true
		}
	}
	return "", false
}

// end tells the kind of object from the fields that only it has.
func (d *description) end() error {
	n := d.root
	meta := Meta{
		Ref: Ref{Name: n.str("Name")}, Namespace: n.str("Namespace"), Labels: parseLabels(n.items("Labels")...),
		Owner: parseRef(n.str("Controlled By")), Created: d.moment(n.str("CreationTimestamp")),
		Detail: Described, Seen: d.at(n.get("Name")),
	}
	d.understood = d.understood || n.get("Namespace") != nil || n.get("Labels") != nil
	for _, sort := range describedKinds {
		if n.get(sort.field) != nil {
			meta.Kind = sort.kind
			if sort.read != nil {
				sort.read(d.file, meta, n)
			}
			break
		}
	}
	if meta.Kind == "" && len(n.list()) > 2 {
		d.describedQuota(meta, n)
	}
	d.describedEvents(meta, n)
	return nil
}

var describedKinds = []struct {
	field, kind string
	read        func(*file, Meta, *node)
}{
	{"Data", "secret", nil},
	{"API Version", "custom", nil},
	{"Concurrency Policy", "cronjob", nil},
	{"Pods Statuses", "job", (*file).describedJob},
	{"Containers", "pod", (*file).describedPod},
	{"StrategyType", "deployment", (*file).describedWorkload},
	{"Desired Number of Nodes Scheduled", "daemonset", (*file).describedWorkload},
	{"Update Strategy", "statefulset", (*file).describedWorkload},
	{"Pods Status", "replicaset", (*file).describedWorkload},
	{"Session Affinity", "service", (*file).describedService},
	{"TargetPort", "service", (*file).describedService},
	{"Taints", "node", (*file).describedNode},
	{"Reclaim Policy", "persistentvolume", (*file).describedVolume},
	{"Access Modes", "persistentvolumeclaim", (*file).describedClaim},
}

// The age of an event is "5s" or "5s (x3 over 2m)".
const eventAge = `(\d[\dydhms]*|<unknown>|<invalid>)(?:\s+\(x(\d+) over ([^)\s]+)\))?`

// describedEvent has the type, reason, age, source and message. The source may
// be missing, or be "kubelet, node".
var describedEvent = text.Pattern(`^(Normal|Warning)\s+(\S+)\s+` + eventAge + `\s+(?:[a-z][\w./-]*(?:, \S+)?\s+)?`)

func (d *description) describedEvents(meta Meta, n *node) {
	for _, row := range n.list("Events") {
		m := describedEvent().FindStringSubmatch(row.text)
		if m == nil {
			continue
		}
		e := newEvent(m[1], m[2], row.text[len(m[0]):], m[3:6])
		e.About, e.Namespace, e.Seen = meta.Ref, meta.Namespace, d.at(row)
		d.Events = append(d.Events, e)
		// A pod starts as it is scheduled, so that age dates the snapshot.
		if start := d.moment(n.str("Start Time")); e.Reason == "Scheduled" && e.Last.Aged && start.Known() {
			d.Taken = later(d.Taken, start.At.Add(e.Last.Age))
		}
	}
}

// newEvent takes the three groups of eventAge.
func newEvent(kind, reason, message string, age []string) *Event {
	e := &Event{Warning: kind == "Warning", Reason: reason, Message: message, Count: max(1, number(age[1])), Last: parseAge(age[0])}
	if e.First = parseAge(age[2]); !e.First.Known() {
		e.First = e.Last
	}
	return e
}
