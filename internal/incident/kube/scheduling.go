package kube

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/casebook/casebook/internal/base/text"
	"github.com/casebook/casebook/internal/incident/kube/fault"
	"github.com/casebook/casebook/internal/incident/kube/state"
)

var (
	insufficient = text.Pattern(`Insufficient ([\w./-]*\w)`)
	namedTaint   = text.Pattern(`taint \{([^:}]+): ?([^}]*)\}`)
)

// unscheduled explains a pod that has no node.
func (p podContainer) unscheduled() *finding {
	e := p.event(saying("FailedScheduling"))
	f := p.finding(fault.Unschedulable, named, "")
	var refusal string
	if e != nil {
		refusal = e.Message
	}
	if c := p.pod.Unplaced; c != nil {
		refusal, f.since, f.Citations = cmp.Or(c.Message, refusal), c.Since, []fault.Citation{c.Seen}
	}
	refusal, _, _ = strings.Cut(refusal, " preemption:")
	f.since = cmp.Or(f.since, p.pod.Created)
	p.see(f, e)
	if p.unboundClaim(f, refusal) {
		return f
	}
	if refusal == "" {
		return p.unconsidered(f)
	}
	why, advice := p.whyRefused(f, refusal)
	if e := p.event(saying("TriggeredScaleUp")); e != nil && p.app.serving() && p.recent(e.First) {
		f.Strength = lead // a node is on its way
	}
	f.What = "no node will take its pod: " + why
	f.Remedy.Checks = append(f.Remedy.Checks, p.in(f.Namespace).kubectl("get", "nodes", "--show-labels"))
	return p.advise(f, advice)
}

// unconsidered is a pending pod about which the scheduler has said nothing.
func (p podContainer) unconsidered(f *finding) *finding {
	f.What, f.Strength = p.title()+" is pending", broken
	if p.pod.Detail > state.Row && p.pod.Unplaced == nil {
		f.What, f.symptom = "no scheduler has considered "+p.title(), true
	}
	if p.pod.Created.Known() && p.taken.Sub(p.time(p.pod.Created)) < toSchedule {
		f.Strength = lead
	}
	return p.advise(f, "Read the pod's events. If it has none, check that its scheduler is running.")
}

// whyRefused picks from the scheduler's reasons. Each node is counted under the
// first filter that it fails, so the latest filter that appears is the one that
// stopped the nodes which were otherwise right.
func (p podContainer) whyRefused(f *finding, refusal string) (why, advice string) {
	short := insufficient().FindStringSubmatch(refusal)
	switch {
	case mentions(refusal, "anti-affinity"):
		why = "required pod anti-affinity rules out every node that is otherwise fit"
		if rule := p.pod.AntiAffinity; rule != "" {
			why += ": it may not share with " + rule
		}
		if !mentions(refusal, "existing pods") {
			p.amendByPatch(f, remove(podSpec+"/affinity/podAntiAffinity"))
		}
		return why, "Make the anti-affinity a preference, or add a node."
	case mentions(refusal, "pod affinity", "topology spread", "volume", "free ports"):
	case short != nil:
		return p.tooLarge(f, short[1])
	case mentions(refusal, "too many pods"):
		return "the nodes hold as many pods as they may", "Add a node, or remove pods."
	default:
		if why, advice = p.misplaced(f, refusal); why != "" {
			return why, advice
		}
	}
	return strings.TrimRight(refusal, ". "), "Relax the rule that the scheduler names, or add a node that meets it."
}

func (p podContainer) tooLarge(f *finding, resource string) (why, advice string) {
	var request, largest state.Amount
	for _, c := range p.pod.Containers {
		if r := c.Requests[resource]; r.Value() > request.Value() {
			request = r
		}
	}
	for _, n := range p.Nodes {
		if has := n.Allocatable[resource]; !n.Cordoned && has.Value() > largest.Value() {
			largest = has
		}
	}
	f.Citations = slices.Insert(f.Citations, 1, request.Seen, largest.Seen)
	advice = fmt.Sprintf("Lower the %s request to what the container needs, or add a node with room for it.", resource)
	switch {
	case request.Text == "":
		return fmt.Sprintf("none has enough %s free", resource), advice
	case largest.Text != "" && request.Value() > largest.Value():
		return fmt.Sprintf("it requests %s of %s, but the largest node has %s", request.Text, resource, readable(largest)), advice
	}
	return fmt.Sprintf("it requests %s of %s, and no node has that much free", request.Text, resource), advice
}

// readable turns the kibibytes in which nodes report memory into gibibytes.
func readable(a state.Amount) string {
	if strings.HasSuffix(a.Text, "Ki") {
		return strings.TrimSuffix(fmt.Sprintf("%.1f", a.Value()/(1<<30)), ".0") + "Gi"
	}
	return a.Text
}

// misplaced covers selectors, affinity, taints and cordons.
func (p podContainer) misplaced(f *finding, refusal string) (why, advice string) {
	selector := p.pod.NodeSelector
	eligible := slices.DeleteFunc(slices.Clone(p.Nodes), func(n *state.Node) bool {
		return len(selector) > 0 && len(n.Labels) > 0 && !selector.Selects(n.Labels)
	})
	picky := mentions(refusal, "node affinity", "node selector")
	if picky && len(selector) > 0 && len(eligible) == 0 {
		return p.wrongSelector(f), "Correct the node selector, or label a node to match it."
	}
	if taint, ok := p.barringTaint(refusal, eligible); ok {
		return p.untolerated(f, taint, picky), "Tolerate the taint, or remove it from the nodes if it was a mistake."
	}
	var cordoned []*state.Node
	for _, n := range eligible {
		if n.Cordoned && !n.ControlPlane {
			cordoned = append(cordoned, n)
		}
	}
	switch {
	case mentions(refusal, "were unschedulable") && (!picky || len(selector) > 0 && len(cordoned) > 0):
		return p.cordons(f, cordoned), "Uncordon the nodes, unless they are under maintenance."
	case !picky:
		f.symptom = mentions(refusal, "node.kubernetes.io/", "taint(s)")
		return "", ""
	case mentions(refusal, "node.kubernetes.io/") || mentions(refusal, "taint(s)") && slices.ContainsFunc(eligible, taintedUnhealthy):
		f.symptom = true
		return "the healthy nodes do not match its node selector or affinity", "Repair the node that the pod is tied to, or let it run elsewhere."
	case p.pod.Detail == state.Row:
		return "none matches its node selector or required node affinity", "Correct the selector or the affinity, or label a node to match it."
	}
	p.amendByPatch(f, remove(podSpec+"/affinity/nodeAffinity"))
	return strings.TrimSpace("none matches its required node affinity " + p.pod.NodeAffinity), "Correct the node affinity, or label a node to match it."
}

func taintedUnhealthy(n *state.Node) bool {
	return !n.Cordoned && slices.ContainsFunc(n.Taints, func(t state.Taint) bool { return strings.HasPrefix(t.Key, "node.kubernetes.io/") })
}

func (p podContainer) wrongSelector(f *finding) string {
	why := "none has the labels of its nodeSelector " + p.pod.NodeSelector.String()
	var offered []string
	for _, n := range p.Nodes {
		for _, key := range slices.Sorted(maps.Keys(p.pod.NodeSelector)) {
			if value, ok := n.Labels[key]; ok && value != p.pod.NodeSelector[key] {
				offered = append(offered, key+"="+value)
			}
		}
	}
	if len(offered) > 0 {
		why += " (nodes have " + text.Some(distinct(offered), 3) + ")"
	}
	f.Citations = slices.Insert(f.Citations, 1, p.pod.SelectorSeen)
	p.amendByPatch(f, remove(podSpec+"/nodeSelector"))
	return why
}

// barringTaint returns a taint that somebody chose to set, and that keeps the
// pod from a node that it might use.
func (p podContainer) barringTaint(refusal string, eligible []*state.Node) (state.Taint, bool) {
	chosen := func(key string) bool {
		return !strings.HasPrefix(key, "node.kubernetes.io/") && !strings.HasPrefix(key, "node-role.kubernetes.io/")
	}
	for _, n := range eligible {
		for _, t := range n.Taints {
			if chosen(t.Key) && t.Effect != "PreferNoSchedule" && (mentions(refusal, "taint(s)") && !slices.Contains(p.pod.Tolerated, t.Key) || strings.Contains(refusal, "{"+t.Key+":")) {
				return t, true
			}
		}
	}
	for _, m := range namedTaint().FindAllStringSubmatch(refusal, -1) {
		if chosen(m[1]) {
			return state.Taint{Key: m[1], Value: m[2]}, true
		}
	}
	return state.Taint{}, false
}

func (p podContainer) untolerated(f *finding, t state.Taint, picky bool) string {
	f.Citations = slices.Insert(f.Citations, 1, t.Seen)
	toleration := map[string]string{"key": t.Key, "operator": "Exists"}
	if template, _ := p.app.spec(); len(template.Tolerated) > 0 && template != &p.pod.Spec {
		p.amendByPatch(f, add(podSpec+"/tolerations/-", toleration))
	} else if template != &p.pod.Spec {
		p.amendByPatch(f, add(podSpec+"/tolerations", []map[string]string{toleration}))
	}
	why := "it does not tolerate the taint " + strings.TrimSuffix(strings.TrimSuffix(t.Key+"="+t.Value, "=")+":"+t.Effect, ":")
	if picky {
		why += ", and its " + cmp.Or(strings.TrimSuffix("nodeSelector "+p.pod.NodeSelector.String(), "nodeSelector "), "node affinity") + " rules out the other nodes"
	}
	return why
}

func (p podContainer) cordons(f *finding, nodes []*state.Node) string {
	if len(nodes) == 0 {
		return "the nodes that it could use are cordoned"
	}
	var names []string
	for _, n := range nodes {
		names = append(names, n.Name)
	}
	in := p.in(f.Namespace)
	f.Citations = slices.Insert(f.Citations, 1, nodes[0].CordonSeen)
	f.Remedy.Command, f.Remedy.Undo = in.kubectl("uncordon", names[0]), in.kubectl("cordon", names[0])
	f.Remedy.Risk = "Somebody may have cordoned the node in order to work on it."
	return "the nodes that it could use are cordoned (" + text.Some(names, 4) + ")"
}
