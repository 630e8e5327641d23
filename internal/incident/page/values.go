package page

import (
	"regexp"
	"slices"
	"strings"
	"sync"
	"time"

	"go.yaml.in/yaml/v3"

	"github.com/casebook/casebook/internal/read/timestamp"
)

// single unwraps a list of one.
func single(n *yaml.Node) *yaml.Node {
	for n.Kind == yaml.SequenceNode && len(n.Content) == 1 {
		n = n.Content[0]
	}
	return n
}

func absent(n *yaml.Node) bool {
	return n.Tag == "!!null" || len(n.Content) == 0 && strings.TrimSpace(n.Value) == ""
}

func shape(n *yaml.Node) string {
	switch n.Kind {
	case yaml.MappingNode:
		return "an object"
	case yaml.SequenceNode:
		return "a list"
	}
	return "plain text"
}

// scalar returns a value as it was typed, so that 007 and 1.10 stay whole.
func scalar(name string, n *yaml.Node) (string, error) {
	if n.Kind != yaml.ScalarNode {
		return "", faultAt(n, name, "is %s; write one piece of text, in quotes if it holds a colon or brackets", shape(n))
	}
	return strings.TrimSpace(n.Value), nil
}

func list(name string, n *yaml.Node) ([]string, error) {
	items := []*yaml.Node{n}
	if n.Kind == yaml.SequenceNode {
		items, name = n.Content, "an item of "+name
	}
	var all []string
	for _, item := range items {
		if item = single(item); absent(item) {
			continue
		}
		s, err := scalar(name, item)
		if err != nil {
			return nil, err
		}
		all = append(all, s)
	}
	return all, nil
}

func (d *decoder) severity(name string, n *yaml.Node) (string, error) {
	s, err := scalar(name, n)
	if err != nil {
		return "", err
	}
	level := fold(s)
	for _, prefix := range []string{"severity", "priority", "sev", "s", "p"} {
		if rank, ok := strings.CutPrefix(level, prefix); ok && len(rank) == 1 {
			level = rank
		}
	}
	switch level {
	case "0", "1", "critical", "crit", "fatal", "emergency", "blocker", "disaster", "highest":
		return "critical", nil
	case "2", "high", "major", "error", "severe", "urgent", "page":
		return "high", nil
	case "3", "medium", "med", "moderate", "warning", "warn", "average":
		return "medium", nil
	case "4", "low", "minor", "ticket":
		return "low", nil
	case "5", "info", "informational", "information", "notice", "trivial", "lowest":
		return "info", nil
	}
	d.note("The page's %s %s was ignored: it is not info, low, medium, high or critical.", name, quote(s))
	return "", nil
}

func (d *decoder) time(name string, n *yaml.Node) (time.Time, error) {
	s, err := scalar(name, n)
	if err != nil {
		return time.Time{}, err
	}
	t, err := d.parseTime(name, s)
	if err != nil {
		return time.Time{}, faultAt(n, name+":", "%w", err)
	}
	return t, nil
}

func (d *decoder) parseTime(name, s string) (time.Time, error) {
	t, err := d.locale.Parse(s)
	if err == nil && d.locale.Zone == "" && !timestamp.HasZone(s) {
		d.note("The time %s in %s has no zone, and was read as UTC.", quote(s), name)
	}
	return t, err
}

func (d *decoder) deployment(name string, n *yaml.Node) (*Deployment, error) {
	var dep Deployment
	switch n.Kind {
	case yaml.SequenceNode:
		return nil, faultAt(n, name, "is a list; give one deployment here, and the others as a change record in the evidence")
	case yaml.MappingNode:
		err := d.object(name+".", n, []field{
			{"service app application component", into(&dep.Service, scalar)},
			{"version release tag revision commit", into(&dep.Version, scalar)},
			{"deployed_at time timestamp at when date finished_at started_at", into(&dep.Time, d.time)},
			{"summary description text message", into(&dep.Text, scalar)},
		})
		return &dep, err
	}
	switch fold(n.Value) {
	case "", "false", "no", "n", "none", "null", "na", "0", "unknown":
		return nil, nil
	case "true", "yes", "y", "1":
		return &dep, nil
	}
	dep.Text = strings.TrimSpace(n.Value)
	dep.Time = d.timeIn(name, dep.Text)
	return &dep, nil
}

// moment captures a date, a clock and the word after them if it may be a zone.
var moment = sync.OnceValue(func() *regexp.Regexp {
	const month = `(?i:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-zA-Z]*`
	return regexp.MustCompile(`\b(\d{4}[-/]\d\d?[-/]\d\d?|\d\d?[-/.]\d\d?[-/.]\d{4}|\d\d? ` + month + ` \d{4}|` + month + ` \d\d?,? \d{4})` +
		`(?:T|,? +(?:at )?)(\d\d?:\d\d(?::\d\d(?:\.\d+)?)?(?: ?(?i:[ap]m)\b)?)` +
		`( ?(?:(?:UTC|GMT)?[+-]\d\d?(?::?\d\d)?|[A-Z][a-z]+/[\w/]+|[A-Z]{1,4}T|(?i:utc|z|[ecmp][sd]t|ces?t))\b)?`)
})

// timeIn returns the one full date and time in a sentence, or the zero time.
func (d *decoder) timeIn(name, s string) time.Time {
	found := slices.CompactFunc(moment().FindAllStringSubmatch(s, -1), slices.Equal)
	if len(found) != 1 {
		if len(found) > 1 {
			d.note("The page's %s holds several times, so none was taken as the deployment's.", name)
		}
		return time.Time{}
	}
	t, err := d.parseTime(name, found[0][1]+" "+found[0][2]+found[0][3])
	if err != nil {
		d.note("The time in %s was not used: %v.", name, err)
	}
	return t
}
