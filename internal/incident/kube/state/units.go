package state

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/casebook/casebook/internal/base/text"
	"github.com/casebook/casebook/internal/incident/kube/fault"
)

// hostPrefix is what pdsh and clush put before each line.
const hostPrefix = `^(?:([a-zA-Z0-9][\w.-]*):\s+)?`

var (
	unitLine    = text.Pattern(hostPrefix + `(?:[^\w\s]{1,3}|x) ([a-z][\w@-]*)\.service(?: - |$)`)
	unitField   = text.Pattern(hostPrefix + `(Loaded|Active): (.*)`)
	journalLine = text.Pattern(`^\w{3} [ \d]\d [\d:]{8} ([a-zA-Z0-9][\w.-]*) \S+\[\d+\]:`)
	kubeUnit    = text.Pattern(`^(kube|k3s|rke2|containerd$|crio$|docker$|etcd$)`)
)

func startsKubeUnit(line string) bool {
	m := unitLine().FindStringSubmatch(line)
	return m != nil && kubeUnit().MatchString(m[2])
}

// A unitStatus reads the output of systemctl status for the units of one or
// more nodes, whose lines may be interleaved.
type unitStatus struct {
	*file
	units []*Unit
	// current is the last unit begun under each prefix.
	current map[string]*Unit
	// host is the name in the journal, for output without prefixes.
	host string
}

func newUnitStatus(f *file, line string, number int) *unitStatus {
	u := &unitStatus{file: f, current: map[string]*Unit{}}
	u.take(line, number)
	return u
}

func (u *unitStatus) take(line string, number int) bool {
	line = strings.TrimSpace(line)
	if m := unitLine().FindStringSubmatch(line); m != nil {
		u.current[m[1]] = &Unit{Node: m[1], Name: m[2]}
		u.units = append(u.units, u.current[m[1]])
		return true
	}
	if m := journalLine().FindStringSubmatch(line); m != nil && u.current[""] != nil {
		u.host, u.current[""].Node = m[1], m[1]
	}
	m := unitField().FindStringSubmatch(line)
	if m == nil || u.current[m[1]] == nil {
		return !startsPart(line)
	}
	unit := u.current[m[1]]
	if m[2] == "Loaded" {
		unit.Enabled = strings.Contains(m[3], "; enabled")
		return true
	}
	status, since, _ := strings.Cut(m[3], " since ")
	_, ago, _ := strings.Cut(since, ";") // the time itself has an ambiguous zone
	unit.Status, unit.Since = status, parseAge(ago)
	unit.Active = strings.HasPrefix(status, "active") || strings.HasPrefix(status, "reloading")
	unit.Seen = fault.Citation{File: u.name, Line: number, Quote: line}
	return true
}

func (u *unitStatus) end() error {
	u.understood = true
	for _, unit := range u.units {
		if unit.Status == "" || !kubeUnit().MatchString(unit.Name) {
			continue
		}
		if unit.Node = cmp.Or(unit.Node, u.host); unit.Node == "" {
			return fmt.Errorf(`line %d: nothing says which node runs %s: put "NODE: " before each line, as pdsh does`, unit.Seen.Line, unit.Name)
		}
		u.Units = append(u.Units, unit)
	}
	return nil
}
