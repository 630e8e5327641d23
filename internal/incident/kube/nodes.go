package kube

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"github.com/casebook/casebook/internal/incident/kube/fault"
	"github.com/casebook/casebook/internal/incident/kube/state"
)

// daemonRoles says what is lost when each of a node's daemons stops.
var daemonRoles = map[string]string{
	"kubelet": runsPods, "k3s": runsPods, "k3s-agent": runsPods, "rke2-server": runsPods, "rke2-agent": runsPods,
	"containerd": startsContainers, "crio": startsContainers, "docker": startsContainers,
	"kube-proxy": routes, "kube-scheduler": schedules,
	"kube-controller-manager": controls, "kube-apiserver": controls, "etcd": controls,
}

const (
	runsPods         = "nothing looks after its pods"
	startsContainers = "no container can start there"
	routes           = "its pods cannot reach Services that have changed since"
	schedules        = "new pods are not scheduled"
	controls         = "the control plane is impaired"
)

// A nodeFinding is trouble with a node, and the loss that it brings.
type nodeFinding struct {
	*finding
	loss string
}

// nodeTrouble returns a finding for each troubled node, and makes it the cause
// of the symptoms that it explains.
func (v *view) nodeTrouble(others []*finding) []*finding {
	troubled := map[string]nodeFinding{}
	note := func(n nodeFinding) {
		if n.finding == nil {
			return
		}
		if first, ok := troubled[n.Subject]; ok {
			first.Citations, first.since = append(first.Citations, n.Citations...), cmp.Or(first.since, n.since)
		} else {
			troubled[n.Subject] = n
		}
	}
	for _, u := range v.Units {
		note(v.stoppedDaemon(u))
	}
	for _, n := range v.Nodes {
		note(v.badCondition(n))
	}
	for _, f := range others {
		note(v.indicatedBy(f))
	}
	v.noteLostNodes(note)
	v.noteIdleScheduler(others, troubled, note)

	var found []*finding
	for _, name := range slices.Sorted(maps.Keys(troubled)) {
		v.harm(troubled[name], others)
		found = append(found, troubled[name].finding)
	}
	return found
}

func (v *view) nodeFinding(node, what, loss string, since state.Moment, seen ...fault.Citation) nodeFinding {
	in := v.in("")
	return nodeFinding{&finding{since: since, Fault: fault.Fault{
		Subject: node, SubjectKind: fault.Node, Kind: fault.NodeTrouble, Strength: likely, What: what, Citations: seen,
		Remedy: fault.Remedy{
			Summary: fmt.Sprintf("Keep new pods off %s, then repair or drain it.", node),
			Risk:    "The other nodes must have room for its pods.",
			Checks:  []string{in.kubectl("describe", "node/"+node)},
			Command: in.kubectl("cordon", node), Undo: in.kubectl("uncordon", node),
		},
	}}, loss}
}

// stoppedDaemon passes over units that were never meant to run, and those whose
// work another unit does.
func (v *view) stoppedDaemon(u *state.Unit) nodeFinding {
	loss := daemonRoles[u.Name]
	if u.Active || loss == "" || !u.Enabled && !u.Since.Known() {
		return nodeFinding{}
	}
	if slices.ContainsFunc(v.Units, func(other *state.Unit) bool {
		replica := other.Name == u.Name && (loss == schedules || loss == controls)
		rival := other.Node == u.Node && daemonRoles[other.Name] == loss && loss != controls
		return other.Active && (replica || rival)
	}) {
		return nodeFinding{}
	}
	n := v.nodeFinding(u.Node, fmt.Sprintf("its %s is %s, so %s", u.Name, u.Status, loss), loss, u.Since, u.Seen)
	n.Strength = broken
	n.Remedy = fault.Remedy{
		Summary: fmt.Sprintf("Start %s on %s.", u.Name, u.Node),
		Risk:    "Somebody may have stopped it for maintenance. Its journal says why it stopped.",
		Checks:  append(n.Remedy.Checks, shell("ssh", u.Node, "journalctl", "--unit", u.Name, "--lines", "50")),
		Command: shell("ssh", u.Node, "sudo", "systemctl", "start", u.Name), Undo: shell("ssh", u.Node, "sudo", "systemctl", "stop", u.Name),
	}
	return n
}

func (v *view) badCondition(node *state.Node) nodeFinding {
	var found nodeFinding
	for _, c := range node.Conditions {
		why := cmp.Or(gist(c.Message), c.Reason)
		if why != "" {
			why = " (" + why + ")"
		}
		switch {
		case c.Type == "Ready" && c.Status != "True":
			found = v.nodeFinding(node.Name, "it is not ready"+why, runsPods, c.Since, c.Seen)
			if node.Cordoned || v.recent(node.Created) {
				found.Strength = lead // it is leaving or joining
			}
			return found
		case c.Status == "True" && slices.Contains([]string{"MemoryPressure", "DiskPressure", "PIDPressure", "NetworkUnavailable"}, c.Type):
			found = v.nodeFinding(node.Name, "it reports "+c.Type+why, "", c.Since, c.Seen)
		}
	}
	return found
}

// indicatedBy finds a node's trouble in that of a pod: one that cannot be set up
// for want of the runtime or the network, or one of the node's own daemons.
func (v *view) indicatedBy(f *finding) nodeFinding {
	if f.pod == nil || f.pod.Node == "" || f.pod.Ready || f.Strength <= lead {
		return nodeFinding{}
	}
	if loss := daemonRoles[f.app.name]; loss != "" && f.Namespace == "kube-system" && (f.app.kind == "node" || f.app.serving()) {
		return v.nodeFinding(f.pod.Node, fmt.Sprintf("its %s is down, so %s: %s", f.app.name, loss, f.What), loss, f.since, f.Citations...)
	}
	e := v.event(&f.pod.Meta, saying("FailedCreatePodSandBox"))
	if e == nil || f.Kind != fault.Unavailable {
		return nodeFinding{}
	}
	switch {
	case mentions(e.Message, "containerd.sock", "crio.sock", "docker.sock", "cri-dockerd.sock"):
		return v.nodeFinding(f.pod.Node, fmt.Sprintf("its container runtime does not answer (%s)", gist(e.Message)), startsContainers, f.since, e.Seen)
	case mentions(e.Message, "network for sandbox", "cni"):
		return v.nodeFinding(f.pod.Node, fmt.Sprintf("its network plugin cannot set up pods (%s)", gist(e.Message)), startsContainers, f.since, e.Seen)
	}
	return nodeFinding{}
}

// noteLostNodes serves whoever may not read nodes: their pods' events still tell.
func (v *view) noteLostNodes(note func(nodeFinding)) {
	if len(v.Nodes) > 0 {
		return
	}
	for _, p := range v.Pods {
		if e := v.event(&p.Meta, saying("NodeNotReady")); e != nil && live(p) && !p.Ready && p.Node != "" && !v.stale(e.Last) {
			note(v.nodeFinding(p.Node, "it is not ready", runsPods, e.Last, e.Seen))
		}
	}
}

// unconsidered reports that f is a pod on which no scheduler has passed judgement.
func (f *finding) unconsidered() bool {
	return f.Kind == fault.Unschedulable && f.symptom && f.pod.Unplaced == nil
}

// noteIdleScheduler blames the only control-plane node for pods that stay unconsidered.
func (v *view) noteIdleScheduler(others []*finding, troubled map[string]nodeFinding, note func(nodeFinding)) {
	for _, n := range troubled {
		if n.loss == schedules {
			return
		}
	}
	masters := slices.DeleteFunc(slices.Clone(v.Nodes), func(n *state.Node) bool { return !n.ControlPlane })
	running := slices.ContainsFunc(v.Units, func(u *state.Unit) bool { return u.Active && daemonRoles[u.Name] == schedules })
	i := slices.IndexFunc(others, func(f *finding) bool { return f.unconsidered() && f.Strength > lead })
	if len(masters) != 1 || running || i < 0 {
		return
	}
	f := others[i]
	n := v.nodeFinding(masters[0].Name, "its scheduler seems to be down: the pod "+f.pod.Name+" has been neither placed nor refused", schedules, f.since, f.Citations...)
	n.Remedy = fault.Remedy{Summary: "Start the scheduler again.", Checks: []string{v.in("kube-system").kubectl("get", "lease/kube-scheduler", "-o", "yaml")}}
	note(n)
}

// harm weighs a node's trouble by whom it is seen to hurt.
func (v *view) harm(n nodeFinding, others []*finding) {
	hurts := false
	for _, f := range others {
		if f.pod == nil || f.cause != nil {
			continue
		}
		here := f.pod.Node == n.Subject && (f.symptom || daemonRoles[f.app.name] == n.loss && n.loss != "")
		displaced := f.Kind == fault.Unschedulable && f.symptom && !f.unconsidered() && n.loss != routes && n.loss != schedules && !v.predatesIncident(n.finding)
		unplaced := n.loss == schedules && f.Kind == fault.Unschedulable && (f.unconsidered() || f.pod.Detail == state.Row && f.Strength < named)
		if here || displaced || unplaced {
			f.cause, hurts = n.finding, hurts || f.app.kind != "daemonset" && (f.Strength > lead || n.loss != "")
		}
	}
	residents := v.residents[n.Subject]
	if len(residents) > 0 && (n.loss == runsPods || n.loss == routes) {
		// Their statuses still say that all is well.
		n.Affected = v.names(residents)
		hurts = hurts || slices.ContainsFunc(residents, func(p *state.Pod) bool { return v.byPod[place{p.Namespace, p.Name}].kind != "daemonset" })
	}
	switch {
	case hurts:
		n.Strength = shared
	case len(v.residents) > 0 && len(residents) == 0 && n.loss != schedules && n.loss != controls && !v.recent(n.since):
		n.Strength = lead // nothing that was read runs there
	}
}
