package state

import (
	"cmp"
	"strings"
)

// Annotations that the Deployment controller and kubectl leave.
const (
	revisionKey  = "deployment.kubernetes.io/revision"
	historyKey   = "deployment.kubernetes.io/revision-history"
	restartedKey = "kubectl.kubernetes.io/restartedAt"
)

// object reads an object as the API gives it.
func (f *file) object(kind string, n *node) {
	f.understood = true
	md, spec, status := n.get("metadata"), n.get("spec"), n.get("status")
	meta := Meta{
		Ref: Ref{strings.ToLower(kind), md.str("name")}, Namespace: md.str("namespace"), Labels: md.labels("labels"),
		Created: f.moment(md.str("creationTimestamp")), Detail: Whole, Seen: f.at(md.get("name")),
	}
	if owners := md.list("ownerReferences"); len(owners) > 0 {
		meta.Owner = parseRef(owners[0].str("kind") + "/" + owners[0].str("name"))
	}
	// Custom resources reuse the names of kinds.
	if version := n.str("apiVersion"); strings.Contains(version, ".") && kind != "Event" {
		return
	}
	switch kind {
	case "Pod":
		f.pod(meta, n)
	case "Deployment", "ReplicaSet", "StatefulSet", "DaemonSet":
		f.workload(meta, n)
	case "Job":
		f.job(meta, status)
	case "Service":
		f.service(meta, spec)
	case "Node":
		f.node(meta, spec, status)
	case "PersistentVolumeClaim":
		meta.Seen = cmp.Or(f.at(status.get("phase")), meta.Seen)
		f.Claims = append(f.Claims, &Claim{meta, f.storage(n, spec.get("resources", "requests")), spec.labels("selector", "matchLabels")})
	case "PersistentVolume":
		holder := strings.Trim(spec.str("claimRef", "namespace")+"/"+spec.str("claimRef", "name"), "/")
		f.Volumes = append(f.Volumes, &Volume{meta, f.storage(n, spec.get("capacity")), holder})
	case "ResourceQuota":
		f.Quotas = append(f.Quotas, &Quota{meta, f.amounts(status.get("used")), f.amounts(cmp.Or(status.get("hard"), spec.get("hard")))})
	case "Event":
		f.event(meta, n)
	}
}

func (f *file) conditions(status *node) []Condition {
	var conditions []Condition
	for _, c := range status.list("conditions") {
		f.heartbeat(c.str("lastHeartbeatTime"))
		conditions = append(conditions, Condition{
			Type: c.str("type"), Status: c.str("status"), Reason: c.str("reason"), Message: c.str("message"),
			Since: f.moment(c.str("lastTransitionTime")), Seen: f.at(cmp.Or(c.get("message"), c.get("reason"), c.get("type"))),
		})
	}
	return conditions
}

func (f *file) workload(meta Meta, n *node) {
	spec, status, notes := n.get("spec"), n.get("status"), n.get("metadata", "annotations")
	w := &Workload{
		Meta: meta, Template: f.spec(spec.get("template", "spec")), TemplateLabels: spec.labels("template", "metadata", "labels"),
		Counted: len(status.list()) > 0, Desired: number(cmp.Or(spec.str("replicas"), "1")),
		Current: status.num("replicas"), Ready: status.num("readyReplicas"),
		CountSeen:  cmp.Or(f.at(cmp.Or(status.get("unavailableReplicas"), spec.get("replicas"))), meta.Seen),
		Conditions: f.conditions(status), Revision: notes.num(revisionKey), RevisionSeen: f.at(notes.get(revisionKey)),
		Reused: notes.get(historyKey) != nil, Restarted: spec.str("template", "metadata", "annotations", restartedKey),
	}
	if meta.Kind == "daemonset" {
		w.Desired, w.Current, w.Ready = status.num("desiredNumberScheduled"), status.num("currentNumberScheduled"), status.num("numberReady")
	}
	f.Workloads = append(f.Workloads, w)
}

func (f *file) service(meta Meta, spec *node) {
	s := &Service{
		Meta: meta, Type: spec.str("type"), ClusterIP: spec.str("clusterIP"),
		Selector: spec.labels("selector"), SelectorSeen: f.at(spec.get("selector")),
	}
	for _, p := range spec.list("ports") {
		target := cmp.Or(p.get("targetPort"), p.get("port"))
		s.Ports = append(s.Ports, Port{
			Name: p.str("name"), Number: p.str("port"), Protocol: cmp.Or(p.str("protocol"), "TCP"), Target: target.str(), Seen: f.at(target),
		})
	}
	f.Services = append(f.Services, s)
}

func (f *file) node(meta Meta, spec, status *node) {
	n := &Node{
		Meta: meta, Cordoned: spec.str("unschedulable") == "true", CordonSeen: f.at(spec.get("unschedulable")),
		Conditions: f.conditions(status), Allocatable: f.amounts(status.get("allocatable")),
		ControlPlane: isControlPlane(meta.Labels["kubernetes.io/role"]),
	}
	for key := range meta.Labels {
		role, ok := strings.CutPrefix(key, "node-role.kubernetes.io/")
		n.ControlPlane = n.ControlPlane || ok && isControlPlane(role)
	}
	for _, t := range spec.list("taints") {
		n.Taints = append(n.Taints, Taint{t.str("key"), t.str("value"), t.str("effect"), f.at(t.get("key"))})
	}
	f.Nodes = append(f.Nodes, n)
}

func (f *file) storage(n, size *node) Storage {
	return Storage{
		Phase: n.str("status", "phase"), Class: n.str("spec", "storageClassName"),
		Size: f.amounts(size)["storage"], Modes: n.values("spec", "accessModes"),
	}
}

// event reads both the core form and that of events.k8s.io.
func (f *file) event(meta Meta, n *node) {
	about, message := cmp.Or(n.get("involvedObject"), n.get("regarding")), cmp.Or(n.get("message"), n.get("note"))
	first := cmp.Or(n.str("firstTimestamp"), n.str("deprecatedFirstTimestamp"), n.str("eventTime"), n.str("metadata", "creationTimestamp"))
	last := cmp.Or(n.str("series", "lastObservedTime"), n.str("lastTimestamp"), n.str("deprecatedLastTimestamp"), first)
	f.Events = append(f.Events, &Event{
		About: parseRef(about.str("kind") + "/" + about.str("name")), Namespace: about.str("namespace"),
		Warning: n.str("type") == "Warning", Reason: n.str("reason"), Message: message.str(),
		Count: max(1, n.num("count"), n.num("series", "count"), n.num("deprecatedCount")),
		First: f.moment(first), Last: f.moment(last), Seen: cmp.Or(f.at(message), meta.Seen),
	})
}
