package state

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"unicode"

	"github.com/casebook/casebook/internal/base/text"
	"github.com/casebook/casebook/internal/incident/kube/fault"
)

// A listing reads the rows of one table of kubectl get. Rows of events need no
// header, since tail cuts it off.
type listing struct {
	*file
	*header
	err error
}

type header struct {
	kind    string
	columns []string
	// needed is how many cells a row must have.
	needed int
}

// listedKinds tells a table by columns that only it has.
var listedKinds = []struct{ kind, columns string }{
	{"pod", "READY STATUS RESTARTS"},
	{"node", "STATUS ROLES"},
	{"job", "COMPLETIONS"},
	{"daemonset", "DESIRED CURRENT READY UP-TO-DATE"},
	{"deployment", "READY UP-TO-DATE AVAILABLE"},
	{"replicaset", "DESIRED CURRENT READY"},
	{"service", "TYPE CLUSTER-IP PORT(S)"},
	{"persistentvolume", "CAPACITY ACCESS-MODES RECLAIM-POLICY STATUS"},
	{"persistentvolumeclaim", "STATUS"},
	{"resourcequota", "REQUEST"},
	{"statefulset", "READY"},
}

var (
	joinNames = strings.NewReplacer("ACCESS MODES", "ACCESS-MODES", "RECLAIM POLICY", "RECLAIM-POLICY",
		"NOMINATED NODE", "NOMINATED-NODE", "READINESS GATES", "READINESS-GATES", "NODE SELECTOR", "NODE-SELECTOR")
	eventRow = text.Pattern(`^(?:([a-z][a-z0-9-]*)\s+)?` + eventAge + `\s+(Normal|Warning)\s+(\S+)\s+([\w.]+/\S+)\s+`)
	quotaUse = text.Pattern(`([\w./-]+): (\S+)/([^\s,]+)`)
)

// parseHeader returns nil unless line is a header of kubectl's. Its kind is
// empty for a table that says nothing of faults.
func parseHeader(line string) *header {
	if h := parseUsageHeader(line); h != nil {
		return h
	}
	if !strings.HasPrefix(line, "NAME") && !strings.HasPrefix(line, "LAST SEEN") || line != strings.ToUpper(line) {
		return nil
	}
	h := &header{columns: strings.Fields(joinNames.Replace(line))}
	has := func(column string) bool { return slices.Contains(h.columns, column) }
	if has("REASON") && has("OBJECT") {
		return h
	}
	if !has("NAME") || !has("AGE") && !has("RESTARTS") {
		return nil
	}
	for _, sort := range listedKinds {
		columns := strings.Fields(sort.columns)
		switch {
		case slices.ContainsFunc(columns, func(c string) bool { return !has(c) }):
		case sort.kind == "persistentvolumeclaim" && !has("VOLUME"):
		case sort.kind == "statefulset" && slices.Index(h.columns, "AGE") != slices.Index(h.columns, "NAME")+2:
		default:
			h.kind, h.needed = sort.kind, slices.Index(h.columns, columns[len(columns)-1])+1
			return h
		}
	}
	return h
}

func newListing(f *file, line string, number int) *listing {
	l := &listing{file: f, header: parseHeader(line)}
	switch {
	case l.header != nil:
		f.understood = true
	case isCommand(line):
		f.namespace = ""
		if m := namespaceArg().FindStringSubmatch(line); m != nil {
			f.namespace = m[1]
		}
	default:
		l.take(line, number)
	}
	return l
}

func (l *listing) end() error { return l.err }

func (l *listing) take(line string, number int) bool {
	line = strings.TrimSpace(line)
	if startsPart(line) {
		return false
	}
	seen := fault.Citation{File: l.name, Line: number, Quote: line}
	if m := eventRow().FindStringSubmatch(line); m != nil {
		e := newEvent(m[5], m[6], line[len(m[0]):], m[2:5])
		e.About, e.Namespace, e.Seen = parseRef(m[7]), cmp.Or(m[1], l.namespace), seen
		l.Events, l.understood = append(l.Events, e), true
		return true
	}
	cells := splitRow(line)
	// Names begin with a small letter or a digit. Anything else is a remark.
	if l.header == nil || l.kind == "" || len(cells) < 2 || !unicode.IsLower(rune(line[0])) && !unicode.IsDigit(rune(line[0])) {
		return true
	}
	if len(cells) < l.needed {
		l.err = cmp.Or(l.err, fmt.Errorf("line %d has %d of the table's %d columns: save the output of kubectl again, unwrapped", number, len(cells), len(l.columns)))
		return true
	}
	l.row(func(column string) string {
		if i := slices.Index(l.columns, column); i >= 0 && i < len(cells) {
			return given(cells[i])
		}
		return ""
	}, seen)
	return true
}

// splitRow splits at spaces, however many, but keeps "3 (5m ago)" whole.
func splitRow(line string) []string {
	var cells []string
	for word := range strings.FieldsSeq(line) {
		if last := len(cells) - 1; last >= 0 && (word[0] == '(' || word == "ago)") {
			cells[last] += " " + word
		} else {
			cells = append(cells, word)
		}
	}
	return cells
}

func (l *listing) row(cell func(column string) string, seen fault.Citation) {
	name := cell("NAME")
	meta := Meta{
		Ref: Ref{l.kind, name[strings.IndexByte(name, '/')+1:]}, Namespace: cmp.Or(cell("NAMESPACE"), l.namespace),
		Labels: parseLabels(cell("LABELS")), Created: parseAge(cell("AGE")), Seen: seen,
	}
	switch l.kind {
	case "pod":
		if strings.Contains(cell("READY"), "/") {
			l.Pods = append(l.Pods, listedPod(meta, cell))
		}
	case "job":
		l.Jobs = append(l.Jobs, listedJob(meta, cell))
	case usageKind:
		l.Usage = append(l.Usage, listedUsage(meta, cell))
	case "node":
		l.Nodes = append(l.Nodes, listedNode(meta, cell))
	case "service":
		s := &Service{Meta: meta, Type: cell("TYPE"), ClusterIP: cell("CLUSTER-IP"), Selector: parseLabels(cell("SELECTOR")), SelectorSeen: seen}
		for port := range strings.SplitSeq(cell("PORT(S)"), ",") {
			if numbers, protocol, ok := strings.Cut(port, "/"); ok {
				offered, _, _ := strings.Cut(numbers, ":")
				s.Ports = append(s.Ports, Port{Number: offered, Protocol: protocol, Seen: seen})
			}
		}
		l.Services = append(l.Services, s)
	case "persistentvolumeclaim": // a pending one has empty cells after its status
		meta.Created = Moment{}
		l.Claims = append(l.Claims, &Claim{Meta: meta, Storage: Storage{Phase: cell("STATUS")}})
	case "persistentvolume":
		v := &Volume{Meta: meta, Storage: Storage{Phase: cell("STATUS"), Size: Amount{cell("CAPACITY"), seen}, Modes: parseModes(cell("ACCESS-MODES"))}}
		if strings.Contains(cell("CLAIM"), "/") {
			v.Claim = cell("CLAIM")
		}
		l.Volumes = append(l.Volumes, v)
	case "resourcequota":
		q := &Quota{meta, map[string]Amount{}, map[string]Amount{}}
		for _, m := range quotaUse().FindAllStringSubmatch(seen.Quote, -1) {
			q.Used[m[1]], q.Hard[m[1]] = Amount{m[2], seen}, Amount{m[3], seen}
		}
		l.Quotas = append(l.Quotas, q)
	default:
		ready, desired, _ := strings.Cut(cell("READY"), "/")
		w := &Workload{Meta: meta, Counted: true, Ready: number(ready), Desired: number(cmp.Or(desired, cell("DESIRED"))), CountSeen: seen}
		w.Current = max(w.Ready, number(cmp.Or(cell("CURRENT"), cell("UP-TO-DATE"))))
		l.Workloads = append(l.Workloads, w)
	}
}

func listedNode(meta Meta, cell func(string) string) *Node {
	status := strings.Split(cell("STATUS"), ",")
	ready := Condition{Type: "Ready", Status: "True", Seen: meta.Seen}
	if slices.Contains(status, "NotReady") || slices.Contains(status, "Unknown") {
		ready.Status = "False"
	}
	return &Node{
		Meta: meta, Conditions: []Condition{ready}, Cordoned: slices.Contains(status, "SchedulingDisabled"), CordonSeen: meta.Seen,
		ControlPlane: slices.ContainsFunc(strings.Split(cell("ROLES"), ","), isControlPlane),
	}
}

// listedPod undoes the summary that the STATUS column makes of a pod.
func listedPod(meta Meta, cell func(string) string) *Pod {
	ready, all, _ := strings.Cut(cell("READY"), "/")
	restarts, ago, _ := strings.Cut(cell("RESTARTS"), " ")
	status, init := strings.CutPrefix(cell("STATUS"), "Init:")
	c := &Container{Init: init, Ready: ready == all, Restarts: number(restarts), RestartsSeen: meta.Seen}
	c.Now = Run{Phase: "waiting", Reason: status, Seen: meta.Seen}
	if c.Restarts > 0 {
		c.Last = Run{Finished: parseAge(ago), Seen: meta.Seen}
	}
	p := &Pod{Meta: meta, Spec: Spec{Containers: []*Container{c}}, Node: cell("NODE"), Phase: "Running", Ready: c.Ready}
	switch {
	case status == "Running":
		c.Now.Phase, c.Now.Reason = "running", ""
	case status == "Completed":
		p.Phase = "Succeeded"
	case status == "Terminating", status == "Pending", status == "Unknown":
		p.Phase, c.Now = status, Run{}
	case slices.Contains(podReasons, status), strings.HasPrefix(status, "OutOf"):
		p.Phase, p.Reason = "Failed", status
	case slices.Contains(exitReasons, status), strings.HasPrefix(status, "ExitCode:"), strings.HasPrefix(status, "Signal:"):
		c.Now.Phase = "terminated"
		if c.Restarts == 0 && ready == "0" { // the kubelet makes a first restart at once, if it makes any
			p.Phase = "Failed"
		}
	case status == "Failed":
		p.Phase, c.Now = status, Run{}
	}
	return p
}

// The STATUS of a pod that has failed is the pod's reason or its container's.
var (
	podReasons = []string{
		"Evicted", "ContainerStatusUnknown", "DeadlineExceeded", "NodeAffinity", "NodeShutdown", "Shutdown", "Terminated", "UnexpectedAdmissionError",
	}
	exitReasons = []string{"Error", "OOMKilled", "ContainerCannotRun", "StartError"}
)
