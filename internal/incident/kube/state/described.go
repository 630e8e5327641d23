package state

import (
	"cmp"
	"slices"
	"strings"

	"github.com/casebook/casebook/internal/base/text"
)

// count returns the number before a word in "3 desired | 2 available".
func count(line, word string) int {
	fields := strings.Fields(line)
	if i := slices.Index(fields, word); i > 0 {
		return number(fields[i-1])
	}
	return 0
}

func (f *file) describedWorkload(meta Meta, n *node) {
	template, replicas := n.get("Pod Template"), n.str("Replicas")
	w := &Workload{
		Meta: meta, Template: f.describedSpec(template), TemplateLabels: parseLabels(template.items("Labels")...),
		Counted: true, Desired: count(replicas, "desired"), Current: max(count(replicas, "total"), count(replicas, "current")),
		Ready:     max(count(replicas, "available"), count(n.str("Pods Status"), "Running")),
		CountSeen: cmp.Or(f.at(cmp.Or(n.get("Replicas"), n.get("Pods Status"))), meta.Seen), RevisionSeen: meta.Seen,
	}
	if meta.Kind == "daemonset" {
		w.Desired, w.Current = n.num("Desired Number of Nodes Scheduled"), n.num("Current Number of Nodes Scheduled")
		w.Ready = n.num("Number of Nodes Scheduled with Available Pods")
	}
	revision, _ := n.annotation(revisionKey)
	w.Revision = number(revision)
	_, w.Reused = n.annotation(historyKey)
	w.Restarted, _ = template.annotation(restartedKey)
	for _, row := range n.list("Conditions") {
		if cells := strings.Fields(row.text); len(cells) == 3 {
			w.Conditions = append(w.Conditions, Condition{Type: cells[0], Status: cells[1], Reason: cells[2], Seen: f.at(row)})
		}
	}
	f.Workloads = append(f.Workloads, w)
}

func (f *file) describedService(meta Meta, n *node) {
	s := &Service{
		Meta: meta, Type: n.str("Type"), ClusterIP: n.str("IP"),
		Selector: parseLabels(n.str("Selector")), SelectorSeen: f.at(n.get("Selector")),
	}
	for _, field := range n.list() {
		switch words := strings.Fields(field.value); {
		case field.key == "Port" && len(words) > 0:
			p := Port{Seen: f.at(field)}
			p.Number, p.Protocol, _ = strings.Cut(words[len(words)-1], "/")
			if len(words) > 1 {
				p.Name = given(words[0])
			}
			s.Ports = append(s.Ports, p)
		case field.key == "TargetPort" && len(s.Ports) > 0:
			p := &s.Ports[len(s.Ports)-1]
			p.Target, _, _ = strings.Cut(field.value, "/")
			p.Seen = f.at(field)
		case field.key == "Endpoints" && len(s.Ports) > 0:
			s.Ports[len(s.Ports)-1].Endpoints = field.str()
		}
	}
	f.Services = append(f.Services, s)
}

const describedTime = `(\w{3}, \d\d \w{3} \d{4} [\d:]{8} [+-]\d{4})`

var nodeCondition = text.Pattern(`^(\w+)\s+(True|False|Unknown)\s+` + describedTime + `\s+` + describedTime + `\s*(\S*)\s*(.*)`)

func (f *file) describedNode(meta Meta, n *node) {
	machine := &Node{
		Meta: meta, ControlPlane: slices.ContainsFunc(strings.Split(n.str("Roles"), ","), isControlPlane),
		Cordoned: n.str("Unschedulable") == "true", CordonSeen: f.at(n.get("Unschedulable")), Allocatable: f.amounts(n.get("Allocatable")),
	}
	f.heartbeat(n.str("Lease", "RenewTime"))
	for i, item := range n.items("Taints") {
		t := Taint{Seen: f.at(n.get("Taints"))}
		if i > 0 {
			t.Seen = f.at(n.list("Taints")[i-1])
		}
		item, t.Effect, _ = strings.Cut(item, ":")
		t.Key, t.Value, _ = strings.Cut(item, "=")
		machine.Taints = append(machine.Taints, t)
	}
	for _, row := range n.list("Conditions") {
		if m := nodeCondition().FindStringSubmatch(row.text); m != nil {
			f.heartbeat(m[3])
			machine.Conditions = append(machine.Conditions, Condition{m[1], m[2], m[5], m[6], f.moment(m[4]), f.at(row)})
		}
	}
	f.Nodes = append(f.Nodes, machine)
}

func (f *file) describedStorage(n *node) Storage {
	return Storage{
		Phase: n.str("Status"), Class: n.str("StorageClass"),
		Size: Amount{n.str("Capacity"), f.at(n.get("Capacity"))}, Modes: parseModes(n.str("Access Modes")),
	}
}

func (f *file) describedClaim(meta Meta, n *node) {
	meta.Seen = cmp.Or(f.at(n.get("Status")), meta.Seen)
	f.Claims = append(f.Claims, &Claim{Meta: meta, Storage: f.describedStorage(n)})
}

func (f *file) describedVolume(meta Meta, n *node) {
	f.Volumes = append(f.Volumes, &Volume{meta, f.describedStorage(n), n.str("Claim")})
}

// describedQuota reads the table of a quota, if n has one.
func (f *file) describedQuota(meta Meta, n *node) {
	meta.Kind = "resourcequota"
	var q *Quota
	for _, row := range n.list() {
		switch cells := strings.Fields(row.text); {
		case slices.Equal(cells, []string{"Resource", "Used", "Hard"}):
			q = &Quota{meta, map[string]Amount{}, map[string]Amount{}}
			f.Quotas = append(f.Quotas, q)
		case q != nil && len(cells) == 3 && cells[0][0] != '-':
			q.Used[cells[0]], q.Hard[cells[0]] = Amount{cells[1], f.at(row)}, Amount{cells[2], f.at(row)}
		}
	}
}
